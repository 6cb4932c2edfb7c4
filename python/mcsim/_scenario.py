"""From Python's values to a scenario: a dict becomes YAML, and long arrays go around the text."""

import datetime
import json
import math
import numbers
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcsim import _core
from mcsim._errors import InputError

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Place: TypeAlias = tuple[str, ...]  # the keys that lead to a value

# What errors call a scenario that has no file. It is also the default of `name`.
NO_FILE = Path("scenario")
MOST_VALUES_AS_TEXT = 1000


def job_for(source: Source, settings: Mapping[str, Any] | None) -> _core.Job:
    job = _read(source)
    settings = _by_labels(settings)
    if not isinstance(settings, Mapping | None):
        raise TypeError(f"set takes a dict, such as {{'K': 110}}, not {type(settings).__name__}")
    for name, value in (settings or {}).items():
        place = (str(name),)
        if (array := _as_array(value, place)) is not None:
            job.set_array(place[0], array)
        else:
            job.set(place[0], _expression(value, place))
    return job


def _read(source: Source) -> _core.Job:
    if isinstance(source, Mapping):
        writer = _YamlWriter()
        job = _core.Job.of_text("\n".join(writer.mapping(source, ())) + "\n", NO_FILE)
        for place, array in writer.arrays.items():
            job.fill_in(list(place), array)
        return job
    if isinstance(source, str) and "\n" in source:
        return _core.Job.of_text(textwrap.dedent(source), NO_FILE)
    if isinstance(source, str | os.PathLike):
        file = Path(source).expanduser()
        if isinstance(source, str) and not file.suffix[1:].isalpha() and not os.access(file, os.F_OK):
            hint = "a library model is {'use': 'gbm'}, and YAML text needs a line break"
            raise InputError(f"there is no file {source!r:.200}\n  hint: {hint}")
        return _core.Job.of_file(file)
    raise TypeError(f"a scenario is a path, a dict or YAML text, not {type(source).__name__}")


def _refusal(place: Place, reason: str) -> InputError:
    return InputError(f"'{'.'.join(place)}' {reason}")


def _by_labels(value: Any) -> Any:
    """A pandas Series as a dict, and a DataFrame as a dict of its columns. Anything else stays as it is."""
    if not hasattr(value, "iloc"):
        return value
    _require_distinct(value.keys())
    return dict(value.items())


def _require_distinct(labels: Any) -> None:
    if labels.has_duplicates:
        raise InputError(f"the label '{labels[labels.duplicated()][0]}' appears twice")


def _is_list(value: object) -> bool:
    if isinstance(value, str | bytes):
        return False
    return isinstance(value, Sequence) or (hasattr(value, "__array__") and np.ndim(value) > 0)


def _as_array(value: Any, place: Place) -> NDArray[np.float64] | None:
    """The doubles of a vector or a matrix, by rows. None for anything else, such as a list of expressions."""
    if not _is_list(value):
        return None
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal lengths, which the engine reports
        return None
    if array.dtype.kind == "O" and all(isinstance(item, numbers.Real | Decimal) for item in array.flat):
        array = array.astype(np.float64)
    if array.dtype.kind in "OUT":
        return None
    if array.dtype.kind not in "biuf":
        raise _refusal(place, f"holds {array.dtype} values; it must hold real numbers")
    if array.ndim > 2:
        raise _refusal(place, f"has {array.ndim} dimensions; a vector has 1 and a matrix 2")
    if np.ma.isMaskedArray(value):
        array = np.where(np.ma.getmaskarray(value), np.nan, array)
    return np.require(array, np.float64, ["C", "A"])


def _items(value: Any, place: Place) -> Sequence[Any]:
    if isinstance(value, Sequence):
        return value
    array = _as_array(value, place)
    items: list[Any] = (np.asarray(value) if array is None else array).tolist()
    return items


def _number(value: Any, place: Place) -> str:
    """With the digits that give the same double back."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufO" and value is not np.ma.masked:
        value = value.item()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(int(value))
    if not isinstance(value, numbers.Real | Decimal):
        raise _refusal(place, f"cannot be {value!r:.60}: give a number, an array, or an expression as text")
    if math.isnan(value):
        raise _refusal(place, "has a missing value (NaN)")
    return repr(float(value))


def _expression(value: Any, place: Place) -> str:
    if _is_list(value):
        return "[" + ", ".join(_expression(item, place) for item in _items(value, place)) + "]"
    return str(value) if isinstance(value, str) else _number(value, place)


def _quoted(text: str) -> str:
    """JSON's strings are YAML's too, once what YAML takes for a line break or a control is escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _key(key: object, place: Place) -> str:
    if not isinstance(key, str):
        return _number(key, place)
    return key if re.fullmatch(r"(?!null$)[a-z_]\w*", key, re.ASCII | re.IGNORECASE) else _quoted(key)


class _YamlWriter:
    """Puts each key on a line of its own, so that an error shows the entry that is wrong."""

    def __init__(self) -> None:
        self.arrays: dict[Place, NDArray[np.float64]] = {}

    def mapping(self, entries: Mapping[Any, Any], place: Place) -> list[str]:
        lines = []
        for key, value in entries.items():
            head, body = self._block(value, (*place, str(key)))
            lines.append(f"{_key(key, place)}: {head}".rstrip())
            lines += ["  " + line for line in body]
        return lines

    def _block(self, value: Any, place: Place) -> tuple[str, list[str]]:
        """What stands beside the key, and the lines beneath."""
        if place in (("parameters",), ("state",), ("sweep", "grid"), ("sweep", "ranges")):
            value = _by_labels(value)
        if place == ("sweep", "points") and hasattr(value, "iloc") and value.ndim == 2:
            _require_distinct(value.columns)
            value = value.to_dict("records")
        if isinstance(value, Mapping) and value:
            return "", self.mapping(value, place)
        if isinstance(value, str) and "\n" in value:
            lines = textwrap.dedent(value).strip("\n").split("\n")
            if lines[0][:1].strip() and all(line.isprintable() for line in lines):
                return "|", lines
        takes_data = place[0] == "parameters" and len(place) == 2
        takes_data |= place[0] == "tables" and place[2:] in (("x",), ("y",), ("z",))
        if takes_data and (array := _as_array(value, place)) is not None and array.size > MOST_VALUES_AS_TEXT:
            self.arrays[place] = array
            return "array_of_" + "_by_".join(map(str, array.shape)), []
        if isinstance(value, list | tuple) and any(isinstance(item, Mapping) for item in value):
            return "", ["- " + self._inline(item, place) for item in value]
        return "null" if value is None else self._inline(value, place), []

    def _inline(self, value: Any, place: Place) -> str:
        if isinstance(value, str):
            return _quoted(textwrap.dedent(value) if "\n" in value else value)
        if isinstance(value, datetime.date) and place[-1] == "since":
            return _quoted(value.isoformat())
        if isinstance(value, os.PathLike):
            return _quoted(os.fspath(value))
        if isinstance(value, Mapping):
            entries = (f"{_key(key, place)}: {self._inline(item, (*place, str(key)))}" for key, item in value.items())
            return "{" + ", ".join(entries) + "}"
        if _is_list(value):
            return "[" + ", ".join(self._inline(item, place) for item in _items(value, place)) + "]"
        return _number(value, place)
