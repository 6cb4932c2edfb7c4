"""Ensembles of stiff rate equations beside libRoadRunner and diffrax, and the compile time of a family of reactions."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from measure import ROOT, SCENARIOS, Bench, BenchError, Device, Figure, Missing, Row, output_of, python_with

PEERS = ROOT / "bench" / "ode_peers.py"
POLLUTION, ROBERTSON = SCENARIOS / "stiff_pollution.yaml", SCENARIOS / "stiff_robertson.yaml"
RING = ROOT / "validation" / "suites" / "reactions" / "family-on-a-ring.yaml"
ERRORS = (1e-4, 1e-6, 1e-8)


def variant(file: Path, folder: str, sections: str) -> Path:
    copy = Path(folder, file.name)
    copy.write_text(f"use: {json.dumps(str(file))}\n{sections}\n")
    return copy


def nominal_outputs(bench: Bench, file: Path, folder: str, run: str) -> dict[str, float]:
    own = variant(file, folder, f"parameters: {{spread: 0}}\nrun: {{paths: 2, {run}}}")
    outputs = json.loads(output_of([bench.mcsim, "run", own, "--json", "--quiet"]))["outputs"]
    return {name: output["mean"] for name, output in outputs.items()}


def loosest_tolerance(bench: Bench, file: Path, folder: str, truth: dict[str, float], wanted: float) -> float:
    """The error is that of the bare solver, before the run corrects it."""
    for digits in range(2, 13):
        found = nominal_outputs(bench, file, folder, f"tolerance: 1e-{digits}, refine: false")
        if all(abs(found[name] / value - 1) <= wanted for name, value in truth.items()):
            return 10.0**-digits
    raise BenchError(f"no tolerance gives an error of {wanted}")


def compare(bench: Bench, device: Device, file: Path, peer: list[str | Path], paths: tuple[int, int]) -> Iterator[Row]:
    """Both sides leave out start-up and compilation. Our time includes the check at a tighter tolerance."""
    our_paths, their_paths = paths
    with tempfile.TemporaryDirectory() as folder:
        truth = nominal_outputs(bench, file, folder, "backend: reference")
        for wanted in ERRORS:
            tolerance = loosest_tolerance(bench, file, folder, truth, wanted)
            own = variant(file, folder, f"run: {{tolerance: {tolerance}}}")
            runs = [bench.sample(own, device, our_paths) for _ in range(bench.repeats)]
            ours = sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]
            printed = output_of([*peer, file, str(their_paths), str(wanted), json.dumps(truth)])
            theirs = json.loads(printed.splitlines()[-1])
            noise = ours.stderr * math.sqrt(1 + our_paths / their_paths)
            if abs(ours.mean - theirs["mean"]) > 5 * noise + 2 * wanted * ours.mean:
                raise BenchError(f"the means differ: {ours.mean} and {theirs['mean']}")
            rate, their_rate = our_paths / ours.seconds, their_paths / theirs["seconds"]
            cells: dict[str, str | float | None] = {
                "Relative error": f"{wanted:.0e}",
                "Our tolerance": f"{tolerance:.0e}",
                "Theirs": f"{theirs['tolerance']:.0e}",
                "Our paths/s": rate,
                "Their paths/s": their_rate,
                "Ratio": rate / their_rate,
            }
            yield Row(f"{file.stem} against {peer[-1]}", device, cells)


def pollution_on_a_core(bench: Bench, device: Device) -> Iterator[Row]:
    peer: list[str | Path] = [python_with("roadrunner", "libroadrunner"), PEERS, "roadrunner"]
    yield from compare(bench, device, POLLUTION, peer, (4096, 500))


def robertson_on_gpu(bench: Bench, device: Device) -> Iterator[Row | Missing]:
    if not find_spec("diffrax"):
        yield Missing("diffrax, for Robertson's problem")
        return
    yield from compare(bench, device, ROBERTSON, [sys.executable, PEERS, "diffrax"], (2**23, 2**20))


def ring_compilation(bench: Bench, device: Device) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for method in "ssa", "ode":
            sections = f"parameters: {{patches: 1000}}\ntime: {{end: 0.1}}\nrun: {{method: {method}}}"
            file = variant(RING, folder, sections)
            yield Figure(f"compiling a ring of 1000 patches, {method}", device, bench.cold_compile_seconds(file), "s")
