"""Every stochastic case of the package distrib must pass."""

import math
import sys
from pathlib import Path
from typing import Any

from driving import name_of, run
from suite import Case, run_suite

PATHS = 10_000
# A case has at most 100 statistics, and a normal one passes 3 with probability 0.0027. So 5 or more misses come in one
# case in 100,000. A law that is wrong misses at nearly all times, since each time is a fresh draw from it.
MOST_MISSES = 4


def misses_cauchy_centre(point: dict[str, Any], centre: float, limit: float, largest_sd: float) -> bool:
    """The suite gives no sd for a Cauchy law. It gives the mean if the law is cut off at both ends, else the median."""
    low, median, high = (quantile["value"] for quantile in point["quantiles"])
    if largest_sd < 10 * (high - low):
        return bool(abs(point["mean"] - centre) * math.sqrt(PATHS) > limit * point["sd"])
    # The median has the standard error pi/2 scale/sqrt(n), and the quartiles are 2 scales apart.
    return bool(abs(median - centre) * math.sqrt(PATHS) > limit * math.pi / 4 * (high - low))


def stochastic(folder: Path, keep: Path | None) -> tuple[str, str, str]:
    case = Case.read(folder)
    columns = dict(case.columns)
    names = [name.removesuffix("-mean") for name in case.listed("output") if name.endswith("-mean")]
    # A logarithm is taken from t = 1, and at the start its argument is 0.
    values = [f"log({name_of(one[3:-1])}) if t > 0 else 0" if one.startswith("ln(") else name_of(one) for one in names]
    scenario = case.scenario(values, {"paths": PATHS, "seed": int(case.name)}, quantiles=[0.25, 0.5, 0.75])
    result = run(scenario, keep and keep / f"{case.name}.yaml")
    if result.error:
        return case.name, "failed", result.error
    mean_limit, sd_limit = float(case.listed("meanRange")[1]), float(case.listed("sdRange")[1])
    misses = 0
    for i, name in enumerate(names):
        series = result.outputs[f"c{i}"]["series"]
        for k in range(1 if name.startswith("ln(") else 0, len(columns["time"])):
            point, mu = series[k], columns[f"{name}-mean"][k]
            if f"{name}-sd" not in case.listed("output"):
                misses += misses_cauchy_centre(point, mu, mean_limit, max(one["sd"] for one in series))
            elif (sigma := columns[f"{name}-sd"][k]) == 0:
                misses += (MOST_MISSES + 1) * (abs(point["mean"] - mu) > 1e-9 or point["sd"] > 1e-9)
            else:
                misses += math.sqrt(PATHS) * abs(point["mean"] - mu) / sigma > mean_limit
                misses += math.sqrt(PATHS / 2) * abs(point["sd"] ** 2 / sigma**2 - 1) > sd_limit
    return case.name, "passed" if misses <= MOST_MISSES else "wrong", f"{misses} statistics are out of range"


if __name__ == "__main__":
    sys.exit(run_suite("stochastic", stochastic, 1))
