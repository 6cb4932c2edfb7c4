"""Runs mcsim on SBML files, and finds the outside files that the tests compare it with."""

import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("MCSIM_PROGRAM", ROOT / "build" / "mcsim"))
SKIPPED = 77

# These are the ids that docs/sbml.md says get an underscore.
RENAMED = """t dt step_index pi inf stop pass tally null Null NULL exp log log1p log2 log10 sqrt cbrt hypot abs sign
    floor ceil round lgamma min max sin cos tan sinh cosh tanh asin acos atan and or not if elif else for in while break
    continue return True False true false"""
REFUSED_BY_DESIGN = ("an algebraic rule", "the fast reaction", "the function delay", "package 'comp'", "package 'fbc'")

Item = TypeVar("Item")
Verdict = TypeVar("Verdict")


def unpacked(name: str) -> Path | None:
    """Give the folder of one outside set, or None if it is absent. It is unpacked beside the program on first use."""
    source = Path(os.environ.get("MCSIM_SBML", ROOT.parent / "shared" / "sbml"))
    if (source / name).is_dir():
        return source / name
    archive = source / f"{name}.tar.xz"
    if not archive.exists():
        print(f"skipped: no {archive}")
        return None
    stamp = archive.stat()
    target = PROGRAM.parent / "sbml" / f"{name}-{stamp.st_size}-{int(stamp.st_mtime)}"
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=target.parent))
        with tarfile.open(archive) as contents:
            contents.extractall(partial, [one for one in contents if one.isfile() and ".." not in one.name])
        partial.rename(target)
    return target / name


def name_of(sbml_id: str) -> str:
    return sbml_id + "_" if sbml_id in RENAMED.split() else sbml_id


@dataclass
class Run:
    """Holds the outputs of a run, or else what mcsim said."""

    outputs: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    error: str = ""

    @property
    def is_refused_by_design(self) -> bool:
        return any(reason in self.error for reason in REFUSED_BY_DESIGN)


def run(scenario: dict[str, Any], keep_as: Path | None = None, seconds: float = 300) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file = keep_as or Path(folder) / "scenario.yaml"
        file.write_text(json.dumps(scenario, indent=1))
        command = [str(PROGRAM), "run", str(file), "--json", "--backend", "cpu", "--threads", "1"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
        except subprocess.TimeoutExpired:
            return Run(error=f"no answer in {seconds} s")
    if done.returncode != 0:
        return Run(error=done.stderr.strip() or f"exit status {done.returncode}")
    result = json.loads(done.stdout)
    return Run(result["outputs"], result.get("warnings", []))


def judge_all(judge: Callable[[Item], Verdict], items: Iterable[Item], jobs: int) -> Iterable[Verdict]:
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(judge, items)
