"""An installation and a .deb, as a user meets them. Usage: install_test.py CMAKE BUILD_FOLDER CXX_COMPILER"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, BUILD, COMPILER = map(Path, sys.argv[1:4])
SBML = """<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model id="decay">
<listOfCompartments><compartment id="cell" size="1"/></listOfCompartments>
<listOfSpecies><species id="X" compartment="cell" initialAmount="9" hasOnlySubstanceUnits="true"/></listOfSpecies>
<listOfReactions><reaction id="death" reversible="false">
<listOfReactants><speciesReference species="X"/></listOfReactants>
<kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML"><ci>X</ci></math></kineticLaw>
</reaction></listOfReactions></model></sbml>
"""


class InstallTest(unittest.TestCase):
    @classmethod
    def output(cls, *command):
        done = subprocess.run(command, cwd=cls.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.output(CMAKE, "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved here")
        cls.program = cls.prefix / "bin" / "mcsim"
        cls.output(
            CMAKE,
            "-S",
            cls.prefix / "share/mcsim/examples/cpp",
            "-B",
            "example",
            f"-DCMAKE_PREFIX_PATH={cls.prefix}",
            f"-DCMAKE_CXX_COMPILER={COMPILER}",
            "-GNinja",
        )
        cls.output(CMAKE, "--build", "example")
        cls.example = cls.folder / "example" / "smile"

    def test_the_example_gives_the_digest_of_the_program(self):
        (self.folder / "scenario.yaml").write_text("use: heston")
        flags = ["--paths", "1e4", "--seed", "1", "--set", "K=110", "--json"]
        digest = json.loads(self.output(self.program, "run", "scenario.yaml", *flags))["digest"]
        self.assertIn(digest, self.output(self.example).splitlines()[2])

    def test_an_error_is_caught_outside_the_library(self):
        done = subprocess.run([self.example, "absent.yaml"], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn("absent.yaml", done.stderr)

    @unittest.skipUnless((BUILD / "mcsim_sbml.so").exists(), "no libSBML")
    def test_the_program_and_the_library_find_their_module(self):
        (self.folder / "decay.xml").write_text(SBML)
        (self.folder / "decay.yaml").write_text(
            "use: decay.xml\nparameters: {K: 0}\ntime: {end: 100}\noutputs: {call: K + X}"
        )
        self.assertIn("death", self.output(self.program, "import", "decay.xml"))
        self.assertIn("call = 90.000", self.output(self.example, "decay.yaml"))

    def test_the_library_exports_only_the_api(self):
        library = self.prefix / "lib" / "libmcsim.so"
        self.assertRegex(self.output("objdump", "-p", library), r"SONAME +libmcsim\.so\.\d")
        symbols = self.output("nm", "-DC", "--defined-only", library).splitlines()
        exported = {re.sub(r"\w+ \w (?:.* for )?mcsim::v1::(\w+).*", r"\1", symbol) for symbol in symbols}
        header = (self.prefix / "include/mcsim/mcsim.hpp").read_text()
        marked = re.findall(r"^(?:class MCSIM_EXPORT|struct MCSIM_EXPORT|MCSIM_EXPORT \S+) (\w+)", header, re.MULTILINE)
        self.assertEqual(exported, set(marked))

    def test_the_shared_files_are_there(self):
        self.output(self.program, "check", *(self.prefix / "share/mcsim/configs").glob("*.yaml"))
        for name in (
            "mcsim/mcsim.schema.json",
            "doc/mcsim/docs/language.md",
            "man/man1/mcsim.1",
            "bash-completion/completions/mcsim",
        ):
            self.assertTrue((self.prefix / "share" / name).is_file(), name)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps") and COMPILER.is_relative_to("/usr"), "not Debian's tools")
    def test_the_deb_needs_only_what_the_program_does(self):
        self.output(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (deb,) = self.folder.glob("mcsim_*.deb")
        depends = self.output("dpkg-deb", "--field", deb, "Depends")
        for needed in ("libc6", "libfmt", "libyaml-cpp", "libboost-program-options"):
            self.assertIn(needed, depends)
        self.assertNotRegex(depends, "sbml|mpi|cuda|nvrtc")
        if (BUILD / "mcsim_sbml.so").exists():
            self.assertIn("libsbml", self.output("dpkg-deb", "--field", deb, "Recommends"))
        self.assertIn("./usr/bin/mcsim\n", self.output("dpkg-deb", "--contents", deb))


if __name__ == "__main__":
    outcome = unittest.main(argv=sys.argv[:1], exit=False, verbosity=2).result
    sys.exit(1 if not outcome.wasSuccessful() else 77 if outcome.skipped else 0)
