"""The program under test, which ctest names in MCSIM_PROGRAM, and what its help says."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MCSIM_PROGRAM", ROOT / "build" / "mcsim"))


def mcsim(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, errors="replace", check=False)


def commands():
    return re.findall(r"^  (\w+) ", mcsim("--help").stdout, re.MULTILINE)


def options(command):
    """Maps each long option to its short form and the name of its value, either of which may be empty."""
    found = re.findall(
        r"^  (?:(-\w) \[ )?(--[\w-]+)(?: \])?(?: ([A-Z][A-Z=/]*)(?= ))?", mcsim(command, "--help").stdout, re.MULTILINE
    )
    return {name: (short, value) for short, name, value in found}


def library_models():
    return [line.split()[0] for line in mcsim("models").stdout.splitlines()]
