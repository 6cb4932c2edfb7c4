"""Reads the cases of the SBML Test Suite, which is not part of this project.

The archives are read from $MCSIM_SBML, or else from ../shared/sbml. Exit status 77 says that they are absent.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from driving import SKIPPED, judge_all, name_of, unpacked


@dataclass
class Case:
    name: str
    file: Path
    settings: dict[str, str]
    columns: list[tuple[str, list[float]]]

    @classmethod
    def read(cls, folder: Path) -> "Case":
        lines = (folder / f"{folder.name}-settings.txt").read_text().splitlines()
        settings = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
        with (folder / f"{folder.name}-results.csv").open() as table:
            header, *rows = [row for row in csv.reader(table) if row]
        columns = [(name.strip(), [float(row[i]) for row in rows]) for i, name in enumerate(header) if name.strip()]
        return cls(folder.name, max(folder.glob("*-sbml-*.xml")), settings, columns)

    def listed(self, key: str) -> list[str]:
        return [word.strip() for word in self.settings.get(key, "").strip("()").split(",") if word.strip()]

    def scenario(self, values: list[str], run_keys: dict[str, Any], **output_keys: Any) -> dict[str, Any]:
        start, duration = float(self.settings["start"]), float(self.settings["duration"])
        steps = int(self.settings["steps"])
        times = [float(f"{start + duration * i / steps:.15g}") for i in range(steps + 1)]
        outputs = {f"c{i}": {"value": value, "at": times, **output_keys} for i, value in enumerate(values)}
        return {"use": str(self.file), "time": {"end": times[-1]}, "outputs": outputs, "run": run_keys}

    def expressions(self) -> list[str]:
        """Give an expression for each column after the time."""
        homes = {
            one.get("id"): one.get("compartment", "") for one in ElementTree.parse(self.file).iterfind(".//{*}species")
        }
        divided = [name for name in self.listed("concentration") if name in homes]
        return [name_of(name) + (f"/{name_of(homes[name])}" if name in divided else "") for name, _ in self.columns[1:]]


def run_suite(suite: str, judge: Callable[[Path, Path | None], tuple[str, str, str]], least_share: float) -> int:
    """Judge the cases that the command line names, and give the exit status."""
    parser = argparse.ArgumentParser(description=f"Run the {suite} cases of the SBML Test Suite.")
    parser.add_argument("cases", nargs="*", help="run only these, such as 00001")
    parser.add_argument("--keep", type=Path, help="leave each case's scenario in this folder")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    root = unpacked(suite)
    if root is None:
        return SKIPPED
    folders = [root / name for name in arguments.cases] or sorted(one for one in root.iterdir() if one.is_dir())
    counts: Counter[str] = Counter()
    for name, verdict, details in judge_all(lambda folder: judge(folder, arguments.keep), folders, arguments.jobs):
        counts[verdict] += 1
        if verdict in ("failed", "wrong"):
            print(name, verdict, details.splitlines()[0], flush=True)
    tried = counts.total() - counts["refused"]
    print(f"{counts['passed']} of the {tried} cases that are not refused pass: {dict(counts)}")
    return 0 if tried > 0 and counts["wrong"] == 0 and counts["passed"] >= least_share * tried else 1
