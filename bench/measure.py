"""Runs mcsim and the baselines, and reads their figures."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT / "bench" / "scenarios"

Device = Literal["gpu", "cpu"]
Command = Sequence[str | Path]

# Draws a second, only for the first guess at a path count.
ROUGH_RATES: dict[Device, float] = {"gpu": 2e11, "cpu": 2e8}


class BenchError(Exception):
    """A program that is measured could not run."""


@dataclass(frozen=True)
class Sample:
    """One timed run, with the estimate of its first output."""

    name: str
    steps: int
    seconds: float
    mean: float
    stderr: float


@dataclass(frozen=True)
class Comparison:
    scenario: str
    device: Device
    paths: int
    rate: float  # steps a second
    baseline: str
    baseline_rate: float
    ratio: float
    z: float  # the difference of the means, in standard errors


@dataclass(frozen=True)
class Figure:
    what: str
    device: Device
    value: float
    unit: str


def median_sample(samples: Sequence[Sample]) -> Sample:
    return sorted(samples, key=lambda sample: sample.seconds / sample.steps)[len(samples) // 2]


def pin_to_one_core() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def output_of(command: Command, *, pinned: bool = False, env: dict[str, str] | None = None) -> str:
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | (env or {}),
        preexec_fn=pin_to_one_core if pinned else None,
    )
    if result.returncode:
        raise BenchError(f"{' '.join(map(str, command))} ended with status {result.returncode}:\n{result.stderr}")
    return result.stdout


@cache
def python_with(module: str, *packages: str) -> Path:
    """This Python if it has the module, or else that of a virtual environment, where the packages get installed."""
    if find_spec(module):
        return Path(sys.executable)
    folder = ROOT / "build-bench"
    python = folder / "bin" / "python"
    if not any(folder.glob(f"lib/*/site-packages/{module}")):
        print(f"installing {' and '.join(packages)} in {folder}", file=sys.stderr)
        output_of([sys.executable, "-m", "venv", folder])
        output_of([python, "-m", "pip", "install", "--retries", "1", *packages])
    return python


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Bench:
    mcsim: Path
    curand_baseline: Path
    seconds: float  # that a timed run should take
    repeats: int

    def command(self, file: Path, device: Device, paths: int) -> list[str | Path]:
        backend = "cuda" if device == "gpu" else "cpu"
        return [self.mcsim, "run", file, "--json", "--quiet", "--paths", str(paths), "--backend", backend]

    def result(self, file: Path, device: Device, paths: int, env: dict[str, str] | None = None) -> Any:
        """The result file of a run on the GPU, or on one core."""
        threads = ["--threads", "1"] if device == "cpu" else []
        before = children_cpu_seconds()
        result = json.loads(output_of(self.command(file, device, paths) + threads, pinned=device == "cpu", env=env))
        if device == "cpu":
            # The simulation's CPU time is at most its wall time, and at most the CPU time of the whole process.
            seconds = result["execution"]["seconds"]
            seconds["simulate"] = min(seconds["simulate"], children_cpu_seconds() - before)
        return result

    def sample(self, file: Path, device: Device, paths: int) -> Sample:
        result = self.result(file, device, paths)
        execution, first = result["execution"], next(iter(result["outputs"].values()))
        return Sample("mcsim", execution["steps"], execution["seconds"]["simulate"], first["mean"], first["stderr"])

    def ours(self, file: Path, device: Device, draws_a_path: int) -> tuple[int, Sample]:
        """A path count that takes about the right time, and the median run with it."""
        wanted = self.seconds * ROUGH_RATES[device] / draws_a_path
        for _ in range(4):
            paths = max(1000, int(float(f"{wanted:.1e}")))  # even, as the cuRAND baseline needs
            first = self.sample(file, device, paths)
            if 0.6 < first.seconds / self.seconds < 2:
                break
            wanted = paths * self.seconds / first.seconds
        return paths, median_sample([first, *(self.sample(file, device, paths) for _ in range(self.repeats - 1))])

    def baselines(self, scenario: str, device: Device, paths: int) -> list[Sample]:
        """The median run of each baseline for that device."""
        program = (
            [self.curand_baseline]
            if device == "gpu"
            else [python_with("numba", "numba"), ROOT / "bench/numba_baseline.py"]
        )
        lines = output_of([*program, scenario, str(paths), str(self.repeats)], pinned=device == "cpu").splitlines()
        samples: dict[str, list[Sample]] = {}
        for run in map(json.loads, lines):
            sample = Sample(run["name"], run["steps"], run["seconds"], run["mean"], run["stderr"])
            samples.setdefault(sample.name, []).append(sample)
        return [median_sample(runs) for runs in samples.values()]

    def cold_compile_seconds(self, file: Path) -> float:
        with tempfile.TemporaryDirectory() as empty:
            # NVRTC keeps a cache of its own, in the driver's.
            result = self.result(file, "gpu", 1000, {"MCSIM_CACHE_DIR": empty, "CUDA_CACHE_DISABLE": "1"})
        return float(result["execution"]["seconds"]["compile"])

    def wall_seconds(self, file: Path, device: Device, paths: int) -> float:
        """From start to exit."""
        start = time.perf_counter()
        output_of(self.command(file, device, paths))
        return time.perf_counter() - start

    def peak_megabytes(self, file: Path, device: Device, paths: int) -> float:
        """Resident on the host, with all cores. Polled, since a child's ru_maxrss starts at the size of its parent."""
        peak_kilobytes = 0
        with subprocess.Popen(self.command(file, device, paths), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                sizes = [int(line.split()[1]) for line in status if line.startswith(("VmHWM:", "VmRSS:"))]
                peak_kilobytes = max([peak_kilobytes, *sizes])
                time.sleep(0.0002)
        if process.returncode:
            raise BenchError(f"{file.name} with {paths} paths ended with status {process.returncode}")
        return peak_kilobytes * 1024 / 1e6
