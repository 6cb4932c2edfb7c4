"""Loads reports in headless Chromium. Usage: reports.py PATH_OF_MCSIM. The status is 77 if there is no Chromium."""

import base64
import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from chromium import Chromium

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "</pre></title></style><img src=x onerror=alert(1)><script>alert(2)</script>'\"&amp;"
WALK = {
    "parameters": {"a": 1, "b": 1, "c": 1},
    "inputs": {"drift": "normal(a, 1)"},
    "state": {"x": 0},
    "step": "x += c * drift + normal(0, b)",
    "time": {"steps": 8},
    "outputs": {"end": "x"},
    "run": {"paths": 4000, "backend": "cpu"},
}
# For each plot, what is wrong with it.
FAULTS = """[...document.querySelectorAll('figure svg')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const marks = [...svg.querySelectorAll('circle, rect:not(.mc-strip), .mc-bold')].map(m => m.getBoundingClientRect());
  const strays = [...svg.children].filter(child => {
    const r = child.getBoundingClientRect();
    return r.width > 0 && (r.left < frame.left - 14 || r.right > frame.right + 14 || r.bottom > frame.bottom + 14);
  });
  return [frame.width < 300 || frame.height < 50 ? 'too small' : '', marks.some(r => r.width > 0) ? '' : 'no marks',
          svg.querySelector('.mc-axis') ? '' : 'no axis', svg.querySelector('title') ? '' : 'no tips',
          /\\b(nan|inf)\\b/.test(svg.innerHTML) ? 'not a number' : '', ...strays.map(s => s.outerHTML)].filter(f => f);
})"""


class Reports(unittest.TestCase):
    program: Path
    folder: Path
    browser: Chromium

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        cls.browser = Chromium(str(BROWSER), cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def show(self, changes: dict[str, Any], command: str = "run", status: int = 0) -> list[str]:
        """Loads the report of a changed WALK, checks what holds for all, and gives the titles of its plots."""
        scenario, page = self.folder / "scenario.yaml", self.folder / "report.html"
        scenario.write_text(json.dumps(WALK | changes))
        done = subprocess.run([self.program, command, scenario, "-o", page], capture_output=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        self.browser.load(page)
        self.assertEqual(self.browser.evaluate(FAULTS), [])
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('script, img, a, link').length"), 0)
        events = self.browser.events
        requests = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
        self.assertEqual(requests, [page.as_uri()])
        complaints = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")
        self.assertEqual([e for e in events if e["method"] in complaints], [])
        self.assertLess(page.stat().st_size, 1_000_000)
        return self.texts("figcaption")

    def texts(self, selector: str) -> list[str]:
        return list(self.browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)"))

    def test_a_run_has_each_kind_of_plot_and_prints(self) -> None:
        outputs = {
            "end": {"value": "x", "histogram": True, "quantiles": [0.9]},
            "track": {"value": "x", "at": [0, 2, 4, 8], "quantiles": [0.1, 0.5, 0.9]},
        }
        tallies = {"line": {"range": [0, 9], "bins": 1000}, "map": {"range": [[0, 9], [0, 8]], "bins": [120, 8]}}
        step = "x += c * drift + normal(0, b); tally(line, x); tally(map, [x, t])"
        titles = self.show({"outputs": outputs, "tallies": tallies, "step": step, "sensitivities": ["a", "b"]})
        self.assertEqual(titles[:4], ["track over time", "Distribution of end", "Tally line", "Tally map"])
        self.assertEqual(titles[4:], ["end", "track at t = 8"] * 2)  # sensitivities and convergence
        self.assertTrue(any(label.startswith("90%: ") for label in self.texts(".mc-marker")))
        self.assertIn("average of 5 bins", " ".join(self.texts(".mc-note")))
        self.assertTrue(base64.b64decode(self.browser.call("Page.printToPDF")["data"]).startswith(b"%PDF"))

    def test_the_pointer_finds_a_value(self) -> None:
        self.show({"outputs": {"same": {"value": "7", "at": [0, 4, 8]}}})
        tip = self.browser.evaluate("""(() => {
          const r = document.querySelector('figure svg').getBoundingClientRect();
          return document.elementFromPoint(r.left + 0.55 * r.width, r.top + 0.2 * r.height).textContent; })()""")
        self.assertIn("t = 4\nmean 7 ± 0", tip)

    def test_extreme_numbers_stay_on_the_axes(self) -> None:
        values = {"huge": "1e300 * x", "tiny": "1e-300 * x", "far": "1e15 + x", "fixed": "3", "wide": "exp(x / 4)"}
        outputs: dict[str, Any] = {name: {"value": value, "histogram": True} for name, value in values.items()}
        outputs["never"] = {"value": "x", "given": "x > 1e9", "histogram": True}
        self.assertEqual(self.show({"outputs": outputs})[:5], [f"Distribution of {name}" for name in values])
        self.assertIn("share of paths in a bin (log scale)", self.texts(".mc-axis"))

    def test_sweeps(self) -> None:
        self.assertEqual(self.show({"sweep": {"grid": {"b": [-1, 1, 2]}}}, status=3), ["end against b"])
        self.assertIn("b = -1\nfailed: ", self.texts(".mc-failed")[0])
        plane = self.show({"sweep": {"grid": {"a": [1, 2, 3], "c": [1, 2]}}})
        self.assertEqual(plane, ["end against a", "end over a and c"])
        design = {"design": "sobol", "size": 8, "ranges": {"a": [0, 1], "b": [1, 2], "c": [1, 2]}}
        self.assertEqual(self.show({"sweep": design}), ["end against a", "end against b", "end against c"])

    def test_sobol_indices(self) -> None:
        self.assertEqual(self.show({}, "importance"), ["end"])
        self.assertTrue(any(tip.startswith("drift, total: 0.") for tip in self.texts("svg title")))

    def test_markup_in_a_scenario_stays_text(self) -> None:
        self.show({"name": MARKUP, "description": MARKUP})
        self.assertEqual(self.browser.evaluate("document.title"), MARKUP)
        self.assertEqual(self.texts("h1, h1 + p"), [MARKUP, MARKUP])
        self.assertEqual(json.loads(self.texts(".mc-scenario")[0])["name"], MARKUP)


if __name__ == "__main__":
    if BROWSER is None:
        sys.exit(77)
    Reports.program = Path(sys.argv.pop(1)).resolve()
    unittest.main()
