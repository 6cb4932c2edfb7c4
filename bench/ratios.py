"""The headline figures: each scenario beside its baselines and its peers."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from measure import (
    ROOT,
    SCENARIOS,
    Bench,
    BenchError,
    Command,
    Comparison,
    Device,
    Missing,
    Row,
    Sample,
    bare,
    median_sample,
    output_of,
    python_with,
)

# Each scenario, with its rough cost a path, in draws.
DRAWS = {
    "bench_european": 1,
    "bench_asian": 252,
    "bench_heston": 504,
    "bench_sir": 4000,
    "photon_slab": 20,
    "vilar": 100_000,
    "annual_loss": 150,
}
# Four times the threads that an H100 holds at once.
LEAST_GPU_PATHS = 4 * 132 * 2048
TAIL_KEYS = ("quantiles:", "tail_means:", "histogram:")
# By default these also measure their step error, which no baseline does.
REFINED = ("bench_heston",)
OPTIONS = ("bench_european", "bench_asian", "bench_heston")
PEERS: dict[Device, list[str]] = {"gpu": ["jax"], "cpu": ["jax", "numpy", "QuantLib"]}


def means_only(scenario: str, folder: Path) -> Path:
    """The scenario without what no baseline computes: its quantiles, tail means, histograms and step error."""
    lines = (SCENARIOS / f"{scenario}.yaml").read_text().splitlines(keepends=True)
    file = folder / f"{scenario}.yaml"
    text = "".join(line for line in lines if not line.lstrip().startswith(TAIL_KEYS))
    file.write_text(bare(text) if scenario in REFINED else text)
    return file


def samples_of(command: Command, env: dict[str, str] | None = None) -> list[Sample]:
    runs = map(json.loads, output_of(command, env=env).splitlines())
    return [Sample(r["name"], r["paths"], r["steps"], r["seconds"], r["mean"], r["stderr"]) for r in runs]


def compared(
    scenario: str, device: Device, ours: Sample, runs: Sequence[Sample], simd: str = ""
) -> Iterator[Comparison]:
    """With the median run of each baseline."""
    for name in dict.fromkeys(run.name for run in runs):
        theirs = median_sample([run for run in runs if run.name == name])
        z = (ours.mean - theirs.mean) / math.hypot(ours.stderr, theirs.stderr)
        yield Comparison(scenario, device, ours.paths, ours.rate, name, theirs.rate, ours.rate / theirs.rate, z, simd)


def compared_by_default(
    scenario: str, device: Device, ours: Sample, runs: Sequence[Sample], simd: str = ""
) -> Iterator[Comparison]:
    """The means may differ here, since only the baselines keep the bias of their steps."""
    return (replace(row, z=None) for row in compared(f"{scenario}, default", device, ours, runs, simd))


def peer_runs(bench: Bench, scenario: str, device: Device, repeats: int) -> Iterator[Sample | Missing]:
    env = {
        "JAX_PLATFORMS": "cuda" if device == "gpu" else "cpu",
        "JAX_TRACEBACK_FILTERING": "off",  # so that the last line of an error gives its cause
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    for module in PEERS[device] if scenario in OPTIONS else []:
        if not find_spec(module):
            yield Missing(f"{module} (not installed)")
            continue
        arguments = [module, scenario, device, str(bench.seconds), str(repeats)]
        try:
            yield from samples_of([sys.executable, ROOT / "bench/option_peers.py", *arguments], env)
        except BenchError as error:
            yield Missing(f"{module} on the {device}, for {scenario} ({str(error).splitlines()[-1]})")


@cache
def our_gpu_run(bench: Bench, scenario: str) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        return bench.ours(means_only(scenario, Path(folder)), "gpu", DRAWS[scenario], LEAST_GPU_PATHS)


def on_the_gpu(bench: Bench, scenario: str) -> Iterator[Comparison | Missing]:
    ours = our_gpu_run(bench, scenario)
    baselines = samples_of([bench.curand_baseline, scenario, str(ours.paths), str(bench.repeats)])
    yield from compared(scenario, "gpu", ours, baselines)
    peers = list(peer_runs(bench, scenario, "gpu", bench.repeats))
    others = [run for run in peers if isinstance(run, Sample)]
    yield from compared(scenario, "gpu", ours, others)
    if scenario in REFINED:
        # The first run fills the kernel cache.
        runs = [bench.sample(SCENARIOS / f"{scenario}.yaml", "gpu", ours.paths) for _ in range(1 + bench.repeats)]
        yield from compared_by_default(scenario, "gpu", median_sample(runs[1:]), [*baselines, *others])
    yield from (run for run in peers if isinstance(run, Missing))


def on_a_core(bench: Bench, scenario: str) -> Iterator[Comparison | Missing]:
    """The sides take turns, so that a busy host slows them alike."""
    numba: Command = [python_with("numba", "numba"), ROOT / "bench/numba_baseline.py", scenario]
    widest, avx2, baseline, default, default_avx2 = [], [], [], [], []
    peers: list[Sample | Missing] = []
    with tempfile.TemporaryDirectory() as folder:
        file = means_only(scenario, Path(folder))
        paths = bench.calibrated(file, "cpu", DRAWS[scenario]).paths
        for _ in range(bench.repeats):
            widest.append(bench.sample(file, "cpu", paths))
            baseline += samples_of([*numba, str(paths), "1"])
            avx2.append(bench.sample(file, "cpu", paths, {"MCSIM_SIMD": "avx2"}))
            peers += peer_runs(bench, scenario, "cpu", 1)
            if scenario in REFINED:
                default.append(bench.sample(SCENARIOS / f"{scenario}.yaml", "cpu", paths))
                default_avx2.append(bench.sample(SCENARIOS / f"{scenario}.yaml", "cpu", paths, {"MCSIM_SIMD": "avx2"}))
    others = [*baseline, *(run for run in peers if isinstance(run, Sample))]
    yield from compared(scenario, "cpu", median_sample(widest), others)
    yield from compared(scenario, "cpu", median_sample(avx2), baseline, "avx2")
    if scenario in REFINED:
        yield from compared_by_default(scenario, "cpu", median_sample(default), others)
        yield from compared_by_default(scenario, "cpu", median_sample(default_avx2), baseline, "avx2")
    yield from (run for run in peers if isinstance(run, Missing))


def compare(scenario: str, bench: Bench, device: Device) -> Iterator[Comparison | Missing]:
    return on_the_gpu(bench, scenario) if device == "gpu" else on_a_core(bench, scenario)


def alone(scenario: str, bench: Bench, device: Device) -> Iterator[Row]:
    """One run of mcsim, for tuning. The path count is fixed, so the mean stays the same while the bits do."""
    paths = max(bench.guess_paths(device, DRAWS[scenario]), LEAST_GPU_PATHS if device == "gpu" else 0)
    with tempfile.TemporaryDirectory() as folder:
        run = bench.sample(means_only(scenario, Path(folder)), device, paths)
    rate = {"1e9 steps/s": run.rate / 1e9} if device == "gpu" else {"1e6 steps/s": run.rate / 1e6}
    cells = {"Paths": f"{paths:.1e}", "Mean": repr(run.mean)}
    yield Row("mcsim alone", device, {"Scenario": f"`{scenario}`", **rate, "Seconds": run.seconds, **cells})
