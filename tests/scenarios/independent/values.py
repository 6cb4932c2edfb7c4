#!/usr/bin/env python3
"""Print the values that the scenarios in this folder expect. It needs NumPy and SciPy, and uses nothing of mcsim.

The arguments name the functions to run; with none, all run, in a few minutes.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import integrate, linalg, sparse, stats
from scipy.sparse.linalg import expm_multiply

ROOT = Path(__file__).resolve().parents[3]
Values = dict[str, Any]


def black(mean: Any, strike: Any, log_sd: float) -> Any:
    d = np.log(mean / np.maximum(strike, 1e-300)) / log_sd + log_sd / 2
    return mean * stats.norm.cdf(d) - strike * stats.norm.cdf(d - log_sd)


def normal_nodes(count: int) -> tuple[Any, Any]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


def by_sobol_points(size: int, outputs: Callable[[Any], Values]) -> Values:
    """Integrates over the unit cube, and gives each mean with its standard error."""
    runs = [outputs(stats.qmc.Sobol(size, seed=seed, bits=52).random_base2(17)) for seed in range(32)]
    means = {name: [run[name].mean() for run in runs] for name in runs[0]}
    return {name: (np.mean(each), stats.sem(each)) for name, each in means.items()}


def heston() -> Values:
    """Uses Lewis's Fourier integral."""
    r, kappa, theta, rho, v0 = 0.05, 2, 0.04, -0.7, 0.04

    def call(xi: float, strike: float) -> float:
        def integrand(u: float) -> Any:
            z = u - 0.5j
            b = kappa - 1j * rho * xi * z
            d = np.sqrt(b * b + xi**2 * (z * z + 1j * z))
            g, decay = (b - d) / (b + d), np.exp(-d)
            log_phi = kappa * theta * (b - d - 2 * np.log((1 - g * decay) / (1 - g)))
            log_phi += v0 * (b - d) * (1 - decay) / (1 - g * decay)
            return np.exp(1j * u * (np.log(100 / strike) + r) + log_phi / xi**2).real / (u * u + 0.25)

        return float(100 - np.sqrt(100 * strike * np.exp(-r)) / np.pi * integrate.quad(integrand, 0, 500, limit=500)[0])

    return {f"xi = {xi}": [call(xi, strike) for strike in (90, 100, 110)] for xi in (0.1, 0.3, 0.5)}


def local_volatility() -> Values:
    """Solves the backward equation in log S by Crank-Nicolson, after a few implicit steps, on two grids."""
    prices = [50, 80, 100, 120, 200]
    rows = [[0.40, 0.27, 0.20, 0.17, 0.19], [0.35, 0.25, 0.20, 0.18, 0.19]]

    def call(n: int) -> float:
        x, h = np.linspace(-3, 3, 2 * n + 1, retstep=True)
        now, later = (np.interp(100 * np.exp(x), prices, row) for row in rows)
        value = np.maximum(100 * np.exp(x) - 100, 0)
        for step in range(n):
            variance = (later + (now - later) * (step + 0.5) / n) ** 2
            spread, drift = variance / (2 * h * h * n), (0.05 - variance / 2) / (2 * h * n)
            spread[[0, -1]] = drift[[0, -1]] = 0
            up, down, share = spread + drift, spread - drift, 1 if step < 4 else 0.5
            value += (1 - share) * (up * np.roll(value, -1) + down * np.roll(value, 1) - 2 * spread * value)
            bands = [-share * np.roll(up, 1), 1 + 2 * share * spread, -share * np.roll(down, -1)]
            value = linalg.solve_banded((1, 1), bands, value)
        return float(np.exp(-0.05) * value[n])

    return {f"call, {n} steps": call(n) for n in (2000, 4000)}


