#!/usr/bin/env python3
"""Measure what accuracy costs, in CPU seconds: Sobol points and multilevel."""

import argparse
import json
import math
import resource
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import SCENARIOS, BenchError, output_of

# The method is named, since mcsim would otherwise take the exact step.
EULER_CALL = """
state: {S: 100}
sde: {dS: 0.05*S*dt + 0.2*S*dW}
time: {end: 1, steps: 1}
outputs:
  call: {value: "exp(-0.05) * max(S - 100, 0)", precision: {abs: TARGET}}
run: {method: euler, multilevel: true}
"""
EULER_CALL_PRICE = 10.450583572185565  # Black and Scholes


@dataclass(frozen=True)
class Run:
    result: Any
    cpu_seconds: float

    @property
    def call(self) -> Any:
        return self.result["outputs"]["call"]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(mcsim: Path, scenario: str, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "scenario.yaml"
        file.write_text(scenario)
        start = children_seconds()
        text = output_of([mcsim, "run", file, "--json", "--quiet", "--backend", "cpu", *options])
        return Run(json.loads(text), children_seconds() - start)


def measure_sobol(mcsim: Path, target: float) -> None:
    asian = (SCENARIOS / "bench_asian.yaml").read_text()
    plain = run(mcsim, asian, "--paths", "2e6")
    factor = (plain.call["stderr"] / target) ** 2
    model, _, value = asian.partition("  call: ")
    output = f'  call: {{value: "{value.splitlines()[0]}", precision: {{abs: {target}}}}}\n'
    sobol = run(mcsim, model + output + "run: {sampling: sobol, seed: 42}\n")
    print(f"Asian call, to a standard error of {target:g}")
    print(
        f"  plain: {factor * plain.result['paths']:.2g} paths, {factor * plain.cpu_seconds:.0f} s"
        f" (extrapolated from {plain.result['paths']:,} paths)"
    )
    print(f"  Sobol: {sobol.result['paths']:,} paths, {sobol.cpu_seconds:.1f} s, error {sobol.call['stderr']:.2g}")
    print(f"  Sobol is {factor * plain.cpu_seconds / sobol.cpu_seconds:.0f} times sooner")


def measure_multilevel(mcsim: Path) -> None:
    print("Euler GBM call, multilevel\n   target  levels      steps  seconds  true error")
    targets = [0.04, 0.02, 0.01, 0.005, 0.0025, 0.00125]
    steps = []
    for target in targets:
        done = run(mcsim, EULER_CALL.replace("TARGET", str(target)))
        execution = done.result["execution"]
        steps.append(execution["steps"] + execution.get("private_steps", 0))  # This is a cost, so all steps count.
        error = done.call["mean"] - EULER_CALL_PRICE
        print(f"{target:9g} {len(done.call['levels']):7} {steps[-1]:10.3g} {done.cpu_seconds:8.2f} {error:11.2g}")
    fit = statistics.linear_regression([-math.log(t) for t in targets], [math.log(s) for s in steps])
    print(f"  the steps grow as 1/error^{fit.slope:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mcsim", type=Path, help="the program to measure")
    parser.add_argument("--only", choices=["sobol", "multilevel"])
    parser.add_argument("--error", type=float, default=1e-4, help="the Asian call's standard error (1e-4)")
    arguments = parser.parse_args()
    mcsim = arguments.mcsim.resolve()
    try:
        if arguments.only in (None, "sobol"):
            measure_sobol(mcsim, arguments.error)
        if arguments.only in (None, "multilevel"):
            measure_multilevel(mcsim)
    except (BenchError, OSError) as error:
        print(f"bench/accuracy.py: {error}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
