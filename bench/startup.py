"""Times from start to exit: of a tiny run, with an empty and a warm kernel cache, and of the choice of back end."""

import statistics
import tempfile
from collections.abc import Iterator
from typing import Literal

from measure import EUROPEAN, HESTON, Bench, Device, Figure, Row, empty_caches, wall_seconds

# Close together where 16 cores take about as long as a GPU needs to start.
AUTO_PATHS = ("1e3", "1e5", "1e6", "3e6", "1e7", "3e7", "1e8")


def start(bench: Bench, device: Device) -> Iterator[Figure]:
    runs = bench.repeats if device == "gpu" else 11
    seconds = statistics.median(wall_seconds(bench.command(EUROPEAN, device, 1000)) for _ in range(runs))
    yield Figure("start to exit, 1000 paths", device, seconds * 1e3, "ms")
    if device == "gpu":
        command, cold, warm = bench.command(HESTON, device, 10**8), [], []
        for _ in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                cold.append(wall_seconds(command, empty_caches(folder)))
                warm.append(wall_seconds(command, {"MCSIM_CACHE_DIR": folder}))
        yield Figure("start to exit, 1e8 Heston paths, empty cache", device, statistics.median(cold), "s")
        yield Figure("start to exit, 1e8 Heston paths, warm cache", device, statistics.median(warm), "s")


def auto(bench: Bench, device: Device) -> Iterator[Row]:
    """With all cores and a warm cache. The back ends take turns, and the CPU drops out once it has clearly lost."""
    bench.result(HESTON, device, 1000)  # fills the kernel cache
    ways: list[Device | Literal["auto"]] = ["cpu", "gpu", "auto"]
    for paths in AUTO_PATHS:
        commands = [bench.command(HESTON, way, int(float(paths))) for way in ways]
        rounds = [[wall_seconds(command) for command in commands] for _ in range(min(bench.repeats, 2))]
        seconds = dict(zip(ways, map(min, zip(*rounds, strict=True)), strict=True))
        better = min(seconds[way] for way in ways if way != "auto")
        cells = {"`cpu`": seconds.get("cpu"), "`cuda`": seconds["gpu"], "`auto`": seconds["auto"]}
        ratio = {"`auto` over the better": seconds["auto"] / better}
        yield Row("Seconds from start to exit, on bench_heston", device, {"Paths": paths, **cells, **ratio})
        if seconds.get("cpu", 0) > 1.5 * seconds["gpu"]:
            ways.remove("cpu")
