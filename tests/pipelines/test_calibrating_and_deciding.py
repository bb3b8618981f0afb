"""Calibration, profit and unlabelled rows in whole runs, and their pages of the manual."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipelines
from pipelines.reopening import reopened
from pipelines.solving import solve_predictions
from toolkit import InputError, weighted

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def run_page(tmp_path):
    def run(page, **settings):
        (path := tmp_path / "mine.yaml").write_text(blocks(page, "yaml")[0])
        return pipelines.run(path, out=tmp_path / "out", settings={"workers": 0, **settings}, quiet=True)

    return run


@pytest.fixture
def names_of(tmp_path, monkeypatch):
    def execute(page):
        monkeypatch.chdir(tmp_path)
        exec("\n".join(blocks(page, "python")), names := {})
        return names

    return execute


def test_a_run_calibrates_says_so_and_keeps_it_all_in_the_decision(run_page, tmp_path):
    plain, summary = run_page("calibration.md", calibration="none"), run_page("calibration.md")
    assert summary.cv < 0.8 * plain.cv and summary.models["bayes"].cv == pytest.approx(plain.cv)
    assert [any("calibrated by" in note for note in one.notes) for one in (plain, summary)] == [False, True]
    with reopened(tmp_path / "out") as (space, solution, _):
        oofs, tests = ({"bayes": getattr(solution.runs["bayes"], side)} for side in ("oof", "test"))
        assert solution.decision.decide(solution.test, weighted(tests, solution.weights)).equals(solution.prediction)
        stored = solve_predictions(space.assembly, solution.train, solution.test, solution.folds, oofs, tests)
    assert stored.prediction.equals(solution.prediction) and stored.cross_fitted.equals(solution.cross_fitted)
    assert (
        "The chances are calibrated by isotonic regression." in run_page("calibration.md", calibration="isotonic").notes
    )


def test_a_recipe_from_before_calibration_stays_uncalibrated(run_page, tmp_path):
    calibrated, recipe = run_page("calibration.md"), (tmp_path / "out" / "recipe.yaml").read_text()
    scores = []
    for text in (recipe, recipe.replace("calibration: auto\n", "")):
        (path := tmp_path / "recipe.yaml").write_text(text)
        scores.append(pipelines.run(path, out=tmp_path / "out", quiet=True).cv)
    assert scores == pytest.approx([calibrated.cv, calibrated.models["bayes"].cv])


def test_the_profit_decision_earns_more_than_the_likeliest_class(run_page):
    assert run_page("decisions.md").cv > run_page("decisions.md", decision="none").cv + 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"calibration": "plat"}, "Did you mean 'platt'"), ({"decision": "profit"}, "needs the metric profit")],
)
def test_slips_are_refused_before_any_work(run_page, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run_page("calibration.md", **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("competition", "settings", "message"),
    [
        ("pawpularity", {"calibration": "platt"}, "not a regression task"),
        ("pawpularity", {"decision": "class_weights"}, "decision: Class weights need"),
        ("pawpularity", {"blend.metric": "auc"}, "blend: The metric 'auc' is for"),
        ("earthquake", {"decision": "threshold"}, "needs two classes"),
        ("earthquake", {"decision": "label_thresholds"}, "need a multilabel task"),
        ("moa", {"decision": "cut_points"}, "need one target"),
        ("fibrosis", {"blend.stack": "ridge"}, "Stacking needs one line"),
    ],
)
def test_a_stage_that_does_not_suit_the_task_is_refused_before_training(tmp_path, competition, settings, message):
    with pytest.raises(InputError, match=message):
        pipelines.run(competition, out=tmp_path, preset="tiny", settings={"workers": 0, **settings}, quiet=True)
    assert not (tmp_path / "cache" / "fits").exists()


def test_a_spending_limit_on_three_classes_is_refused_before_training(tmp_path):
    metric, decision = (
        {"use": "profit", "gains": {"actual 1": {"predicted 1": 1}}},
        {"use": "profit", "limit": 5, "rows": 10},
    )
    with pytest.raises(InputError, match="spending limit needs two classes"):
        pipelines.run("earthquake", out=tmp_path, preset="tiny", settings={"metric": metric, "decision": decision})
    assert not (tmp_path / "cache" / "fits").exists()


OWN_DECISION = """
class Rates:
    def fit(self, data, prediction, metric):
        self.rates = data.perfect.mean(axis=0)

    def decide(self, data, prediction):
        return prediction * 0 + getattr(self, "rates", 0.5)
"""


@pytest.mark.parametrize("calibration", ["auto", "platt"])
def test_an_own_decision_needs_only_fit_and_decide(run_page, tmp_path, calibration):
    (tmp_path / "own.py").write_text(OWN_DECISION)
    run_page("calibration.md", decision=f"{tmp_path / 'own.py'}:Rates", calibration=calibration)
    with reopened(tmp_path / "out") as (_, solution, _):
        assert type(solution.rule).__name__ == "Rates"
        assert np.allclose(solution.prediction, solution.train.perfect.mean(axis=0))


def test_a_run_learns_from_its_test_rows_and_ranks_them(run_page, tmp_path):
    summary = run_page("unlabelled.md")
    assert [line.status for line in summary.models.values()] == ["finished"] * 2
    ids = pd.read_csv(tmp_path / "out" / "submission.csv", dtype=str)["building_id"]
    for by in (None, "disagreement"):
        ranked = pipelines.rows_to_label(tmp_path / "out", None, by)
        assert set(ranked.index) == set(ids) and ranked.is_monotonic_decreasing and np.ptp(ranked) > 0


def test_the_python_on_the_calibration_page(names_of):
    names = names_of("calibration.md")
    assert names["loss"](names["data"], names["mended"]) < names["run"].score(names["loss"]) / 2


def test_the_python_on_the_decisions_page(names_of):
    names = names_of("decisions.md")
    assert round(names["worked"], 2) == 50.34
    assert names["answers"]["1"].mean() <= 0.2
    assert names["sure"].mean() == pytest.approx(names["line"]["coverage"])


def test_the_python_on_the_unlabelled_page(names_of):
    names = names_of("unlabelled.md")
    assert names["accuracy"] > 0.98 and len(names["wanted"]) == 20
