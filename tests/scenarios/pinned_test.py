"""Each scenario in pinned/ gives the numbers in the JSON file beside it, to the last bit.

A result may gain fields, so only the stored ones are compared. A change to any of them changes users' results: it
needs a new `stream`, unless it corrects a wrong number.

Usage: MCSIM_PROGRAM=build/mcsim pinned_test.py [--write] [OPTION of mcsim...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent / "pinned"
NOT_PINNED = ("format", "name", "warnings", "digest", "execution")


def without_unpinned(result):
    kept = {key: value for key, value in result.items() if key not in NOT_PINNED}
    if "points" in kept:
        kept["points"] = [without_unpinned(point) for point in kept["points"]]
    return kept


def result_of(scenario, options):
    command = {"sobol_indices": "importance", "fit": "fit"}.get(scenario.stem, "run")
    words = [os.environ["MCSIM_PROGRAM"], command, scenario, "--json", "--quiet", *options]
    return without_unpinned(json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout))


def differences(pinned, found, place):
    if isinstance(pinned, dict) and isinstance(found, dict):
        for key, value in pinned.items():
            yield from differences(value, found.get(key, "absent"), f"{place}.{key}")
    elif isinstance(pinned, list) and isinstance(found, list) and len(pinned) == len(found):
        for index, value in enumerate(pinned):
            yield from differences(value, found[index], f"{place}[{index}]")
    elif pinned != found:
        yield f"{place} was {pinned}, and is now {found}"


def main(options):
    scenarios = sorted(FOLDER.glob("*.yaml"))
    if options[:1] == ["--write"]:
        for scenario in scenarios:
            scenario.with_suffix(".json").write_text(json.dumps(result_of(scenario, options[1:])) + "\n")
        return 0
    assert list(differences({"a": [1.0]}, {"a": [1.0 + 2**-52]}, "")), "a change in the last bit must be seen"
    changes = []
    for scenario in scenarios:
        pinned = json.loads(scenario.with_suffix(".json").read_text())
        changes += differences(pinned, result_of(scenario, options), scenario.stem)
    print(*changes, f"{len(scenarios)} scenarios, {len(changes)} numbers changed", sep="\n")
    return 1 if changes or not scenarios else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
