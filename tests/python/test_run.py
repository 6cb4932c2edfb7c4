import json
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import mcsim

pytestmark = pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")

WALK = {
    "parameters": {"drift": 0.5},
    "inputs": {"u": "uniform()"},
    "state": {"x": 0},
    "step": "x += drift + normal()",
    "time": {"end": 4, "steps": 4},
    "tallies": {"map": {"range": [[-2, 2], [0, 1]], "bins": [4, 2]}},
    "events": [{"at": [2], "do": "tally(map, x, u, 1)"}],
    "outputs": {
        "end": {"value": "x", "quantiles": [0.5, 0.9], "histogram": True},
        "walk": {"value": "x", "at": [1, 2, 4]},
        "low": {"value": "u", "given": "u < 0.5"},
    },
    "run": {"paths": 2000},
}
SWEEP = {
    "parameters": {"a": 1},
    "outputs": {"y": "sqrt(a + uniform())"},
    "sweep": {"grid": {"a": np.array([-2, 1, 4])}},
    "run": {"paths": 500},
}
DECAY = """<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model id="decay">
<listOfCompartments><compartment id="cell" size="1"/></listOfCompartments>
<listOfSpecies><species id="X" compartment="cell" initialAmount="20" hasOnlySubstanceUnits="true"/></listOfSpecies>
<listOfReactions><reaction id="loss" reversible="false"><listOfReactants><speciesReference species="X"/>
</listOfReactants><kineticLaw><math xmlns="http://www.w3.org/1998/Math/MathML"><ci>X</ci></math></kineticLaw>
</reaction></listOfReactions></model></sbml>
"""


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("name", ["european_call", "volatility_smile"])
def test_results_are_the_command_lines(root, command, name, backend):
    file = root / "configs" / f"{name}.yaml"
    result = mcsim.run(file, set={"r": 0.01}, paths=2e2, seed=2**64 - 1, backend=backend, threads=1)
    flags = ["--set", "r=0.01", "--paths", 200, "--seed", 2**64 - 1, "--backend", backend]
    printed = command("run", file, *flags, "--json", "-o", "theirs.csv").stdout
    assert result.digest == json.loads(printed)["digest"]
    assert result.to_csv() == Path("theirs.csv").read_text()


def test_outputs_read_as_keys_and_as_attributes():
    result = mcsim.run(WALK)
    end = result.outputs["end"]
    assert end["mean"] == end.mean == pytest.approx(2, abs=5 * end.stderr)
    assert end.quantiles[1].p == 0.9
    assert result.outputs["walk"].t.tolist() == [1, 2, 4]
    assert result.outputs["walk"].mean[-1] == end.mean
    assert result.outputs["walk"].ci.shape == (3, 2)
    assert result.outputs == result.to_dict()["outputs"]
    assert (result.paths, result.status, result.parameters) == (2000, "complete", {"drift": 0.5})
    assert "2,000 paths" in repr(result)
    assert result.digest in result._repr_html_()
    with pytest.raises(AttributeError, match="stderr"):
        _ = end.std_error


def test_vectors_and_series_give_arrays():
    outputs = WALK["outputs"] | {
        "v": {"value": "[u, 2*u]", "given": "u > 2"},
        "m": "[[1, 2, 3], [4, 5, u]]",
        "track": {"value": "[t, x]", "at": [1, 2, 4]},
    }
    found = mcsim.run(WALK | {"outputs": outputs}).outputs
    assert found["walk"]["mean"].tolist() == [time.mean for time in found["walk"].series]
    assert found["m"].mean.tolist() == [[1, 2, 3], [4, 5, found["m[1][2]"].mean]]
    assert found["m"].ci.shape == (2, 3, 2)
    assert found.track.mean.tolist() == [[1, 2, 4], found["walk"].mean.tolist()]
    assert np.isnan(found["v"].mean).tolist() == [True, True]
    assert np.isnan(found["v"].ci).tolist() == [[True, True]] * 2
    with pytest.raises(KeyError, match="the keys are: end, walk"):
        found["ned"]
    with pytest.raises(AttributeError, match="stderr"):
        _ = found["walk"].std_error


@pytest.mark.parametrize("scenario", [WALK, SWEEP])
def test_the_level_of_the_intervals(scenario):
    assert mcsim.run(scenario, paths=10).confidence == 0.95
    assert mcsim.run(scenario | {"run": {"confidence": 0.9}}, paths=10).confidence == 0.9


def test_a_parameter_may_be_called_series():
    parameters = mcsim.run({"parameters": {"series": [1, 2]}, "outputs": {"y": "sum(series)"}}, paths=2).parameters
    assert parameters.series == [1, 2]
    assert not hasattr(parameters, "mean")


