"""What a rare event costs, to its own precision and with the learning, and the static ones beside OpenTURNS."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, Device, Row, output_of, python_with, wall_seconds

SUITE = ROOT / "validation" / "suites" / "rare"
PEERS = ROOT / "bench" / "rare_peers.py"
WITH_PEER = ("curved-boundary", "four-modes", "half-space", "misleading-gradient", "sum-of-exponentials")
HUNDRED_INPUTS = """inputs:
  x: normal(zeros(100), 1)
outputs:
  fails: {value: sum(x) > 50, precision: {rel: 0.05}}
rare: fails
"""


def cost_of(bench: Bench, file: Path, device: Device) -> Row:
    seeds = [str(seed) for seed in range(bench.repeats)]
    command: list[str | Path] = [bench.mcsim, "run", file, "--json", "--quiet", "--backend", "cpu", "--threads", "1"]
    results = [json.loads(output_of([*command, "--seed", seed])) for seed in seeds]
    cells: dict[str, str | float | None] = {
        "Case": file.stem,
        "Steps": statistics.median(run["execution"]["steps"] + run["rare"]["learning_steps"] for run in results),
        "Gain": statistics.median(run["rare"]["gain"] for run in results),
        "Start to exit, s": statistics.median(wall_seconds([*command, "--seed", seed]) for seed in seeds),
        "OpenTURNS, evaluations": None,
        "OpenTURNS, s": None,
    }
    if file.stem in WITH_PEER:
        peers = [json.loads(output_of([python_with("openturns", "openturns"), PEERS, file.stem, s])) for s in seeds]
        cells["OpenTURNS, evaluations"] = statistics.median(run["evaluations"] for run in peers)
        cells["OpenTURNS, s"] = statistics.median(run["seconds"] for run in peers)
    return Row("The cost of a rare event", device, cells)


def rare_events(bench: Bench, device: Device) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        wide = Path(folder, "half-space-of-100.yaml")
        wide.write_text(HUNDRED_INPUTS)
        for file in [*sorted(SUITE.glob("*.yaml")), wide]:
            yield cost_of(bench, file, device)
