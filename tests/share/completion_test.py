"""Bash completion, called as the shell calls it."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from program import PROGRAM, ROOT, commands, library_models, mcsim, options

DRIVER = """
source /usr/share/bash-completion/bash_completion
source "$1"
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:4}")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_mcsim "$3"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(typed):
    line = "mcsim " + typed
    words = re.split(" |(?==)|(?<==)", line)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("my model.yaml", "m.xml", "m.json", "m.txt"):
            (Path(folder) / name).touch()
        (Path(folder) / "more").mkdir()
        command = ["bash", "-c", DRIVER, "-", ROOT / "share" / "mcsim.bash", line, PROGRAM.resolve(), *words]
        return set(subprocess.check_output(command, cwd=folder, text=True).splitlines()) - {""}


class CompletionTest(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(complete(""), set(commands()))
        self.assertEqual(complete("help imp"), {"import", "importance"})
        self.assertEqual(complete("--v"), {"--version"})

    def test_options(self):
        for command in commands():
            self.assertEqual(complete(command + " -"), set(options(command)))
        self.assertEqual(complete("run a.yaml --check"), {"--checkpoint", "--checkpoint-every"})

    def test_values_are_those_that_the_program_takes(self):
        for option in ("--backend", "--emit"):
            command = next(name for name in commands() if option in options(name))
            refusal = mcsim(command, ROOT / "configs" / "heston.yaml", option, "?").stderr
            self.assertEqual(complete(f"{command} {option} "), set(re.search("one of (.*)", refusal)[1].split(", ")))
        self.assertEqual(complete("run --backend=c"), {"cpu", "cuda"})
        self.assertEqual(complete("run --paths "), set())

    def test_library_models(self):
        self.assertEqual(complete("init "), set(library_models()))
        self.assertEqual(complete("init hes"), {"heston"})

    def test_files(self):
        self.assertEqual(complete("run --json m"), {"my model.yaml", "m.xml", "more"})
        self.assertEqual(complete("import m"), {"m.xml", "more"})
        self.assertEqual(complete("run a.yaml -o m."), {"m.json", "m.txt", "m.xml"})
        self.assertEqual(complete("models m"), set())


if __name__ == "__main__":
    unittest.main()
