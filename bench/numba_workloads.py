"""The working models as loops compiled by Numba. Each fills `results` with the output `result` of its paths.

Usage: numba_workloads.py NAME SECONDS. It prints, as JSON, the first run that takes that long.
"""

import json
import math
import sys
import time
from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import qmc

Array = NDArray[np.float64]
compiled = njit(fastmath=True, error_model="numpy")


@compiled
def bands(rng: Generator, results: Array) -> None:
    """Each date has a total, and a histogram with 256 bins for each doubling."""
    drift, spread = (0.06 - 0.15**2 / 2) / 12, 0.15 / math.sqrt(12)
    counts, totals, cell = np.zeros((100, 4096), np.int32), np.zeros(100), np.zeros(1)
    word = cell.view(np.int64)
    for path in range(len(results)):
        wealth = 100.0
        for date in range(100):
            for _ in range(3):
                wealth = wealth * math.exp(drift + spread * rng.standard_normal()) + 1
            cell[0] = wealth
            counts[date, (word[0] >> 44) % 4096] += 1
            totals[date] += wealth
        results[path] = wealth


@compiled
def basket(rng: Generator, results: Array) -> None:
    n, dt = 50, 1 / 12
    sigma, places = np.linspace(0.15, 0.45, n), np.arange(n)
    correlation = 0.3 + 0.5 * np.exp(-np.abs(places.reshape(n, 1) - places) / 10) + 0.2 * np.eye(n)
    factor, drift = np.linalg.cholesky(correlation * np.outer(sigma, sigma) * dt).copy(), (0.03 - sigma**2 / 2) * dt
    x, z = np.empty(n), np.empty(n)
    for path in range(len(results)):
        x[:], total = 0.0, 0.0
        for _ in range(12):
            for i in range(n):
                z[i] = rng.standard_normal()
            for i in range(n):
                move = drift[i]
                for j in range(i + 1):
                    move += factor[i, j] * z[j]
                x[i] += move
                total += math.exp(x[i])
        results[path] = math.exp(-0.03) * max(100 * total / (12 * n) - 100, 0.0)


@compiled
def gamma_quantile(z: float, shape: float) -> float:
    """This is Newton's method on log x, from the guess of Wilson and Hilferty."""
    chance, log_gamma = math.erfc(-z / math.sqrt(2)) / 2, math.lgamma(shape)
    x = max(shape * (1 - 1 / (9 * shape) + z / (3 * math.sqrt(shape))) ** 3, 0.01)
    for _ in range(50):
        term = series = 1 / shape
        divisor = shape
        while term > 1e-14 * series:
            divisor += 1
            term *= x / divisor
            series += term
        step = min(max(series - chance * math.exp(log_gamma + x - shape * math.log(x)), -1.0), 1.0)
        x *= math.exp(-step)
        if abs(step) < 1e-7:
            break
    return x


@compiled
def beta_series(x: float, a: float, b: float) -> float:
    """Gives the lower tail over x (1 - x) times the density."""
    term = series = 1 / a
    k = 0.0
    while term > 1e-14 * series:
        term *= x * (a + b + k) / (a + 1 + k)
        series += term
        k += 1
    return series


@compiled
def beta_quantile(z: float, a: float, b: float) -> float:
    """This is Newton's method on the log odds, which are nearly normal."""
    chance, log_beta = math.erfc(-z / math.sqrt(2)) / 2, math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    x = 1 / (1 + (b - 0.5) / (a - 0.5) * math.exp(-z * math.sqrt(1 / a + 1 / b)))
    for _ in range(50):
        scale = math.exp(log_beta - a * math.log(x) - b * math.log(1 - x))
        step = beta_series(x, a, b) - chance * scale if x < 0.5 else (1 - chance) * scale - beta_series(1 - x, b, a)
        x /= x + (1 - x) * math.exp(min(max(step, -1.0), 1.0))
        if abs(step) < 1e-7:
            break
    return x


@compiled
def copula(rng: Generator, results: Array) -> None:
    z = np.empty(6)
    for path in range(len(results)):
        common = math.sqrt(0.4) * rng.standard_normal()
        for i in range(6):
            z[i] = common + math.sqrt(0.6) * rng.standard_normal()
        labour = 20 * gamma_quantile(z[0], 4.5) * (1 + beta_quantile(z[1], 2.2, 7.5))
        materials = 100 + 150 * beta_quantile(z[2], 1 + 4 * 35 / 150, 1 + 4 * 115 / 150)
        plant = 40 + 55 * beta_quantile(z[3], 1 + 4 * 12 / 55, 1 + 4 * 43 / 55)
        results[path] = (
            labour + materials * (1 + beta_quantile(z[4], 1.6, 12.5)) + plant + 15 * gamma_quantile(z[5], 1.7)
        )


THRESHOLDS = ndtri(0.001 * (1 + np.arange(1000) % 19))


