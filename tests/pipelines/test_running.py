import json
import shutil
import subprocess
import sys
from pathlib import Path

import optuna
import pandas as pd
import pytest
import yaml

import pipelines
from competitions.earthquake.competition import Earthquake
from pipelines import cli, running
from pipelines.presets import parse_settings
from toolkit import InputError

pytestmark = pytest.mark.xdist_group("running")


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    Earthquake(demo_rows=600).demo(folder := tmp_path_factory.mktemp("download"))
    return folder


@pytest.fixture
def go(download, tmp_path):
    def go(settings="", verb=pipelines.run, data=download, **options):
        changes = parse_settings(["workers=0", settings])
        return verb("earthquake", data, tmp_path / "out", preset="tiny", settings=changes, quiet=True, **options)

    return go


@pytest.fixture
def command(monkeypatch, tmp_path):
    def command(*words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["compkit", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return command


def test_a_repeat_does_no_work_unless_a_file_was_touched(go, tmp_path, monkeypatch):
    first, submission = go(), tmp_path / "out" / "submission.csv"
    written = submission.read_text()
    with monkeypatch.context() as patch:
        patch.delattr(running, "Attempt")
        assert go() == first
    submission.write_text("edited")
    go()
    assert submission.read_text() == written


def test_changed_data_is_not_a_repeat(go, download, tmp_path):
    data = shutil.copytree(download, tmp_path / "data")
    first = go(data=data)
    labels = data / "train_labels.csv"
    labels.write_text(labels.read_text().replace(",1\n", ",2\n"))
    assert go(data=data).cv != first.cv


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("earthquak", "Did you mean 'earthquake'"),
        ("earthquake --preset reprot", "Did you mean 'report'"),
        ("earthquake --data nowhere", "'nowhere' does not exist"),
        ("earthquake --data .", "has no train_values.csv"),
        ("earthquake --set fold.count=3", "Did you mean 'folds'"),
        ("earthquake --set folds.cuont=3", "folds: Unknown key 'cuont'. Did you mean 'count'"),
        ("earthquake --set folds.count=many", "folds.count cannot be 'many'"),
        ("earthquake --set models.lightgmb.rounds=3", "Did you mean 'lightgbm'"),
        ("earthquake --set models.lightgbm.round=3", "models.lightgbm: Unknown setting 'round'. Did you mean 'rounds'"),
        ("earthquake --set models.lightgbm.rounds=-3", "rounds cannot be -3"),
        ("earthquake --set models.new=forrest", "Did you mean 'forest'"),
        ("earthquake --set models.new={use:%forest,%n_estimator:%3}", "Did you mean 'n_estimators'"),
        ("earthquake --set models.new=sklearn.svm.SVD", "Unknown name in sklearn.svm 'SVD'"),
        ("earthquake --set features.neighbours.0.smothing=3", "Did you mean 'smoothing'"),
        ("earthquake --set refit", "Write key=value"),
        ("earthquake --preset tiny --set metric=rmse", "'rmse' is for regression"),
        ("absent.yaml", "absent.yaml cannot be read"),
    ],
)
def test_a_slip_gets_one_short_message(command, words, message):
    said = command("run", *(word.replace("%", " ") for word in words.split()), "--set", "workers=0")
    assert message in said
    assert "\n" not in said


def test_a_wrong_sample_is_refused_before_training(go, download, tmp_path):
    data = shutil.copytree(download, tmp_path / "data")
    with (data / "submission_format.csv").open("a") as sample:
        sample.write("stranger,1\n")
    with pytest.raises(InputError, match=r"submission_format\.csv: .*'stranger'"):
        go(data=data)
    assert not (tmp_path / "out" / "cache" / "fits").exists()


def test_check_knows_that_grades_are_whole(go, download, command, tmp_path):
    go()
    path = tmp_path / "out" / "submission.csv"
    assert command("check", path, "--comp", "earthquake", "--data", download) == 0
    path.write_text(path.read_text().replace(",2\n", ",2.0\n"))
    assert "must be one of '1', '2', '3'" in command("check", path, "--comp", "earthquake", "--data", download)


def test_a_demo_never_replaces_a_real_run(go):
    go()
    with pytest.raises(InputError, match="holds a run on real data"):
        go(data=None)


def test_a_spent_budget_gives_a_constant_but_never_replaces_better(go, tmp_path):
    assert go(budget=0.001).models["constant"].weight == 1
    assert set(pd.read_csv(tmp_path / "out" / "submission.csv")["damage_grade"]) == {2}
    better = go(budget=600)
    assert "constant" not in better.models
    with pytest.raises(InputError, match="is as it was"):
        go("seed=1", budget=0.001)


def test_a_failed_model_is_reported_and_left_out_of_the_recipe(go, tmp_path):
    summary = go("models.logistic.solver=nonsense")
    assert summary.models["logistic"].status.startswith("failed")
    assert "nonsense" in (tmp_path / "out" / "errors.log").read_text()
    assert list(yaml.safe_load((tmp_path / "out" / "recipe.yaml").read_text())["models"]) == ["lightgbm"]


def test_a_stack_must_win_to_be_used(go):
    assert go("blend.stack=constant").models["stack"].weight == 0
    timid = "models.lightgbm=null models.logistic.C=1e-4 metric=logloss"
    assert go(f"{timid} blend.stack=logistic").models["stack"].weight == 1


