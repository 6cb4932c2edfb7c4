"""What the calls return."""

import contextlib
import copy
import io
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcsim import _core

if TYPE_CHECKING:
    import pandas as pd

Samples: TypeAlias = dict[str, NDArray[np.float64]]


class Record(dict[str, Any]):
    """A mapping of the result file, whose keys are attributes too.

    On a series, a key of its times, such as `t` or `mean`, gives an array over them. The name of a vector or a matrix
    gives its `elements`, and their keys give arrays in the same way.
    """

    def __missing__(self, name: str) -> Any:
        parts = self.get("series", self.get("elements"))
        keys = list(self)
        if isinstance(parts, list) and isinstance(parts[0], Record):
            # A time or an element that owes nothing to a regression lacks the key.
            if name == "regression_error" and any(name in part for part in parts):
                return _stacked([part.get(name) for part in parts], name)
            with contextlib.suppress(KeyError):
                return _stacked([part[name] for part in parts], name)
            keys += parts[0]
        elif elements := self._elements_of(name):
            return Record(elements=elements)
        raise KeyError(f"there is no '{name}'; the keys are: {', '.join(keys):.300}")

    def _elements_of(self, name: str) -> list["Record"]:
        index = re.compile(re.escape(str(name)) + r"\[(\d+)\]")
        count = len({match[1] for key in self if (match := index.match(key))})
        return [self[f"{name}[{i}]"] for i in range(count)]

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def _stacked(values: list[Any], key: str) -> NDArray[Any]:
    """A number that does not exist becomes a NaN."""
    if key == "ci":
        return np.array([[None, None] if ci is None else ci for ci in values], dtype=float)
    if any(value is None for value in values):
        return np.array(values, dtype=float)
    return np.array(values)


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> "pd.DataFrame":
    frame: pd.DataFrame = _pandas().DataFrame(rows, columns=columns)
    return frame


def _pandas() -> Any:
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        error.add_note("to_pandas() needs pandas: pip install pandas")
        raise
    return pd


