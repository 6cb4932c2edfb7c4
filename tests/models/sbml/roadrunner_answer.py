"""Print libRoadRunner's values at a time, as JSON: roadrunner_answer.py FILE TIME RELATIVE ABSOLUTE.

It is a program of its own, since some files crash libRoadRunner or keep it busy for good.
"""

import json
import sys

import roadrunner


def solve(file: str, end: float, relative: float, absolute: float) -> dict[str, list[float]]:
    """Give the last value and the largest size of each species' amount, and of every other value that moves."""
    runner = roadrunner.RoadRunner(file)
    runner.integrator.relative_tolerance = relative
    runner.integrator.absolute_tolerance = absolute
    runner.integrator.maximum_num_steps = 200_000
    model = runner.model
    species = [*model.getFloatingSpeciesIds(), *model.getBoundarySpeciesIds()]
    ids = [*species, *model.getGlobalParameterIds(), *model.getCompartmentIds()]
    columns = runner.simulate(0, end, 101, ids).T
    return {
        name: [float(column[-1]), float(abs(column).max())]
        for name, column in zip(ids, columns, strict=True)
        if name in species or column.min() < column.max()
    }


def main() -> None:
    roadrunner.Logger.disableLogging()
    try:
        answer: dict[str, object] = {"values": solve(sys.argv[1], *map(float, sys.argv[2:5]))}
    except RuntimeError as error:
        answer = {"error": str(error)}
    print("\n" + json.dumps(answer))


if __name__ == "__main__":
    main()