def test_likely_slips_are_named():
    with pytest.raises(TypeError, match="writes no file"):
        mcsim.run(WALK, samples="samples.csv")
    with pytest.raises(mcsim.InputError, match=str(2**48)):
        mcsim.run(WALK, paths=0)
    for text in ("gbm", "outputs: {y: 1}"):
        with pytest.raises(mcsim.InputError, match="library model"):
            mcsim.run(text)


def test_samples_are_those_of_the_file(command):
    Path("walk.yaml").write_text(json.dumps(WALK))
    command("run", "walk.yaml", "--samples", "samples.npy")
    theirs = np.load("samples.npy")
    ours = mcsim.run("walk.yaml", samples=True).samples
    assert tuple(ours) == theirs.dtype.names
    for name, values in ours.items():
        assert values.tobytes() == theirs[name].tobytes()
    assert not hasattr(mcsim.run(WALK), "samples")


def test_a_frame_keeps_names_and_digits():
    names = ["NA", "=1+1", "007", 'a, "b"\nc']
    result = mcsim.run({"outputs": dict.fromkeys(names, "normal()")}, paths=100)
    frame = result.to_pandas()
    assert frame["name"].tolist() == names
    assert frame["mean"].tolist() == [result.outputs[name].mean for name in names]


def test_a_sweep_has_points():
    with pytest.warns(mcsim.ResultWarning, match="point 0 failed"):
        sweep = mcsim.run(SWEEP)
    assert [point.status for point in sweep.points] == ["failed", "complete", "complete"]
    assert sweep.to_pandas()["a"].tolist() == [-2, 1, 4]
    assert sweep.points[2].outputs == mcsim.run(SWEEP, set={"a": 4}).outputs
    with pytest.raises(mcsim.InputError, match="sweep"):
        mcsim.run(SWEEP, samples=True)


@pytest.mark.parametrize("scenario", [WALK, SWEEP])
def test_saving_and_loading(scenario):
    result = mcsim.run(scenario)
    for name in ("r.json", "r.CSV", "r.html"):
        result.save(name)
    assert Path("r.CSV").read_text() == result.to_csv()
    assert Path("r.html").read_text() == result.to_html()
    loaded = mcsim.load("r.json")
    assert loaded.to_json() == result.to_json()
    assert (loaded.to_csv(), loaded.to_html(), repr(loaded)) == (result.to_csv(), result.to_html(), repr(result))
    with pytest.raises(mcsim.InputError, match="must end in"):
        result.save("r.xlsx")
    with pytest.raises(mcsim.Error, match="absent"):
        result.save("absent/r.json")


@pytest.mark.parametrize("text", ["", "{}", "[1]", '{"format": 1, "digest": "", "points": 3}', "[" * 100_000])
def test_other_files_do_not_load(text):
    Path("other.json").write_text(text)
    with pytest.raises(mcsim.InputError, match=r"other\.json"):
        mcsim.load("other.json")


def test_pickling():
    result = mcsim.run(WALK, samples=True)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_json(), copy.to_csv()) == (result.to_json(), result.to_csv())
    assert np.array_equal(copy.samples["end"], result.samples["end"])
    assert pickle.loads(pickle.dumps(result.outputs))["end"].mean == result.outputs["end"].mean


@pytest.mark.parametrize("study", [lambda: mcsim.run(SWEEP, paths=500), lambda: mcsim.importance(WALK)])
@pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")
def test_studies_pickle_whole(study):
    result = study()
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is type(result)
    assert (copy.to_csv(), copy.to_html(), repr(copy)) == (result.to_csv(), result.to_html(), repr(result))


@pytest.mark.parametrize("study", [lambda: mcsim.run(WALK), lambda: mcsim.run(SWEEP), lambda: mcsim.importance(WALK)])
@pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")
def test_a_result_as_objects_is_its_json(study):
    result = study()
    assert json.dumps(result.to_dict()) == json.dumps(json.loads(result.to_json()))


def test_a_fresh_result_is_read_and_saved_without_parsing_json(monkeypatch):
    monkeypatch.delattr(json, "loads")
    assert mcsim.validate(WALK).checks
    result = mcsim.run(WALK)
    assert result.outputs["end"].count == 2000
    result.save("r.html")
    assert Path("r.html").read_text() == result.to_html()


@pytest.mark.parametrize(("study", "scenario"), [(mcsim.run, WALK), (mcsim.run, SWEEP), (mcsim.importance, WALK)])
@pytest.mark.filterwarnings("ignore::mcsim.ResultWarning")
def test_checkpoints_and_shards_give_the_plain_result(command, study, scenario):
    plain = study(scenario, paths=900)
    study(scenario, paths=400, checkpoint="kept")
    assert study(scenario, paths=900, checkpoint=Path("kept"), checkpoint_seconds=0.01).digest == plain.digest
    with pytest.raises(mcsim.InputError, match="seed"):
        study(scenario, paths=900, seed=99, checkpoint="kept")

    for i in (1, 2):
        part = study(scenario, paths=900, shard=(i, 2), shard_file=f"{i}.shard")
        assert (part.status, part.seed) == ("complete", plain.seed)
        assert repr(pickle.loads(pickle.dumps(part))) == repr(part)
    merged = mcsim.merge(Path().glob("*.shard"))
    assert (type(merged), merged.digest) == (type(plain), plain.digest)
    assert json.loads(command("merge", "1.shard", "2.shard", "--json").stdout)["digest"] == plain.digest
    with pytest.raises(mcsim.InputError, match="2/2 is missing"):
        mcsim.merge(["1.shard"])


