"""The stiff scenarios in libRoadRunner (CVODE) and in diffrax (Kvaerno5), in double precision.

Usage: ode_peers.py PEER SCENARIO PATHS ERROR TRUTH, where TRUTH is JSON: the outputs at the nominal rate constants.
The peer takes the loosest tolerance, in powers of ten, at which they all have a relative error below ERROR.
It prints a line of JSON. Loading and compiling are not timed.
"""

import importlib
import json
import math
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPREAD = 0.2

# From rows of rate constants and the relative and absolute tolerances to the final states.
Solver = Callable[[Any, float, float], Any]


@dataclass(frozen=True)
class Network:
    start: dict[str, float]
    reactants: list[Counter[str]]
    products: list[Counter[str]]
    constants: list[float]  # with the factorials of mass action taken in
    end: float


def read_network(text: str) -> Network:
    def side(terms: str) -> Counter[str]:
        return Counter({name: int(count or 1) for count, name in re.findall(r"(\d+ )?([A-Z]\w*)", terms)})

    state = text[text.index("state:") : text.index("reactions:")]
    rows = re.findall(r'equation: (.*) -> (.*), mass_action: "([^*]*)\*', text)
    reactants = [side(left) for left, _, _ in rows]
    orderings = [math.prod(map(math.factorial, own.values())) for own in reactants]
    return Network(
        {name: float(amount) for name, amount in re.findall(r"([A-Z]\w*): ([\d.]+)", state)},
        reactants,
        [side(right) for _, right, _ in rows],
        [float(row[2]) / ways for row, ways in zip(rows, orderings, strict=True)],
        float(re.findall(r"end: (.*)}", text)[0]),
    )


def as_sbml(network: Network) -> str:
    def references(tag: str, side: Counter[str]) -> str:
        items = "".join(f'<speciesReference species="{name}" stoichiometry="{n}"/>' for name, n in side.items())
        return f"<{tag}>{items}</{tag}>"

    species = "".join(
        f'<species id="{name}" compartment="cell" initialAmount="{amount}" hasOnlySubstanceUnits="true"/>'
        for name, amount in network.start.items()
    )
    parameters = "".join(f'<parameter id="k{j}" value="{k}"/>' for j, k in enumerate(network.constants))
    reactions = "".join(
        f'<reaction id="r{j}" reversible="false">{references("listOfReactants", left)}'
        f'{references("listOfProducts", right)}<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML">'
        f"<apply><times/>{''.join(f'<ci>{name}</ci>' for name in [f'k{j}', *left.elements()])}</apply>"
        "</math></kineticLaw></reaction>"
        for j, (left, right) in enumerate(zip(network.reactants, network.products, strict=True))
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model id="stiff">'
        '<listOfCompartments><compartment id="cell" size="1"/></listOfCompartments>'
        f"<listOfSpecies>{species}</listOfSpecies><listOfParameters>{parameters}</listOfParameters>"
        f"<listOfReactions>{reactions}</listOfReactions></model></sbml>"
    )


def roadrunner(network: Network) -> Solver:
    numpy = importlib.import_module("numpy")
    runner = importlib.import_module("roadrunner").RoadRunner(as_sbml(network))
    runner.timeCourseSelections = list(network.start)
    places = numpy.arange(len(network.constants), dtype=numpy.int32)

    def one_path(constants: Any) -> Any:
        runner.reset()
        runner.model.setGlobalParameterValues(places, constants)
        return runner.simulate(0, network.end, 2)[-1].copy()

    def solve(rows: Any, relative: float, absolute: float) -> Any:
        runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = relative, absolute
        return numpy.array([one_path(constants) for constants in rows])

    return solve


def diffrax(network: Network) -> Solver:
    jax, jnp, library = map(importlib.import_module, ("jax", "jax.numpy", "diffrax"))
    jax.config.update("jax_enable_x64", True)
    names = list(network.start)

    def rates(_: Any, y: Any, k: Any) -> Any:
        flows = [
            math.prod([k[j], *(y[names.index(n)] for n in own.elements())]) for j, own in enumerate(network.reactants)
        ]
        changes = [
            [
                (right[name] - left[name]) * flow
                for left, right, flow in zip(network.reactants, network.products, flows, strict=True)
                if right[name] != left[name]
            ]
            for name in names
        ]
        return jnp.stack([sum(terms) for terms in changes])

    def one_path(k: Any, relative: float, absolute: float) -> Any:
        control = library.PIDController(rtol=relative, atol=absolute)
        start = jnp.array(list(network.start.values()))
        solution = library.diffeqsolve(
            library.ODETerm(rates), library.Kvaerno5(), 0.0, network.end, 1e-5, start, k, stepsize_controller=control
        )
        return solution.ys[-1]

    batched = jax.jit(jax.vmap(one_path, in_axes=(0, None, None)))
    return lambda rows, relative, absolute: batched(rows, relative, absolute).block_until_ready()


def main() -> None:
    peer, scenario, paths, wanted, truth = (
        sys.argv[1],
        sys.argv[2],
        int(sys.argv[3]),
        float(sys.argv[4]),
        json.loads(sys.argv[5]),
    )
    numpy = importlib.import_module("numpy")
    network = read_network(Path(scenario).read_text())
    solve = {"roadrunner": roadrunner, "diffrax": diffrax}[peer](network)
    names, nominal = list(network.start), numpy.array([network.constants])
    # The absolute tolerance is as loose as the smallest output allows.
    least = min(truth.values())
    for tolerance in (10.0**-digits for digits in range(2, 14)):
        final = solve(nominal, tolerance, tolerance * least)[0]
        error = max(abs(float(final[names.index(name)]) / value - 1) for name, value in truth.items())
        if error <= wanted:
            break
    rows = nominal * numpy.exp(SPREAD * numpy.random.default_rng(1).standard_normal((paths, nominal.size)))
    clock = time.perf_counter if peer == "diffrax" else time.process_time
    solve(rows, tolerance, tolerance * least)
    start = clock()
    finals = solve(rows, tolerance, tolerance * least)
    seconds = clock() - start
    mean = float(finals[:, names.index(next(iter(truth)))].mean())
    print(json.dumps({"tolerance": tolerance, "error": error, "seconds": seconds, "mean": mean}))


if __name__ == "__main__":
    main()
