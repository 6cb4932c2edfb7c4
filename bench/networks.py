"""The benchmarks of reaction networks: the Vilar oscillator beside other simulators, and large generated networks."""

import json
import math
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, BenchError, Comparison, Device, Figure, Missing, output_of, python_with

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
    species = [f"X{i}" for i in range(reactions // 4)]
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


def network(bench: Bench, device: Device) -> Iterator[Figure]:
    costs = []
    for reactions in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            file, what = write_network(Path(folder), reactions), f"network, {reactions} reactions"
            if device == "gpu":
                yield Figure(f"{what}: compile, empty cache", device, bench.cold_compile_seconds(file), "s")
            # A GPU is full only with many paths, however long those take.
            sample = bench.sample(file, device, 50_000) if device == "gpu" else bench.ours(file, device, 100_000)
        costs.append(sample.seconds / sample.steps * 1e9)
        yield Figure(f"{what}: an event", device, costs[-1], "ns")
    yield Figure("network, 1000 reactions against 100", device, costs[1] / costs[0], "x")
