#!/usr/bin/env python3
"""Prints the JSON Schema of a scenario. Usage: scripts/make_schema.py > share/mcsim.schema.json

It is draft 7, the one that most editors read. tests/share/schema_test.py compares it with the reader.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

LIBRARY = Path(__file__).resolve().parent.parent / "models" / "library"
SCALAR = ["string", "number", "boolean"]  # YAML takes some names and expressions for numbers or flags


def expression(description: str) -> Schema:
    return {"description": description, "allOf": [{"$ref": "#/definitions/expression"}]}


def text(description: str) -> Schema:
    return {"description": description, "type": SCALAR}


def statements(description: str) -> Schema:
    return {"description": description, "type": ["string", "array"], "items": {"type": "string"}}


def word(description: str, *words: str) -> Schema:
    return {"description": description, "enum": list(words)}


def flag(description: str) -> Schema:
    """YAML 1.2 reads yes and no as text, and mcsim takes them in any letter case."""
    words = ("true", "false", "yes", "no", "on", "off")
    pattern = "|".join("".join(f"[{letter.upper()}{letter}]" for letter in one) for one in words)
    return {"description": description, "type": ["boolean", "string"], "pattern": f"^({pattern})$"}


def fields(description: str, keys: dict[str, Schema], needs: Sequence[str] = (), one_of: Sequence[str] = ()) -> Schema:
    """A mapping whose keys are fixed. It may be empty unless it needs one of them."""
    schema: Schema = {"description": description, "type": "object", "properties": keys, "additionalProperties": False}
    if needs:
        schema["required"] = list(needs)
    if one_of:
        schema["oneOf"] = [{"required": [key]} for key in one_of]
    return schema if needs or one_of else or_empty(schema)


def entries(description: str, value: Schema) -> Schema:
    """A mapping whose keys the user names."""
    return {"description": description, "type": ["object", "null"], "additionalProperties": value}


def or_empty(schema: Schema) -> Schema:
    types = schema["type"]
    return schema | {"type": [*([types] if isinstance(types, str) else types), "null"]}


def or_expression(mapping: Schema) -> Schema:
    """One schema with several types gives clearer messages than anyOf does."""
    schema = mapping | {"type": ["object", "array", *SCALAR], "items": {"$ref": "#/definitions/expression"}}
    if "oneOf" in schema:
        schema |= {"if": {"type": "object"}, "then": {"oneOf": schema.pop("oneOf")}}
    return schema


def numbers(description: str) -> Schema:
    keys = {
        "file": text("A CSV file, relative to this one."),
        "column": text("The heading of the column to read as a vector."),
        "columns": {"description": "The headings of the columns to read as a matrix.", "type": ["array", *SCALAR]},
    }
    return or_expression(fields(description, keys, ["file"], ["column", "columns"]))


def data_sections() -> dict[str, Schema]:
    table = {
        "x": numbers("The increasing arguments, or with 'file' their column."),
        "y": numbers("The values at x, or with 'z' the second argument; with 'file', their column."),
        "z": numbers("The values of a grid: z[i][j] at x[i], y[j]; with 'file', their column."),
        "file": text("A CSV file, relative to this one."),
        "interpolate": word(
            "How values between the points are found. The default is linear.", "linear", "previous", "cubic"
        ),
    }
    return {
        "parameters": entries(
            "Constants, which --set and 'sweep' can change.",
            numbers("A number, a vector, a matrix, an expression of other parameters, or columns of a CSV file."),
        ),
        "tables": entries(
            "Functions given by points, called as vol(t, S).",
            fields("A table of one or two arguments. It is constant past its ends.", table, ["x", "y"]),
        ),
    }


def correlation_section() -> Schema:
    keys = {
        "of": {"description": "The inputs or Brownian increments to correlate.", "type": ["array", *SCALAR]},
        "matrix": expression("Their correlation matrix."),
        "measure": word(
            "What the numbers are: the copula's own parameters, or rank correlations.", "pearson", "spearman"
        ),
        "copula": word("How the inputs are joined. The default is gaussian.", "gaussian", "t"),
        "df": expression("The degrees of freedom of a t copula."),
    }
    group = fields("Several inputs or increments with their matrix.", keys, ["of", "matrix"])
    item = group | {"type": ["object", "array", *SCALAR], "minItems": 3, "maxItems": 3}
    return group | {
        "description": "Entries [a, b, rho] or {of: [a, b, c], matrix: M}, between inputs or between increments.",
        "type": ["object", "array", "null"],
        "items": item,
    }


def model_sections() -> dict[str, Schema]:
    noise = {
        "size": expression("The length of a vector of increments."),
        "correlation": expression("Between its elements: a matrix, or one number for all pairs."),
        "rate": expression("Makes it a Poisson process with this many jumps for each unit of time."),
    }
    reaction = {
        "equation": {"description": "As in 2 A + B -> C. An empty side is blank or 0.", "type": "string"},
        "mass_action": expression(
            "The rate constant, which is multiplied by the number of ways to pick the reactants."
        ),
        "propensity": expression("The whole rate."),
    }
    event_keys = {
        "when": expression("Fires each time this condition turns true."),
        "at": expression("Fires at these times."),
        "every": expression("Fires at this interval."),
        "from": expression("With 'every', the first time."),
        "do": statements("The statements to run."),
    }
    event = fields("An event.", event_keys, ["do"], ["when", "at", "every"]) | {"dependencies": {"from": ["every"]}}
    time = {
        "start": expression("When a path starts. The default is 0."),
        "end": expression("When a path ends. With no 'end' or 'steps' it runs until 'stop'."),
        "steps": expression("The number of steps. Alone, it means dt = 1."),
        "dt": expression("The length of a step."),
        "points": expression("Further times for the grid."),
    }
    return {
        "functions": entries(
            "Functions of your own, as in payoff(s, k): max(s - k, 0).",
            expression("An expression, or a block of statements that ends in return."),
        ),
        "inputs": entries("Values that are drawn once for each path.", expression("As in normal(mean=5, sd=1).")),
        "correlation": correlation_section(),
        "state": entries("The variables that change along a path.", expression("The starting value.")),
        "let": entries(
            "Named expressions, evaluated wherever they are used.", expression("An expression with no draw.")
        ),
        "sde": entries(
            "Ito equations: dX for the state variable X.",
            expression("Linear in dt and the increments: mu*S*dt + sigma*S*dW."),
        )
        | {"propertyNames": {"pattern": "^d."}},
        "noise": entries(
            "Vector increments and jump processes. A scalar dW needs no entry.", fields("An increment.", noise)
        ),
        "reactions": entries(
            "A reaction network among the state variables.",
            fields("A reaction.", reaction, ["equation"], ["mass_action", "propensity"]),
        ),
        "step": statements("Statements that run once a step: the whole dynamics, or after each step of 'sde'."),
        "events": {
            "description": "Statements that run at given times, or when a condition turns true.",
            "type": ["array", "object", "null"],
            "items": event,
            "if": {"type": "object"},
            "then": event,
        },
        "time": fields("The span and the steps of a path.", time),
    }


def output() -> Schema:
    bins = {"range": expression("The ends, [a, b]."), "bins": expression("The number of bins.")}
    histogram = fields("true, or {range: [a, b], bins: n}.", bins)
    control = {"value": expression("A quantity that moves with the output."), "mean": expression("Its known mean.")}
    precision = {
        "abs": expression("The standard error to reach."),
        "rel": expression("The same, as a share of the mean."),
    }
    known = expression("The true value.")
    expect = {
        "mean": expression("The true mean."),
        "sd": expression("The true standard deviation."),
        "quantiles": entries("True quantiles by probability, as in {0.99: 2.33}.", known),
        "tail_means": entries("True tail means by probability.", known),
        "sensitivities": entries("True derivatives by parameter, as in {S0: 0.64}.", known),
        "tolerance": expression("The absolute bias to allow."),
    }
    keys = {
        "value": expression("The expression. A vector gives one output for each element."),
        "at": expression("Times, for a series of the value as it stood at each."),
        "given": expression("Counts only the paths where this holds."),
        "quantiles": expression("Probabilities, as in [0.05, 0.5, 0.95]."),
        "tail_means": expression("Probabilities p, for the mean above the p quantile (expected shortfall)."),
        "lower_tail_means": expression("Probabilities p, for the mean below the p quantile."),
        "histogram": flag("") | histogram | {"type": ["object", "boolean", "string"]},
        "control": fields("A control variate.", control, ["value", "mean"]),
        "precision": fields("Runs until the standard error is this small.", precision)
        | {"type": "object", "minProperties": 1},
        "expect": or_expression(fields("The true mean, or several true values, for mcsim validate.", expect)),
    }
    return or_expression(
        fields("An expression, or a mapping with 'value' and what to estimate of it.", keys, ["value"])
    )


def result_sections() -> dict[str, Schema]:
    tally = {
        "range": expression("The ends, [a, b]; two such ranges for a map."),
        "bins": expression("The number of bins; two numbers for a map."),
    }
    return {
        "tallies": entries(
            "Binned sums, scored by tally(name, position, weight).", fields("A tally.", tally, ["range", "bins"])
        ),
        "outputs": entries("What to estimate. Each is evaluated when its path ends.", output()),
        "derived": entries(
            "Functions of the outputs' mean, var, sd, cov and corr.", expression("As in mean(benefit)/mean(cost).")
        ),
        "sensitivities": {
            "description": "Parameters to differentiate each mean by. A pair, [S0, S0], gives a second derivative.",
            "type": ["array", "null", *SCALAR],
            "items": {"type": ["array", *SCALAR], "minItems": 1, "maxItems": 2},
        },
    }


def run_section() -> Schema:
    keys = {
        "paths": expression("The number of paths. The default is 1e6; with a 'precision' it is the cap."),
        "seed": expression("From 0, the default, to 2^64 - 1."),
        "confidence": expression("The level of the intervals. The default is 0.95."),
        "time_limit": {"description": "Ends the run after this long, as in 30s or 2min.", "type": ["string", "number"]},
        "max_steps": expression(
            "A path fails past this many steps, loop turns, jumps and reactions. The default is 1e8."
        ),
        "backend": word("Where the paths run. The default is auto.", "auto", "cpu", "cuda", "reference"),
        "threads": expression("The most CPU threads to use; 0 for one a core."),
        "devices": {"description": "The GPUs to use, as in [0, 1].", "type": ["array", "integer", "string"]},
        "method": word(
            "For an SDE: euler (default), milstein or weak2. For reactions: ssa (default), tau_leap or langevin.",
            *("euler", "milstein", "weak2", "ssa", "tau_leap", "langevin"),
        ),
        "sampling": word(
            "How paths are drawn. The default is random.", "random", "antithetic", "sobol", "latin_hypercube"
        ),
        "replicates": expression("The independent copies of a Sobol or Latin hypercube design. The default is 32."),
        "multilevel": flag("Combines runs at several step lengths."),
        "on_failure": word("Whether a failed path ends the run, the default, or is left out.", "error", "skip"),
    }
    return fields("How the run is made. The command line overrides it.", keys)


def sweep_section() -> Schema:
    keys = {
        "grid": entries("Runs each combination of these values.", expression("A list, or linspace(a, b, n).")),
        "points": {
            "description": "A CSV file with a column for each parameter, or a list of mappings.",
            "type": ["string", "array"],
            "items": entries("One point.", expression("The parameter's value.")),
        },
        "design": word("Spreads 'size' points over 'ranges'.", "sobol", "latin_hypercube"),
        "size": expression("The number of points of a design."),
        "ranges": entries("The parameters that a design varies.", expression("The ends, [a, b].")),
    }
    return fields("Runs the scenario at many values of its parameters, with one seed.", keys) | {
        "if": {"type": "object"},
        "then": {"oneOf": [{"required": [key]} for key in ("grid", "points", "design")]},
        "dependencies": {"design": ["size", "ranges"], "size": ["design"], "ranges": ["design"]},
    }


def scenario() -> Schema:
    models = sorted(path.stem for path in LIBRARY.glob("*.yaml"))
    sections = {
        "name": or_empty(text("The title of the results. The default is the file's name.")),
        "description": or_empty(text("What the scenario is about.")),
        "use": {
            "description": "A library model, or a YAML or SBML file. This file adds entries, or replaces them by name.",
            "type": "string",
            "anyOf": [{"enum": models}, {"pattern": "[./]"}],
        },
        **data_sections(),
        **model_sections(),
        **result_sections(),
        "run": run_section(),
        "sweep": sweep_section(),
    }
    # No section is required: a file that others use may leave even the outputs to them.
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Written by scripts/make_schema.py.",
        "title": "mcsim scenario",
        **fields("A Monte Carlo model, and what to estimate of it.", sections),
        "definitions": {"expression": {"type": ["array", *SCALAR], "items": {"$ref": "#/definitions/expression"}}},
    }


if __name__ == "__main__":
    print(json.dumps(scenario(), indent=1))
