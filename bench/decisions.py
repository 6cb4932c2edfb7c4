"""What a rule and its dual bound cost, and the lower bound beside Longstaff and Schwartz's method in other tools."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from greeks import cold_seconds
from measure import ROOT, Bench, BenchError, Device, Figure, Missing, Row, output_of, python_with, wall_seconds

SUITE = ROOT / "validation" / "suites" / "decisions"
PUT, CALL = SUITE / "bermudan-put.yaml", SUITE / "max-call-5.yaml"
PEERS = ROOT / "bench" / "exercise_peers.py"
PATHS = 1_000_000


def median_result(bench: Bench, file: Path, device: Device, paths: int = PATHS) -> Any:
    results = [bench.result(file, device, paths) for _ in range(bench.repeats)]
    return sorted(results, key=lambda result: result["execution"]["seconds"]["total"])[(len(results) - 1) // 2]


def without_dual(file: Path, folder: str) -> Path:
    copy = Path(folder, file.name)
    copy.write_text(f"use: {json.dumps(str(file))}\nrun: {{dual_paths: 0}}\n")
    return copy


def learning(bench: Bench, device: Device) -> Iterator[Row]:
    for file in sorted(SUITE.glob("*.yaml")):
        if "\ndecisions:" not in file.read_text():
            continue
        result = median_result(bench, file, device)
        seconds, output = result["execution"]["seconds"], next(iter(result["outputs"].values()))
        run = seconds["total"] - seconds["learning"]
        cells: dict[str, str | float | None] = {
            "Case": file.stem,
            "Learning and dual, s": seconds["learning"],
            "1e6 paths, s": run,
            "Ratio": seconds["learning"] / run,
            "Gap, %": 100 * abs(output["dual"]["mean"] / output["mean"] - 1),
        }
        yield Row("The cost of a rule", device, cells)


def peer_seconds(command: list[str | Path], ours: Any, repeats: int) -> float:
    runs = [json.loads(output_of(command)) for _ in range(repeats)]
    output = next(iter(ours["outputs"].values()))
    # A plain polynomial gives a rule that is up to 0.3% worse.
    if abs(runs[0]["mean"] - output["mean"]) > 0.003 * output["mean"] + 5 * (runs[0]["stderr"] + output["stderr"]):
        raise BenchError(f"the lower bounds differ: {output['mean']} and {runs[0]['mean']}")
    return float(statistics.median(run["seconds"] for run in runs))


def put_on_a_core(bench: Bench, device: Device) -> Iterator[Figure]:
    """Ours includes compilation, and theirs leave out start-up and compilation."""
    with tempfile.TemporaryDirectory() as folder:
        ours = median_result(bench, without_dual(PUT, folder), device)
    seconds = ours["execution"]["seconds"]["total"]
    yield Figure("the put's lower bound: mcsim", device, seconds, "s")
    for name, module, packages in ("Numba", "numba", ["numba", "scipy"]), ("QuantLib", "QuantLib", ["QuantLib"]):
        command: list[str | Path] = [python_with(module, *packages), PEERS, module, str(PATHS)]
        theirs = peer_seconds(command, ours, bench.repeats if module == "numba" else 1)
        yield Figure(f"the put's lower bound: mcsim against {name}", device, theirs / seconds, "x")


def call_on_gpu(bench: Bench, device: Device) -> Iterator[Figure | Row | Missing]:
    yield Figure("the five-asset call with both bounds, cold", device, cold_seconds(bench, CALL, device, PATHS), "s")
    if not find_spec("cupy"):
        yield Missing("CuPy, for the five-asset call")
        return
    with tempfile.TemporaryDirectory() as folder:
        file = without_dual(CALL, folder)
        for paths in PATHS, 100 * PATHS:
            ours = median_result(bench, file, device, paths)
            command: list[str | Path] = [sys.executable, PEERS, "cupy", str(paths)]
            theirs = peer_seconds(command, ours, 1)
            cells: dict[str, str | float | None] = {
                "Paths": f"{paths:.0e}",
                "mcsim, start to exit": wall_seconds(bench.command(file, device, paths)),
                "CuPy, start to exit": wall_seconds(command),
                "mcsim, at work": ours["execution"]["seconds"]["total"],
                "CuPy, at work": theirs,
            }
            yield Row("Seconds for the five-asset call's lower bound, with cached kernels", device, cells)
