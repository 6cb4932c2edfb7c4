"""The schema against the reader: the same keys and words, and the same verdict on whole files."""

import datetime
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema
import yaml
from program import ROOT, library_models, mcsim

SCHEMA = json.loads((ROOT / "share" / "mcsim.schema.json").read_text())
MAKE_SCHEMA = sys.argv.pop(1) if len(sys.argv) > 1 else ROOT / "build" / "make_schema"
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
SHARED = [ROOT.parent / "shared" / name for name in ("scenarios", "known-answers", "traps", "inputs/accept")]
NONSENSE = "qqqqqqqqqq"

# One of each mapping with fixed keys. A key that is added to one of them is found by asking the reader.
SAMPLE = """
parameters: {p: {file: p.csv, column: c}}
tables: {f: {x: [0, 1], y: [0, 1], interpolate: cubic, beyond: fail}}
noise: {dW: {size: 2, calculus: ito}}
tallies: {h: {range: [0, 1], bins: 2}}
correlation: [{of: [a, b], matrix: 0.5, measure: spearman, copula: t, df: 4}]
state: {A: 1, B: 0}
reactions: {r: {equation: A -> B, mass_action: 1}}
events: [{at: 1, do: A = 1}]
decisions: {act: {at: 1, do: stop, maximize: o, using: [A]}}
conditional_means: {V: {of: A, at: [1], using: B}}
time: {end: 1, watch: always}
outputs:
  o: {value: 1, histogram: {bins: 2}, control: {value: 1, mean: 1}, precision: {abs: 1}, expect: {mean: 1}}
  tail: {value: 1, tail_means: [0.9], contributions: p, precision: {rel: 1, of: tails}}
rare: {output: o, progress: A}
weight: 1
derived: {d: {value: mean(o), expect: 1}}
sensitivities: [{of: p, step: 1}]
fit: {parameters: {p: [0, 1]}, match: {o: {to: 1, sd: 1}}}
run: {backend: cpu, method: ssa, sampling: random, on_failure: skip}
sweep: {design: sobol, size: 4, ranges: {p: [0, 1]}}
"""

MISTAKES = [
    "output: {x: 1}",
    "use: hestn",
    "use: [gbm, hestn]",
    "parameters: [a, b]",
    "parameters: {a: }",
    "parameters: {a: {column: c}}",
    "tables: {f: {x: [0, 1]}}",
    "inputs: {a: {normal: [0, 1]}}",
    "correlation: [[a, b]]",
    "sde: {S: 1}",
    "reactions: {r: A -> B}",
    "reactions: {r: {equation: A -> B, rate: 1}}",
    "reactions: {r: {equation: A -> B, mass_action: 1, propensity: 1}}",
    "step: {if x > 0: stop}",
    "events: [{when: t > 1}]",
    "events: {at: 1, from: 0, do: stop}",
    "decisions: {d: {at: 1, do: stop}}",
    "decisions: {d: {at: 1, do: stop, maximize: x, minimize: x}}",
    "decisions: {d: {do: stop, maximize: x}}",
    "decisions: {d: {at: 1, from: 0, do: stop, maximize: x}}",
    "decisions: {d: {at: 1, do: stop, maximize: x, using: []}}",
    "conditional_means: {V: {of: 1}}",
    "conditional_means: {V: {of: 1, at: 1, using: {a: 1}}}",
    "time: 10",
    "tallies: {h: {bins: 3}}",
    "outputs: {x: {quantiles: [0.5]}}",
    "outputs: {x: {value: 1, histogram: 20}}",
    "outputs: {x: {value: 1, precision: 0.01}}",
    "outputs: {x: {value: 1, control: S}}",
    "run: {backend: gpu}",
    "run: {multilevel: maybe}",
    "run: {paths: 0}",
    "run: {seed: -1}",
    "run: {threads: -1}",
    "run: {threads: 4097}",
    "run: {devices: [4096]}",
    "run: {devices: [0, 0]}",
    "run: {replicates: 1}",
    "run: {max_steps: 0}",
    "run: {confidence: 95}",
    "run: {time_limit: 0}",
    "sweep: {grid: {a: [1]}, size: 3}",
    "sweep: {design: sobol}",
    "sweep: {}",
]


def as_json(node):
    """Editors give a schema every key as text, and every date."""
    if isinstance(node, datetime.date):
        return str(node)
    if isinstance(node, dict):
        return {str(key): as_json(value) for key, value in node.items()}
    return [as_json(item) for item in node] if isinstance(node, list) else node


def faults(document):
    return [f"{list(error.path)}: {error.message}" for error in VALIDATOR.iter_errors(as_json(document))]


