"""Compare mcsim's rate equations with libRoadRunner's at t = 10, on the curated BioModels.

The archive is read from $MCSIM_SBML, or else from ../shared/sbml. Exit status 77 says that it is absent,
or that libRoadRunner is.
"""

import argparse
import importlib.util
import json
import math
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

from driving import PROGRAM, SKIPPED, judge_all, name_of, run, unpacked

END = 10
RELATIVE = 1e-4
# A value that has fallen below this share of its own peak is judged as if it were that large.
FLOOR = 1e-3


def roadrunner_values(file: Path, answers: Path) -> dict[str, list[float]]:
    """Give each value at the end with its peak, or nothing if libRoadRunner cannot solve the model."""
    stored = answers / f"{file.stem}.json"
    if not stored.exists():
        command = [sys.executable, str(Path(__file__).with_name("roadrunner_answer.py")), str(file), str(END)]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True)
            stored.write_text(done.stdout.splitlines()[-1])
        except subprocess.SubprocessError:
            stored.write_text(json.dumps({"error": "crashed or timed out"}))
    values: dict[str, list[float]] = json.loads(stored.read_text()).get("values", {})
    return values if all(math.isfinite(last) for last, _ in values.values()) else {}


def compare(file: Path, answers: Path, keep: Path | None) -> tuple[str, str, str]:
    """Give the model's name, its verdict and the particulars."""
    expected = roadrunner_values(file, answers)
    if not expected:
        return file.stem, "unsolved", ""
    outputs = {f"c{i}": name_of(name) for i, name in enumerate(expected)}
    scenario = {"use": str(file), "time": {"end": END}, "outputs": outputs, "run": {"method": "ode", "paths": 1}}
    result = run(scenario, keep and keep / f"{file.stem}.yaml")
    if result.error:
        return file.stem, "refused" if result.is_refused_by_design else "failed", result.error
    worst, details = 0.0, ""
    for i, (name, (wanted, peak)) in enumerate(expected.items()):
        got = result.outputs[f"c{i}"]["mean"]
        error = abs(got - wanted) / max(abs(wanted), FLOOR * peak, 1e-300)
        if error > worst:
            worst, details = error, f"{name} is {got:.9g}, and libRoadRunner has {wanted:.9g} with a peak of {peak:.3g}"
    return file.stem, "agreed" if worst <= RELATIVE else "differs", details


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=int, help="run only these, such as 5 for BIOMD0000000005")
    parser.add_argument("--every", type=int, default=1, help="run only one model in this many")
    parser.add_argument(
        "--answers", type=Path, default=PROGRAM.parent / "sbml" / "answers", help="libRoadRunner's are kept here"
    )
    parser.add_argument("--keep", type=Path, help="leave each model's scenario in this folder")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if importlib.util.find_spec("roadrunner") is None:
        print("skipped: no libRoadRunner")
        return SKIPPED
    root = unpacked("biomodels")
    if root is None:
        return SKIPPED
    arguments.answers.mkdir(parents=True, exist_ok=True)
    files = [root / f"BIOMD{number:010}.xml" for number in arguments.models] or sorted(root.glob("*.xml"))
    judge = partial(compare, answers=arguments.answers, keep=arguments.keep)
    counts: Counter[str] = Counter()
    for name, verdict, details in judge_all(judge, files[:: arguments.every], arguments.jobs):
        counts[verdict] += 1
        if verdict not in ("agreed", "unsolved"):
            print(name, verdict, details.splitlines()[0], flush=True)
    solved = counts.total() - counts["unsolved"]
    print(f"libRoadRunner solves {solved} of {counts.total()}; {dict(counts)}")
    return 0 if solved > 0 and counts["differs"] == 0 and counts["agreed"] >= 0.95 * solved else 1


if __name__ == "__main__":
    sys.exit(main())
