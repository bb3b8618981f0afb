"""Bundles of unusual runs, their notebook and their wheels. The contract suite covers each competition."""

import ast
import gzip
import json
import re
import shutil
import subprocess
import sys
import weakref
import zipfile
from importlib import metadata, util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pipelines
from pipelines.cli import app
from pipelines.shipping import predictor, trying, wheels
from pipelines.shipping.exporting import export
from pipelines.shipping.predicting import predict
from toolkit.errors import InputError
from toolkit.portable import read_portable

MINE = """
from dataclasses import dataclass
from pathlib import Path

from competitions.base import Competition
from toolkit import Data, Task, read_table


class Mine(Competition):
    metric, key = "rmse", "id"

    def train(self, download):
        table = read_table(download.path("train.csv"), key="id", numbers=["y"])
        return Data(table.drop(columns="y"), Task.of(table[["y"]]), table[["y"]])

    def test(self, download, task):
        return Data(read_table(download.path("test.csv"), key="id"), task)


@dataclass
class Column:
    name: str
    factor: str

    def needed_files(self):
        return {"factor": self.factor}

    def fit(self, data):
        return self

    def predict(self, data):
        from my_sums.scaling import scaled

        return data.align(scaled(data.rows[self.name], float(Path(self.factor).read_text())))


class Forgetful:
    def fit(self, data):
        self.shift_ = lambda x: x + 1

    def predict(self, data):
        return data.align(self.shift_(data.rows["a"] * float(Path(__file__).with_name("factor.txt").read_text())))
"""


def write_download(folder, prefix="", rows=40):
    folder.mkdir(parents=True)
    table = pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, 2)), columns=["a", "b"])
    table = table.set_axis(pd.Index([f"{prefix}{n:03d}" for n in range(rows)], name="id"))
    table.to_csv(folder / "test.csv")
    table[[]].assign(y=0).to_csv(folder / "sample_submission.csv")
    if not prefix:
        table.assign(y=3 * table["a"] - 2 * table["b"]).to_csv(folder / "train.csv")
    return table


def own_run(home, models, budget=None, **settings):
    (home / "my_sums").mkdir()
    (home / "my_sums" / "__init__.py").touch()
    (home / "my_sums" / "scaling.py").write_text("def scaled(values, factor):\n    return values * factor\n")
    (home / "my_sums" / "kaggle.json").write_text('{"key": "secret-in-a-file"}')
    (home / "factor.txt").write_text("2")
    (home / "mine.py").write_text(f"{MINE}# {home.name}")
    (home / "mine.yaml").write_text(json.dumps({"competition": "mine.py:Mine", "models": models, "workers": 0}))
    write_download(home / "data")
    return pipelines.run(home / "mine.yaml", home / "data", home / "out", budget=budget, settings=settings, quiet=True)


def manifest_of(bundle):
    return json.loads((bundle / "bundle.json").read_text())


def in_process(bundle, data, path):
    read_portable(bundle / predictor.PLACE, bundle).write(bundle, data, path)
    return path.read_bytes()


@pytest.fixture(scope="module")
def stacked(tmp_path_factory):
    """The bundle of a stack on a user's own models, whose files are all gone."""
    home, bundle = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("shipped") / "bundle"
    models = {name: {"use": "mine.py:Column", "name": name, "factor": str(home / "factor.txt")} for name in "ab"}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(home)
        patch.setenv("KAGGLE_KEY", "secret-in-a-variable")
        blend = {"models": ["a", "b"], "stack": "sklearn.linear_model.LinearRegression"}
        own_run(home, models | {"unused": "constant"}, blend=blend)
        options = ["--out", str(bundle), "--owner", "ann", "--slug", "https://www.kaggle.com/c/own-sums/data"]
        said = CliRunner().invoke(app, ["export", str(home / "out"), *options], catch_exceptions=False).output
    assert "gives the run's own submission" in said
    shutil.rmtree(home)
    return bundle


@pytest.fixture
def copied(stacked, tmp_path):
    return shutil.copytree(stacked, tmp_path / "copy")


def test_a_bundle_holds_what_it_needs_and_no_more(stacked):
    manifest = manifest_of(stacked)
    assert manifest["weights"] == {"stack": 1.0}
    assert len(list(stacked.glob("models/*"))) == 3
    assert manifest["libraries"]["scikit-learn"] == metadata.version("scikit-learn")
    assert not {"torch", "lightgbm", "optuna", "matplotlib", "distributed"} & manifest["libraries"].keys()
    assert f"pandas=={pd.__version__}" in (stacked / "requirements.txt").read_text().split()
    assert not manifest["same_python"]
    private = [b"secret-in-a", str(stacked.parents[1]).encode()]
    assert not [file for file in stacked.rglob("*.*") if any(text in file.read_bytes() for text in private)]


