"""What `table` plans from the data, and how it spends a budget. The clock is a stand-in that each fit moves on."""

import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import pipelines
import toolkit as tk
from pipelines import attempt
from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import read_yaml
from pipelines.table import pacing
from pipelines.table.candidates import Catalogue
from pipelines.table.planning import planned
from pipelines.table.shape import Shape
from pipelines.table.standing import Standing

QUICK = {"workers": 0, "folds.count": 3}


def frames(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows), "c": rng.choice(list("pqr"), rows)})
    x["y"] = np.exp(x["a"] * x["b"] / 3 + (x["c"] == "p") + rng.normal(0, 0.2, rows))
    return x[: rows * 3 // 4], x[rows * 3 // 4 :]


def plan(train, test, metric, **given):
    config, shape = Config(competition="table", **given), Shape.of(train, test, tk.get_metric(metric))
    return config.model_copy(update=planned(config, shape, train, test, portfolio=True)), shape


@pytest.fixture
def light(monkeypatch):
    """Without the families whose libraries take seconds to import."""
    monkeypatch.setattr("pipelines.table.candidates.find_spec", lambda name: None)
    monkeypatch.setattr(pacing, "UNTIMED_SECONDS", 3)
    monkeypatch.setattr(pacing, "UNTIMED_SCOUTS", 0)


@pytest.mark.parametrize(
    ("kind", "metric", "decision"),
    [
        ("binary", "f1", "steady_threshold"),
        ("binary", "accuracy", "none"),
        ("multiclass", "f1_macro", "class_weights"),
        ("multiclass", "qwk", "even_cuts"),
        ("multilabel", "f1_micro", "label_thresholds"),
        ("regression", "rmsle", "none"),
        ("regression", "pinball@0.9", "none"),
        ("multioutput", "mae", "none"),
    ],
)
def test_every_size_of_every_candidate_is_a_valid_model(make_table, kind, metric, decision):
    config, shape = plan(make_table(kind), make_table(kind).unlabelled(), metric)
    assert config.decision.use == decision
    for candidate in Catalogue(shape, config.folds.count).candidates():
        sizes = candidate.sizes()
        assert [size.seconds for size in sizes] == sorted((size.seconds for size in sizes), reverse=True)
        for choice in (sizes[0].choice, sizes[-1].choice):
            assert Assembly(config).model(choice)
            assert (choice.target_scale == "log1p") == (metric == "rmsle")
            if choice.use == "lightgbm" and metric == "pinball@0.9":
                assert (choice.settings["loss"], choice.settings["quantile"]) == ("quantile", 0.9)


def test_what_the_config_says_stands(make_table):
    own = {"folds": {"count": 5}, "blend": {"method": "greedy"}, "decision": "none", "features": {"own": ["pca"]}}
    config, _ = plan(make_table(), make_table().unlabelled(), "f1", **own, models={"mine": "knn"})
    assert (config.folds.count, config.blend.method, config.decision.use) == (5, "greedy", "none")
    assert {steps[0].use for steps in config.features.values()} == {"pca"}
    assert {*config.features, "lagged"} == {*Assembly(config).pipeline.feature_lists, "own"}
    assert list(config.models) == ["lightgbm", "mine"]


@pytest.mark.parametrize(
    ("first", "length", "folds"), [(100, 14, (3, 14, 0)), (105, 40, (1, 40, 5)), (100, 90, (1, 60, 0))]
)
def test_forward_folds_mirror_the_test_period(first, length, folds):
    def days(start, count):
        rows = pd.DataFrame({"day": np.repeat(np.arange(start, start + count), 2), "shop": ["a", "b"] * count})
        return tk.Data.of(rows, np.linspace(0, 1, 2 * count), time=rows["day"])

    config, shape = plan(days(0, 100), days(first, length), "mae")
    assert (config.folds.count, config.folds.horizon, config.folds.gap) == folds
    assert (shape.series, config.refit, config.models["lightgbm"].use) == (["shop"], True, "forecast")


def test_events_at_any_moment_are_not_taken_for_a_series():
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).random(500) * 90, "D")
    data = tk.Data.of({"at": moments}, np.linspace(0, 1, 500), time=pd.Series(moments, name="at"))
    assert not Shape.of(data, data, tk.get_metric("rmse")).is_series


def test_with_no_budget_the_portfolio_is_repeatable_and_its_recipe_too(light, tmp_path):
    train, test = frames()
    first, second = (
        pipelines.fit_table(
            train, test.drop(columns="y"), "y", "rmsle", out=tmp_path / name, settings=QUICK, quiet=True
        )
        for name in "ab"
    )
    pd.testing.assert_frame_equal(first.submission, second.submission)
    assert {"lightgbm", "process", "wide", "searched"} <= set(first.summary.models)
    assert tk.score("rmsle", test["y"], first.submission["y"]) < 0.75 * first.summary.models["wide"].cv
    again = pipelines.run(tmp_path / "a" / "recipe.yaml", tmp_path / "a" / "frames", tmp_path / "c", quiet=True)
    assert Path(again.files[0]).read_bytes() == Path(first.summary.files[0]).read_bytes()


@pytest.fixture
def ticking(monkeypatch):
    """Each fit takes a fifth of a second, and nothing else takes any time."""
    clock, train = SimpleNamespace(now=time.monotonic()), tk.fits._train

    def one_fit(*arguments):
        clock.now += 0.2
        return train(*arguments)

    stand_in = SimpleNamespace(monotonic=lambda: clock.now, thread_time=lambda: clock.now)
    monkeypatch.setattr(tk.fits, "_train", one_fit)
    for module in ("toolkit.workers", "toolkit.engine", "pipelines.attempt", "pipelines.running"):
        monkeypatch.setattr(f"{module}.time", stand_in)
    monkeypatch.setattr("pipelines.table.frames.clock", stand_in)
    monkeypatch.setattr(pacing.Pace, "_measured", lambda self, run: 0.2)
    return clock


