"""The CPU baseline: each scenario as a loop compiled by Numba, drawing from NumPy's Generator, on one core.

Usage: numba_baseline.py SCENARIO PATHS REPEATS. Prints a line of JSON for each repeat.
"""

import json
import math
import sys
import time

import numpy as np
from numba import njit
from numpy.random import Generator

# Of the first output: the sum, the sum of squares; then the steps, and all that was tallied.
Sums = tuple[float, float, int, float]

SPOT, STRIKE, RATE, SIGMA, MATURITY, STEPS = 100.0, 100.0, 0.05, 0.2, 1.0, 252
DT = MATURITY / STEPS
DISCOUNT = math.exp(-RATE * MATURITY)

compiled = njit(fastmath=True, error_model="numpy")


@compiled
def european(rng: Generator, paths: int) -> Sums:
    drift, spread = (RATE - SIGMA**2 / 2) * MATURITY, SIGMA * math.sqrt(MATURITY)
    total = squares = 0.0
    for _ in range(paths):
        payoff = DISCOUNT * max(SPOT * math.exp(drift + spread * rng.standard_normal()) - STRIKE, 0.0)
        total += payoff
        squares += payoff**2
    return total, squares, paths, 0.0


@compiled
def asian(rng: Generator, paths: int) -> Sums:
    drift, spread = (RATE - SIGMA**2 / 2) * DT, SIGMA * math.sqrt(DT)
    total = squares = 0.0
    for _ in range(paths):
        price, prices = SPOT, 0.0
        for _ in range(STEPS):
            price *= math.exp(drift + spread * rng.standard_normal())
            prices += price
        payoff = DISCOUNT * max(prices / STEPS - STRIKE, 0.0)
        total += payoff
        squares += payoff**2
    return total, squares, paths * STEPS, 0.0


@compiled
def heston(rng: Generator, paths: int) -> Sums:
    v0, kappa, theta, xi, rho = 0.04, 2.0, 0.04, 0.3, -0.7
    shared_noise, own_noise = xi * rho, xi * math.sqrt(1 - rho**2)
    total = squares = 0.0
    for _ in range(paths):
        x, v = RATE * MATURITY, v0
        for _ in range(STEPS):
            z1, z2 = rng.standard_normal(), rng.standard_normal()
            variance = max(v, 0.0)
            spread = math.sqrt(variance * DT)
            x += spread * z1 - variance * (DT / 2)
            v += kappa * DT * (theta - variance) + spread * (shared_noise * z1 + own_noise * z2)
        payoff = DISCOUNT * max(SPOT * math.exp(x) - STRIKE, 0.0)
        total += payoff
        squares += payoff**2
    return total, squares, paths * STEPS, 0.0


@compiled
def sir(rng: Generator, paths: int) -> Sums:
    """Gillespie's direct method. A step is a reaction event."""
    infection, recovery, horizon = 0.0003, 0.1, 250.0
    total = squares = 0.0
    events = 0
    for _ in range(paths):
        susceptible, infected, t = 995, 5, 0.0
        while infected > 0:
            per_infected = infection * susceptible + recovery
            t += rng.standard_exponential() / (per_infected * infected)
            if t > horizon:
                break
            infects = int(rng.random() * per_infected > recovery)
            susceptible -= infects
            infected += 2 * infects - 1
            events += 1
        recovered = 1000 - susceptible - infected
        total += recovered
        squares += recovered**2
    return total, squares, events, 0.0


