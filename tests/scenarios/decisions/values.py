#!/usr/bin/env python3
"""Print the optima that the scenarios in this folder expect, by dynamic programming. It needs NumPy and SciPy."""

from typing import Any

import numpy as np
from scipy import linalg, signal, stats


def put(spot: float = 36, sigma: float = 0.2, years: float = 1, dates: int = 50, now: bool = False) -> float:
    """Prices a Bermudan put with the strike 40 at a rate of 6%, on a lattice in the logarithm of the price."""
    dt, x = years / dates, np.linspace(-4, 4, 32001)
    kernel = stats.norm.pdf(-x, (0.06 - sigma**2 / 2) * dt, sigma * np.sqrt(dt))
    paid, value = np.maximum(40 - spot * np.exp(x), 0), np.zeros_like(x)
    for _ in range(dates):
        value = np.exp(-0.06 * dt) * signal.fftconvolve(np.maximum(value, paid), kernel / kernel.sum(), "same")
    return float(np.maximum(value, paid * now)[len(x) // 2])


def storage() -> float:
    x, kept = np.linspace(-1.5, 1.5, 1501), np.exp(-0.15)
    moves = stats.norm.pdf(x[None, :], kept * x[:, None], 0.1 * np.sqrt((1 - kept**2) / 0.3))
    moves /= moves.sum(axis=1, keepdims=True)
    value = np.zeros((len(x), 7))
    for day in range(30, 0, -1):
        price = (20 + 3 * np.sin(day / 5)) * np.exp(x)[:, None]
        value[:, 1:] = np.maximum(value[:, 1:], value[:, :-1] + price - 0.3)
        value[:, :-1] = np.maximum(value[:, :-1], value[:, 1:] - price - 0.3)
        value = moves @ value
    return float(value[len(x) // 2, 0])


def harvest() -> float:
    fish = np.arange(201)
    rates = np.diag((0.8 * fish * np.maximum(1 - fish / 100, 0))[:-1], 1) + np.diag(0.1 * fish[1:], -1)
    moves, value = linalg.expm(0.5 * (rates - np.diag(rates.sum(axis=1)))), np.zeros(len(fish))
    for date in range(20, 0, -1):
        value = moves @ np.maximum(value, np.exp(-0.2 * date / 2) * fish)
    return float(value[5])


def reorder() -> float:
    stock, demands = np.arange(200), np.arange(60)
    left = np.maximum(stock[:, None] - demands, 0)
    chances, cost = stats.poisson.pmf(demands, 8), np.zeros(len(stock))
    for week in range(20, 0, -1):
        if week < 20:
            cost[:-25] = np.minimum(cost[:-25], 30 + cost[25:])
        cost = (0.2 * left + 6 * np.maximum(demands - stock[:, None], 0) + cost[left]) @ chances
    return float(cost[20])


def hidden_quality() -> float:
    """After n trials, the mean of the quality given their sum s is s / (n + 1), and the next trial is normal too."""
    total = np.linspace(-30, 30, 3001)
    value: Any = np.zeros_like(total)
    for trials in range(8, 0, -1):
        value = np.maximum(value, (10 - trials) * total / (trials + 1))
        moves = stats.norm.pdf(total[None, :], total[:, None] * (1 + 1 / trials), np.sqrt(1 + 1 / trials))
        value = moves @ value / np.maximum(moves.sum(axis=1), 1e-300)
    return float(value[len(total) // 2])


if __name__ == "__main__":
    print("put of 10 dates:", put(dates=10), "and with the choice now, at 30:", put(30, dates=10, now=True))
    low, middle, high = (put(spot, dates=10) for spot in (35.75, 36, 36.25))
    print("its delta and gamma:", (high - low) / 0.5, (high - 2 * middle + low) / 0.0625)
    low, middle, high = (put(sigma=sigma, dates=10) for sigma in (0.195, 0.2, 0.205))
    print("its vega and volga:", (high - low) / 0.01, (high - 2 * middle + low) / 0.005**2)
    for model in storage, harvest, reorder, hidden_quality:
        print(f"{model.__name__}: {model():.7g}")
    print("Longstaff and Schwartz's table:")
    for spot in range(36, 45, 2):
        print(*(f"{put(spot, sigma, years, 50 * years):.5f}," for sigma in (0.2, 0.4) for years in (1, 2)))
