#!/usr/bin/env python3
"""Counts normal and exponential draws in bins, and tests the counts against their laws out to the far tails."""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DRAWS_A_PATH = 1000  # as in the scenarios
ALPHA = 1e-6 / 4  # two tests of two laws

# P(a <= X < b), by the tail that keeps its digits.
Law = Callable[[float, float], float]


def normal(a: float, b: float) -> float:
    return normal(-b, -a) if a < 0 and b <= 0 else (math.erfc(a / math.sqrt(2)) - math.erfc(b / math.sqrt(2))) / 2


def exponential(a: float, b: float) -> float:
    return math.exp(-max(a, 0)) - math.exp(-b)


def expected_counts(law: Law, edges: list[float], draws: int, scale: float = 1) -> list[float]:
    return [draws * law(a / scale, b / scale) for a, b in pairwise([-math.inf, *edges[1:-1], math.inf])]


def chi_square(counts: list[int], expected: list[float]) -> tuple[float, int, float]:
    """The statistic, its degrees of freedom k, and its limit k + 2 sqrt(k x) + 2 x, which is passed with chance
    exp(-x) (Laurent and Massart, 2000). Bins are merged until each expects 100."""
    cells = [[0.0, 0.0]]
    for count, mean in zip(counts, expected, strict=True):
        if cells[-1][1] >= 100:
            cells.append([0, 0])
        cells[-1] = [cells[-1][0] + count, cells[-1][1] + mean]
    if cells[-1][1] < 100:
        cells[-2:] = [[cells[-2][0] + cells[-1][0], cells[-2][1] + cells[-1][1]]]
    k, x = len(cells) - 1, -math.log(ALPHA)
    return sum((seen - mean) ** 2 / mean for seen, mean in cells), k, k + 2 * math.sqrt(k * x) + 2 * x


def worst_tail(counts: list[int], expected: list[float]) -> tuple[float, float]:
    """Of the counts beyond each edge: the greatest exponent in Chernoff's bound, which holds however few are
    expected, and its limit."""
    exponents = [
        mean - seen + (seen * math.log(seen / mean) if seen else 0)
        for way in (1, -1)
        for seen, mean in zip(accumulate(counts[::way]), accumulate(expected[::way]), strict=True)
    ]
    return max(exponents), math.log(2 * len(exponents) / ALPHA)


def check(name: str, law: Law, options: argparse.Namespace) -> bool:
    paths = round(options.draws / DRAWS_A_PATH)
    scenario = ROOT / "validation/generator" / f"{name}.yaml"
    command = [options.mcsim, "run", str(scenario), "--json", "--paths", str(paths), "--backend", options.backend]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if run.returncode != 0:
        sys.exit(run.returncode)
    result = json.loads(run.stdout)
    edges, draws = result["tallies"]["counts"]["edges"], paths * DRAWS_A_PATH
    counts = [round(mean * paths) for mean in result["tallies"]["counts"]["mean"]]
    expected = expected_counts(law, edges, draws)
    statistic, degrees, limit = chi_square(counts, expected)
    exponent, most = worst_tail(counts, expected)

    # Two planted faults: a scale that is 30 standard errors off or more, and the loss of the 100 or so greatest draws.
    error = 30 / math.sqrt(draws)
    scaled, _, scaled_limit = chi_square(counts, expected_counts(law, edges, draws, 1 + error))
    cut = next(i for i in range(len(counts)) if sum(expected[i:]) < 100)
    sees_faults = scaled > scaled_limit and worst_tail(counts[:cut] + [0] * (len(counts) - cut), expected)[0] > most

    passed = sum(counts) == draws and statistic <= limit and exponent <= most and sees_faults
    filled = [i for i, count in enumerate(counts) if count]
    print(
        f"{name}: {'passed' if passed else 'FAILED'}; {sum(counts):.4g} draws on {result['execution']['device']} in "
        f"{result['execution']['seconds']['simulate']:.1f} s, from {edges[filled[0]]} to {edges[filled[-1] + 1]}\n"
        f"  chi-square {statistic:.1f} on {degrees} degrees of freedom (limit {limit:.1f}); "
        f"worst tail exponent {exponent:.1f} (limit {most:.1f})\n"
        f"  a scale off by {error:.1e}, and a tail cut at {edges[cut]}: {'caught' if sees_faults else 'NOT CAUGHT'}"
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mcsim", default=str(ROOT / "build/mcsim"), help="the mcsim program")
    parser.add_argument("--backend", default="cuda", choices=["cuda", "cpu"])
    parser.add_argument("--draws", type=float, default=1e11, help="of each law; default 1e11")
    options = parser.parse_args()
    if not options.draws >= 1e6:
        parser.error("--draws must be at least 1e6")
    verdicts = [check("normal", normal, options), check("exponential", exponential, options)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
