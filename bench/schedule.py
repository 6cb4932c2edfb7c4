"""Runs jobs: those that need only a core or the GPU side by side, and then those that need a quiet machine."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from measure import Bench, Device, Finding
from tables import Report

# Few enough that the cores' clocks and caches stay much as they are for one job.
MOST_CPU_LANES = 4


@dataclass(frozen=True)
class Job:
    name: str
    device: Device
    measure: Callable[[Bench, Device], Iterable[Finding]]
    bench: Bench
    needs_quiet: bool = False


def physical_cores() -> list[set[int]]:
    """The usable processors, grouped by the core that they share."""
    cores: dict[str, set[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), set()).add(cpu)
    return list(cores.values())


@dataclass
class Schedule:
    jobs: Sequence[Job]
    hardware: dict[Device, str]
    time_limit: float  # in seconds, after which no job starts
    on_progress: Callable[[Report], None]
    start: float = field(default_factory=time.monotonic)
    findings: dict[Job, list[Finding]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    reporting: threading.Lock = field(default_factory=threading.Lock)

    def report(self) -> Report:
        """What has been found so far, in the order of the jobs."""
        report = Report(self.hardware, failures=list(self.failures))
        for job in self.jobs:
            for finding in list(self.findings.get(job, [])):
                report.add(finding)
        return report

    def run_job(self, job: Job) -> None:
        what, begun = f"{job.name} on the {job.device}", time.monotonic()
        if begun - self.start > self.time_limit:
            self.failures.append(f"{what}: not started within the time limit")
            return
        try:
            for finding in job.measure(job.bench, job.device):
                self.findings.setdefault(job, []).append(finding)
        except Exception as error:  # whatever it was, the other jobs' figures are still wanted
            self.failures.append(f"{what}: {type(error).__name__}: {' '.join(str(error).split())[-300:]}")
        with self.reporting:
            print(f"{what}: {time.monotonic() - begun:.0f} s", file=sys.stderr)
            self.on_progress(self.report())

    def run_lane(self, queue: deque[Job], cpus: set[int]) -> None:
        os.sched_setaffinity(0, cpus)  # of this thread, and so of the programs that it starts
        while True:
            try:
                job = queue.popleft()
            except IndexError:
                return
            self.run_job(job)

    def run(self) -> None:
        cores = physical_cores()
        lanes = max(1, min(MOST_CPU_LANES, len(cores) // 2))
        on_gpu, on_cpu = (deque(j for j in self.jobs if j.device == d and not j.needs_quiet) for d in ("gpu", "cpu"))
        work = [(on_cpu, {min(core)}) for core in cores[-lanes:]]
        work.append((on_gpu, {cpu for core in cores[:-lanes] or cores for cpu in core}))
        threads = [threading.Thread(target=self.run_lane, args=lane, daemon=True) for lane in work]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for job in self.jobs:
            if job.needs_quiet:
                self.run_job(job)
