"""Working models beside code written by hand: cuRAND kernels on the GPU, and Numba loops on a core.

Those of bench/workloads have their kernels in curand_baseline. Others lie in ../shared/workloads, or in
$MCSIM_WORKLOADS. Each of those is NAME.cu, with NAME.yaml or with a NAME.py that prints the scenario. The kernel
prints a line for each of its variants: paths a second, the mean of the output `result`, and its standard error.
"""

import json
import math
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import (
    ROOT,
    Bench,
    BenchError,
    Device,
    Figure,
    Missing,
    Row,
    empty_caches,
    output_of,
    python_with,
    wall_seconds,
)
from ratios import LEAST_GPU_PATHS, samples_of

OWN = sorted((ROOT / "bench" / "workloads").glob("*.yaml"))
FOLDER = Path(os.environ.get("MCSIM_WORKLOADS", ROOT.parent / "shared" / "workloads"))
COLD_PATHS = 1 << 16
# The GPU's mean counts no ratio above this, so that one large gain cannot hide several losses.
MOST_COUNTED = 3.0
MOST_ERRORS_APART = 4


@dataclass(frozen=True, order=True)
class Baseline:
    rate: float  # paths a second
    mean: float
    stderr: float


def outside_scenarios(folder: Path) -> Iterator[Path]:
    for source in sorted(FOLDER.glob("*.cu")):
        file = source.with_suffix(".yaml")
        if not file.exists():
            file = folder / file.name
            file.write_text(output_of([sys.executable, source.with_suffix(".py")]))
        yield file


def our_rate(bench: Bench, file: Path, device: Device, baseline: Baseline, env: dict[str, str] | None = None) -> float:
    """Our run has as many paths as the baseline does in about twice the usual time."""
    paths = 2 ** math.ceil(math.log2(2 * bench.seconds * baseline.rate))
    results = [bench.result(file, device, paths, env) for _ in range(bench.repeats)]
    ours = results[0]["outputs"]["result"]
    if not abs(ours["mean"] - baseline.mean) < MOST_ERRORS_APART * math.hypot(ours["stderr"], baseline.stderr):
        raise BenchError(f"the means of {file.stem} differ: {ours['mean']} and {baseline.mean}")
    return float(paths / statistics.median(result["execution"]["seconds"]["simulate"] for result in results))


def build_kernel(name: str, folder: Path) -> None:
    source = FOLDER / f"{name}.cu"
    libraries = ["-lcurand"] if "<curand.h>" in source.read_text() else []
    output_of(["nvcc", "-O3", "-std=c++17", "-arch=native", source, "-o", folder / name, *libraries])


def curand_baseline(bench: Bench, file: Path, folder: Path) -> Baseline:
    """Gives the fastest variant on Philox."""
    if file not in OWN:
        return max(Baseline(*map(float, line.split())) for line in output_of([folder / file.stem]).splitlines())
    runs = samples_of([bench.curand_baseline, file.stem, str(4 * LEAST_GPU_PATHS), str(bench.repeats)])
    return max(Baseline(run.paths / run.seconds, run.mean, run.stderr) for run in runs if "Philox" in run.name)


def workloads_on_gpu(bench: Bench, device: Device) -> Iterator[Row | Figure | Missing]:
    ratios = []
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        outside = list(outside_scenarios(folder)) if shutil.which("nvcc") else []
        if not outside:
            yield Missing(f"the workloads in {FOLDER}, which also need nvcc")
        list(pool.map(lambda file: build_kernel(file.stem, folder), outside))
        for file in [*outside, *OWN]:
            baseline = curand_baseline(bench, file, folder)
            with tempfile.TemporaryDirectory() as empty:
                cold = wall_seconds(bench.command(file, device, COLD_PATHS), empty_caches(empty))
            rate = our_rate(bench, file, device, baseline)
            ratios.append(rate / baseline.rate)
            cells: dict[str, str | float | None] = {
                "Workload": f"`{file.stem}`",
                "mcsim": rate / 1e6,
                "cuRAND": baseline.rate / 1e6,
                "Ratio": ratios[-1],
                "Cold start to exit, s": cold,
            }
            yield Row("Working models, in 1e6 paths a second", device, cells)
    mean = statistics.geometric_mean(min(ratio, MOST_COUNTED) for ratio in ratios)
    yield Figure(f"workloads: geometric mean of the ratios, each at most {MOST_COUNTED:g}", device, mean, "x")


def workloads_on_a_core(bench: Bench, device: Device) -> Iterator[Row | Figure | Missing]:
    python = python_with("scipy", "numba", "scipy")
    widest, avx2 = [], []
    with tempfile.TemporaryDirectory() as folder:
        for file in [*outside_scenarios(Path(folder)), *OWN]:
            try:
                run = json.loads(output_of([python, ROOT / "bench/numba_workloads.py", file.stem, str(bench.seconds)]))
            except BenchError as error:
                yield Missing(f"Numba, for {file.stem} ({str(error).splitlines()[-1]})")
                continue
            baseline = Baseline(run["paths"] / run["seconds"], run["mean"], run["stderr"])
            widest.append(our_rate(bench, file, device, baseline) / baseline.rate)
            avx2.append(our_rate(bench, file, device, baseline, {"MCSIM_SIMD": "avx2"}) / baseline.rate)
            cells: dict[str, str | float | None] = {
                "Workload": f"`{file.stem}`",
                "mcsim": widest[-1] * baseline.rate / 1e3,
                "Numba": baseline.rate / 1e3,
                "Ratio": widest[-1],
                "Ratio, AVX2": avx2[-1],
            }
            yield Row("Working models, in 1000 paths a second on one core", device, cells)
    for form, ratios in (("", widest), (" with AVX2", avx2)) if widest else ():
        yield Figure(f"workloads: geometric mean of the ratios{form}", device, statistics.geometric_mean(ratios), "x")