@pytest.mark.parametrize(
    ("dataset", "competition"),
    [("compkit-own-sums-bundle", "own-sums"), ("datasets/ann/compkit-own-sums-bundle", "competitions/own-sums")],
)
def test_the_notebook_installs_its_wheels_and_predicts_a_hidden_test_set(stacked, tmp_path, dataset, competition):
    bundle = shutil.copytree(stacked, tmp_path / "input" / dataset)
    hidden = write_download(tmp_path / "input" / competition, "hidden-", rows=7)
    if "/" in dataset:
        write_wheel(bundle / "wheels", "sitecustomize", "print('from a wheel in', __file__.split('/')[-2])")
    (cell,) = json.loads((bundle / "notebook.ipynb").read_text())["cells"]
    code = cell["source"].replace("/kaggle/", f"{tmp_path}/")
    (working := tmp_path / "working").mkdir()
    said = subprocess.check_output([sys.executable, "-c", code], cwd=working, text=True)
    assert ("from a wheel in site-packages" in said) == ("/" in dataset)
    assert [file.name for file in working.iterdir()] == ["submission.csv"]
    answers = pd.read_csv(working / "submission.csv", index_col="id")["y"]
    pd.testing.assert_series_equal(answers, 3 * hidden["a"] - 2 * hidden["b"], check_names=False, atol=1e-4)


def write_wheel(folder, name, source="", version="1.0"):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        facts = f"{name}-{version}.dist-info"
        wheel.writestr(f"{facts}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{facts}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{facts}/RECORD", "")


def test_the_metadata_is_what_the_official_client_reads(stacked):
    import nbformat
    from slugify import slugify

    client = Path(util.find_spec("kaggle").origin).parent / "api" / "kaggle_api_extended.py"
    functions = {node.name: node for node in ast.walk(ast.parse(client.read_bytes())) if hasattr(node, "returns")}
    kernel, dataset = (json.loads((stacked / f"{name}-metadata.json").read_text()) for name in ("kernel", "dataset"))
    for content, reader in ((kernel, "kernels_push"), (dataset, "dataset_create_new")):
        assert content.keys() <= {node.value for node in ast.walk(functions[reader]) if isinstance(node, ast.Constant)}
        assert content["id"] == f"ann/{slugify(content['title'])}"
    assert (kernel["enable_internet"], kernel["is_private"]) == (False, True)
    assert (kernel["dataset_sources"], kernel["competition_sources"]) == ([dataset["id"]], ["own-sums"])
    nbformat.validate(nbformat.read(stacked / kernel["code_file"], 4))


def test_predict_runs_the_bundles_code_and_says_which_libraries_differ(copied, tmp_path):
    source = copied / "code" / "toolkit" / "submissions.py"
    source.write_text(source.read_text().replace("return len(frame)", "return 1234567890"))
    manifest = manifest_of(copied)
    manifest["libraries"]["numpy"] = "1.0"
    (copied / "bundle.json").write_text(json.dumps(manifest))
    write_download(tmp_path / "hidden", "h")
    arguments = ["predict", str(copied), "--data", str(tmp_path / "hidden"), "--out", str(tmp_path / "mine.csv")]
    said = CliRunner().invoke(app, [*arguments, "--workers", "1"], catch_exceptions=False).output
    assert f"numpy {np.__version__} (was 1.0)" in said
    assert "1,234,567,890 rows" in said
    assert len(pd.read_csv(tmp_path / "mine.csv")) == 40
    assert not list(copied.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"files": {"models/9/0/structure.pkl": 1}}, "structure.pkl is missing or changed"),
        ({"same_python": True, "python": "3.9"}, "bytecode for Python 3.9"),
        ({"format": 99}, "later compkit"),
        ({}, "has no test.csv"),
    ],
)
def test_a_bundle_that_cannot_run_says_why(copied, tmp_path, changes, message):
    (copied / "bundle.json").write_text(json.dumps(manifest_of(copied) | changes))
    with pytest.raises(InputError, match=message) as refusal:
        predict(copied, copied / "predictor", tmp_path / "mine.csv")
    assert "Traceback" not in str(refusal.value)


