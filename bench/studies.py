"""The benchmarks of studies: a sweep of small points on the GPU, and the use of all cores by threads and by ranks."""

import json
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import HESTON, HESTON_STEPS, Bench, Command, Device, Figure, Missing, bare_copy, output_of

POINT_PATHS = 10_000
GRID_SIDE = 100
# Open MPI refuses root, and counts the two threads of a core as one slot.
LAUNCHER_ENV = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@dataclass(frozen=True)
class Timing:
    rate: float  # steps a second of simulation
    wall_seconds: float  # from start to exit


def timed(command: Command) -> Timing:
    start = time.perf_counter()
    text = output_of(command, env=LAUNCHER_ENV)
    wall_seconds = time.perf_counter() - start
    execution = json.loads(text)["execution"]
    return Timing(execution["steps"] / execution["seconds"]["simulate"], wall_seconds)


def write_sweep(folder: Path, strikes: int, volatilities: int, scenario: Path = HESTON) -> Path:
    def spaced(low: float, high: float, count: int) -> list[float]:
        return [round(low + (high - low) * (i + 0.5) / count, 6) for i in range(count)]

    file = folder / f"sweep-{strikes}x{volatilities}.yaml"
    grid = {"K": spaced(80, 120, strikes), "xi": spaced(0.1, 0.5, volatilities)}
    file.write_text(f"{scenario.read_text()}sweep: {json.dumps({'grid': grid})}\n")
    return file


def sweep_against_single_run(bench: Bench, device: Device, scenario: Path, side: int, label: str) -> Iterator[Figure]:
    """Runs a square grid of small points, and one run of as many paths, on the GPU or on one core."""
    points, threads = side**2, ["--threads", "1"] if device == "cpu" else []
    scale, unit = (1e9, "1e9 steps/s") if device == "gpu" else (1e6, "1e6 steps/s")
    with tempfile.TemporaryDirectory() as folder:
        runs = [(write_sweep(Path(folder), side, side, scenario), POINT_PATHS), (scenario, points * POINT_PATHS)]
        commands = [[*bench.command(file, device, paths), *threads] for file, paths in runs]
        for command in commands if device == "gpu" else []:
            output_of(command)  # fills the kernel cache
        rounds = [[timed(command) for command in commands] for _ in range(bench.repeats)]
    names = (f"{label} sweep, {points:,} points of {POINT_PATHS:,} paths", f"{label} single run of as many paths")
    for what, timings in zip(names, zip(*rounds, strict=True), strict=True):
        yield Figure(f"{what}: rate", device, statistics.median(t.rate for t in timings) / scale, unit)
        yield Figure(f"{what}: start to exit", device, statistics.median(t.wall_seconds for t in timings), "s")
    ratio = statistics.median(swept.rate / single.rate for swept, single in rounds)
    yield Figure(f"rate of the {label} sweep, against the single run", device, ratio, "x")


def sweep(bench: Bench, device: Device) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        bare = bare_copy(HESTON, Path(folder))
        yield from sweep_against_single_run(bench, device, bare, GRID_SIDE, "bare")
        points, file = GRID_SIDE**2, Path(folder, "correlations.yaml")
        file.write_text(f"{bare.read_text()}sweep: {{grid: {{rho: 'linspace(-0.9, 0.9, {points})'}}}}\n")
        swept, single = (
            timed(bench.command(*run)) for run in [(file, device, POINT_PATHS), (bare, device, points * POINT_PATHS)]
        )
    yield Figure(
        f"rate of a bare sweep of {points:,} correlations, against the single run",
        device,
        swept.rate / single.rate,
        "x",
    )


def summed_rate(commands: Sequence[Command]) -> float:
    """Of commands that run at the same time."""
    with ThreadPoolExecutor(len(commands)) as pool:
        return sum(timing.rate for timing in pool.map(timed, commands))


def scaling(what: str, share: Command, whole: Command, count: int, rounds: int) -> Iterator[Figure]:
    """`whole` has `count` times the work of `share`. The ways take turns, so that a busy host slows them alike."""
    separate = [[*share, "--threads", "1"]] * count
    ways: dict[str, Command] = {"threads": [*whole, "--threads", str(count)]}
    if shutil.which("mpirun"):
        ways["ranks"] = ["mpirun", "-np", str(count), "--bind-to", "none", *whole, "--threads", "1"]
    baselines: list[float] = []
    ratios: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(rounds):
        baselines.append(summed_rate(separate))
        for way, command in ways.items():
            ratios[way].append(timed(command).rate / baselines[-1])
    yield Figure(f"{what}: {count} separate runs", "cpu", statistics.median(baselines) / 1e6, "1e6 steps/s")
    for way, values in ratios.items():
        yield Figure(f"{what}: {count} {way}, against those", "cpu", statistics.median(values), "x")


def cores(bench: Bench, device: Device) -> Iterator[Figure | Missing]:
    """A thread or a rank on each usable core, against as many separate one-thread runs."""
    if not shutil.which("mpirun"):
        yield Missing("mpirun")
    count, rounds = len(os.sched_getaffinity(0)), bench.repeats + 2
    # Twice the usual time, since separate runs overlap only once all have started.
    paths = 2 * bench.ours(HESTON, device, 2 * HESTON_STEPS).paths
    share, whole = (bench.command(HESTON, "cpu", paths * n) for n in (1, count))
    yield from scaling("single run", share, whole, count, rounds)
    with tempfile.TemporaryDirectory() as folder:
        points = max(2, 3 * paths // POINT_PATHS)  # longer still, since a run can only end with a whole point
        share, whole = (bench.command(write_sweep(Path(folder), n, points), "cpu", POINT_PATHS) for n in (1, count))
        yield from scaling("sweep", share, whole, count, rounds)
