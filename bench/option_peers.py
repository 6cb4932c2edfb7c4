"""The European, Asian and Heston calls in JAX, NumPy and QuantLib, in double precision.

Usage: option_peers.py MODULE SCENARIO DEVICE SECONDS REPEATS. Prints a line of JSON for each repeat.
A repeat runs batches of paths until SECONDS have passed. The first batch, which compiles, is not timed.
"""

import importlib
import itertools
import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

SPOT, STRIKE, RATE, SIGMA, STEPS = 100.0, 100.0, 0.05, 0.2, 252  # the maturity is 1
V0, KAPPA, THETA, XI, RHO = 0.04, 2.0, 0.04, 0.3, -0.7
DT = 1 / STEPS
DISCOUNT = math.exp(-RATE)
DRIFT = RATE - SIGMA**2 / 2
OWN_NOISE = XI * math.sqrt(1 - RHO**2)
# Arrays of this many paths stay in a core's cache.
CACHED_PATHS = 2**13

# From a seed to a batch's paths, and the sum and the sum of squares of their payoffs.
Batch = Callable[[int], tuple[int, float, float]]


def heston_step(xp: Any, x: Any, v: Any, z1: Any, z2: Any) -> tuple[Any, Any]:
    """Full truncation. The log price `x` starts with all its constant drift."""
    variance = xp.maximum(v, 0.0)
    spread = xp.sqrt(variance * DT)
    noise = XI * RHO * z1 + OWN_NOISE * z2
    return x + spread * z1 - DT / 2 * variance, v + KAPPA * DT * (THETA - variance) + spread * noise


def with_numpy(scenario: str, device: str) -> Batch:
    np = importlib.import_module("numpy")
    paths = CACHED_PATHS * (4 if scenario == "bench_european" else 1)
    rng = np.random.Generator(np.random.SFC64(42))  # its fastest generator
    z1, z2 = np.empty(paths), np.empty(paths)

    def growth(dt: float) -> Any:
        z = rng.standard_normal(out=z1)
        z *= SIGMA * math.sqrt(dt)
        z += DRIFT * dt
        return np.exp(z, out=z)

    def asian() -> Any:
        price, prices = np.full(paths, SPOT), np.zeros(paths)
        for _ in range(STEPS):
            price *= growth(DT)
            prices += price
        return prices / STEPS

    def heston() -> Any:
        x, v = np.full(paths, RATE), np.full(paths, V0)
        for _ in range(STEPS):
            x, v = heston_step(np, x, v, rng.standard_normal(out=z1), rng.standard_normal(out=z2))
        return SPOT * np.exp(x)

    prices: dict[str, Callable[[], Any]] = {
        "bench_european": lambda: SPOT * growth(1),
        "bench_asian": asian,
        "bench_heston": heston,
    }

    def batch(seed: int) -> tuple[int, float, float]:
        gain = np.maximum(prices[scenario]() - STRIKE, 0.0)
        return paths, DISCOUNT * float(gain.sum()), DISCOUNT**2 * float(gain @ gain)

    return batch


def with_jax(scenario: str, device: str) -> Batch:
    jax, jnp = importlib.import_module("jax"), importlib.import_module("jax.numpy")
    jax.config.update("jax_enable_x64", True)
    # Large enough to hide the cost of a call, and on a GPU that of launching each step.
    paths = (2**22 if device == "gpu" else CACHED_PATHS) * (64 if scenario == "bench_european" else 1)

    def normals(key: Any) -> Any:
        return jax.random.normal(key, (paths,), jnp.float64)

    def european(key: Any) -> Any:
        return SPOT * jnp.exp(DRIFT + SIGMA * normals(key))

    def asian(key: Any) -> Any:
        def step(state: Any, key: Any) -> Any:
            price = state[0] * jnp.exp(DRIFT * DT + SIGMA * math.sqrt(DT) * normals(key))
            return (price, state[1] + price), None

        start = jnp.full(paths, SPOT), jnp.zeros(paths)
        return jax.lax.scan(step, start, jax.random.split(key, STEPS))[0][1] / STEPS

    def heston(key: Any) -> Any:
        def step(state: Any, keys: Any) -> Any:
            return heston_step(jnp, state[0], state[1], normals(keys[0]), normals(keys[1])), None

        start = jnp.full(paths, RATE), jnp.full(paths, V0)
        return SPOT * jnp.exp(jax.lax.scan(step, start, jax.random.split(key, (STEPS, 2)))[0][0])

    def sums(seed: Any) -> Any:
        price = {"bench_european": european, "bench_asian": asian, "bench_heston": heston}[scenario]
        payoff = DISCOUNT * jnp.maximum(price(jax.random.key(seed)) - STRIKE, 0.0)
        return jnp.stack([payoff.sum(), (payoff * payoff).sum()])

    compiled = jax.jit(sums)

    def batch(seed: int) -> tuple[int, float, float]:
        total, squares = compiled(seed).tolist()
        return paths, total, squares

    return batch