@compiled
def vilar(rng: Generator, paths: int) -> Sums:
    """The direct method, with the search in order of how often reactions fire. A gene is free when it is not bound."""
    horizon = 4.0
    total = squares = 0.0
    events = 0
    for _ in range(paths):
        bound_a = bound_r = ma = mr = a = r = c = t = 0.0
        while True:
            # Running sums of the propensities, each named after its last reaction.
            translate_a = 50 * ma
            decay_a = translate_a + a
            transcribe_a = decay_a + (50 + 450 * bound_a)
            decay_ma = transcribe_a + 10 * ma
            sequester = decay_ma + 2 * a * r
            translate_r = sequester + 5 * mr
            decay_in_c = translate_r + c
            switch_r = decay_in_c + (100 * bound_r + (1 - bound_r) * a)
            switch_a = switch_r + (50 * bound_a + (1 - bound_a) * a)
            transcribe_r = switch_a + (0.01 + 49.99 * bound_r)
            decay_mr = transcribe_r + 0.5 * mr
            decay_r = decay_mr + 0.2 * r
            t += rng.standard_exponential() / decay_r
            if t > horizon:
                break
            target = rng.random() * decay_r
            if target < decay_a:
                a += 1.0 if target < translate_a else -1.0
            elif target < decay_ma:
                ma += 1.0 if target < transcribe_a else -1.0
            elif target < sequester:
                a, r, c = a - 1, r - 1, c + 1
            elif target < translate_r:
                r += 1
            elif target < decay_in_c:
                r, c = r + 1, c - 1
            elif target < switch_r:
                a, bound_r = a + 2 * bound_r - 1, 1 - bound_r
            elif target < switch_a:
                a, bound_a = a + 2 * bound_a - 1, 1 - bound_a
            elif target < decay_mr:
                mr += 1.0 if target < transcribe_r else -1.0
            else:
                r -= 1
            events += 1
        total += a
        squares += a**2
    return total, squares, events, 0.0


@compiled
def photon_slab(rng: Generator, paths: int) -> Sums:
    absorption, scattering, g, depth, bins = 10.0, 90.0, 0.75, 0.02, 20
    free_path = 1 / (absorption + scattering)
    absorbed = np.zeros(bins)
    total = squares = 0.0
    steps = 0
    for _ in range(paths):
        z, weight, ux, uy, uz = 0.0, 1.0, 0.0, 0.0, 1.0
        while True:
            z += uz * free_path * rng.standard_exponential()
            steps += 1
            if z < 0 or z > depth:
                break
            absorbed[min(int(z * (bins / depth)), bins - 1)] += weight * absorption * free_path
            weight *= scattering * free_path
            ratio = (1 - g**2) / (1 - g + 2 * g * rng.random())
            cosine = min(max((1 + g**2 - ratio**2) / (2 * g), -1.0), 1.0)
            # Three normals point in a uniform direction, and their length cancels below.
            ax, ay, az = rng.standard_normal(), rng.standard_normal(), rng.standard_normal()
            sx, sy, sz = uy * az - uz * ay, uz * ax - ux * az, ux * ay - uy * ax
            scale = math.sqrt((1 - cosine**2) / (sx**2 + sy**2 + sz**2))
            ux, uy, uz = cosine * ux + scale * sx, cosine * uy + scale * sy, cosine * uz + scale * sz
        if z < 0:
            total += weight
            squares += weight**2
    return total, squares, steps, absorbed.sum()


@compiled
def annual_loss(rng: Generator, paths: int) -> Sums:
    total = squares = 0.0
    for _ in range(paths):
        loss = 0.0
        for _ in range(rng.poisson(100.0)):
            loss += math.exp(2 * rng.standard_normal())
        total += loss
        squares += loss**2
    return total, squares, paths, 0.0


SCENARIOS = {
    "bench_european": european,
    "bench_asian": asian,
    "bench_heston": heston,
    "bench_sir": sir,
    "vilar": vilar,
    "photon_slab": photon_slab,
    "annual_loss": annual_loss,
}


def main() -> None:
    simulate, paths, repeats = SCENARIOS[sys.argv[1]], int(float(sys.argv[2])), int(sys.argv[3])
    rng = np.random.default_rng(42)
    simulate(rng, 1)  # compiles
    for _ in range(repeats):
        start = time.process_time()
        total, squares, steps, tallied = simulate(rng, paths)
        seconds = time.process_time() - start
        mean = total / paths
        stderr = math.sqrt((squares / paths - mean**2) / (paths - 1))
        sample = {"paths": paths, "steps": steps, "seconds": seconds, "mean": mean, "stderr": stderr}
        print(json.dumps({"name": "Numba", **sample, "tallied": tallied / paths}))


if __name__ == "__main__":
    main()
