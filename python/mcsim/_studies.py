"""The calls that simulate."""

import math
import numbers
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mcsim import _core
from mcsim._errors import InputError, ResultWarning
from mcsim._results import Importance, Result, Validation, wrapped
from mcsim._scenario import Source, job_for

Progress: TypeAlias = Callable[[int, int], object]
File: TypeAlias = str | os.PathLike[str]

LONGEST_NAP = 0.02  # seconds
TIME_TO_STOP = 0.5
MOST_WORKERS = 4096


def run(
    scenario: Source,
    /,
    set: Mapping[str, Any] | None = None,
    *,
    paths: float | None = None,
    seed: int | None = None,
    backend: str | None = None,
    threads: int | None = None,
    devices: Iterable[int] | int = (),
    samples: bool = False,
    step_bias: bool = False,
    progress: Progress | None = None,
    checkpoint: File | None = None,
    checkpoint_seconds: float = 60,
    shard: tuple[int, int] | None = None,
    shard_file: File | None = None,
) -> Result:
    """Run a scenario, or each point of its sweep. The options override its `run` section.

    Args:
        scenario: a YAML or SBML file; a dict with the keys of such a file; or YAML text, which has a line break.
        set: new values for parameters: numbers, expressions, or arrays of 1 or 2 dimensions.
        backend: a name that the command line's --backend takes.
        threads: the most CPU threads to use; 0 for one a core.
        devices: the GPUs to use, as `mcsim devices` numbers them.
        samples: keep each path's outputs and inputs, in `Result.samples`.
        step_bias: also run at half the step, and estimate the discretisation error.
        progress: called with the paths done and their total; in a sweep, with the points.
        checkpoint: a file that keeps the run's progress. If it exists, the run resumes from it.
        checkpoint_seconds: how often that file is written.
        shard: (I, N) runs part I of N, from 1, and writes it to `shard_file` for `merge`.
    """
    options = _options(paths, seed, backend, threads, devices)
    if isinstance(samples, str | os.PathLike):
        raise TypeError("samples is True or False, and writes no file: the arrays are in the result's .samples")
    options.samples = bool(samples)
    options.step_bias = bool(step_bias)
    _set_files(options, checkpoint, checkpoint_seconds, shard, shard_file)
    job = job_for(scenario, set)
    _finish(job, lambda: job.start_run(options), progress, saves=checkpoint is not None)
    result = Result(job.result(), job.result().samples() if samples else None)
    _warn(result.warnings)
    return result


def fit(
    scenario: Source,
    /,
    set: Mapping[str, Any] | None = None,
    *,
    paths: float | None = None,
    seed: int | None = None,
    backend: str | None = None,
    threads: int | None = None,
    devices: Iterable[int] | int = (),
    progress: Progress | None = None,
    checkpoint: File | None = None,
    checkpoint_seconds: float = 60,
) -> Result:
    """Find the parameters that the scenario's `fit` section asks for, and run it with them on fresh paths.

    The result's `fit` has them. A fit that fails warns, and gives its best point so far with the status not_converged.
    The arguments are those of `run`.
    """
    options = _options(paths, seed, backend, threads, devices)
    _set_files(options, checkpoint, checkpoint_seconds, None, None)
    job = job_for(scenario, set)
    _finish(job, lambda: job.start_fit(options), progress, saves=checkpoint is not None)
    result = Result(job.result())
    _warn(result.warnings)
    return result


def validate(
    scenario: Source,
    /,
    set: Mapping[str, Any] | None = None,
    *,
    paths: float | None = None,
    seed: int | None = None,
    backend: str | None = None,
    threads: int | None = None,
    devices: Iterable[int] | int = (),
    alpha: float = 0.001,
) -> Validation:
    """Test a scenario against its `expect` values and the reference simulator. A failed check raises nothing.

    `alpha` is the chance that a correct model fails. The other arguments are those of `run`.
    """
    options = _options(paths, seed, backend, threads, devices)
    job = job_for(scenario, set)
    _finish(job, lambda: job.start_validate(options, float(alpha)), None)
    return Validation(job.validation())


