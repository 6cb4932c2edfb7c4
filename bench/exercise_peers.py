"""Longstaff and Schwartz's lower bound as a user would write it: a rule from training paths, a price from fresh ones.

Usage: exercise_peers.py MODULE PATHS. Prints a line of JSON. Numba and QuantLib price the put of bermudan-put.yaml on
one core, and CuPy the call of max-call-5.yaml. A first, small run compiles, and is not timed.
"""

import importlib
import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

# It takes the training paths and the fresh ones, and gives the mean and its standard error.
Pricer = Callable[[int, int], tuple[float, float]]

TRAINING_PATHS = 100_000
SPOT, STRIKE, RATE, SIGMA, DATES = 36.0, 40.0, 0.06, 0.2, 50


def with_numba() -> Pricer:
    np, njit = importlib.import_module("numpy"), importlib.import_module("numba").njit(fastmath=True)
    dt = 1 / DATES
    drift, spread = (RATE - SIGMA**2 / 2) * dt, SIGMA * math.sqrt(dt)
    discounts = np.exp(-RATE * dt * np.arange(1, DATES + 1))

    def learn(random: Any, paths: int) -> Any:
        prices = np.empty((DATES, paths))
        for date in range(DATES):
            for path in range(paths):
                before = prices[date - 1, path] if date else SPOT
                prices[date, path] = before * math.exp(drift + spread * random.standard_normal())
        cash, cubics = discounts[-1] * np.maximum(STRIKE - prices[-1], 0.0), np.zeros((DATES, 4))
        for date in range(DATES - 2, -1, -1):
            powers, products = np.zeros(7), np.zeros(4)
            for path in range(paths):
                x, power = prices[date, path] / STRIKE - 1, 1.0
                if x < 0:
                    for i in range(7):
                        powers[i] += power
                        if i < 4:
                            products[i] += power * cash[path]
                        power *= x
            a = np.array([[powers[i + j] for j in range(4)] for i in range(4)])
            c = cubics[date] = np.linalg.solve(a, products)
            for path in range(paths):
                x = prices[date, path] / STRIKE - 1
                if x < 0 and -STRIKE * x * discounts[date] > c[0] + x * (c[1] + x * (c[2] + x * c[3])):
                    cash[path] = -STRIKE * x * discounts[date]
        return cubics

    def follow(random: Any, cubics: Any, paths: int) -> tuple[float, float]:
        total = squares = 0.0
        for _ in range(paths):
            price = SPOT
            for date in range(DATES):
                price *= math.exp(drift + spread * random.standard_normal())
                x = price / STRIKE - 1
                paid = -STRIKE * x * discounts[date]
                if x < 0 and paid > cubics[date, 0] + x * (
                    cubics[date, 1] + x * (cubics[date, 2] + x * cubics[date, 3])
                ):
                    total, squares = total + paid, squares + paid * paid
                    break
        return total / paths, math.sqrt((squares / paths - (total / paths) ** 2) / paths)

    learn_quickly, follow_quickly, generator = njit(learn), njit(follow), np.random.default_rng(1)

    def price(training_paths: int, paths: int) -> tuple[float, float]:
        mean, error = follow_quickly(generator, learn_quickly(generator, training_paths), paths)
        return mean, error

    return price


def with_quantlib() -> Pricer:
    ql = importlib.import_module("QuantLib")
    today, days_a_year = ql.Date(1, 1, 2025), ql.Actual365Fixed()
    ql.Settings.instance().evaluationDate = today
    rates, dividends = (ql.YieldTermStructureHandle(ql.FlatForward(today, rate, days_a_year)) for rate in (RATE, 0.0))
    volatility = ql.BlackVolTermStructureHandle(ql.BlackConstantVol(today, ql.NullCalendar(), SIGMA, days_a_year))
    process = ql.BlackScholesMertonProcess(ql.QuoteHandle(ql.SimpleQuote(SPOT)), dividends, rates, volatility)

    def price(training_paths: int, paths: int) -> tuple[float, float]:
        option = ql.VanillaOption(ql.PlainVanillaPayoff(ql.Option.Put, STRIKE), ql.AmericanExercise(today, today + 365))
        settings = {"timeSteps": DATES, "polynomOrder": 3, "nCalibrationSamples": training_paths, "seed": 1}
        option.setPricingEngine(ql.MCAmericanEngine(process, "pseudorandom", requiredSamples=paths, **settings))
        return option.NPV(), option.errorEstimate()

    return price


def with_cupy() -> Pricer:
    cp = importlib.import_module("cupy")
    assets, dates, strike, rate, dividend, dt = 5, 9, 100.0, 0.05, 0.1, 1 / 3
    random = cp.random.default_rng(1)

    def moved(prices: Any) -> Any:
        draws = random.standard_normal(prices.shape)
        return prices * cp.exp((rate - dividend - SIGMA**2 / 2) * dt + SIGMA * math.sqrt(dt) * draws)

    def look(prices: Any, date: int) -> tuple[Any, Any]:
        """The basis is a quadratic in the sorted prices, with a cube of the best."""
        x = cp.sort(prices, axis=0) / strike - 1
        products = [x[i] * x[j] for i in range(assets) for j in range(i, assets)]
        basis = cp.stack([cp.ones_like(x[0]), *x, *products, x[-1] ** 3])
        return math.exp(-rate * dt * (date + 1)) * strike * cp.maximum(x[-1], 0), basis

    def learn(paths: int) -> list[Any]:
        history = [cp.full((assets, paths), strike)]
        for _ in range(dates):
            history.append(moved(history[-1]))
        cash, basis = look(history[-1], dates - 1)
        rules = [cp.zeros(len(basis))]
        for date in reversed(range(dates - 1)):
            paid, basis = look(history[date + 1], date)
            in_money = basis * (paid > 0)
            rules.insert(0, cp.linalg.solve(in_money @ basis.T, in_money @ cash))
            cash = cp.where((paid > 0) & (paid > rules[0] @ basis), paid, cash)
        return rules

    def price(training_paths: int, paths: int) -> tuple[float, float]:
        prices, cash = cp.full((assets, paths), strike), cp.zeros(paths)
        for date, rule in enumerate(learn(training_paths)):
            prices = moved(prices)
            paid, basis = look(prices, date)
            cash = cp.where((cash == 0) & (paid > rule @ basis), paid, cash)
        return float(cash.mean()), float(cash.std()) / math.sqrt(paths)

    return price


PEERS = {"numba": with_numba, "QuantLib": with_quantlib, "cupy": with_cupy}


def main() -> None:
    module, paths = sys.argv[1], int(sys.argv[2])
    price = PEERS[module]()
    clock = time.perf_counter if module == "cupy" else time.process_time
    price(2000, 2000)
    start = clock()
    mean, error = price(TRAINING_PATHS, paths)
    print(json.dumps({"seconds": clock() - start, "mean": mean, "stderr": error}))


if __name__ == "__main__":
    main()