def double_well() -> Values:
    """Solves the backward equation by differences in x, and exactly in time, on two grids."""

    def solve(n: int) -> list[float]:
        x = np.arange(-5 * n // 2, 5 * n // 2 + 1) / n
        energy = (x * x - 1) ** 2
        up, down = (0.4 * n * n * np.exp(sign * np.diff(energy) / 0.8) for sign in (-1, 1))
        generator = np.diag(up, 1) + np.diag(down, -1)
        generator -= np.diag(generator.sum(axis=1))
        start, below = int(np.argmin(abs(x + 1))), int((x < 1).sum())
        law = linalg.expm(10 * generator)[start]
        survives = linalg.expm(10 * generator[:below, :below])[start].sum()
        return [law @ np.heaviside(x, 0.5), 1 - survives, law @ energy]

    limit = (4 * np.array(solve(160)) - solve(80)) / 3
    return dict(zip(("in_right_well", "reached_right_well", "energy"), limit, strict=True))


def repeated_dosing() -> Values:
    """Integrates Bateman's solution, and its peak after each dose, over the patients and the missed doses."""

    def lognormal(mean: float, sd: float, z: Any) -> Any:
        variance = np.log1p((sd / mean) ** 2)
        return mean * np.exp(np.sqrt(variance) * z - variance / 2)

    def outputs(u: Any) -> Values:
        z = stats.norm.ppf(u[:, :3]).T
        clearance, volume = lognormal(4, 1.2, z[0]), lognormal(45, 9, 0.5 * z[0] + np.sqrt(0.75) * z[1])
        ka, ke = lognormal(1, 0.3, z[2]), clearance / volume
        gut, body, taken, peak = np.zeros((4, len(u)))
        found = {}
        for dose in range(10):
            amount, span = 250 * (u[:, 3 + dose] < 0.9), 11 if dose == 9 else 12
            gut, taken = gut + amount, taken + amount
            fast = gut * ka / (ka - ke)
            slow = body + fast
            with np.errstate(all="ignore"):
                top = np.clip(np.nan_to_num(np.log(ka * fast / (ke * slow)) / (ka - ke)), 0, span)
            at_top, after_3, body = (slow * np.exp(-ke * s) - fast * np.exp(-ka * s) for s in (top, 3, span))
            gut, peak = gut * np.exp(-ka * span), np.maximum(peak, at_top)
            if dose % 4 == 0:
                found |= {f"level at {12 * dose + 3}": after_3 / volume, f"level at {12 * dose + 12}": body / volume}
        exposure = (taken - gut - body) / clearance
        return found | {"exposure": exposure, "ever_toxic": peak > 14 * volume, "too_low": body < 2 * volume}

    return by_sobol_points(13, outputs)


def autocallable() -> Values:
    """Integrates the payoff over the joint normal law of the 36 log prices, by its principal components."""
    sigma, dividend, t = np.array([0.22, 0.28, 0.33]), np.array([0.02, 0.01, 0.03]), np.arange(1, 13) / 4
    correlation = np.array([[1, 0.6, 0.5], [0.6, 1, 0.4], [0.5, 0.4, 1]])
    variances, axes = np.linalg.eigh(np.kron(np.minimum.outer(t, t), correlation * np.outer(sigma, sigma)))
    root = (axes * np.sqrt(variances)).T[::-1]

    def outputs(u: Any) -> Values:
        x = (stats.norm.ppf(u) @ root).reshape(-1, 12, 3) + np.outer(t, 0.03 - dividend - sigma**2 / 2)
        worst = np.exp(x.min(axis=2))
        ends = (worst >= 1) & (t >= 1) | (t == 3)
        last = ends.argmax(axis=1)
        pays = (worst >= 0.7) & (t <= t[last, None])
        coupons = np.diff(np.maximum.accumulate(pays * 4 * t, axis=1), prepend=0) @ (2.25 * np.exp(-0.03 * t))
        loses = (last == 11) & (worst[:, 11] < 0.6)
        price = coupons + 100 * np.exp(-0.03 * t[last]) * np.where(loses, worst[:, 11], 1)
        return {"price": price, "called_early": last < 11, "capital_loss": loses, "life_in_years": t[last]}

    return by_sobol_points(36, outputs)


def barrier_option() -> Values:
    """Carries the density of the living paths from week to week, by Gauss-Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(1000)
    x, sd = np.log(0.9) + 1.25 * (nodes + 1), 0.25 / np.sqrt(52)
    week = stats.norm(0.05 / 52 - sd**2 / 2, sd)
    mass = 1.25 * weights * week.pdf(x) @ np.linalg.matrix_power(1.25 * weights * week.pdf(x - x[:, None]), 50)
    return {"weekly": np.exp(-0.05) * mass @ black(100 * np.exp(x + 0.05 / 52), 100, sd)}


def asian_call() -> Values:
    """The sum of the prices is S0 R1 (1 + R2 (1 + ...)), so its logarithm's density follows by quadrature."""
    x, h = np.linspace(-0.5, 6, 1301, retstep=True)
    sd = 0.2 / np.sqrt(52)
    week = stats.norm(0.05 / 52 - sd**2 / 2, sd)
    mass = h * week.pdf(x) @ np.linalg.matrix_power(h * week.pdf(x - np.log1p(np.exp(x))[:, None]), 50)
    return {"arithmetic": np.exp(-0.05) * mass @ black(100 / 52 * (1 + np.exp(x)) * np.exp(0.05 / 52), 100, sd)}


def basket() -> Values:
    """Uses Black's formula for the third asset, and Gauss-Hermite quadrature over the other two."""
    sigma = np.array([0.2, 0.25, 0.3])
    root = sigma[:, None] * np.linalg.cholesky(0.5 + 0.5 * np.eye(3))
    z, weights = normal_nodes(120)
    a, b, c = (100 / 3 * np.exp(0.05 - sigma[i] ** 2 / 2 + root[i, 0] * z[:, None] + root[i, 1] * z) for i in range(3))
    calls = black(c * np.exp(root[2, 2] ** 2 / 2), 100 - a - b, root[2, 2])
    return {"call": np.exp(-0.05) * weights @ calls @ weights}


def retirement_drawdown() -> Values:
    """Works backwards over the years on a grid of wealth, with every row of the history."""
    growth = 0.997 + np.loadtxt(ROOT / "configs/data/returns.csv", delimiter=",", skiprows=1)[:, 1:] @ [0.6, 0.4]
    wealth = 4e4 * np.sinh(np.linspace(0, 14, 100_001))
    ruin, balance, found = 1.0 * (wealth == 0), wealth, {}
    for year in range(1, 31):
        ruin, balance = (
            np.mean([np.interp(np.maximum(wealth - 4e4, 0) * g, wealth, f) for g in growth], axis=0)
            for f in (ruin, balance)
        )
        if year % 10 == 0:
            found[f"balance at {year}"] = np.interp(1e6, wealth, balance)
    return found | {"ran_out": np.interp(1e6, wealth, ruin)}


def master_equation(
    rates: Sequence[tuple[Any, tuple[int, ...]]], start: tuple[int, ...], times: Sequence[float]
) -> Any:
    """Each reaction is its propensities on a box of counts, and its change. It gives the law at each time."""
    shape = rates[0][0].shape
    counts, size = np.indices(shape).reshape(len(shape), -1), rates[0][0].size
    generator = sparse.csr_matrix((size, size))
    for rate, change in rates:
        to = np.ravel_multi_index(tuple(counts + np.array(change)[:, None]), shape, mode="clip")
        generator += sparse.csr_matrix((rate.ravel(), (to, np.arange(size))), (size, size)) - sparse.diags(rate.ravel())
    laws = [1.0 * (np.arange(size) == np.ravel_multi_index(start, shape))]
    for span in np.diff([0, *times]):
        laws.append(expm_multiply(span * generator, laws[-1]))
    return [law.reshape(shape) for law in laws[1:]]


def michaelis_menten() -> Values:
    s, bound = np.indices((302, 121), dtype=float)
    rates = [(0.00166 * s * (120 - bound), (-1, 1)), (1e-4 * bound, (1, -1)), (0.1 * bound, (0, -1))]
    return {"product": [(law * (301 - s - bound)).sum() for law in master_equation(rates, (301, 0), range(10, 51, 10))]}


def schloegl() -> Values:
    x = np.arange(1000.0)
    rates = [(0.03 * x * (x - 1) / 2 + 200, (1,)), (1e-4 * x * (x - 1) * (x - 2) / 6 + 3.5 * x, (-1,))]
    (law,) = master_equation(rates, (250,), [4])
    return {"X": law @ x, "sd": np.sqrt(law @ x**2 - (law @ x) ** 2), "above_start": law @ (x > 250)}


def toggle_switch() -> Values:
    u, v = np.indices((80, 80), dtype=float)
    rates = [(30 / (1 + (v / 10) ** 2), (1, 0)), (30 / (1 + (u / 10) ** 2), (0, 1)), (u, (-1, 0)), (v, (0, -1))]
    (law,) = master_equation(rates, (0, 0), [20])
    mean = (law * u).sum()
    return {"U": mean, "sd": np.sqrt((law * u * u).sum() - mean**2), "u_prevails": (law * (u > v)).sum()}


def epidemics() -> Values:
    """Sums the final size over the orders of infections and recoveries. A latent period does not change its law."""

    def final_size(r0: float) -> list[float]:
        law, ill = np.zeros(1001), np.zeros(1002)
        ill[5] = 1
        for size in range(5, 1001):
            recovers = 1 / (1 + r0 * (1000 - size) / 1000)
            for count in range(size, 0, -1):
                ill[count - 1] += recovers * ill[count]
            law[size], ill[0] = ill[0], 0
            ill = (1 - recovers) * np.roll(ill, 1)
        sizes = np.arange(1001)
        return [law @ sizes, np.sqrt(law @ sizes**2 - (law @ sizes) ** 2)]

    return {"sir, mean and sd": final_size(3), "seir, mean and sd": final_size(2.5)}


def age_structured_seir() -> Values:
    """Samples the final size generation by generation, since it does not depend on when the infections happen."""
    rng, paths = np.random.default_rng(1), 4_000_000
    file = ROOT / "models/library/age_structured_seir.contacts.csv"
    contacts = np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(1, 5))
    people, cases = np.array([200, 300, 300, 200]), np.tile([0, 3, 0, 0], (paths, 1))
    susceptible, going = people - cases, np.arange(paths)
    while going.size:
        days = rng.gamma(4 * cases, 1.25)
        cases = rng.binomial(susceptible[going], -np.expm1(-0.035 * (days / people) @ contacts.T))
        susceptible[going] -= cases
        going, cases = going[cases.any(axis=1)], cases[cases.any(axis=1)]
    infected = people - susceptible
    return {"mean": infected.mean(axis=0), "standard error": infected.std(axis=0) / np.sqrt(paths)}