def importance(
    scenario: Source,
    /,
    set: Mapping[str, Any] | None = None,
    *,
    paths: float | None = None,
    seed: int | None = None,
    backend: str | None = None,
    threads: int | None = None,
    devices: Iterable[int] | int = (),
    progress: Progress | None = None,
    checkpoint: File | None = None,
    checkpoint_seconds: float = 60,
    shard: tuple[int, int] | None = None,
    shard_file: File | None = None,
) -> Importance:
    """Estimate the first-order and total Sobol indices of each output. The arguments are those of `run`."""
    options = _options(paths, seed, backend, threads, devices)
    _set_files(options, checkpoint, checkpoint_seconds, shard, shard_file)
    job = job_for(scenario, set)
    _finish(job, lambda: job.start_importance(options), progress, saves=checkpoint is not None)
    result = Importance(job.result())
    _warn(result.warnings)
    return result


def merge(shards: Iterable[File], /) -> Result | Importance:
    """Join the files of all shards, in any order, into the result of the whole run, sweep or Sobol indices."""
    if isinstance(shards, str | os.PathLike):
        raise TypeError("merge takes a list of files, one for each shard")
    result = wrapped(_core.Result.merge([Path(file).expanduser() for file in shards]))
    _warn(result.warnings)
    return result


def _set_files(
    options: _core.Options, checkpoint: File | None, seconds: float, shard: tuple[int, int] | None, file: File | None
) -> None:
    if checkpoint is not None:
        options.checkpoint = Path(checkpoint).expanduser()
    options.checkpoint_seconds = float(seconds)
    if shard is None and file is None:
        return
    if not isinstance(shard, tuple | list) or len(shard) != 2 or file is None:
        raise TypeError("shard takes a pair such as (2, 8), and goes with shard_file, which names the file to write")
    count = _whole("the number of shards", shard[1], 1, 2**48)
    options.set_shard(_whole("the shard", shard[0], 1, count), count, Path(file).expanduser())


def _whole(name: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number: Any = value
    if not (least <= number < math.inf and number == int(number) <= most):
        raise InputError(f"{name} is {value}; it must be a whole number from {least} to {most}")
    return int(number)


def _options(
    paths: float | None, seed: int | None, backend: str | None, threads: int | None, devices: Iterable[int] | int
) -> _core.Options:
    options = _core.Options()
    if paths is not None:
        options.paths = _whole("paths", paths, 1, 2**48)
    if seed is not None:
        options.seed = _whole("seed", seed, 0, 2**64 - 1)
    if threads is not None:
        options.threads = _whole("threads", threads, 0, MOST_WORKERS)
    if backend is not None:
        if backend not in (names := _core.backend_names()):
            raise InputError(f"backend is {backend!r}; it must be one of {', '.join(names)}")
        options.set_backend(names.index(backend))
    listed = devices if isinstance(devices, Iterable) else [devices]
    options.devices = [_whole("a device", device, 0, MOST_WORKERS - 1) for device in listed]
    return options


def _finish(job: _core.Job, start: Callable[[], None], progress: Progress | None, *, saves: bool = False) -> None:
    """Sleep while the job's own thread works, which frees the GIL and lets signal handlers run."""
    started = time.monotonic()
    reported = (0, 0)
    try:
        start()
        has_ended = False
        while not has_ended:
            time.sleep(min((time.monotonic() - started) / 50, LONGEST_NAP))
            has_ended = job.has_ended()
            if progress and (now := job.progress()) != reported:
                reported = now
                progress(*now)
    except BaseException:
        job.stop()
        # A checkpoint is waited for, until a second Ctrl-C. Before the first report there is nothing to save.
        deadline = math.inf if saves and job.progress() != (0, 0) else time.monotonic() + TIME_TO_STOP
        while not job.has_ended() and time.monotonic() < deadline:
            time.sleep(0.002)
        raise


def _warn(texts: list[str]) -> None:
    for text in texts:
        warnings.warn(text, ResultWarning, stacklevel=3)
