"""Python's values give the digest of the same numbers and text in a file."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcsim

pytestmark = pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")

MATRIX = np.random.default_rng(1).normal(size=(40, 30))
VALUES = {
    "float32": np.float32(0.1),
    "no dimensions": np.array(1e-7),
    "int8": np.int8(-3),
    "bool": np.True_,
    "list": [1, 2.5, -1e300 / 1e299],
    "range": range(4),
    "bools": np.array([True, False]),
    "float16": np.arange(5, dtype=np.float16) / 3,
    "long double": np.arange(5, dtype=np.longdouble) / 3,
    "big-endian": np.arange(5, dtype=">u2"),
    "objects": np.array([1, Fraction(1, 3)]),
    "reversed column": MATRIX[::-2, 3],
    "by columns": np.asfortranarray(MATRIX[:3, :4]),
    "read-only": np.broadcast_to(2.0, (2, 3)),
    "long": MATRIX.ravel(),
    "large, transposed": MATRIX.T,
    "series": pd.Series([3, 1, 2], index=[7, 8, 9], dtype="Int64"),
    "frame": pd.DataFrame({"a": [1, 2], "b": [0.5, 0.25]}),
}


def scenario_with(value, dimensions):
    return {"parameters": {"p": value}, "outputs": {"y": ["p", "sum(p)", "sum(p[1])"][dimensions] + " * normal()"}}


@pytest.mark.parametrize("name", VALUES)
def test_numbers(name):
    value = VALUES[name]
    plain = np.asarray(value).astype(float)
    Path("scenario.yaml").write_text(json.dumps(scenario_with(plain.tolist(), plain.ndim)))
    expected = mcsim.run("scenario.yaml", paths=100).digest
    assert mcsim.run(scenario_with(value, plain.ndim), paths=100).digest == expected
    assert mcsim.run(scenario_with(0, plain.ndim), set={"p": value}, paths=100).digest == expected


def test_a_million_values():
    values = np.arange(1_000_000.0)
    scenario = {
        "parameters": {"v": values},
        "tables": {"f": {"x": values[:2000], "y": 2 * values[:2000]}},
        "outputs": {"last": "v[999999]", "between": "f(10.5)"},
    }
    assert [output.mean for output in mcsim.run(scenario, paths=2).outputs.values()] == [999_999, 21]
    assert mcsim.run(scenario, set={"v": -values}, paths=2).outputs["last"].mean == -999_999


def test_pandas_labels_are_names():
    scenario = {"parameters": {"a": 0, "b": 0}, "outputs": {"y": "a + 10*b"}}
    cases = pd.DataFrame({"b": [1, 2], "a": [0.5, 0.25]}, index=[7, 3])

    def means(**sweep):
        return mcsim.run(scenario | {"sweep": sweep}, paths=2).to_pandas()["mean"].tolist()

    assert means(points=cases) == [10.5, 20.25]
    assert means(grid=cases) == [10.5, 10.25, 20.5, 20.25]
    assert mcsim.run(scenario, set=cases.loc[3], paths=2).outputs["y"].mean == 20.25
    assert mcsim.run(scenario | {"parameters": cases.loc[7]}, paths=2).outputs["y"].mean == 10.5
    with pytest.raises(mcsim.InputError, match="'a' appears twice"):
        means(points=cases[["a", "a"]])
    with pytest.raises(mcsim.InputError, match="'a' appears twice"):
        mcsim.run(scenario, set=pd.Series([1, 2], index=["a", "a"]))


def test_expressions():
    scenario = {"parameters": {"a": 2, "v": 0}, "outputs": {"y": "sum(v)"}}
    for value in ("[a, max(a, 3)]", ["a", 3], np.array(["a", "3"])):
        assert mcsim.run(scenario, set={"v": value}, paths=2).outputs["y"].mean == 5


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.nan, "NaN"),
        (np.array([[1, 2], [np.nan, 3]]), "NaN"),
        (np.append(np.ones(2000), np.nan), r"p\[2000\] is missing"),
        (np.ma.array([1, 2], mask=[0, 1]), "NaN"),
        (pd.Series([1, None], dtype="Int64"), "NaN|<NA>"),
        (np.array([1j]), "complex"),
        (np.array(["2030-01-01"], dtype="datetime64[ns]"), "datetime"),
        (np.ones((2, 2, 2)), "3 dimensions"),
        ({1, 2}, "cannot be"),
        (None, "None|no value"),
    ],
)
def test_other_values_are_refused(value, cause):
    with pytest.raises(mcsim.InputError, match=cause):
        mcsim.run(scenario_with(value, 1))
    with pytest.raises(mcsim.InputError, match=cause):
        mcsim.run(scenario_with(0, 1), set={"p": value})


@pytest.mark.parametrize(
    "text", ["a: b # c", "'\"\\", "null", "~", "*x", "[1,2]", "λ 🎲", "a\u2028b\x7f", "a\n  b\n---\n# c", "a\r\n\tb"]
)
def test_text_stays_text(text):
    result = mcsim.run({"name": text, "outputs": {text: 1}}, paths=2)
    assert result.name == text
    assert list(result.outputs) == [text]


@pytest.mark.parametrize("indent", ["  ", "\t"])
def test_statements_of_several_lines(indent):
    step = f"""
        # a comment: with a colon
        if x < 2:
        {indent}x += 1

        y += x
    """
    scenario = {"state": {"x": 0, "y": 0}, "step": step, "time": {"end": 3, "steps": 3}, "outputs": {"y": "y"}}
    assert mcsim.run(scenario, paths=2).outputs["y"].mean == 5


def test_files_are_found_from_the_working_folder():
    Path("data.csv").write_text("x\n1\n2\n")
    scenario = {"parameters": {"v": {"file": Path("data.csv"), "column": "x"}}, "outputs": {"y": "sum(v)"}}
    assert mcsim.run(scenario, paths=2).outputs["y"].mean == 3


def test_an_error_in_a_dict_shows_its_entry():
    with pytest.raises(mcsim.InputError, match=r'y: "a \+ bb"') as caught:
        mcsim.run({"parameters": {"a": 1}, "outputs": {"y": "a + bb"}})
    assert (caught.value.line, caught.value.column) == (4, 11)
