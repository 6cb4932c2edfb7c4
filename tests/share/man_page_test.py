"""The man page against --help."""

import re
import subprocess
import unittest

from program import ROOT, commands, options

PAGE = ROOT / "share" / "mcsim.1"


class ManPageTest(unittest.TestCase):
    def test_has_the_commands_and_options_of_the_program(self):
        text = PAGE.read_text().replace("\\-", "-")
        sections = dict(re.findall(r"^\.SS mcsim (\w+)(.*?)(?=^\.S[SH])", text, re.MULTILINE | re.DOTALL))
        self.assertEqual(set(sections), set(commands()))
        for command, section in sections.items():
            found = re.findall(r'^\.TP\n\.BI? "?(?:(-\w), )?(--[\w-]+) ?"? ?(\S*)$', section, re.MULTILINE)
            expected = options(command)
            del expected["--help"]  # the page gives it once
            with self.subTest(command):
                self.assertEqual({name: (short, value) for short, name, value in found}, expected)

    def test_renders_with_no_warning(self):
        rendered = subprocess.run(["groff", "-man", "-ww", "-Tutf8", PAGE], capture_output=True, text=True, check=True)
        self.assertEqual(rendered.stderr, "")
        self.assertIn("Monte Carlo", rendered.stdout)


if __name__ == "__main__":
    unittest.main()
