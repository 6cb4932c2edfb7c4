#!/usr/bin/env python3
"""Print rng/math/coefficients.hpp: the constants and near-minimax fits of mcsim's math functions.

Usage: scripts/fit_coefficients.py > rng/math/coefficients.hpp
"""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any  # mpmath has no type hints
Function = Callable[[Real], Real]

mp.mp.dps = 80
ROUNDS = 12


def nodes(low: Real, high: Real, count: int) -> list[Real]:
    """Chebyshev points, which leave out both ends."""
    return [low + (high - low) * (1 + mp.cospi(mp.mpf(2 * i + 1) / (2 * count))) / 2 for i in range(count)]


def least_squares(rows: list[list[Real]], targets: list[Real], weights: list[Real]) -> list[Real]:
    columns = list(zip(*rows, strict=True))
    weighted = [[w * v for w, v in zip(weights, column, strict=True)] for column in columns]
    normal = [[mp.fdot(a, b) for b in columns] for a in weighted]
    return list(mp.lu_solve(normal, [mp.fdot(a, targets) for a in weighted]))


def table(name: str, entries: Sequence[str], kind: str = "double") -> str:
    line = f"MCSIM_TABLE {kind} {name}[] = {{{', '.join(entries)}}};"
    return textwrap.fill(line, 120, subsequent_indent="    ", break_on_hyphens=False)


def doubles(name: str, values: Sequence[Real]) -> str:
    return table(name, [repr(float(value)) for value in values])


def constant(name: str, value: Real) -> str:
    return f"MCSIM_TABLE double {name} = {float(value)!r};"


def parts(name: str, value: Real, *widths: int) -> str:
    """A constant as a sum of doubles with these numbers of bits."""
    pieces = []
    for width in widths:
        with mp.workprec(width):
            pieces.append(+value)
        value -= pieces[-1]
    return doubles(name, pieces)


def fit(name: str, f: Function, span: tuple[Real, Real], degree: int, weight: Function, below: int = 0) -> str:
    """Minimise max |weight (P / Q - f)|, where P has `degree`, Q has degree `below`, and Q(0) = 1.

    Each round solves P - f Q = 0 by least squares, divided by the last Q (Sanathanan and Koerner's iteration), and
    then moves weight to the points with the largest error (Lawson's).
    """
    xs = nodes(mp.mpf(span[0]), mp.mpf(span[1]), 6 * (degree + below + 1))
    ys = [f(x) for x in xs]
    scales = [abs(weight(x)) for x in xs]
    rows = [
        [x**i for i in range(degree, -1, -1)] + [-y * x**i for i in range(below, 0, -1)]
        for x, y in zip(xs, ys, strict=True)
    ]
    emphasis = [mp.mpf(1)] * len(xs)
    divisors = [mp.mpf(1)] * len(xs)
    for step in range(ROUNDS):
        weights = [e * (s / d) ** 2 for e, s, d in zip(emphasis, scales, divisors, strict=True)]
        solution = least_squares(rows, ys, weights)
        p, q = solution[: degree + 1], [*solution[degree + 1 :], 1]
        divisors = [mp.polyval(q, x) for x in xs]
        errors = [s * abs(mp.polyval(p, x) / d - y) for x, y, s, d in zip(xs, ys, scales, divisors, strict=True)]
        if step >= 3:
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors, strict=True)]
    tables = [doubles(f"{name}Top", p), doubles(f"{name}Bottom", q)] if below else [doubles(name, p)]
    return "\n".join([f"// Error of the fit: 2^{float(mp.log(max(errors), 2)):.1f}", *tables])


def of_root(f: Function) -> Function:
    """An even function of x as a function of x^2."""
    return lambda z: f(mp.sqrt(z))


def exponentials() -> Iterator[str]:
    def tail(r: Real) -> Real:
        return (mp.expm1(r) - r) / r**2

    yield constant("kLog2E", 1 / mp.ln2)
    yield parts("kLn2", +mp.ln2, 42, 53)
    yield fit("kExp", tail, (-0.3466, 0.3466), 9, lambda r: r**2 / mp.exp(r))
    yield fit("kExpm1", tail, (-0.3466, 0.3466), 10, lambda r: r)


