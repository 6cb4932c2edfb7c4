"""How the rate changes with the paths, the steps, the size of the state and the threads."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import EUROPEAN, HESTON, HESTON_STEPS, Bench, Device, Row, Sample, bare
from studies import timed

# Enough to give each thread of a large card a path.
LEAST_PATHS: dict[Device, int] = {"gpu": 300_000, "cpu": 256}
# Runs that look longer are left out.
MOST_SECONDS = 25
VECTOR_STEPS = 20


def rate_cell(device: Device, unit: str, rate: float) -> dict[str, float]:
    return {f"1e9 {unit}/s": rate / 1e9} if device == "gpu" else {f"1e6 {unit}/s": rate / 1e6}


def with_paths(bench: Bench, device: Device) -> Iterator[Row]:
    """A core has time for 1e9 paths only if they have one step. The settings are the defaults."""
    for file in [HESTON] if device == "gpu" else [HESTON, EUROPEAN]:
        for digits in range(3, 10):
            run = bench.sample(file, device, 10**digits)
            cells = {"Milliseconds": run.seconds * 1e3, **rate_cell(device, "steps", run.rate)}
            yield Row(f"Scaling with paths, on {file.stem}", device, {"Paths": f"1e{digits}", **cells})
            if 10 * run.seconds > MOST_SECONDS:
                break


def run_of(bench: Bench, device: Device, scenario: str, draws_a_path: int) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scaled.yaml")
        file.write_text(scenario)
        return bench.ours(file, device, draws_a_path, LEAST_PATHS[device])


def with_steps(bench: Bench, device: Device) -> Iterator[Row]:
    for steps in (1, 10, 100, 1000, 10_000):
        scenario = HESTON.read_text().replace(f"steps: {HESTON_STEPS}", f"steps: {steps}")
        plain, default = (run_of(bench, device, text, 2 * steps + 2) for text in (bare(scenario), scenario))
        cells = rate_cell(device, "steps", plain.rate) | rate_cell(device, "default steps", default.rate)
        yield Row("Scaling with steps, on bench_heston", device, {"Steps": str(steps), **cells})


def with_state(bench: Bench, device: Device) -> Iterator[Row]:
    """Ornstein-Uhlenbeck processes, each with its own noise and drawn to their mean, so that none can run alone."""
    for size in (2, 16, 17, 32, 64, 120, 128, 500, 2000):
        scenario = (
            f"state: {{x: zeros({size})}}\nnoise: {{dW: {{size: {size}}}}}\n"
            "sde: {dx: (1 + 0.5*mean(x) - x)*dt + 0.3*dW}\n"
            f"time: {{end: 1, steps: {VECTOR_STEPS}}}\noutputs: {{average: mean(x)}}\n"
            "run: {refine: false}\n"
        )
        run = run_of(bench, device, scenario, VECTOR_STEPS * size * (1 if size <= 16 else 2))
        cells = rate_cell(device, "element steps", run.rate * size)
        yield Row("Scaling with the state, on a vector SDE", device, {"Elements": str(size), **cells})


def with_threads(bench: Bench, device: Device) -> Iterator[Row]:
    """Each thread has the same work. The counts take turns, so that a busy host slows them alike."""
    paths = bench.calibrated(HESTON, device, 2 * HESTON_STEPS).paths
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
    commands = [[*bench.command(HESTON, device, paths * count), "--threads", str(count)] for count in counts]
    rounds = [[timed(command).rate for command in commands] for _ in range(bench.repeats)]
    rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for count, rate in zip(counts, rates, strict=True):
        cells = {**rate_cell(device, "steps", rate), "Speed-up": rate / rates[0]}
        yield Row("Scaling with threads, on bench_heston", device, {"Threads": str(count), **cells})
