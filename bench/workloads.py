"""Working models beside cuRAND kernels written by hand. They lie in ../shared/workloads, or in $MCSIM_WORKLOADS.

A workload is NAME.cu, with NAME.yaml or with a NAME.py that prints the scenario. The kernel's program prints a line for
each of its variants: paths a second, the mean of the output `result`, and its standard error.
"""

import math
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import ROOT, Bench, BenchError, Device, Figure, Missing, Row, empty_caches, output_of, wall_seconds

FOLDER = Path(os.environ.get("MCSIM_WORKLOADS", ROOT.parent / "shared" / "workloads"))
COLD_PATHS = 1 << 16
# The mean counts no ratio above this, so that one large gain cannot hide several losses.
MOST_COUNTED = 3.0
MOST_ERRORS_APART = 4


def build_baseline(source: Path, folder: Path) -> Path:
    libraries = ["-lcurand"] if "<curand.h>" in source.read_text() else []
    output_of(["nvcc", "-O3", "-std=c++17", "-arch=native", source, "-o", folder / source.stem, *libraries])
    return folder / source.stem


def scenario_of(name: str, folder: Path) -> Path:
    if (FOLDER / f"{name}.yaml").exists():
        return FOLDER / f"{name}.yaml"
    file = folder / f"{name}.yaml"
    file.write_text(output_of([sys.executable, FOLDER / f"{name}.py"]))
    return file


def compare(bench: Bench, baseline: Path, folder: Path) -> tuple[float, Row]:
    """Our run has as many paths as the fastest variant of the baseline does in about twice the usual time."""
    name, file = baseline.name, scenario_of(baseline.name, folder)
    their_rate, their_mean, their_error = max(
        [float(x) for x in line.split()] for line in output_of([baseline]).splitlines()
    )
    with tempfile.TemporaryDirectory() as empty:
        cold = wall_seconds(bench.command(file, "gpu", COLD_PATHS), empty_caches(empty))
    paths = 2 ** math.ceil(math.log2(2 * bench.seconds * their_rate))
    results = [bench.result(file, "gpu", paths) for _ in range(bench.repeats)]
    rate = paths / statistics.median(result["execution"]["seconds"]["simulate"] for result in results)
    ours = results[0]["outputs"]["result"]
    if not abs(ours["mean"] - their_mean) < MOST_ERRORS_APART * math.hypot(ours["stderr"], their_error):
        raise BenchError(f"the means of {name} differ: {ours['mean']} and {their_mean}")
    cells: dict[str, str | float | None] = {
        "Workload": f"`{name}`",
        "mcsim": rate / 1e6,
        "cuRAND": their_rate / 1e6,
        "Ratio": rate / their_rate,
        "Cold start to exit, s": cold,
    }
    return rate / their_rate, Row("Working models, in 1e6 paths a second", "gpu", cells)


def workloads(bench: Bench, device: Device) -> Iterator[Row | Figure | Missing]:
    sources = sorted(FOLDER.glob("*.cu"))
    if not sources or not shutil.which("nvcc"):
        yield Missing("nvcc, for the workloads" if sources else f"the workloads in {FOLDER}")
        return
    ratios = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        for baseline in list(pool.map(lambda source: build_baseline(source, folder), sources)):
            ratio, row = compare(bench, baseline, folder)
            ratios.append(min(ratio, MOST_COUNTED))
            yield row
    mean = statistics.geometric_mean(ratios)
    yield Figure(f"workloads: geometric mean of the ratios, each at most {MOST_COUNTED:g}", device, mean, "x")
