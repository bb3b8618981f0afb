"""The page that a run leaves, and the one that `compkit report` writes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import pipelines
from pipelines import report_sections
from pipelines.cli import app
from pipelines.console import Terminal
from pipelines.rebuilding import report
from pipelines.summary import Summary
from toolkit import InputError
from toolkit.store import Damaged

AWKWARD = "<script>alert(1)</script> $x$"
CONFIG = """
competition: table
pipeline: {portfolio: false}
metric: auc
workers: 0
folds: {count: 4}
models: {linear: logistic, trees: {use: lightgbm, rounds: 15, learning_rate: 0.2, leaves: 4}}
"""


@pytest.fixture
def start(tmp_path):
    """Writes a download, changed by `plant`, and gives the arguments of a run on it."""

    def write(plant=lambda table: table, **settings):
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(600, 3)), columns=[AWKWARD, "b", "c"]).round(4)
        table["kind"] = rng.choice(["<img src=x>", "plain"], 600)
        table = plant(table.assign(id=range(600), y=1 * (table[AWKWARD] + table["b"] > rng.normal(size=600))))
        (folder := tmp_path / "download").mkdir(exist_ok=True)
        table[:400].to_csv(folder / "train.csv", index=False)
        table[400:].drop(columns="y").to_csv(folder / "test.csv", index=False)
        table[400:][["id"]].assign(y=0.5).to_csv(folder / "sample_submission.csv", index=False)
        (tmp_path / "mine.yaml").write_text(CONFIG)
        return {"competition": tmp_path / "mine.yaml", "data": folder, "out": tmp_path / "out", "settings": settings}

    return write


def page(arguments):
    return (arguments["out"] / "report.html").read_text()


def titles(arguments):
    return set(re.findall(r"<h3>([^<]+)</h3>", page(arguments)))


def faults(summary):
    assert not [note for note in summary.notes if "failed" in note]
    return [finding.kind for finding in summary.findings if finding.severity != "note"]


def test_clean_data_gives_a_full_page_that_is_escaped_and_asks_for_nothing(start):
    assert faults(pipelines.run(**(arguments := start()), quiet=True)) == []
    expected = {"Scores by fold", "Blend weights", "Correlation between models", "Importances", "Confusion matrix"}
    expected |= {"ROC", "Reliability", "Accuracy against coverage", "The worst rows", "Classes", "Scree plot"}
    assert expected <= titles(arguments)
    assert "No fault was found" in (text := page(arguments))
    assert "&lt;script&gt;" in text
    assert not re.search(r"<script|<img|<link|url\(|href=\"[^#]", text)


def test_a_grave_finding_comes_first_and_is_printed(start, capsys):
    summary = pipelines.run(**(arguments := start(lambda table: table.assign(refund=table["y"] * 9.5 + table["c"]))))
    assert faults(summary) == ["leak"]
    assert "Grave: 'refund' leaks the target." in capsys.readouterr().out
    assert page(arguments).index("leaks the target") < page(arguments).index("Scores by fold")
    assert Summary.load(arguments["out"] / "summary.json").findings == summary.findings


def test_finds_a_run_that_is_no_better_than_a_constant(start):
    arguments = start(lambda table: table.assign(y=np.random.default_rng(1).permutation(table["y"])))
    assert faults(pipelines.run(**arguments, quiet=True)) == ["constant"]


def test_finds_a_blend_whose_gain_is_within_noise(start):
    seeds = {name: {"use": "lightgbm", "rounds": 20, "learning_rate": 0.5, "seed": n} for n, name in enumerate("ab")}
    seeds = {name: {**own, "row_share": 0.7, "leaf_rows": 5} for name, own in seeds.items()}
    summary = pipelines.run(**start(models=seeds, **{"blend.method": "equal", "folds.count": 3}), quiet=True)
    assert [finding.kind for finding in summary.findings] == ["noise"]


def test_draws_profit_and_residuals(start):
    profit = {"use": "profit", "true_positive": 3, "false_positive": -1}
    pipelines.run(**(arguments := start(metric=profit)), quiet=True)
    assert "Profit" in titles(arguments)
    arguments = start(
        lambda table: table.assign(y=table["b"] + table["c"]), metric="rmse", **{"models.linear": "ridge"}
    )
    assert faults(pipelines.run(**arguments, quiet=True)) == []
    assert {"Residuals", "The target"} <= titles(arguments)


def test_the_command_adds_the_slow_analyses_and_they_survive_a_repeat(start):
    def flipped(table):
        return table.assign(c=table["b"].where(table["id"] < 400, -table["b"]))

    space = {"C": [1e-7, 1e-6, 1e-5, 1e-4]}
    linear = {"use": "logistic", "C": 1e-7, "space": space}
    arguments = start(flipped, metric="logloss", **{"models.linear": linear, "tune.sampler": "grid"})
    pipelines.tune(**arguments, model="linear", trials=5, quiet=True)
    assert faults(pipelines.run(**arguments, quiet=True)) == ["edge"]
    submission = (arguments["out"] / "submission.csv").read_bytes()
    result = CliRunner().invoke(app, ["report", str(arguments["out"])], catch_exceptions=False)
    assert "Grave: Train and test differ" in result.output
    slow = {
        "Tuning of linear",
        "Learning curve of trees",
        "Permutation importances of trees",
        "Map of the rows, by t-SNE",
    }
    assert faults(pipelines.run(**arguments, quiet=True)) == ["shift", "edge"]
    assert slow <= titles(arguments)
    assert (arguments["out"] / "submission.csv").read_bytes() == submission


def test_answers_of_several_lines_a_row_are_reported_too(tmp_path):
    summary = pipelines.run("odor", out=tmp_path, preset="tiny", settings={"workers": 0}, quiet=True)
    assert faults(summary) == []
    assert {"The commonest labels", "Labels that go together"} <= titles({"out": tmp_path})


def test_the_command_names_a_folder_with_no_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no finished run under runs/"):
        report()
    with pytest.raises(InputError, match="holds no finished run"):
        report(tmp_path)


def test_a_plot_that_fails_does_not_cost_the_run(start, monkeypatch):
    monkeypatch.setattr(report_sections, "model_plots", lambda *_: 1 / 0)
    summary = pipelines.run(**(arguments := start()), quiet=True)
    assert "part on the models failed" in summary.notes[-1]
    assert "ZeroDivisionError" in (arguments["out"] / "errors.log").read_text()
    assert "Classes" in titles(arguments)


def test_an_older_summary_opens_and_a_misshapen_one_is_damaged(tmp_path):
    Summary("table", "auc", 0.5, None, 1, False, False, 1, "", {}, [], {}, [], []).save(path := tmp_path / "s.json")
    del (content := json.loads(path.read_text()))["findings"]
    path.write_text(json.dumps(content))
    assert Summary.load(path).findings == []
    path.write_text(json.dumps(content | {"models": [1]}))
    with pytest.raises(Damaged):
        Summary.load(path)


def test_the_terminal_obeys_no_control_character(capsys):
    Terminal().say("a\x1b[2Jb")
    assert capsys.readouterr().out == "a\ufffd[2Jb\n"


def test_the_page_needs_no_heavy_import():
    script = (
        "import sys, pipelines.reporting, toolkit.reporting.page\n"
        "print({'matplotlib', 'sklearn', 'scipy.stats', 'optuna'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual, names = (Path(__file__).parents[2] / "docs" / "report.md").read_text(), {}
    for block in re.findall(r"^```python\n(.*?)^```", manual, re.DOTALL | re.MULTILINE):
        exec(block, names)
    assert [finding.kind for finding in names["findings"]] == ["leak"]
    assert "<svg" in Path("mine.html").read_text()
