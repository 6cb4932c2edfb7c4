"""The `mcsim` command of a wheel. It is outside the package, so that starting it imports no NumPy."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path


def main() -> None:
    """Become the program, which then has this process's signals, streams and exit status."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    package = find_spec("mcsim")
    for folder in (package and package.submodule_search_locations) or ():
        program = Path(folder, "mcsim")
        if program.is_file():
            os.execv(program, ["mcsim", *sys.argv[1:]])
    sys.exit("mcsim: the package lacks its program; install it again")