def read_as_standard_yaml(path):
    """None for what only mcsim can read, such as v[0] or normal(0, 1) inside { } with no quotes."""
    try:
        events = yaml.parse(path.read_bytes(), yaml.CSafeLoader)
        plain = [event.value for event in events if isinstance(event, yaml.ScalarEvent) and not event.style]
        if any(text.count("(") != text.count(")") for text in plain):
            return None
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except yaml.YAMLError:
        return None


def places(parent, key, schema):
    """Each value at or under parent[key], as its container, its key there and its schema."""
    yield parent, key, schema
    node = parent[key]
    if isinstance(node, dict):
        for name in list(node):
            yield from places(node, name, schema.get("properties", {}).get(name) or schema["additionalProperties"])
    elif isinstance(node, list) and "items" in schema:
        for index in range(len(node)):
            yield from places(node, index, schema["items"])


def subschemas(node):
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from subschemas(child)


def choices(schema):
    """The keys of a mapping, or the words of a list."""
    return frozenset(schema.get("properties") or schema.get("enum") or ()) - {None}


class SchemaTest(unittest.TestCase):
    def check(self, document):
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "p.csv").write_text("c\n1\n")
            (Path(folder) / "s.yaml").write_text(yaml.safe_dump(document))
            return mcsim("check", Path(folder) / "s.yaml")

    def offered(self, document):
        """What the reader would take in place of the nonsense."""
        message = self.check(document).stderr
        self.assertIn("choose from: ", message)
        return set(re.search("choose from: (.*)", message)[1].split(", "))

    def test_is_valid_and_is_what_the_tables_give(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        written = subprocess.check_output([MAKE_SCHEMA])
        self.assertTrue(json.loads(written) == SCHEMA, "run cmake --build build --target schema")

    def test_the_manual_names_every_key_and_word(self):
        manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
        code = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))))
        for schema in subschemas(SCHEMA):
            for name, value in schema.get("properties", {}).items():
                self.assertEqual({name, *value.get("enum", ())} - {None} - code, set())

    def test_describes_every_key(self):
        for schema in subschemas(SCHEMA):
            for key, value in schema.get("properties", {}).items():
                self.assertTrue(value.get("description"), key)

    def test_has_the_keys_and_words_of_the_reader(self):
        sample = yaml.safe_load(SAMPLE)
        self.assertEqual(faults(sample), [])
        reached = set()
        for parent, key, schema in places([sample], 0, SCHEMA):
            node = parent[key]
            if "properties" in schema and isinstance(node, dict):
                node[NONSENSE] = 1
                self.assertEqual(set(schema["properties"]), self.offered(sample))
                self.assertTrue(faults(sample))
                del node[NONSENSE]
                reached.add(choices(schema))
            elif "enum" in schema:
                parent[key] = NONSENSE
                self.assertEqual(choices(schema), self.offered(sample))
                parent[key] = node
                reached.add(choices(schema))
        # The sample must reach every mapping and list of words that the schema has.
        everywhere = [
            inner for name, part in SCHEMA["properties"].items() if name != "use" for inner in subschemas(part)
        ]
        self.assertEqual(reached, {choices(schema) for schema in [SCHEMA, *everywhere]} - {frozenset()})

    def test_offers_the_library_models(self):
        self.assertEqual(SCHEMA["properties"]["use"]["anyOf"][0]["enum"], library_models())

    def test_accepts_the_files_that_mcsim_accepts(self):
        shipped = [ROOT / name for name in ("configs", "models", "examples", "docs")]
        accepted = 0
        for folder in [*shipped, ROOT / "tests", ROOT / "bench", *SHARED]:
            for path in sorted(folder.rglob("*.y*ml")):
                with self.subTest(path):
                    document = read_as_standard_yaml(path)
                    self.assertFalse(document is None and folder in shipped, "editors cannot read it; add quotes")
                    found = faults(document)
                    self.assertFalse(found and mcsim("check", path).returncode == 0, found)
                    accepted += document is not None and not found
        self.assertGreater(accepted, 40)

    def test_accepts_the_ends_of_each_bound_as_mcsim_does(self):
        for run in [
            {"threads": 0, "paths": 1, "seed": 0, "replicates": 2, "max_steps": 1, "devices": [0]},
            {
                "threads": 4096,
                "paths": 2**48,
                "seed": 2**64 - 1,
                "replicates": 1024,
                "max_steps": 1e30,
                "devices": 4095,
            },
        ]:
            with self.subTest(run):
                document = {"outputs": {"x": 1}, "run": run}
                self.assertEqual(faults(document), [])
                self.assertEqual(self.check(document).returncode, 0)

    def test_rejects_mistakes_as_mcsim_does(self):
        for mistake in MISTAKES:
            with self.subTest(mistake):
                document = {"outputs": {"x": 1}} | yaml.safe_load(mistake)
                self.assertTrue(faults(document))
                self.assertEqual(self.check(document).returncode, 2)


if __name__ == "__main__":
    unittest.main()
