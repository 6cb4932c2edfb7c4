"""What features and size cost: tail statistics, a large portfolio, and memory."""

import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import EUROPEAN, ROOT, SCENARIOS, Bench, Device, Figure
from ratios import DRAWS, means_only


def tails(bench: Bench, device: Device) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        files = [SCENARIOS / "annual_loss.yaml", means_only("annual_loss", Path(folder))]
        whole, mean = (bench.ours(file, device, DRAWS["annual_loss"]) for file in files)
    ratio = mean.rate / whole.rate
    yield Figure("annual_loss with its tails, against its mean", device, ratio, "x")


def write_portfolio(folder: Path, obligors: int) -> Path:
    """The example's model, beside a random portfolio of that size."""
    uniform = random.Random(1).uniform
    rows = [
        f"{uniform(0.001, 0.03):.4f},{uniform(0.1, 5):.2f},{uniform(0.2, 0.7):.2f},{uniform(0.3, 0.6):.2f}\n"
        for _ in range(obligors)
    ]
    (folder / "data").mkdir()
    (folder / "data/portfolio.csv").write_text("".join(["pd,exposure,lgd,loading\n", *rows]))
    return Path(shutil.copy(ROOT / "configs/credit_portfolio.yaml", folder))


def credit(bench: Bench, device: Device) -> Iterator[Figure]:
    costs = []
    for obligors in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            file, what = write_portfolio(Path(folder), obligors), f"credit, {obligors} obligors"
            if device == "gpu":
                yield Figure(f"{what}: compile, empty cache", device, bench.cold_compile_seconds(file), "s")
            sample = bench.ours(file, device, obligors)
        costs.append(sample.seconds / sample.paths * 1e9)
        yield Figure(f"{what}: a path", device, costs[-1], "ns")
    yield Figure("credit, 10000 obligors against 1000", device, costs[1] / costs[0], "x")


def memory(bench: Bench, device: Device) -> Iterator[Figure]:
    is_quick = bench.repeats == 1
    for digits in (6, 9 if is_quick and device == "cpu" else 10):
        megabytes = bench.peak_megabytes(EUROPEAN, device, 10**digits)
        yield Figure(f"peak host memory, 1e{digits} paths", device, megabytes, "MB")
