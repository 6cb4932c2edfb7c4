"""Runs mcsim and the baselines, and reads their figures."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT / "bench" / "scenarios"
EUROPEAN = SCENARIOS / "bench_european.yaml"
HESTON = SCENARIOS / "bench_heston.yaml"
HESTON_STEPS = 252

Device = Literal["gpu", "cpu"]
Command = Sequence[str | Path]

# Draws a second, only for the first guess at a path count.
ROUGH_RATES: dict[Device, float] = {"gpu": 3e11, "cpu": 3e8}
# A program that takes longer has hung, and must not hold up the other jobs.
LIMIT_SECONDS = 300
INSTALLING = threading.Lock()


class BenchError(Exception):
    """A program that is measured could not run."""


@dataclass(frozen=True)
class Sample:
    """One timed run, with the estimate of its first output. Private steps add to its seconds, and not to its steps."""

    name: str
    paths: int
    steps: int
    seconds: float
    mean: float
    stderr: float

    @property
    def rate(self) -> float:
        return self.steps / self.seconds


@dataclass(frozen=True)
class Comparison:
    scenario: str
    device: Device
    paths: int
    rate: float  # steps a second
    baseline: str
    baseline_rate: float
    ratio: float
    z: float | None  # the difference of the means, in standard errors, if both sides take the same steps
    simd: str = ""  # the value of MCSIM_SIMD, if it was set


@dataclass(frozen=True)
class Figure:
    what: str
    device: Device
    value: float
    unit: str


@dataclass(frozen=True)
class Row:
    """A row of the table that has this title."""

    table: str
    device: Device
    cells: dict[str, str | float | None]


@dataclass(frozen=True)
class Missing:
    """A peer or a tool that could not be installed or run."""

    what: str


Finding = Comparison | Figure | Row | Missing


def bare(scenario: str) -> str:
    """Asks for one step a date and no check of the step error, which is what code written by hand does."""
    if scenario.count("\nrun: {") != 1:
        raise BenchError("a benchmark's scenario needs its run section on one line")
    return scenario.replace("\nrun: {", "\nrun: {refine: false, ")


def bare_copy(file: Path, folder: Path) -> Path:
    copy = folder / f"bare_{file.name}"
    copy.write_text(bare(file.read_text()))
    return copy


def median_sample(samples: Sequence[Sample]) -> Sample:
    return sorted(samples, key=lambda sample: sample.rate)[(len(samples) - 1) // 2]


def execute(command: Command, env: dict[str, str] | None = None) -> tuple[str, float]:
    """The output and the CPU seconds of a program, which runs on the cores of the calling thread."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | (env or {}))
        watchdog = threading.Timer(LIMIT_SECONDS, os.kill, (process.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise BenchError(f"{' '.join(map(str, command))} ended with status {process.returncode}:\n{errors.read()}")
        return output.read(), usage.ru_utime + usage.ru_stime


def output_of(command: Command, *, env: dict[str, str] | None = None) -> str:
    return execute(command, env)[0]


def wall_seconds(command: Command, env: dict[str, str] | None = None) -> float:
    """From start to exit."""
    start = time.perf_counter()
    execute(command, env)
    return time.perf_counter() - start


def empty_caches(folder: str) -> dict[str, str]:
    """NVRTC keeps a cache of its own, in the driver's."""
    return {"MCSIM_CACHE_DIR": folder, "CUDA_CACHE_DISABLE": "1"}


def python_with(module: str, *packages: str) -> Path:
    """This Python if it has the module, or else that of a virtual environment, where the packages get installed."""
    if find_spec(module):
        return Path(sys.executable)
    folder = ROOT / "build-bench"
    python = folder / "bin" / "python"
    with INSTALLING:
        if not any(folder.glob(f"lib/*/site-packages/{module}")):
            print(f"installing {' and '.join(packages)} in {folder}", file=sys.stderr)
            output_of([sys.executable, "-m", "venv", folder])
            output_of([python, "-m", "pip", "install", "--retries", "0", *packages])
    return python


@dataclass(frozen=True)
class Bench:
    mcsim: Path
    curand_baseline: Path
    seconds: float  # that a timed run should take
    repeats: int

    def command(self, file: Path, device: Device | Literal["auto"], paths: int) -> list[str | Path]:
        backend = "cuda" if device == "gpu" else device
        return [self.mcsim, "run", file, "--json", "--quiet", "--paths", str(paths), "--backend", backend]

    def result(self, file: Path, device: Device, paths: int, env: dict[str, str] | None = None) -> Any:
        """The result file of a run on the GPU, or on one core."""
        threads = ["--threads", "1"] if device == "cpu" else []
        text, cpu_seconds = execute(self.command(file, device, paths) + threads, env)
        result = json.loads(text)
        if device == "cpu":
            # The simulation's CPU time is at most its wall time, and at most the CPU time of the whole process.
            seconds = result["execution"]["seconds"]
            seconds["simulate"] = min(seconds["simulate"], cpu_seconds)
        return result

    def sample(self, file: Path, device: Device, paths: int, env: dict[str, str] | None = None) -> Sample:
        result = self.result(file, device, paths, env)
        execution, first = result["execution"], next(iter(result["outputs"].values()))
        seconds = execution["seconds"]["simulate"]
        return Sample("mcsim", result["paths"], execution["steps"], seconds, first["mean"], first["stderr"])

    def guess_paths(self, device: Device, draws_a_path: float) -> int:
        """Even, as the cuRAND baseline needs."""
        return max(100, int(float(f"{self.seconds * ROUGH_RATES[device] / draws_a_path:.1e}")))

    def calibrated(self, file: Path, device: Device, draws_a_path: float, least_paths: int = 0) -> Sample:
        """A run that takes about the right time, or longer if `least_paths` do."""
        paths = max(least_paths, self.guess_paths(device, draws_a_path))
        for _ in range(4):
            sample = self.sample(file, device, paths)
            draws_a_path = sample.seconds / sample.paths * ROUGH_RATES[device]
            paths = max(least_paths, self.guess_paths(device, draws_a_path))
            if 0.4 < sample.paths / paths < 2.5:
                break
        return sample

    def ours(self, file: Path, device: Device, draws_a_path: float, least_paths: int = 0) -> Sample:
        """The median of runs that take about the right time."""
        first = self.calibrated(file, device, draws_a_path, least_paths)
        return median_sample([first, *(self.sample(file, device, first.paths) for _ in range(self.repeats - 1))])

    def cold_compile_seconds(self, file: Path) -> float:
        with tempfile.TemporaryDirectory() as empty:
            return float(self.result(file, "gpu", 1000, empty_caches(empty))["execution"]["seconds"]["compile"])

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