@compiled
def credit(rng: Generator, results: Array) -> None:
    places = np.arange(1000)
    loading = 0.3 + 0.04 * (places % 7)
    limit, slope, sector = THRESHOLDS / np.sqrt(1 - loading**2), loading / np.sqrt(1 - loading**2), places % 10
    factor = np.empty(10)
    for path in range(len(results)):
        economy, loss = 0.8 * rng.standard_normal(), 0.0
        for i in range(10):
            factor[i] = economy + 0.6 * rng.standard_normal()
        for i in range(1000):
            if slope[i] * factor[sector[i]] + rng.standard_normal() < limit[i]:
                loss += (1 + i % 13) * rng.beta(2.5, 3.5)
        results[path] = loss


@compiled
def epidemic(rng: Generator, results: Array) -> None:
    places = np.arange(16)
    size = 2000 + 500 * (places % 5)
    force = 0.55 * (0.02 + 0.15 * np.exp(-np.abs(places.reshape(16, 1) - places))) / size
    hazard = np.empty(16)
    for path in range(len(results)):
        susceptible, infected, peak = size - 2, np.full(16, 2), 32
        for _ in range(100):
            for i in range(16):
                total = 0.0
                for j in range(16):
                    total += force[i, j] * infected[j]
                hazard[i] = total
            for i in range(16):
                infections = rng.binomial(susceptible[i], 1 - math.exp(-hazard[i]))
                susceptible[i] -= infections
                infected[i] += infections - rng.binomial(infected[i], 0.2)
            peak = max(peak, infected.sum())
        results[path] = peak


@compiled
def front(rng: Generator, results: Array) -> None:
    n, dt = 64, 0.02
    u = np.empty(n + 1)
    for path in range(len(results)):
        u[:] = 0
        for _ in range(100):
            left, u[n] = u[n - 1], u[0]
            for i in range(n):
                own = u[i]
                u[i] += (4 * (left - 2 * own + u[i + 1]) + own - own**3) * dt + 0.5 * dt**0.5 * rng.standard_normal()
                left = own
        results[path] = np.mean(u[:n] ** 2)


@compiled
def libor(rng: Generator, results: Array) -> None:
    n, tenor = 40, 0.25
    vol, rates = np.linspace(0.25, 0.15, n), np.empty(n)
    for path in range(len(results)):
        rates[:], bank, paid = 0.05, 1.0, 0.0
        for step in range(n):
            bank *= 1 + tenor * rates[step]
            paid += tenor * max(rates[step] - 0.05, 0.0) / bank
            shock, drift = 0.5 * rng.standard_normal(), 0.0
            for i in range(step + 1, n):
                s = vol[i - step - 1]
                drift += s * tenor * rates[i] / (1 + tenor * rates[i])
                rates[i] *= math.exp(s * ((drift - s / 2) * tenor + shock))
        results[path] = paid


@compiled
def local_vol(rng: Generator, results: Array) -> None:
    """Each step has its own row of the surface, and the search for a price starts from the last step's cell."""
    steps, times = 252, (np.arange(20) / 19) ** 2
    prices = 100 * np.exp(np.sinh((np.arange(40) - 19.5) / 10) / 3)
    fading = np.interp(np.arange(steps) / steps, times, 1 / np.sqrt(1 + times))
    sds = (0.2 - 0.1 * np.outer(fading, np.tanh(2 * np.log(prices / 100)))) / math.sqrt(steps)
    inverse_widths = 1 / np.diff(prices)
    for path in range(len(results)):
        price, cell = 100.0, 20
        for step in range(steps):
            while cell < 38 and price >= prices[cell + 1]:
                cell += 1
            while cell > 0 and price < prices[cell]:
                cell -= 1
            share = min(max((price - prices[cell]) * inverse_widths[cell], 0.0), 1.0)
            sd = sds[step, cell] + share * (sds[step, cell + 1] - sds[step, cell])
            price *= math.exp(0.05 / steps + sd * (rng.standard_normal() - sd / 2))
        results[path] = math.exp(-0.05) * max(price - 100, 0.0)