def outbreak_response() -> Values:
    """Sums over the orders of events up to the 50th case, with Gauss-Hermite quadrature over R0."""
    z, weights = normal_nodes(24)
    r0 = np.sqrt(1.8 * 3.2) * np.exp(z * np.log(3.2 / 1.8) / (2 * stats.norm.ppf(0.95)))
    chances, died_out = {(2, 0, 2, False): weights}, 0.0
    while chances:
        following: dict[tuple[int, int, int, bool], Any] = defaultdict(float)
        for (cases, exposed, ill, is_cut), chance in chances.items():
            if exposed + ill == 0:
                died_out += chance.sum()
                continue
            infection = (0.5 if is_cut else 1) * r0 * (1000 - cases) / 1000 * ill
            share = chance / (infection + exposed + ill)  # Onset and recovery have the same rate.
            if ill and cases < 49:
                following[cases + 1, exposed + 1, ill, is_cut] += share * infection
            if exposed:
                following[cases, exposed - 1, ill + 1, is_cut or ill + 1 >= 20] += share * exposed
            if ill:
                following[cases, exposed, ill - 1, is_cut] += share * ill
        chances = following
    return {"died_out_early": died_out}


def bermudan_swaption() -> Values:
    """Uses backward induction on a grid of x exp(a t), which is a Brownian motion on a clock of its own."""
    a, sigma, times, z = 0.03, 0.009, np.arange(1, 6, 0.5), np.linspace(-0.2, 0.2, 8001)

    def variance(t: float) -> float:
        return float(sigma**2 * np.expm1(2 * a * t) / (2 * a))

    def bond(t: float, end: float) -> Any:
        h, zero = -np.expm1(-a * end) / a, np.interp(end, [0, 1, 2, 5, 10], [0.028, 0.029, 0.031, 0.033, 0.035])
        return np.exp(-zero * end - h * z - h**2 * variance(t) / 2)

    value = np.zeros_like(z)
    for before, t in reversed(list(zip([0, *times], times, strict=False))):
        annuity = sum(0.5 * bond(t, end) for end in np.arange(t + 0.5, 6.25, 0.5))
        value = np.maximum(value, 100 * (0.032 * annuity + bond(t, 6) - bond(t, t)))
        kernel = stats.norm.pdf(z, scale=np.sqrt(variance(t) - variance(before)))
        value = np.convolve(value, kernel / kernel.sum(), "same")
    return {"price": value[len(z) // 2]}


def exposure_profile() -> Values:
    """The logarithm of the geometric mean is normal, and so is its mean given the fixings so far."""
    r, sigma, weights = 0.03, 0.3, np.arange(12, 0, -1) / 12
    centre, variances = np.log(100) + (r - sigma**2 / 2) * weights.sum() / 12, sigma**2 * weights**2 / 12

    def value(months: int, p: float) -> Any:
        known, left = np.sqrt(variances[:months].sum()), variances[months:].sum()
        return np.exp(-r) * black(np.exp(centre + known * stats.norm.ppf(p) + left / 2), 100, np.sqrt(left))

    return {"mean": value(0, 0.5)} | {f"quantile {p}": [value(months, p) for months in (3, 6, 9)] for p in (0.5, 0.95)}


def maintenance_policy() -> Values:
    """Uses dynamic programming, with the wear rounded to a fine grid."""
    spacing, keep = 0.002, 0.99
    wear = np.arange(0, 10 + spacing / 2, spacing)
    bounds = np.minimum(wear + spacing / 2, 10)[None, :] - wear[:, None]
    moves = np.diff(stats.gamma.cdf(bounds, 1 / 0.64, scale=0.64), prepend=0)
    cost = np.zeros_like(wear)
    for month in range(36, 0, -1):
        cost = np.minimum(cost, keep**month * 20 + cost[0])
        now = keep ** (month - 1)
        cost = moves @ (now * 0.3 * wear + cost) + (1 - moves.sum(axis=1)) * (now * 100 + cost[0])
    return {"cost": cost[0]}


MODELS = [
    *(heston, local_volatility, double_well, repeated_dosing, autocallable, barrier_option, asian_call, basket),
    *(retirement_drawdown, michaelis_menten, schloegl, toggle_switch, epidemics, outbreak_response),
    *(age_structured_seir, bermudan_swaption, exposure_profile, maintenance_policy),
]

if __name__ == "__main__":
    for model in MODELS:
        if model.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for name, value in model().items():
                print(f"{model.__name__}: {name}:", *(f"{x:.9g}" for x in np.ravel(value)), flush=True)