def logarithms() -> Iterator[str]:
    span = (0, 0.02944)
    yield fit("kLog", of_root(lambda s: 2 * (mp.atanh(s) - s) / s**3), span, 6, lambda z: z / 2)
    yield parts("kTwoThirds", mp.mpf(2) / 3, 53, 53)
    yield fit("kLogWide", of_root(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5), span, 7, lambda z: z**2 / 2)
    yield parts("kInverseLn2", 1 / mp.ln2, 53, 53)
    yield parts("kInverseLn10", 1 / mp.ln10, 53, 53)


def circular() -> Iterator[str]:
    yield constant("kTwoOverPi", 2 / mp.pi)
    yield parts("kHalfPi", mp.pi / 2, 53, 32, 53)
    with mp.workprec(1400):
        words = [int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64 for i in range(20)]
    yield table("kTwoOverPiWords", [f"{word:#x}" for word in words], "u64")
    yield fit("kSin", of_root(lambda r: (mp.sin(r) - r) / r**3), (0, 0.617), 5, lambda z: z)
    yield fit("kCos", of_root(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4), (0, 0.617), 5, lambda z: z**2)
    # Just short of the sine, so that no rounding takes a value past 1.
    shortened = of_root(lambda t: (1 - mp.ldexp(3, -53)) * mp.sinpi(t / 2) / t)
    yield fit("kQuarterSine", shortened, (0, 1), 8, mp.sqrt)
    yield fit("kAtan", of_root(lambda t: (mp.atan(t) - t) / t**3), (0, 0.1716), 10, lambda z: z)


def error_functions() -> Iterator[str]:
    def scaled_erfc(t: Real) -> Real:
        u = t + 0.5
        x = 4 * u / (1 - u)
        return ((1 + 2 * x) * mp.exp(x**2) * mp.erfc(x) - 1) / u

    yield parts("kRootHalf", mp.sqrt(0.5), 53, 53)
    yield fit("kErf", of_root(lambda x: mp.erf(x) / x - 1), (0, 1), 12, lambda z: 1)
    yield fit("kErfc", scaled_erfc, (-0.5, 0.5), 23, lambda t: t + 0.5)


def normal_quantile() -> Iterator[str]:
    root = mp.sqrt(2 * mp.pi)

    def centre(v: Real) -> Real:
        w = v + 3.125
        q = mp.sqrt(-mp.expm1(-w)) / 2
        return (mp.sqrt(2) * mp.erfinv(2 * q) / q - root) / w

    def tail(v: Real) -> Real:
        r = v + 3.875
        return r - mp.findroot(lambda x: mp.log(mp.ncdf(-x)) + r**2 / 2, r - 0.3)

    yield parts("kRootTwoPi", root, 53, 53)
    yield fit("kPpfCentre", centre, (-3.125, 3.125), 23, lambda v: (v + 3.125) / (root + 0.7 * (v + 3.125)))
    yield fit("kPpfTail", tail, (0, 34.75), 10, lambda v: 1 / (v + 3.25), below=10)


def log_gamma() -> Iterator[str]:
    def stirling(y: Real) -> Real:
        x = 1 / y
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    slope = 1 - mp.euler
    yield parts("kGammaSlope", slope, 53, 53)
    yield fit("kGammaNearTwo", lambda t: (mp.loggamma(2 + t) - slope * t) / t**2, (-0.5, 0.5), 18, lambda t: t)
    yield constant("kStirlingConstant", (mp.log(2 * mp.pi) - 1) / 2)
    yield fit("kStirling", of_root(stirling), (0, 1 / 64), 5, mp.sqrt)


def main() -> None:
    print(
        "// Written by scripts/fit_coefficients.py, which defines each entry. Polynomials start at the highest power."
    )
    print('#pragma once\n\n#include "rng/scalar.hpp"\n')
    print("// clang-format off\nnamespace mcsim::rng::inline MCSIM_ISA::math {\n")
    for group in (exponentials, logarithms, circular, error_functions, normal_quantile, log_gamma):
        print("\n".join(group()), end="\n\n")
    print("}  // namespace mcsim::rng::inline MCSIM_ISA::math\n// clang-format on")


if __name__ == "__main__":
    main()