@compiled
def network_tables() -> tuple[Array, NDArray[np.uint16], NDArray[np.uint16], NDArray[np.uint16]]:
    """Gives each reaction's rate, its four species and the reactions that it affects. Species 100 stands for none."""
    rates, species = np.empty(500), np.full((500, 4), 100, np.uint16)
    for j in range(500):
        rates[j] = (0.1 if j < 200 else 0.003) * (1 + j % 9) / 5
        for place, reach in enumerate((0, 1, 3, 4)):
            if j >= 200 or place % 2 == 0:
                species[j, place] = (j + reach * (1 + 2 * (j // 100) + j % 7 * 2)) % 100
    affected, counts = np.zeros((500, 64), np.uint16), np.zeros(500, np.uint16)
    for j in range(500):
        for other in range(500):
            a, b = species[other, 0], species[other, 1]
            if a in species[j] or (b != 100 and b in species[j]):
                affected[j, counts[j]] = other
                counts[j] += 1
    return rates, species, affected, counts


@compiled
def network(rng: Generator, results: Array) -> None:
    """A firing updates the propensities that it affects, and the sums of their groups of 16."""
    rates, species, affected, counts = network_tables()
    x, each, sums = np.ones(101), np.zeros(512), np.zeros(32)
    for path in range(len(results)):
        x[:100] = 20 + np.arange(100) % 30
        each[:500] = rates * x[species[:, 0]] * x[species[:, 1]]
        sums[:], t = each.reshape(32, 16).sum(axis=1), 0.0
        while True:
            total = sums.sum()
            t += rng.standard_exponential() / total
            if t > 1:
                break
            point, group = rng.random() * total, 0
            while group < 31 and point >= sums[group]:
                point -= sums[group]
                group += 1
            j = 16 * group
            while j < 499 and point >= each[j]:
                point -= each[j]
                j += 1
            for place in range(4):
                x[species[j, place]] += -1 if place < 2 else 1
            x[100] = 1
            for k in range(counts[j]):
                other = affected[j, k]
                new = rates[other] * x[species[other, 0]] * x[species[other, 1]]
                sums[other >> 4] += new - each[other]
                each[other] = new
        results[path] = x[0]


@compiled
def photons(rng: Generator, results: Array) -> None:
    faces, g = np.array([0, 0.01, 0.03, 0.2, 0.5]), np.array([0.8, 0.85, 0.9, 0.8])
    absorption = np.array([4, 1, 0.7, 0.3])
    free_path = 1 / (absorption + np.array([300, 200, 180, 120]))
    absorbed = np.zeros((101, 101))
    for path in range(len(results)):
        x = y = z = ux = uy = 0.0
        uz, weight, layer = 1.0, 1.0, 0
        while 0 <= layer < 4 and weight > 0:
            flight, to_face = rng.standard_exponential() * free_path[layer], (faces[layer + (uz > 0)] - z) / uz
            length = min(flight, to_face)
            x, y, z = x + length * ux, y + length * uy, z + length * uz
            if flight >= to_face:
                layer += 1 if uz > 0 else -1
                continue
            deposit, a = weight * absorption[layer] * free_path[layer], g[layer]
            absorbed[min(int(100 * math.sqrt(x * x + y * y)), 100), int(200 * z)] += deposit
            weight -= deposit
            cosine = min(max((1 + a * a - ((1 - a * a) / (1 - a + 2 * a * rng.random())) ** 2) / (2 * a), -1.0), 1.0)
            ax, ay, az = rng.standard_normal(), rng.standard_normal(), rng.standard_normal()
            sx, sy, sz = uy * az - uz * ay, uz * ax - ux * az, ux * ay - uy * ax
            scale = math.sqrt((1 - cosine**2) / (sx * sx + sy * sy + sz * sz))
            ux, uy, uz = cosine * ux + scale * sx, cosine * uy + scale * sy, cosine * uz + scale * sz
            if weight < 1e-4:
                weight *= 10 if rng.random() <= 0.1 else 0
        results[path] = weight if layer < 0 else 0


@compiled
def bridged_asians(normals: Array, results: Array) -> None:
    walk = np.zeros(257)
    for path in range(len(results)):
        walk[256], used, half = 0.03 + 0.2 * normals[path, 0], 1, 128
        while half > 0:
            sd = 0.2 * math.sqrt(half / 512)
            for middle in range(half, 256, 2 * half):
                walk[middle] = (walk[middle - half] + walk[middle + half]) / 2 + sd * normals[path, used]
                used += 1
            half //= 2
        total = 0.0
        for step in range(1, 257):
            total += math.exp(walk[step])
        results[path] = math.exp(-0.05) * max(100 * total / 256 - 100, 0.0)


def sobol_asian(rng: Generator, results: Array) -> None:
    """Numba has no Sobol points, so SciPy gives them, in batches that fit the cache."""
    points, batch = qmc.Sobol(256, seed=rng), 256
    for first in range(0, len(results), batch):
        bridged_asians(ndtri(points.random(batch) + 2.0**-31), results[first : first + batch])


WORKLOADS: dict[str, Callable[[Generator, Array], None]] = {
    model.__name__: model
    for model in (bands, basket, copula, credit, epidemic, front, libor, local_vol, network, photons, sobol_asian)
}


def main() -> None:
    simulate, rng = WORKLOADS[sys.argv[1]], np.random.default_rng(42)

    def timed(paths: int) -> dict[str, float]:
        results = np.empty(paths)
        start = time.process_time()
        simulate(rng, results)
        seconds = time.process_time() - start
        return {"paths": paths, "seconds": seconds, "mean": results.mean(), "stderr": results.std() / paths**0.5}

    timed(1)  # This compiles the loop.
    paths = 256
    while (run := timed(paths))["seconds"] < float(sys.argv[2]):
        paths *= 2
    print(json.dumps(run))


if __name__ == "__main__":
    main()
