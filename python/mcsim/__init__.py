"""Monte Carlo simulation on CPUs and NVIDIA GPUs.

result = mcsim.run({"use": "gbm"}, set={"sigma": 0.3}, paths=1e6, seed=1)
result.outputs["call"].mean
"""

from mcsim import _core
from mcsim._errors import Error, InputError, PathError, ResultWarning
from mcsim._results import Importance, Record, Result, Validation, load
from mcsim._studies import fit, importance, merge, run, validate

__version__ = _core.version()

__all__ = [
    "Error",
    "Importance",
    "InputError",
    "PathError",
    "Record",
    "Result",
    "ResultWarning",
    "Validation",
    "fit",
    "importance",
    "load",
    "merge",
    "run",
    "validate",
]
