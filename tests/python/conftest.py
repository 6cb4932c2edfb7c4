import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def command():
    """Runs the program as `python -m mcsim`."""

    def run(*words):
        return subprocess.run([sys.executable, "-m", "mcsim", *map(str, words)], capture_output=True, text=True)

    return run
