"""Bringing a table competition: by flags, by `init`, from DataFrames, and as the guide shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

import pipelines
from competitions.table.competition import Table
from pipelines.assembly import Assembly
from pipelines.cli import app
from pipelines.config import Config
from pipelines.presets import read_yaml
from pipelines.table.settling import settle
from pipelines.workspace import open_workspace
from toolkit import Engine, InputError

GUIDE = Path(__file__).parents[2] / "docs" / "new-competition.md"
QUICK = {"preset": "tiny", "settings": {"workers": 0, "models": {"linear": "logistic"}}, "quiet": True}


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "orders").mkdir()
    Table(demo_rows=300).demo(folder)
    return folder


def test_real_data_needs_a_metric_but_checking_a_file_does_not(download):
    with pytest.raises(InputError, match="--metric"), open_workspace("table", download, "out", None, {}) as space:
        settle(space)
    assert pipelines.check(download / "sample_submission.csv", "table", download) == 100
    with pytest.raises(InputError, match="one of '0', '1'"):
        pipelines.check(download / "sample_submission.csv", "table", download, settings={"metric": "accuracy"})


def test_settling_a_settled_config_changes_nothing(download):
    with open_workspace("table", download, "out", None, {"metric": "f1", "data.group": "SHOP"}) as space:
        settled = settle(space)
        assert settle(space.with_config(**settled)) == settled
    assert yaml.safe_load(yaml.safe_dump(settled["data"])) == settled["data"]


def test_an_own_metric_on_labels_submits_labels(download):
    metric = {"use": "sklearn.metrics.recall_score", "greater_is_better": True, "takes": "labels"}
    with open_workspace("table", download, "out", None, {"metric": metric}) as space:
        assert settle(space)["data"]["submit"] == "labels"


def test_init_writes_a_config_that_means_the_same_and_an_example_that_learns(download):
    result = CliRunner().invoke(app, ["init", "mine", "--data", "orders", "--metric", "auc", "--python"])
    assert "compkit run mine.yaml --data orders" in result.output
    assert len(Path("mine.yaml").read_text().splitlines()) < 30
    with open_workspace("table", download, "out", None, {"metric": "auc"}) as space:
        expected = settle(space)
    with open_workspace("mine.yaml", download, "out", None, {}) as space:
        assert settle(space) == expected
        train, model = space.labelled(), space.assembly.models["mine"]
        (run,) = Engine(train, space.folds(train)).run([("mine", model)])
        assert run.score(space.assembly.metric) > 0.65
    own = re.search("`metric: (.*)`", Path("mine.yaml").read_text())[1]
    brier = Assembly(Config.load(Path("mine.yaml"), {"metric": yaml.safe_load(own)})).metric
    assert brier(train, np.full(len(train), 0.5)) == 0.25


def test_an_inferred_group_stays_a_feature_in_the_config_too(download):
    test = pd.read_csv(download / "test.csv")
    test.assign(product=test["product"] + 10_000).to_csv(download / "test.csv", index=False)
    data = read_yaml(pipelines.init("mine", download)[0])["data"]
    assert (data["group"], data["columns"]["product"]) == ("product", "integer")
    with pytest.raises(InputError, match=r"Add folds\.count to the config"):
        pipelines.init("other", download, settings={"folds.count": 3})


@pytest.mark.parametrize("name", ["mine.yaml", "mine.py"])
def test_init_never_overwrites(download, name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} exists already"):
        pipelines.init("mine", download, python=True)
    assert [(path.name, path.read_text()) for path in Path().glob("mine.*")] == [(name, "mine")]


@pytest.mark.parametrize("name", ["1e5", "no", "a: [b], #c", "x\nseed: 3", "价格\u2028!!", "null", "010"])
def test_init_keeps_column_names_as_text(download, name):
    for file in download.glob("*.csv"):
        pd.read_csv(file).rename(columns={"date": name, "price": f"{name}2"}).to_csv(file, index=False)
    (path,) = pipelines.init("mine", download, settings={"data.time": name})
    content = read_yaml(path)
    assert (content["data"]["time"], content["data"]["columns"]) == (name, {name: "date"})
    assert list(content) == ["competition", "metric", "data", "features", "models"]


def test_frames_give_a_submission_with_their_own_ids_and_labels(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({0: rng.normal(size=240), "mixed": [1, "a"] * 120, "code": pd.Categorical([7, 8, 9] * 80)})
    rows = rows.assign(band=pd.cut(rows[0], 3), high=rows[0] > 0).set_axis(pd.Index(np.arange(240)[::-1], name="nr"))
    test = rows[200:].drop(columns="high")
    submission, summary = pipelines.fit_table(rows[:200], test, "high", "accuracy", out=tmp_path, **QUICK)
    assert submission.index.equals(test.index)
    assert submission.dtypes.to_dict() == {"high": bool}
    assert (submission["high"] == rows["high"][200:]).mean() > 0.9 < summary.cv
    assert read_yaml(tmp_path / "recipe.yaml")["data"]["columns"]["code"] == "category"


def test_the_guide(download, monkeypatch):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", GUIDE.read_text(), re.DOTALL | re.MULTILINE))
    pipelines.init("orders", "orders", settings={"metric": "auc"})
    assert yaml.safe_load(blocks["yaml"]) == read_yaml(Path("orders.yaml"))
    fit_table, names = pipelines.fit_table, {}
    monkeypatch.setattr(
        pipelines, "fit_table", lambda *frames, **options: fit_table(*frames, **options, **QUICK), False
    )
    exec(blocks["python"], names)
    assert names["submission"]["id"].tolist() == list(range(300, 400))
    assert names["submission"]["returned"].between(0, 1).all()
    assert names["summary"].cv > 0.6
