"""Each kernel's share of the card's ceilings: the time its work would take at those rates, over the time it takes.

The Philox blocks are the fewest that the model needs, at two draws a block, so rejected draws and unused halves earn
nothing. The FP64 instructions are those that mcsim's warps executed, as counted by Nsight Compute in a short run, times
the mean number of active lanes.
"""

import csv
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from measure import Bench, BenchError, Device, Figure, Missing, Row, output_of
from ratios import DRAWS, means_only, our_gpu_run

# The draws of a step, and those that a path has more or fewer. A photon's last step does not scatter, and the wait that
# passes a network's end time is left out.
NEEDED_DRAWS = {
    "bench_european": (1, 0),
    "bench_asian": (1, 0),
    "bench_heston": (2, 0),
    "bench_sir": (2, 0),
    "photon_slab": (4, -3),
    "vilar": (2, 0),
    "annual_loss": (101, 0),
}
# Hardware counters: patching the kernel to count its FP64 instructions by thread would take minutes.
FP64 = "sm__inst_executed_pipe_fp64.sum"
BY_WARPS = "smsp__inst_executed.sum"
ALL = "smsp__thread_inst_executed.sum"
COUNTED_DRAWS, LEAST_COUNTED_PATHS = 2e9, 8192
COUNTING_LIMIT_SECONDS = 15


def instructions_a_step(bench: Bench, scenario: str) -> dict[str, float]:
    """Over all the kernels of a run."""
    with tempfile.TemporaryDirectory() as folder:
        log, result = Path(folder, "counts.csv"), Path(folder, "result.json")
        paths = max(LEAST_COUNTED_PATHS, int(COUNTED_DRAWS / DRAWS[scenario]))
        run = [*bench.command(means_only(scenario, Path(folder)), "gpu", paths), "-o", result]
        profiler = ["ncu", "--csv", "--print-units", "base", "--clock-control", "none", "--cache-control", "none"]
        limit = ["timeout", "-k", "2", str(COUNTING_LIMIT_SECONDS)]
        output_of([*limit, *profiler, "--metrics", f"{FP64},{BY_WARPS},{ALL}", "--log-file", log, *run])
        counts: Counter[str] = Counter()
        for row in csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')):
            counts[row["Metric Name"]] += round(float(row["Metric Value"].replace(",", "")))
        if not counts[FP64]:
            raise BenchError(f"it counted nothing: {log.read_text()[-200:]!r}")
        steps = json.loads(result.read_text())["execution"]["steps"]
    lanes = counts[ALL] / counts[BY_WARPS]
    return {ALL: counts[ALL] / steps, FP64: counts[FP64] * lanes / steps}


def ceilings(bench: Bench, device: Device) -> Iterator[Figure | Row | Missing]:
    peak = json.loads(output_of([bench.curand_baseline, "ceilings"]))
    yield Figure("ceiling: FP64 multiply-adds", device, peak["multiply_adds"] / 1e12, "1e12/s")
    yield Figure("ceiling: Philox blocks", device, peak["philox_blocks"] / 1e9, "1e9/s")
    failures = 0
    for scenario, (a_step, a_path) in NEEDED_DRAWS.items():
        run, counts = our_gpu_run(bench, scenario), {}
        if failures < 2:  # after that, it is the machine that does not allow counting
            try:
                counts = instructions_a_step(bench, scenario)
            except (BenchError, OSError, KeyError, ValueError) as error:
                failures += 1
                yield Missing(f"ncu on {scenario} ({' '.join(str(error).split())[-120:]})")
        blocks = (a_step + a_path * run.paths / run.steps) / 2
        philox = 100 * blocks * run.rate / peak["philox_blocks"]
        fp64 = 100 * counts[FP64] * run.rate / peak["multiply_adds"] if counts else None
        yield Row(
            "Share of the ceilings, with counts for one step",
            device,
            {
                "Scenario": f"`{scenario}`",
                "Instructions": counts.get(ALL),
                "Of them FP64": counts.get(FP64),
                "Philox blocks": blocks,
                "FP64, %": fp64,
                "Philox, %": philox,
                "Both, %": None if fp64 is None else fp64 + philox,
            },
        )
