"""97% of the semantic cases that need nothing we refuse must pass, and none may give a wrong number."""

import math
import re
import sys
from pathlib import Path

from driving import run
from suite import Case, run_suite


def semantic(folder: Path, keep: Path | None) -> tuple[str, str, str]:
    """Give the case's name, its verdict and the particulars."""
    if not re.search(r"duration: *\d", (folder / f"{folder.name}-settings.txt").read_text()):
        return folder.name, "refused", "it is a flux balance"
    case = Case.read(folder)
    result = run(case.scenario(case.expressions(), {"method": "ode", "paths": 1}), keep and keep / f"{case.name}.yaml")
    if result.error:
        return case.name, "refused" if result.is_refused_by_design else "failed", result.error
    absolute, relative = float(case.settings["absolute"]), float(case.settings["relative"])
    for i, (name, expected) in enumerate(case.columns[1:]):
        for point, wanted in zip(result.outputs[f"c{i}"]["series"], expected, strict=True):
            time, got = point["t"], point["mean"]
            if not (math.isfinite(wanted) and abs(got - wanted) <= absolute + relative * abs(wanted)):
                return case.name, "wrong", f"{name} is {got} at t = {time}, not {wanted}"
    return case.name, "passed", ""


if __name__ == "__main__":
    sys.exit(run_suite("semantic", semantic, 0.97))
