"""The static rare events by OpenTURNS's subset sampling. usage: rare_peers.py CASE SEED

It prints the seconds of a run that is sized for a 5% standard error, without start-up or the run that sizes it.
"""

import json
import math
import sys
import time
from typing import Any

import openturns as ot

TARGET_ERROR = 0.05


def sum_of(count: int) -> tuple[list[str], str]:
    names = [f"x{i}" for i in range(count)]
    return names, " + ".join(names)


def problem(case: str) -> tuple[Any, list[str], str]:
    """The inputs' law, their names, and a margin that is below 0 in the event."""
    if case == "curved-boundary":
        return ot.Normal([78064, 0.0104], [11710, 0.00156]), ["x", "y"], "x*y - 146.14"
    if case == "four-modes":
        return ot.Normal(2), ["x", "y"], "min(5.5 + 0.1*(x - y)^2 - abs(x + y)/sqrt(2), 6 - abs(x - y)/sqrt(2))"
    if case == "misleading-gradient":
        return ot.Normal(2), ["x", "y"], "min(x <= 3.5 ? 0.85 - 0.1*x : 4 - x, y <= 2 ? 2.3 - y : 0.5 - 0.1*y)"
    if case == "half-space":
        names, total = sum_of(10)
        return ot.Normal(10), names, f"5*sqrt(10) - ({total})"
    names, total = sum_of(20)
    return ot.JointDistribution([ot.Exponential(1.0)] * 20), names, f"60 - ({total})"


def subset_sampling(case: str, size: int) -> dict[str, float]:
    law, names, margin = problem(case)
    function = ot.SymbolicFunction(names, [margin])
    event = ot.ThresholdEvent(ot.CompositeRandomVector(function, ot.RandomVector(law)), ot.Less(), 0.0)
    algorithm = ot.SubsetSampling(event)
    algorithm.setBlockSize(1000)
    algorithm.setMaximumOuterSampling(math.ceil(size / 1000))
    began = time.perf_counter()
    algorithm.run()
    result = algorithm.getResult()
    return {
        "seconds": time.perf_counter() - began,
        "mean": result.getProbabilityEstimate(),
        "error": result.getCoefficientOfVariation(),
        "evaluations": function.getEvaluationCallsNumber(),
    }


def main(case: str, seed: str) -> None:
    ot.TBB.SetThreadsNumber(1)
    ot.RandomGenerator.SetSeed(int(seed))
    pilot = 10_000
    size = pilot * (subset_sampling(case, pilot)["error"] / TARGET_ERROR) ** 2
    print(json.dumps(subset_sampling(case, int(size))))


if __name__ == "__main__":
    main(*sys.argv[1:])
