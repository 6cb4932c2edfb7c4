"""What many sensitivities cost, in plain runs. Times are from start to exit, with no cached kernel."""

import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from measure import (
    ROOT,
    SCENARIOS,
    Bench,
    BenchError,
    Device,
    Figure,
    Missing,
    Row,
    empty_caches,
    output_of,
    wall_seconds,
)

SUITE = ROOT / "validation" / "suites" / "sensitivities"
VEGAS = SUITE / "hundred-vegas.yaml"
NETTING_SET = SUITE / "cva-netting-set.yaml"
PATHS, NETTING_PATHS = 1_000_000, 20_000


def cold_seconds(bench: Bench, file: Path, device: Device, paths: int) -> float:
    command = [*bench.command(file, device, paths), *(["--threads", "1"] if device == "cpu" else [])]
    times = []
    for _ in range(bench.repeats):
        with tempfile.TemporaryDirectory() as empty:
            times.append(wall_seconds(command, empty_caches(empty)))
    return statistics.median(times)


def cost_row(bench: Bench, device: Device, job: str, scenario: str, paths: int) -> Row:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(SUITE, Path(name, "scenarios")))
        seconds = []
        for text in (re.sub(r"(?m)^sensitivities:.*$", "", scenario), scenario):
            (folder / "timed.yaml").write_text(text)
            seconds.append(cold_seconds(bench, folder / "timed.yaml", device, paths))
    cells: dict[str, str | float | None] = {
        "Job": job,
        "Paths": f"{paths:.0e}",
        "Plain run, s": seconds[0],
        "With them, s": seconds[1],
        "Ratio": seconds[1] / seconds[0],
    }
    return Row("The cost of sensitivities", device, cells)


def sensitivities(bench: Bench, device: Device) -> Iterator[Row]:
    netting_set = NETTING_SET.read_text()
    cva_alone = re.sub(r"(?m)^  (cva_csa|dEE|PFE):.*$", "", netting_set)
    yield cost_row(bench, device, "100 vegas of a call", VEGAS.read_text(), PATHS)
    yield cost_row(bench, device, "30 deltas of a CVA", cva_alone, NETTING_PATHS)
    yield cost_row(bench, device, "30 deltas of 14 exposures and 6 quantiles", netting_set, NETTING_PATHS)
    note = (SCENARIOS / "local_vol_note.yaml").read_text()
    yield cost_row(bench, device, "100 local vegas of an autocallable", note, PATHS)


def against_jax(bench: Bench, device: Device) -> Iterator[Figure | Missing]:
    """Both rates leave out start-up and compilation."""
    if not find_spec("jax"):
        yield Missing("JAX, for the vegas")
        return
    command = [sys.executable, str(ROOT / "bench" / "jax_vegas.py"), device, str(bench.seconds)]
    theirs = json.loads(output_of(command, env={"JAX_PLATFORMS": "cuda" if device == "gpu" else "cpu"}))
    paths = 50 * PATHS if device == "gpu" else PATHS
    ours = bench.result(VEGAS, device, paths)
    first = ours["outputs"]["call"]["sensitivities"]["vol[0]"]
    if abs(first["mean"] - theirs["first_vega"]) > 5 * first["sd"] * (1 / paths + 1 / theirs["paths"]) ** 0.5:
        raise BenchError(f"the vegas differ: {first['mean']} and {theirs['first_vega']}")
    rate, their_rate = paths / ours["execution"]["seconds"]["simulate"], theirs["paths"] / theirs["seconds"]
    yield Figure("100 vegas: mcsim", device, rate / 1e6, "1e6 paths/s")
    yield Figure("100 vegas: JAX's grad", device, their_rate / 1e6, "1e6 paths/s")
    yield Figure("100 vegas: mcsim against JAX", device, rate / their_rate, "x")
