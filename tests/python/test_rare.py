"""Rare events, weights and contributions."""

import math
from typing import Any

import pytest

import mcsim

pytestmark = pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")

LOSS: dict[str, Any] = {
    "inputs": {"x": "normal([0, 0], [1, 2])"},
    "outputs": {
        "loss": {
            "value": "sum(x)",
            "tail_means": [0.9999],
            "contributions": "x",
            "histogram": {"bins": 2, "range": [0, 20]},
        }
    },
    "run": {"paths": 20_000, "backend": "cpu"},
}


def test_a_rare_tail_has_its_summary_contributions_and_weighted_histogram() -> None:
    result = mcsim.run(LOSS | {"rare": "loss"})
    assert result.rare is not None
    assert (result.rare.output, result.rare.method) == ("loss", "importance_sampling")
    assert result.rare.effective_sample_size > 100

    # The parts of a sum of normals go by their variances.
    tail = result.outputs.loss.tail_means[0]
    values = [part.value for part in tail.contributions]
    assert values == pytest.approx([0.2 * tail.value, 0.8 * tail.value], abs=0.1)
    rows = result.to_pandas().query("kind == 'contribution'")
    assert list(rows["mean"]) == values
    assert list(rows["key"]) == ["0.9999:0", "0.9999:1"]

    histogram = result.outputs.loss.histogram
    assert histogram.weighted
    assert histogram.counts[1] / result.paths == pytest.approx(math.erfc(math.sqrt(10)) / 2, rel=0.2)


def test_a_plain_run_has_no_rare_summary() -> None:
    assert mcsim.run(LOSS).rare is None