def with_quantlib(scenario: str, device: str) -> Batch:
    ql = importlib.import_module("QuantLib")
    today, days_a_year = ql.Date(1, 1, 2025), ql.Actual365Fixed()
    ql.Settings.instance().evaluationDate = today
    # Fixings fall on whole days, so the Asian call lasts 252 days, with the rate and the variance scaled to match.
    days = STEPS if scenario == "bench_asian" else 365
    paths = 100_000 if scenario == "bench_european" else 1000
    rates, dividends = (
        ql.YieldTermStructureHandle(ql.FlatForward(today, rate * 365 / days, days_a_year)) for rate in (RATE, 0.0)
    )
    spot = ql.QuoteHandle(ql.SimpleQuote(SPOT))
    volatility = ql.BlackConstantVol(today, ql.NullCalendar(), SIGMA * math.sqrt(365 / days), days_a_year)
    process = ql.BlackScholesMertonProcess(spot, dividends, rates, ql.BlackVolTermStructureHandle(volatility))
    terms = ql.PlainVanillaPayoff(ql.Option.Call, STRIKE), ql.EuropeanExercise(today + days)
    option, engine, settings = ql.VanillaOption(*terms), ql.MCEuropeanEngine, {"timeSteps": 1}
    if scenario == "bench_asian":
        fixings = [today + day for day in range(1, days + 1)]
        option = ql.DiscreteAveragingAsianOption(ql.Average.Arithmetic, 0.0, 0, fixings, *terms)
        engine, settings = ql.MCDiscreteArithmeticAPEngine, {"brownianBridge": False}
    elif scenario == "bench_heston":
        process = ql.HestonProcess(rates, dividends, spot, V0, KAPPA, THETA, XI, RHO, ql.HestonProcess.FullTruncation)
        engine, settings = ql.MCEuropeanHestonEngine, {"timeSteps": STEPS}

    def batch(seed: int) -> tuple[int, float, float]:
        option.setPricingEngine(engine(process, "pseudorandom", requiredSamples=paths, seed=seed, **settings))
        mean = option.NPV()
        return paths, paths * mean, paths * (mean**2 + (paths - 1) * option.errorEstimate() ** 2)

    return batch


PEERS = {"jax": ("JAX", with_jax), "numpy": ("NumPy", with_numpy), "QuantLib": ("QuantLib", with_quantlib)}


def main() -> None:
    module, scenario, device, wanted_seconds, repeats = sys.argv[1:]
    name, prepare = PEERS[module]
    batch, seeds = prepare(scenario, device), itertools.count(1)
    clock = time.perf_counter if device == "gpu" else time.process_time
    batch(next(seeds))
    for _ in range(int(repeats)):
        start, batches = clock(), [batch(next(seeds))]
        while (seconds := clock() - start) < float(wanted_seconds):
            batches.append(batch(next(seeds)))
        paths, total, squares = map(sum, zip(*batches, strict=True))
        mean = total / paths
        stderr = math.sqrt((squares / paths - mean**2) / (paths - 1))
        steps = paths * (1 if scenario == "bench_european" else STEPS)
        sample = {"paths": paths, "steps": steps, "seconds": seconds, "mean": mean, "stderr": stderr}
        print(json.dumps({"name": name, **sample}))


if __name__ == "__main__":
    main()