def test_a_bundle_that_fails_its_trial_does_not_replace_the_last(copied, tmp_path):
    own_run(tmp_path, {"only": "mine.py:Forgetful"})
    with pytest.raises(InputError, match=r"(?s)needed_files.*factor\.txt"):
        export(tmp_path / "out", copied)
    with pytest.raises(InputError, match="lambda"):
        export(tmp_path / "out", copied, wheels="3.99")
    with pytest.raises(InputError, match="other files"):
        export(tmp_path / "out", tmp_path / "data")
    (copied / "my notes.txt").touch()
    with pytest.raises(InputError, match="my notes"):
        export(tmp_path / "out", copied)
    assert manifest_of(copied)["weights"] == {"stack": 1.0}


@pytest.mark.parametrize(
    ("model", "options", "fits"),
    [
        ("ridge", {"refit": True}, 1),
        ({"use": "ridge", "tuned": {"alpha": 30}, "features": ["quantile"], "seeds": 2}, {}, 5),
        ({"use": "ridge", "nested": 2}, {"folds.count": 2}, 2),
        ("ridge", {"budget": 0.001}, 5),
    ],
    ids=["refit", "tuned", "nested", "constant fallback"],
)
def test_every_kind_of_run_ships(tmp_path, model, options, fits):
    summary = own_run(tmp_path, {"only": model}, **options)
    bundle = export(tmp_path / "out", trial=False, quiet=True)
    assert list(manifest_of(bundle)["weights"]) == ["constant" if "budget" in options else "only"]
    assert not manifest_of(bundle)["same_python"]
    assert len(list(bundle.glob("models/*/*"))) == fits
    assert in_process(bundle, tmp_path / "data", tmp_path / "again.csv") == Path(summary.files[0]).read_bytes()


def test_a_trial_shows_where_a_bundle_differs_from_its_run(tmp_path):
    (tmp_path / "ours.csv").write_text("id,y\na,1\nb,2.5\n")
    (tmp_path / "runs.csv.gz").write_bytes(gzip.compress(b"id,y\na,1\nb,2.4\nc,3\n"))
    said = trying.compared(tmp_path / "ours.csv", tmp_path / "runs.csv.gz")
    assert re.search(r"(?s)DIFFERS .* 2 of 4 lines.*b,2\.5.*b,2\.4", said)


def test_one_fitted_model_is_held_at_a_time(tmp_path, monkeypatch):
    own_run(tmp_path, {"only": "ridge"})
    bundle, held, alive = export(tmp_path / "out", trial=False, quiet=True), [], []

    def watched(*arguments):
        alive.append(sum(reference() is not None for reference in held))
        held.append(weakref.ref(model := read_portable(*arguments)))
        return model

    monkeypatch.setattr(predictor, "read_portable", watched)
    in_process(bundle, tmp_path / "data", tmp_path / "again.csv")
    assert alive == [0] * 5


def test_pins_follow_requirements_but_leave_torch_to_the_machine():
    pinned = dict(pin.split("==") for pin in wheels.pins(["timm", "pandas", "xgboost"], "3.12"))
    assert {"timm", "safetensors", "python-dateutil", "numpy", "scipy"} <= pinned.keys()
    assert not [name for name in pinned if name.startswith(("torch", "nvidia", "sympy", "pytest"))]
    assert pinned["numpy"] == np.__version__


def test_wheels_come_through_pip_at_the_installed_versions(tmp_path, monkeypatch):
    for version in (metadata.version("filelock"), "999"):
        write_wheel(tmp_path / "index", "filelock", version=version)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    wheels.download_wheels(tmp_path, ["filelock"], "3.13")
    assert [wheel.name.split("-")[1] for wheel in tmp_path.glob("wheels/*")] == [metadata.version("filelock")]
    with pytest.raises(InputError, match=r"Python 3\.13 .*cloudpickle"):
        wheels.download_wheels(tmp_path, ["cloudpickle"], "3.13")
    with pytest.raises(InputError, match=r"3\.11 or later"):
        wheels.check_python("3.9")


def test_the_kaggle_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (Path(__file__).parents[2] / "docs" / "kaggle.md").read_text(), {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(block, names)
    assert names["answers"].read_bytes() == Path("quake", "submission.csv").read_bytes()
    Path("words.txt").write_text("fig plum")
    assert names["Listed"]("words.txt").transform(pd.DataFrame({"word": ["fig", "x"]}))["listed"].tolist() == [1, 0]
