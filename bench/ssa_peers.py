"""The Vilar oscillator of models/library/vilar.yaml, in other exact simulators, on one core.

Usage: ssa_peers.py PEER PATHS END POINTS. Prints JSON: the CPU seconds, without those to build or compile the model,
and each path's count of the repressor at evenly spaced times from 0 to END.
"""

import importlib
import json
import os
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

START = {"DA": 1, "DR": 1, "DpA": 0, "DpR": 0, "MA": 0, "MR": 0, "A": 0, "R": 0, "C": 0}
REACTIONS: list[tuple[list[str], list[str], float]] = [
    (["DA", "A"], ["DpA"], 1),
    (["DR", "A"], ["DpR"], 1),
    (["DpA"], ["DA", "A"], 50),
    (["DpR"], ["DR", "A"], 100),
    (["DA"], ["DA", "MA"], 50),
    (["DR"], ["DR", "MR"], 0.01),
    (["DpA"], ["DpA", "MA"], 500),
    (["DpR"], ["DpR", "MR"], 50),
    (["MA"], ["MA", "A"], 50),
    (["MR"], ["MR", "R"], 5),
    (["A", "R"], ["C"], 2),
    (["C"], ["R"], 1),
    (["A"], [], 1),
    (["R"], [], 0.2),
    (["MA"], [], 10),
    (["MR"], [], 0.5),
]

# From a number of paths to their series.
Simulator = Callable[[int], list[Any]]


def rebop(end: float, points: int) -> Simulator:
    model = importlib.import_module("rebop").Gillespie()
    for reactants, products, rate in REACTIONS:
        model.add_reaction(float(rate), reactants, products)
    return lambda paths: [
        model.run(START, tmax=end, nb_steps=points - 1, rng=seed, var_names=["R"])["R"].values for seed in range(paths)
    ]


def gillespy2(end: float, points: int) -> Simulator:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # where it finds SCons
    package = importlib.import_module("gillespy2")
    model = package.Model(name="vilar")
    model.add_species([package.Species(name=name, initial_value=count) for name, count in START.items()])
    for i, (reactants, products, rate) in enumerate(REACTIONS):
        model.add_parameter(package.Parameter(name=f"k{i}", expression=rate))
        sides = {"reactants": dict(Counter(reactants)), "products": dict(Counter(products))}
        model.add_reaction(package.Reaction(name=f"r{i}", rate=f"k{i}", **sides))
    model.timespan(package.TimeSpan.linspace(t=end, num_points=points))
    solver = package.SSACSolver(model=model)
    return lambda paths: [path["R"] for path in solver.run(number_of_trajectories=paths, seed=1)]


def as_sbml() -> str:
    def side(tag: str, names: list[str]) -> str:
        references = "".join(f'<speciesReference species="{name}"/>' for name in names)
        return f"<{tag}>{references}</{tag}>" if names else ""

    species = "".join(
        f'<species id="{name}" compartment="cell" initialAmount="{count}" hasOnlySubstanceUnits="true"/>'
        for name, count in START.items()
    )
    reactions = "".join(
        f'<reaction id="r{i}" reversible="false">{side("listOfReactants", reactants)}{side("listOfProducts", products)}'
        f'<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><cn>{rate}</cn>'
        f"{''.join(f'<ci>{name}</ci>' for name in reactants)}</apply></math></kineticLaw></reaction>"
        for i, (reactants, products, rate) in enumerate(REACTIONS)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model id="vilar">'
        '<listOfCompartments><compartment id="cell" size="1"/></listOfCompartments>'
        f"<listOfSpecies>{species}</listOfSpecies><listOfReactions>{reactions}</listOfReactions></model></sbml>"
    )


def roadrunner(end: float, points: int) -> Simulator:
    runner = importlib.import_module("roadrunner").RoadRunner(as_sbml())
    runner.setIntegrator("gillespie")
    runner.integrator.seed = 1
    runner.integrator.variable_step_size = False
    runner.timeCourseSelections = ["R"]

    def one_path() -> Any:
        runner.reset()
        return runner.simulate(0, end, points)[:, 0].copy()

    return lambda paths: [one_path() for _ in range(paths)]


def cpu_seconds() -> float:
    """With that of the children that have ended: GillesPy2 simulates in one."""
    return sum(os.times()[:4])


def main() -> None:
    prepare = {"rebop": rebop, "gillespy2": gillespy2, "roadrunner": roadrunner}[sys.argv[1]]
    simulate = prepare(float(sys.argv[3]), int(sys.argv[4]))
    simulate(1)  # compiles what is left to compile
    start = cpu_seconds()
    series = simulate(int(sys.argv[2]))
    seconds = cpu_seconds() - start
    print(json.dumps({"seconds": seconds, "series": [[float(count) for count in path] for path in series]}))


if __name__ == "__main__":
    main()
