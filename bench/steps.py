"""What it costs to measure and remove the step error. A plain run has the same paths, with `refine: false`."""

import math
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import HESTON, HESTON_STEPS, SCENARIOS, Bench, Device, Figure, Row, bare_copy
from studies import GRID_SIDE, sweep_against_single_run

# Each scenario, with the rough cost of a plain path, in draws.
COARSE = {"coarse_heston": 240, "coarse_logistic": 60, "coarse_growth": 2000, "coarse_passage": 100}
Z_95 = 1.959964


def side_by_side(bench: Bench, device: Device, file: Path, draws_a_path: int) -> tuple[Any, Any, float]:
    """Gives the default's result, the plain one, and the median ratio of their seconds. The two take turns."""
    with tempfile.TemporaryDirectory() as folder:
        bare = bare_copy(file, Path(folder))
        paths = bench.calibrated(bare, device, draws_a_path).paths
        if device == "gpu":
            bench.result(file, device, paths)  # fills the kernel cache
        rounds = [[bench.result(each, device, paths) for each in (file, bare)] for _ in range(bench.repeats)]
    seconds = [[result["execution"]["seconds"]["simulate"] for result in pair] for pair in rounds]
    return rounds[0][0], rounds[0][1], statistics.median(default / plain for default, plain in seconds)


def widenings(node: Any) -> Iterator[float]:
    """Gives each interval in a result over the one that sampling alone would give."""
    if isinstance(node, dict) and "step_error" in node and "ci" in node:
        total = node.get("stderr") or (node["ci"][1] - node["ci"][0]) / (2 * Z_95)
        if total > node["step_error"]:
            yield total / math.sqrt(total**2 - node["step_error"] ** 2)
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else []:
        yield from widenings(child)


def cost_row(bench: Bench, device: Device, file: Path, draws_a_path: int, wanted: str) -> Row:
    default, plain, ratio = side_by_side(bench, device, file, draws_a_path)
    all_steps = default["execution"]["steps"] + default["execution"].get("private_steps", 0)
    cells: dict[str, str | float | None] = {
        "Scenario": f"`{file.stem}`",
        "Paths": f"{default['paths']:.1e}",
        "Seconds": ratio,
        "Wanted, at most": wanted,
        "Steps": all_steps / plain["execution"]["steps"],
        "Widest interval, over sampling alone": max(widenings(default["outputs"]), default=None),
    }
    return Row("The cost of the default, in plain runs", device, cells)


def fine_grid(bench: Bench, device: Device) -> Iterator[Row]:
    yield cost_row(bench, device, HESTON, 2 * HESTON_STEPS, "1.15")


def coarse_grids(bench: Bench, device: Device) -> Iterator[Row]:
    for scenario, draws_a_path in COARSE.items():
        yield cost_row(bench, device, SCENARIOS / f"{scenario}.yaml", draws_a_path, "about 10")


def default_sweep(bench: Bench, device: Device) -> Iterator[Figure]:
    """Each point plans its own steps. The sweep should keep 60% of the single run's rate."""
    return sweep_against_single_run(bench, device, HESTON, GRID_SIDE if device == "gpu" else 6, "default")
