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
# libRoadRunner's relative and absolute tolerances. It gets the second pair if it cannot meet the first.
USUAL = [(1e-11, 1e-16), (1e-9, 1e-12)]
# Where the two programs differ it gets these too, since tiny values and small differences of large ones need them.
TIGHTER = [(1e-11, 1e-30), (1e-12, 1e-60)]

Values = dict[str, list[float]]


def roadrunner_values(file: Path, answers: Path, tolerances: tuple[float, float]) -> Values:
    """Give each value at the end with its peak, or nothing if libRoadRunner cannot solve the model."""
    stored = answers / f"{file.stem}-{tolerances[0]}-{tolerances[1]}.json"
    if not stored.exists():
        script = Path(__file__).with_name("roadrunner_answer.py")
        command = [sys.executable, *map(str, (script, file, END, *tolerances))]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True)
            stored.write_text(done.stdout.splitlines()[-1])
        except subprocess.SubprocessError:
            stored.write_text(json.dumps({"error": "crashed or timed out"}))
    values: Values = json.loads(stored.read_text()).get("values", {})
    return values if all(math.isfinite(last) for last, _ in values.values()) else {}


def disagreements(got: dict[str, float], expected: Values) -> dict[str, str]:
    return {
        name: f"{name} is {got[name]:.9g}, and libRoadRunner has {wanted:.9g} with a peak of {peak:.3g}"
        for name, (wanted, peak) in expected.items()
        if name in got and abs(got[name] - wanted) > RELATIVE * max(abs(wanted), FLOOR * peak)
    }


def compare(file: Path, answers: Path, keep: Path | None) -> tuple[str, str, str]:
    """Give the model's name, its verdict and the particulars."""
    expected = roadrunner_values(file, answers, USUAL[0]) or roadrunner_values(file, answers, USUAL[1])
    if not expected:
        return file.stem, "unsolved", ""
    outputs = {f"c{i}": name_of(name) for i, name in enumerate(expected)}
    scenario = {"use": str(file), "time": {"end": END}, "outputs": outputs, "run": {"method": "ode", "paths": 1}}
    result = run(scenario, keep and keep / f"{file.stem}.yaml")
    if result.error:
        return file.stem, "refused" if result.is_refused_by_design else "failed", result.error
    got = {name: result.outputs[f"c{i}"]["mean"] for i, name in enumerate(expected)}
    first = disagreements(got, expected)
    if not first:
        return file.stem, "agreed", ""
    if any("where some simulators" in warning for warning in result.warnings):
        return file.stem, "differs with a warning", min(first.values())
    opinions = [expected, *filter(None, (roadrunner_values(file, answers, pair) for pair in TIGHTER))]
    left = disagreements(got, opinions[-1])
    if not left:
        return file.stem, "agreed when tighter", min(first.values())
    # A value on which libRoadRunner's two tightest runs disagree, or which is below their tolerance, proves nothing.
    before = {name: last for name, (last, _) in opinions[-2:][0].items()}
    unsettled = disagreements(before, opinions[-1])
    settled = [text for name, text in left.items() if name not in unsettled and abs(got[name]) > TIGHTER[-1][1]]
    return (file.stem, "differs", settled[0]) if settled else (file.stem, "unsettled", min(left.values()))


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
    agreed = counts["agreed"] + counts["agreed when tighter"]
    return 0 if solved > 0 and counts["differs"] == 0 and agreed >= 0.95 * solved else 1


if __name__ == "__main__":
    sys.exit(main())
