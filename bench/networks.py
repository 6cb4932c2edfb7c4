"""The benchmarks of reaction networks: the Vilar oscillator beside other simulators, and large generated networks."""

import json
import math
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, BenchError, Comparison, Device, Missing, Row, output_of, python_with

# Each peer's name, its module and its packages. GillesPy2 builds its solver with SCons.
PEERS = {
    "rebop": ("rebop", ["rebop"]),
    "GillesPy2 C++": ("gillespy2", ["gillespy2", "scons"]),
    "libRoadRunner": ("roadrunner", ["libroadrunner"]),
}
END, POINTS = 200, 21
# The means are compared at these points: in the first cycle, where paths are still in phase, and at the end.
CHECKED = (1, POINTS - 1)
OUR_PATHS, PEER_PATHS = 1024, 100


def vilar_peers(bench: Bench, device: Device) -> Iterator[Comparison | Missing]:
    """The peers do not count their events, so they are credited with as many a path as mcsim has."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "vilar.yaml")
        series = f'{{value: R, at: "linspace(0, T, {POINTS})"}}'
        file.write_text(f"use: vilar\nparameters: {{T: {END}}}\noutputs:\n  activator: A\n  repressor: {series}\n")
        result = bench.result(file, device, OUR_PATHS)
    events, ours = result["execution"]["steps"], result["outputs"]["repressor"]["series"]
    rate = events / result["execution"]["seconds"]["simulate"]
    for name, (module, packages) in PEERS.items():
        try:
            command: list[str | Path] = [python_with(module, *packages), ROOT / "bench/ssa_peers.py", module]
            output = output_of([*command, str(PEER_PATHS), str(END), str(POINTS)])
        except BenchError as error:
            yield Missing(f"{name} ({str(error).splitlines()[-1]})")
            continue
        theirs = json.loads(output.splitlines()[-1])
        their_rate = events / OUR_PATHS * PEER_PATHS / theirs["seconds"]
        gaps = [
            (ours[i]["mean"] - statistics.fmean(path[i] for path in theirs["series"]))
            / (ours[i]["sd"] * math.sqrt(1 / OUR_PATHS + 1 / PEER_PATHS))
            for i in CHECKED
        ]
        z = max(gaps, key=abs)
        yield Comparison(f"vilar, {END} hours", device, OUR_PATHS, rate, name, their_rate, rate / their_rate, z)


def write_network(folder: Path, reactions: int) -> Path:
    """Random conversions and exchanges, each with its reverse, so that no species runs out. About 2e3 events a path."""
    generator = random.Random(1)
    species = [f"X{i}" for i in range(max(reactions // 4, 4))]
    lines = [f"state: {{{', '.join(f'{name}: 100' for name in species)}}}", "reactions:"]
    for i in range(reactions // 2):
        a, b, c, d = generator.sample(species, 4)
        left, right, scale = (a, b, 1.0) if i % 2 else (f"{a} + {b}", f"{c} + {d}", 0.01)
        rate = scale * generator.uniform(0.5, 1.5)
        lines.append(f"  forward{i}: {{equation: {left} -> {right}, mass_action: {rate:.5f}}}")
        lines.append(f"  back{i}: {{equation: {right} -> {left}, mass_action: {rate:.5f}}}")
    file = folder / "network.yaml"
    file.write_text("\n".join([*lines, f"time: {{end: {20 / reactions}}}", "outputs: {X0: X0}", ""]))
    return file


def network(bench: Bench, device: Device) -> Iterator[Row]:
    """The sizes lie on both sides of each change of method."""
    for reactions in (10, 40, 112, 116, 200, 500, 1300, 1304, 5000):
        with tempfile.TemporaryDirectory() as folder:
            # A GPU is full only with many paths, however long those take.
            least_paths = 60_000_000 // reactions if device == "gpu" else 256
            sample = bench.ours(write_network(Path(folder), reactions), device, 40 * reactions + 4000, least_paths)
        cells: dict[str, str | float | None] = {"Reactions": str(reactions), "ns": sample.seconds / sample.steps * 1e9}
        yield Row("The cost of an event, in a random network", device, cells)