def test_slips_with_shards_are_named():
    for options in ({"shard": (1, 2)}, {"shard_file": "a"}, {"shard": "1/2", "shard_file": "a"}):
        with pytest.raises(TypeError, match="goes with shard_file"):
            mcsim.run(WALK, **options)
    with pytest.raises(mcsim.InputError, match="from 1 to 2"):
        mcsim.run(WALK, shard=(0, 2), shard_file="a")
    with pytest.raises(TypeError, match="list of files"):
        mcsim.merge("a")


def test_errors_keep_their_position():
    Path("bad.yaml").write_text("parameters: {a: 1}\noutputs:\n  y: a + bb\n")
    with pytest.raises(mcsim.InputError) as caught:
        mcsim.run("bad.yaml")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == ("bad.yaml", 3, 10)
    assert str(error).startswith("bad.yaml:3:10:")


def test_a_failed_path_is_named():
    Path("a:1.yaml").write_text("inputs: {u: uniform()}\noutputs:\n  y: 1 + sqrt(u - 0.01)\n")
    Path("sound.yaml").write_text("inputs: {u: uniform()}\noutputs: {y: u}\n")
    first = np.argmax(mcsim.run("sound.yaml", paths=5000, samples=True).samples["u"] < 0.01)
    with pytest.raises(mcsim.PathError) as caught:
        mcsim.run("a:1.yaml")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column, error.path) == ("a:1.yaml", 3, 10, first)


@pytest.mark.parametrize(
    "options",
    [{"paths": x} for x in (0, 1.5, math.inf, math.nan, 1e19)]
    + [{"seed": -1}, {"seed": 2**64}, {"seed": 10**400}, {"threads": -1}, {"backend": "gpu"}, {"devices": [-1]}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(mcsim.InputError, match=next(iter(options)).rstrip("s")):
        mcsim.run(WALK, **options)


def test_validate():
    def checked(mean):
        return mcsim.validate({"outputs": {"y": {"value": "uniform()", "expect": mean}}}, paths=1e4, backend="cpu")

    assert checked(0.5).passed
    wrong = checked(0.6)
    assert not wrong
    assert wrong.to_pandas().query("status == 'failed'")["check"].tolist() == ["expect"]


def test_importance(command):
    Path("sum.yaml").write_text("inputs:\n  a: normal()\n  b: normal()\noutputs: {y: a + 2*b}\nrun: {paths: 2e4}\n")
    found = mcsim.importance("sum.yaml")
    index = found.outputs["y"].total["b"]
    assert index.value == pytest.approx(0.8, abs=5 * index.stderr)
    assert found.digest == json.loads(command("importance", "sum.yaml", "--json").stdout)["digest"]
    found.save("indices.json")
    assert mcsim.load("indices.json").to_pandas()["factor"].tolist() == ["a", "b"]


def test_fit(command: Any) -> None:
    Path("line.yaml").write_text(
        "parameters: {m: [0, 0], data: [1, 2]}\noutputs: {y: m + normal()}\n"
        "fit: {parameters: {m: [-9, 9]}, match: {y: data}}\nrun: {paths: 2e4}\n"
    )
    found = mcsim.fit("line.yaml", set={"data": np.array([3.0, 4.0])})
    m = found.fit.parameters.m
    assert np.all(np.abs(m.value - [3, 4]) < 4.5 * m.stderr)
    assert found.digest == json.loads(command("fit", "line.yaml", "--set", "data=[3, 4]", "--json").stdout)["digest"]
    assert pickle.loads(pickle.dumps(found)).fit == found.fit
    assert not hasattr(mcsim.run("line.yaml"), "fit")


def test_sbml(command):
    if not Path(mcsim._core.__file__).with_name("mcsim_sbml.so").exists():
        pytest.skip("this build has no libSBML")
    Path("decay.xml").write_text(DECAY)
    printed = command("run", "decay.xml", "--paths", 100, "--json").stdout
    assert mcsim.run("decay.xml", paths=100).digest == json.loads(printed)["digest"]


def test_the_manuals_examples(root):
    blocks = [part.split("```")[0] for part in (root / "docs/python.md").read_text().split("```python\n")[1:]]
    assert len(blocks) >= 4
    names = {}
    for block in blocks:
        exec(block, names)
