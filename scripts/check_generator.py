#!/usr/bin/env python3
"""Feeds the generator's words to dieharder, in each of the four orders in which models use them."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

STREAMS = ["paths", "steps", "sites", "seeds"]

# A test is dieharder's number for it, with a tuple size after a colon. These are those of `dieharder -a`, less
# number 14, which dieharder itself marks "Do Not Use".
ALL = [
    *(str(number) for number in [*range(14), 15, 16, 17, 100, 101, 102, *range(204, 210)]),
    *(f"200:{size}" for size in range(1, 13)),
    *(f"{number}:{size}" for number in (201, 202) for size in range(2, 6)),
    *(f"203:{lag}" for lag in range(33)),
]
# Every kind of test but the slowest: 17, and 204, whose exact Kolmogorov-Smirnov step takes minutes.
# The longer ones come first, so that the cores finish together.
QUICK = [
    *(str(number) for number in [7, 2, 13, 5, 102, 205, 208, 16, 6, 1, 207, 209, 101, 3, 206, 12]),
    *["203:1", "203:0", "200:4", "200:3", "200:2", "200:1", "201:3", "201:2", "202:5", "202:3"],
    *(str(number) for number in [9, 4, 10, 0, 8, 15, 100, 11]),
]
SUBSETS = {"all": ALL, "quick": QUICK}


@dataclass
class Outcome:
    stream: str
    test: str
    name: str
    p_values: list[float]
    verdicts: list[str]
    seconds: float


def run_test(words: str, dieharder: str, seed: int, stream: str, test: str) -> Outcome:
    """With -Y 1, dieharder adds samples until no result is weak; only the rows with the most samples count."""
    number, _, size = test.partition(":")
    command = [dieharder, "-g", "200", "-Y", "1", "-k", "2", "-d", number, *(["-n", size] if size else [])]
    start = time.monotonic()
    with subprocess.Popen([words, stream, str(seed)], stdout=subprocess.PIPE) as source:
        judge = subprocess.run(command, stdin=source.stdout, capture_output=True, text=True, check=False)
    cells = [[cell.strip() for cell in line.split("|")] for line in judge.stdout.splitlines()]
    rows = [row for row in cells if len(row) == 6 and row[3].isdigit()]
    if judge.returncode != 0 or not rows:
        sys.exit(f"dieharder gave no result for test {test} on '{stream}':\n{judge.stdout}{judge.stderr}")
    last = [row for row in rows if row[3] == rows[-1][3]]
    seconds = time.monotonic() - start
    return Outcome(stream, test, last[0][0], [float(row[4]) for row in last], [row[5] for row in last], seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parent.parent / "build/mcsim_words"
    parser.add_argument("--words", default=str(built), help="the mcsim_words program")
    parser.add_argument("--dieharder", default="dieharder", help="the dieharder program")
    parser.add_argument("--tests", nargs="+", default=["all"], help="all, quick, or numbers such as 0 15 200:3")
    parser.add_argument("--streams", nargs="+", default=STREAMS, choices=STREAMS)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for program in (options.words, options.dieharder):
        if not shutil.which(program):
            parser.error(f"there is no program '{program}'; scripts/test builds mcsim_words, and Debian has dieharder")

    tests = [test for word in options.tests for test in SUBSETS.get(word, [word])]
    jobs = [(stream, test) for test in tests for stream in options.streams]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(lambda job: run_test(options.words, options.dieharder, options.seed, *job), jobs):
            counts.update(outcome.verdicts)
            print(
                f"{outcome.stream:6} {outcome.test:7} {outcome.name:22} {'/'.join(sorted(set(outcome.verdicts))):7} "
                f"least p {min(outcome.p_values):.6f} of {len(outcome.p_values):<3} {outcome.seconds:5.1f} s",
                flush=True,
            )
    print(f"{len(tests)} tests on {len(options.streams)} streams:", ", ".join(f"{n} {v}" for v, n in counts.items()))
    return 0 if set(counts) == {"PASSED"} else 1


if __name__ == "__main__":
    sys.exit(main())