class _Simulated:
    """It holds the engine's typed result, which makes each text when it is asked for. A pickle holds the JSON."""

    def __init__(self, typed: _core.Result) -> None:
        self._typed = typed

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name not in ("_file", "_typed")}
        return kept | {"_json": self.to_json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._typed = _core.Result.from_json(vars(self).pop("_json"))

    @cached_property
    def _file(self) -> Record:
        return self._typed.objects(Record)

    def to_json(self) -> str:
        """The text that the command line's --json prints."""
        return self._typed.json()

    def to_dict(self) -> dict[str, Any]:
        """A new copy of that, as plain dicts and lists."""
        return self._typed.objects(dict)

    @property
    def name(self) -> str:
        return str(self._file["name"])

    @property
    def status(self) -> str:
        """One of complete, time_limit, not_converged and interrupted."""
        return self._typed.status()

    @property
    def digest(self) -> str:
        """32 hexadecimal digits, the same on every machine for one scenario and seed."""
        return self._typed.digest()

    @property
    def seed(self) -> int:
        return int(self._file["seed"])

    @property
    def paths(self) -> int:
        return self._typed.paths()

    @property
    def failed_paths(self) -> int:
        return int(self._file["failed_paths"])

    @property
    def confidence(self) -> float:
        """The level of each `ci`."""
        points = (point for point in self._file.get("points", []) if "error" not in point)
        return float(next(points, self._file).get("confidence", 0.95))

    @property
    def warnings(self) -> list[str]:
        return self._typed.warnings()

    @property
    def parameters(self) -> Record:
        return self._section("parameters")

    @property
    def outputs(self) -> Record:
        """By name: `outputs["call"]["mean"]`, or `outputs["call"].mean`."""
        if "points" in self._file:
            raise AttributeError("a sweep has outputs for each point: see .points[0].outputs, or .to_pandas()")
        return self._section("outputs")

    @property
    def execution(self) -> Record:
        """The back end, the devices and the times."""
        return self._section("execution")

    def _section(self, key: str) -> Record:
        section: Record = self._file.get(key, Record())
        return section

    def to_csv(self) -> str:
        return self._typed.csv()

    def to_html(self) -> str:
        """The report, as one page that needs no network."""
        return self._typed.html()

    def _repr_html_(self) -> str:
        return self._typed.html_fragment()

    def save(self, file: str | os.PathLike[str]) -> None:
        """Write a .json, .csv or .html file, as the command line's -o does."""
        self._typed.save(Path(file).expanduser())

    def __repr__(self) -> str:
        return "\n".join([self._typed.table().rstrip(), *(f"warning: {text}" for text in self.warnings)])


class Result(_Simulated):
    """The result of a run, a sweep or a fit."""

    def __init__(self, typed: _core.Result, samples: Samples | None = None) -> None:
        super().__init__(typed)
        self._samples = samples

    @property
    def derived(self) -> Record:
        return self._section("derived")

    @property
    def fit(self) -> Record:
        """Of a fit: its `status`, `parameters`, `objective`, `iterations`, and any `targets` and `constraints`."""
        if "fit" not in self._file:
            raise AttributeError("this result is not that of a fit: see mcsim.fit")
        return self._section("fit")

    @property
    def rare(self) -> Record | None:
        """Under `rare`: its `output`, `method`, `regions`, `effective_sample_size`, `gain` and `learning_steps`."""
        rare: Record | None = self._file.get("rare")
        return rare

    @property
    def tallies(self) -> Record:
        return self._section("tallies")

    @property
    def points(self) -> list[Record]:
        """Of a sweep, each with its `parameters`, `status` and `outputs`. Empty for a single run."""
        points: list[Record] = self._file.get("points", [])
        return points

    @property
    def samples(self) -> Samples:
        """An array for `path` (of integers), each output and each input, with an element for each path."""
        if self._samples is None:
            raise AttributeError("this result has no samples: run with samples=True")
        return self._samples

    def to_pandas(self) -> "pd.DataFrame":
        """The rows and columns of the CSV file: a row for each output, time, further estimate, bin and point."""
        # As text first: an output may be called NA, and the reader's own conversion may lose the last digit.
        frame: pd.DataFrame = _pandas().read_csv(
            io.StringIO(self.to_csv()), dtype=str, keep_default_na=False, na_values=[""]
        )
        for column in frame:
            if column in ("kind", "name", "key"):  # less the mark that keeps a spreadsheet from seeing a formula
                frame[column] = frame[column].replace(r"^'(?=\s*[=+\-@])", "", regex=True)
            elif column in ("point", "count") and frame[column].notna().all():
                frame[column] = frame[column].astype(int)
            else:
                with contextlib.suppress(ValueError):  # a swept vector stays text
                    frame[column] = frame[column].to_numpy(object, na_value=np.nan).astype(float)
        return frame


class Importance(_Simulated):
    """Sobol indices: `outputs["y"].total["x"].value`, and likewise `first_order`."""

    @property
    def factors(self) -> list[str]:
        return list(self._file["factors"])

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each output, time and factor."""
        rows = []
        for name, output in self.outputs.items():
            for column in output.get("series", [output]):
                for factor in self.factors:
                    row = {"name": name, "t": column.get("t"), "factor": factor}
                    for order in ("first_order", "total"):
                        row |= {order: column[order][factor].value, f"{order}_stderr": column[order][factor].stderr}
                    rows.append(row)
        numbers = ["t", "first_order", "first_order_stderr", "total", "total_stderr"]
        return _frame(rows, ["name", "factor", *numbers]).astype(dict.fromkeys(numbers, float))


class Validation:
    """The checks of one scenario. It is true if none failed."""

    def __init__(self, typed: _core.Validation) -> None:
        self._file = typed.objects(Record)
        self._dict = typed.objects(dict)
        self._json = typed.json()
        self._table = typed.table()

    def to_json(self) -> str:
        """The text that the command line's --json prints."""
        return self._json

    def to_dict(self) -> dict[str, Any]:
        """A new copy of that, as plain dicts and lists."""
        return copy.deepcopy(self._dict)

    def __repr__(self) -> str:
        return self._table.rstrip()

    @property
    def passed(self) -> bool:
        return bool(self._file["passed"])

    @property
    def checks(self) -> list[Record]:
        checks: list[Record] = self._file["scenarios"][0]["checks"]
        return checks

    def __bool__(self) -> bool:
        return self.passed

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each check."""
        return _frame(list(self.checks), ["check", "subject", "status", "observed", "expected", "detectable", "note"])


def load(file: str | os.PathLike[str]) -> Result | Importance:
    """Read a JSON result that `save` or the command line wrote."""
    return wrapped(_core.Result.from_file(Path(file).expanduser()))


def wrapped(typed: _core.Result) -> Result | Importance:
    return Importance(typed) if typed.has_indices() else Result(typed)