def test_a_budget_is_spent_and_held_and_the_score_never_worsens(light, ticking, tmp_path, monkeypatch):
    scores, publish = [], attempt.publish
    monkeypatch.setattr(attempt, "QUIET_SECONDS", 0)
    monkeypatch.setattr(attempt, "publish", lambda *given: scores.append((made := publish(*given)).cv) or made)
    train, test = frames(160)
    _, summary = pipelines.fit_table(
        train, test.drop(columns="y"), "y", "mae", budget=22, out=tmp_path, settings=QUICK, quiet=True
    )
    assert 17 < summary.seconds <= 22
    assert len(scores) > 3
    assert scores == sorted(scores, reverse=True)
    assert any("_seed_" in name for name in summary.models)
    assert any(name.startswith("trial_") for name in summary.models)
    assert read_yaml(tmp_path / "recipe.yaml")["folds"]["repeats"] > 1
    submitted = Path(summary.files[0]).read_bytes()
    (tmp_path / "kept.yaml").write_bytes((tmp_path / "recipe.yaml").read_bytes())
    again = pipelines.run(tmp_path / "kept.yaml", tmp_path / "frames", tmp_path, quiet=True)
    assert (again.cv, Path(again.files[0]).read_bytes()) == (summary.cv, submitted)


def test_a_model_that_proves_too_slow_makes_way_for_a_smaller_one(light, ticking, tmp_path, monkeypatch):
    def slow_when_long(self, run):
        return 50.0 if run.name == "searched" else 0.2

    monkeypatch.setattr(pacing.Pace, "_measured", slow_when_long)
    monkeypatch.setattr(pacing.Pace, "_fold_seconds", lambda self, family, size: size.seconds)
    monkeypatch.setattr("pipelines.table.portfolio.MOST_MODELS", 0)
    monkeypatch.setattr(Catalogue, "_order", lambda self: "searched")
    train, test = frames(160)
    settings = QUICK | {"folds.repeats": 3}
    _, summary = pipelines.fit_table(
        train, test.drop(columns="y"), "y", "mae", budget=30, out=tmp_path, settings=settings, quiet=True
    )
    assert [line.status for line in summary.models.values()] == ["finished", "finished", "pruned"]
    assert list(summary.models) == ["lightgbm", "searched_smaller", "searched"]


def test_a_catalogue_model_that_refuses_the_table_is_left_out(light, tmp_path, monkeypatch):
    def refuse(self, data):
        raise tk.InputError("not for me")

    monkeypatch.setattr(tk.WideLinear, "fit", refuse)
    monkeypatch.setattr(Catalogue, "_order", lambda self: "wide")
    train, test = frames(160)
    _, summary = pipelines.fit_table(
        train, test.drop(columns="y"), "y", "mae", out=tmp_path, settings=QUICK, quiet=True
    )
    assert [line.status for line in summary.models.values()] == ["finished", "failed: InputError: not for me"]


def test_a_useless_model_is_dropped_whatever_folds_it_has_done(make_table, monkeypatch):
    monkeypatch.setattr("pipelines.table.standing.CHEAP_SECONDS", 0)
    data = make_table("regression", rows=2000)
    engine = tk.Engine(data, tk.make_folds(data, 3, repeats=3))
    good, useless = engine.run(
        [("good", tk.Estimator("ridge")), ("useless", tk.Estimator("tree", params={"max_depth": 1}))]
    )
    for run in (good, useless):
        del run.fits[8], run.fits[7], run.fits[6]
    standing = Standing(engine, tk.get_metric("rmse"))
    assert (standing.adds(useless, [good]), standing.adds(good, [useless])) == (False, True)


def test_kappa_on_words_asks_for_their_order(tmp_path):
    x, words = pd.DataFrame({"a": np.arange(90) % 30}), ["low", "middle", "high"]
    train = x.assign(y=np.array(words)[x["a"] // 10])
    fit = partial(pipelines.fit_table, train, x, "y", "qwk", out=tmp_path, quiet=True)
    settings = QUICK | {"pipeline.portfolio": False, "models.tree": "tree"}
    with pytest.raises(tk.InputError, match="order of"):
        fit(settings=settings)
    submission, summary = fit(settings=settings | {"data.grades": words})
    assert (submission["y"] == train["y"]).mean() > 0.95
    assert list(pd.read_parquet(tmp_path / "predictions" / "tree.test.parquet")) == words
    assert summary.cv > 0.9


def test_ctrl_c_leaves_the_best_submission_so_far_and_no_worker(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time\n"
        "class Slow:\n"
        f"    def fit(self, data): pathlib.Path({str(tmp_path / 'begun')!r}).touch(); time.sleep(120)\n"
        "    def predict(self, data): ...\n"
    )
    (config := tmp_path / "c.yaml").write_text(
        "competition: earthquake\ndata: {demo_rows: 300}\nworkers: 1\nmodels: {first: constant, slow: 'slow.py:Slow'}\n"
    )
    command = [Path(sys.executable).with_name("compkit"), "run", config, "--out", tmp_path / "out"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits ignoring it
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=heed
    ) as process:
        while not (tmp_path / "begun").exists() and process.poll() is None:
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        said = process.communicate()[0]
    assert process.returncode == 130
    assert "interrupted" in said
    assert "Traceback" not in said
    assert workers
    assert not any(worker.is_running() for worker in workers)
    assert pipelines.check(tmp_path / "out" / "submission.csv", "earthquake", tmp_path / "out" / "demo-data") > 0
