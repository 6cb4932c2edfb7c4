"""Decisions and conditional means, from dicts and arrays."""

import math
from typing import Any

import numpy as np
import pytest

import mcsim

pytestmark = pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")


def offers(dual_paths: int) -> dict[str, Any]:
    """The best of three uniform offers is worth 89/128."""
    accept = {"at": np.arange(1, 4), "do": "got = offer; stop", "using": ["offer"], "maximize": "got"}
    return {
        "state": {"offer": 0, "got": 0},
        "step": "offer = uniform()",
        "time": {"steps": 3},
        "decisions": {"accept": accept},
        "outputs": {"got": {"value": "got", "expect": 89 / 128}},
        "run": {"paths": 20_000, "training_paths": 4096, "dual_paths": dual_paths, "backend": "cpu"},
    }


def test_the_output_of_a_decision_has_its_dual_bound() -> None:
    result = mcsim.run(offers(16))
    got = result.outputs.got
    assert got.mean == pytest.approx(89 / 128, abs=0.01)
    assert got.ci[0] < got.mean <= got.dual.mean < got.ci[1]
    assert got.dual.stderr >= got.stderr
    assert result.to_pandas().set_index("kind").loc["dual", "mean"] == got.dual.mean
    assert sum(result.execution.decisions.accept.shares) == pytest.approx(1, abs=0.02)
    assert mcsim.validate(offers(16))


def test_a_missing_bound_is_none() -> None:
    got = mcsim.run(offers(0)).outputs.got
    assert got.dual is None
    assert got.ci[1] is None


def test_a_series_has_regression_errors_where_it_rests_on_a_regression() -> None:
    scenario = {
        "state": {"x": 0},
        "step": "x += normal()",
        "time": {"steps": 2},
        "conditional_means": {"V": {"of": "x > 0", "at": [1]}},
        "outputs": {"owed": {"value": "V if t > 0 else 0", "at": [0, 1]}},
        "run": {"paths": 20_000, "training_paths": 4096, "backend": "cpu"},
    }
    owed = mcsim.run(scenario).outputs.owed
    assert math.isnan(owed.regression_error[0])
    assert 0 < owed.regression_error[1] < owed.stderr[1]
    assert owed.mean[1] == pytest.approx(0.5, abs=4 * owed.stderr[1])