def test_own_folds_refit_and_decision(go, download, tmp_path):
    ids = pd.read_csv(download / "train_labels.csv")[["building_id"]]
    ids.assign(fold=ids.index % 2)[::-1].to_csv(tmp_path / "folds.csv", index=False)
    summary = go(f"folds.file={tmp_path}/folds.csv refit=true decision=class_weights blend.mean=geometric")
    assert len(summary.models["lightgbm"].folds) == 2
    assert len(list((tmp_path / "out").glob("cache/fits/*"))) == 2 * 3
    shutil.copy(tmp_path / "out" / "folds.parquet", tmp_path)
    assert go(f"folds.file={tmp_path}/folds.parquet").folds == summary.folds


def test_own_code_beside_a_config_runs_in_workers(download, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from toolkit import Constant\n"
        "class Mine(Constant): pass\n"
        "def share_of_twos(y_true, y_pred): return (y_pred == 2).mean()\n"
    )
    (tmp_path / "mine.yaml").write_text(
        "competition: earthquake\nworkers: 1\nmodels: {'<b>mine': 'mine.py:Mine'}\n"
        "metric: {use: 'mine.py:share_of_twos', greater_is_better: true, takes: labels}\n"
    )
    assert pipelines.run(tmp_path / "mine.yaml", download, tmp_path / "out", quiet=True).cv == 1
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;mine" in page
    assert "<b>" not in page


def test_the_next_run_uses_the_winner_and_marks_it(go, download, tmp_path):
    timid = "models.logistic.C=1e-4 tune.prune=false"
    result = go(timid, pipelines.tune, model="logistic", trials=5, nested=True)
    assert result.best > result.start
    assert result.optimism == pytest.approx(result.best - result.nested)
    (study,) = optuna.get_all_study_summaries(f"sqlite:///{tmp_path}/out/study.db")
    assert study.n_trials == 5
    fits = set((tmp_path / "out").glob("cache/fits/*"))
    summary = go(f"{timid} models.lightgbm=null")
    assert set((tmp_path / "out").glob("cache/fits/*")) == fits
    assert summary.models["logistic"].cv == pytest.approx(result.best)
    assert len(summary.models) == 3
    assert "logistic uses the tuned settings" in summary.notes[0]
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["tuned"]
    assert "tuned on these folds" in (tmp_path / "out" / "report.html").read_text()
    again = pipelines.run(tmp_path / "out" / "recipe.yaml", download, tmp_path / "again", quiet=True)
    assert (again.cv, again.tuned) == (summary.cv, True)
    assert "has changed since it was tuned" in go("models.logistic.C=5").notes[0]


def test_trials_past_the_disk_limit_are_removed(go, tmp_path):
    go("models.logistic.C=1e-4 tune.prune=false tune.disk_mb=0.001", pipelines.tune, model="logistic", trials=6)
    assert len(list((tmp_path / "out").glob("cache/fits/*"))) == 2 * 3  # the winner, and the config as it was


def test_help_imports_nothing_heavy():
    script = "import sys, pipelines.cli; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_make_passes_values_as_text(tmp_path):
    (tmp_path / "compkit").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "compkit").chmod(0o755)
    awkward = """my data/it's "$HOME" `id`; $(x)"""
    words = ["make", "-s", "pipeline", "READY=", f"BIN={tmp_path}", "COMP=moa", f"DATA={awkward}", "SET=a=1 b=[x, y]"]
    passed = subprocess.check_output(words, cwd=Path(__file__).parents[2], text=True).splitlines()
    assert passed == ["run", "moa", "--data", awkward, "--set", "a=1 b=[x, y]"]


def test_a_sample_with_nothing_to_fill_is_refused(go, download, tmp_path):
    sample = shutil.copytree(download, tmp_path / "data") / "submission_format.csv"
    pd.read_csv(sample)[["building_id"]].to_csv(sample, index=False)
    with pytest.raises(InputError, match="no column besides 'building_id'"):
        go(data=sample.parent)


def test_a_budgeted_run_that_is_stopped_leaves_the_earlier_blend(go, tmp_path, monkeypatch):
    go("blend.method=equal")
    earlier = (tmp_path / "out" / "submission.csv").read_text()
    monkeypatch.delattr(running.Attempt, "_log_failures")  # stops it between fitting and the last publishing
    with pytest.raises(AttributeError):
        go("models.more=ridge", budget=600)
    assert (tmp_path / "out" / "submission.csv").read_text() == earlier


def test_winners_respect_the_blend_list_and_a_changed_decision(go):
    only = "models.logistic.C=1e-4 blend.models=[logistic] tune.prune=false"
    assert go(only, pipelines.tune, trials=4).model == "logistic"
    assert sum(line.weight > 0 for line in go(f"{only} blend.method=equal").models.values()) == 3
    assert not go(f"{only} decision=class_weights").tuned


def test_a_stack_that_ran_out_of_time_is_tried_again(go):
    go()
    assert "stack" not in go("blend.stack=logistic", budget=0.001).models
    assert "stack" in go("blend.stack=logistic").models


def test_nested_tuning_under_a_budget_goes_on_with_the_same_study(go):
    go("", pipelines.tune, model="logistic", trials=2)
    assert go("", pipelines.tune, model="logistic", budget=600, nested=True).trials == 2
