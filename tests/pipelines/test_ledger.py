import io
import json
import re
import shutil
import sys
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest

import pipelines
from competitions.earthquake.competition import Earthquake
from pipelines import attempt, cli, ledger, running
from pipelines.agenda import Agenda
from pipelines.ledger.columns import as_prediction
from pipelines.ledger.differences import differences
from pipelines.presets import parse_settings
from toolkit import Data, InputError
from toolkit.reading.by_id import read_by_id, read_folds

pytestmark = pytest.mark.xdist_group("ledger")
EXPERIMENTS = ["", "models.logistic.C=1e-5 models.lightgbm=null", "models.bayes=ridge", "seed=1"]


def go(settings="", out="runs/quake", data="data"):
    changes = parse_settings(["workers=0 metric=logloss calibration=none", settings])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attempt, "write_report", lambda space, *_, **__: (space.out / "report.html").write_text("page"))
        return pipelines.run("earthquake", data, out, preset="tiny", settings=changes, quiet=True)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Four experiments in one OUT, and the submission that each left at its top."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home := tmp_path_factory.mktemp("week"))
        (home / "data").mkdir()
        Earthquake(demo_rows=600).demo(home / "data")
        return home, [Path(go(settings).files[0]).read_bytes() for settings in EXPERIMENTS]


@pytest.fixture(autouse=True)
def here(week, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(week[0], tmp_path / "here"))


@pytest.fixture
def command(monkeypatch, capsys):
    def command(line):
        monkeypatch.setattr(sys, "argv", ["compkit", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code or capsys.readouterr().out

    return command


def as_before_the_ledger(out):
    shutil.rmtree(f"{out}/ledger")
    for name in ("origin.json", "cross-fitted.parquet"):
        Path(out, "predictions", name).unlink()


def test_every_submission_is_kept_and_unchanged_files_are_stored_once(week):
    assert [ledger.find(number).submission.read_bytes() for number in (1, 2, 3, 4)] == week[1]
    first, third = (week[0] / f"runs/quake/ledger/{number}" for number in (1, 3))
    assert all((first / name).samefile(third / name) for name in ("folds.parquet", "predictions/lightgbm.oof.parquet"))


def test_a_repeat_adds_no_entry_and_keeps_a_rebuilt_report(monkeypatch):
    submission = Path(go("seed=1").files[0])
    count, kept = len(ledger.leaderboard()), submission.read_bytes()
    submission.write_text("edited in place")
    assert ledger.find("quake").submission.read_bytes() == kept
    go("seed=1")
    Path("runs/quake/report.html").write_text("rebuilt")
    monkeypatch.delattr(running, "Attempt")
    go("seed=1")
    assert (len(ledger.leaderboard()), Path("runs/quake/report.html").read_text()) == (count, "rebuilt")


def test_an_interrupted_run_is_recorded_and_goes_on_next_time(monkeypatch):
    def until_ctrl_c(self, fit=Agenda.fit):
        yield next(fit(self))
        raise KeyboardInterrupt

    monkeypatch.setattr(Agenda, "fit", until_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        go()
    entry = ledger.find("quake")
    assert (entry.number, entry.models, entry.summary.key) == (5, ["lightgbm"], "")


def test_no_password_is_stored():
    go("tune.storage=postgresql://me:hunter2@db/studies")
    assert not [file for file in Path("runs").rglob("*.*") if b"hunter2" in file.read_bytes()]


def test_names():
    names = ["quake/2", "runs/quake/2", "runs/quake/ledger/2", 2, Path.cwd() / "runs/quake/2"]
    assert {ledger.find(name).name for name in names} == {"quake/2"}
    assert ledger.find("runs/quake").name == ledger.find("quake").name == "quake/4"
    shutil.copytree("runs/quake", "runs/other")
    shutil.copytree("runs/quake", "other")
    assert (ledger.find("other/1").out, ledger.find("runs/other/1").name) == (Path("other"), "runs/other/1")
    shutil.rmtree("other")
    assert ledger.compare("other/1", 2).names == ("other/1", "other/2")
    for name, message in {
        "2": "could be 'other/2', 'quake/2'",
        "quake/9": "no run 9 in",
        "moa": "no run 'moa'",
    }.items():
        with pytest.raises(InputError, match=message):
            ledger.find(name)


def test_the_leaderboard_ranks_like_with_like_and_says_what_changed(command):
    go("metric=f1_micro", out="runs/f1")
    go(out="runs/demo", data=None)
    board = ledger.leaderboard().set_index("run")
    assert board["differs"][[f"quake/{number}" for number in (1, 2, 3, 4)]].tolist() == [
        "lightgbm, logistic",
        "as 1, but -lightgbm, logistic.C=1e-05",
        "as 1, but +bayes",
        "as 1, but seed=1",
    ]
    assert board["rank"][["quake/2", "quake/4", "f1/1", "demo/1"]].tolist() == [3, 1, 1, 1]
    assert board["board"].unique().tolist()[1:] == ["earthquake, f1_micro", "earthquake, logloss (generated data)"]
    assert f"{board['cv']['quake/2']:.5g}" in command("leaderboard runs/quake")
    with pytest.raises(InputError, match="generated data"):
        ledger.record_public("demo", 0.5)
    with pytest.raises(InputError, match="different metrics"):
        ledger.compare("quake/1", "f1")
    assert ledger.compare("quake/2", "f1", metric="f1_micro").scores[1] == pytest.approx(board["cv"]["f1/1"])


def test_runs_on_other_labels_are_kept_apart():
    labels = Path("data/train_labels.csv")
    labels.write_text(labels.read_text().replace(",1\n", ",2\n", 1))
    go()
    assert ledger.leaderboard()["board"].nunique() == 2
    with pytest.raises(InputError, match="on different data"):
        ledger.blend(5, 1)
    with pytest.raises(InputError, match="other ids or labels than quake/1"):
        ledger.compare(1, 2, data="data")


def test_a_damaged_entry_is_listed_and_can_be_pruned():
    Path("runs/quake/ledger/2/summary.json").write_text("{")
    assert "missing or damaged" in ledger.leaderboard().set_index("run")["differs"]["quake/2"]
    ledger.prune(2)
    assert len(ledger.leaderboard()) == 3


def test_text_stays_text_in_a_spreadsheet(command):
    go("", out="runs/=cmd")
    command("leaderboard --csv board.csv")
    assert "'=cmd/1" in pd.read_csv("board.csv")["run"].tolist()


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"workers": 2}, {"folds": {"count": 10}}, ["folds.count=10"]),
        ({}, {"blend": {"models": [], "method": "equal"}}, ["blend.method=equal"]),
        (
            {"models": dict.fromkeys("abcde")},
            {"seed": 1, "models": dict.fromkeys("axy")},
            ["seed=1", "+x", "+y", "-4 models"],
        ),
        ({"models": {"a": {}}}, {"models": {"a": dict.fromkeys("wxyz", 1)}}, ["4 settings of a"]),
        ({"refit": True}, {}, ["refit=default"]),
        ({"models": {"a": {"use": "knn", "k": 3}}}, {"models": {"a": {"use": "svm", "C": 1}}}, ["a=svm"]),
        ({"models": {"a": {}}}, {"models": {"b": {"use": "svm"}}, "features": {"f": []}}, ["+b", "-a"]),
        (
            {"features": {"f": [{"use": "pca", "n": 2}]}},
            {"features": {"f": [{"use": "pca"}]}},
            ["features.f.0.n=default"],
        ),
        ({"data": {"drop": list("abcd")}}, {"data": {"drop": list("bcde")}}, ["data.drop +e -a"]),
        ({"decision": {"use": "threshold"}}, {"note": "x" * 99}, ["decision=default", f"note={'x' * 39}…"]),
    ],
)
def test_differences_are_short(old, new, expected):
    assert differences(old, new) == expected


def test_public_scores(command):
    assert "The one public score" in command("public quake/1 -6.85")
    assert "pairs in the same order" in command("public 2 -7")
    command("public 1 --forget")
    assert ledger.leaderboard().set_index("run")["public"].dropna().to_dict() == {"quake/2": -7}
    assert "cannot be nan" in command("public 1 nan")


def test_tracking_in_words():
    cv = np.array([0.1, 0.2, 0.3, 0.4, 0.5])
    assert re.search("0.1 above CV.* 9 of 10 .* 0.90.* CV tracks", ledger.tracking(cv, [0.3, 0.2, 0.4, 0.5, 0.6]))
    assert re.search("0 of 10 .* does not track", ledger.tracking(cv, cv[::-1]))
    assert "too few" in ledger.tracking(cv[:3], cv[:3] - 0.01)


def test_compare(command):
    found = ledger.compare(2, 1)
    assert found.scores == pytest.approx((ledger.find(2).summary.cv, ledger.find(1).summary.cv))
    assert found.better == "quake/1"
    assert re.search("may be noise.*different folds.*seed=1", command("compare 1 4"), re.DOTALL)
    assert "score the same" in command("compare 1:lightgbm 3:lightgbm")
    assert "Did you mean 'lightgbm'" in command("compare 1:lightgmb 3")


def test_a_blend_is_what_one_run_of_all_the_models_gives_and_needs_no_cache(week):
    shutil.rmtree("runs/quake/cache")
    top = Path("runs/quake/submission.csv").read_bytes()
    entry = ledger.blend(1, 3)
    assert list(entry.summary.models) == ["1:lightgbm", "1:logistic", "3:bayes"]
    assert entry.summary.cv == pytest.approx(ledger.find(3).summary.cv)
    assert entry.submission.read_bytes() == week[1][2]
    assert Path("runs/quake/submission.csv").read_bytes() == top
    assert ledger.find("quake").number == 4
    assert not Path("runs/quake/cache/fits").exists()
    ledger.prune(1, 3)
    assert ledger.blend(entry, 2, out="runs/final").summary.cv < ledger.find("quake/2").summary.cv


def test_blend_takes_settings_and_single_models_but_not_other_folds(command):
    assert "In the ledger as quake/5" in command("blend 1:lightgbm 2 --set blend.method=equal")
    assert {name: line.weight for name, line in ledger.find(5).summary.models.items()} == {
        "1:lightgbm": 0.5,
        "2:logistic": 0.5,
    }
    refusal = command("blend 1 4")
    assert "on different folds" in refusal
    go(f"seed=1 {re.search('folds.file=.*parquet', refusal)[0]}")
    assert ledger.blend(1, 6).number == 7


def test_old_entries_outlive_their_models_their_data_path_and_a_busy_out():
    recipe = Path("runs/quake/ledger/1/recipe.yaml")
    recipe.write_text(recipe.read_text().replace("use: lightgbm", "use: gone.py:Model"))
    summary = Path("runs/quake/ledger/1/summary.json")
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"data": "/moved"}))
    with pytest.raises(InputError, match="no longer at /moved"):
        ledger.compare(1, 2)
    with filelock.FileLock("runs/quake/cache/lock"):
        assert ledger.blend(1, 2, data="data").number == 5
        with pytest.raises(InputError, match="Another run"):
            ledger.prune(2)


def test_an_out_from_before_the_ledger_is_one_run_and_is_kept(week):
    as_before_the_ledger(shutil.copytree("runs/quake", "runs/old"))
    assert ledger.leaderboard()["board"].nunique() == 1
    assert ledger.compare("old", "quake/4").p_value == 1
    assert not Path("runs/old/ledger").exists()
    go(out="runs/old")
    assert ledger.find("old/1").submission.read_bytes() == week[1][3]
    assert ledger.find("old").number == 2


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_exported_predictions_come_back_as_they_left(command, kind):
    command("export-oof 2 shared" + " --parquet" * (kind == "parquet"))
    files = f"shared/logistic.oof.{kind} shared/logistic.test.{kind} --folds shared/folds.{kind}"
    assert "In the ledger as quake/5" in command(f"import-oof 1 {files} --name theirs")
    assert ledger.find(5).summary.cv == pytest.approx(ledger.find(2).summary.cv)
    assert ledger.find(5).submission.read_bytes() == ledger.find(2).submission.read_bytes()
    assert "5:theirs" in ledger.blend(1, 5).summary.models
    assert go(f"seed=7 folds.file=shared/folds.{kind}").folds == ledger.find(1).summary.folds


def test_an_import_is_matched_by_id_and_the_truth_is_ignored():
    ledger.export_oof("1:lightgbm", "shared")
    theirs = pd.read_csv("shared/lightgbm.oof.csv").merge(pd.read_csv("data/train_labels.csv")).sample(frac=1)
    theirs.assign(fold=10 - theirs["fold"]).rename(columns=str.upper).iloc[:, ::-1].to_csv("oof.csv", sep=";")
    entry = ledger.import_oof(1, "oof.csv", "shared/lightgbm.test.csv")
    assert entry.summary.cv == pytest.approx(ledger.find(1).summary.models["lightgbm"].cv)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(fold=np.roll(table["fold"], 1)), "on other folds than quake/1"),
        (lambda table: table.drop(columns="fold"), "Say which folds"),
        (lambda table: table[1:], "no prediction for the ids"),
        (lambda table: pd.concat([table, table[:1]]), "repeat"),
        (lambda table: table.assign(building_id=table.index.astype(str) + "x"), "'0x'.* are unknown"),
        (lambda table: table.rename(columns={"1": "low"}), "columns must be '1', '2', '3'"),
        (lambda table: table.assign(**{"1": table["1"] - 1}), "Give probabilities"),
        (lambda table: table.assign(**{"1": "high"}), "1 is 'high' for the id"),
        (lambda table: table.assign(**{"1": 0.9}), "do not sum to 1"),
        (lambda table: table.assign(**{"1": table["1"].shift()}), "missing or infinite"),
    ],
)
def test_a_wrong_import_is_refused(change, message):
    ledger.export_oof("1:lightgbm", "shared")
    change(pd.read_csv("shared/lightgbm.oof.csv")).to_csv("oof.csv", index=False)
    with pytest.raises(InputError, match=message):
        ledger.import_oof(1, "oof.csv", "shared/lightgbm.test.csv")
    assert len(ledger.leaderboard()) == 4


@pytest.mark.parametrize(
    ("kind", "columns", "expected"),
    [
        ("binary", {"pred": 0.25}, [0.75, 0.25]),
        ("binary", {"no": 0.25}, [0.25, 0.75]),
        ("regression", {"oof": 7.0}, [7]),
        ("multioutput", {"q": 2.0, "note": "x", "p": 1.0}, [1, 2]),
    ],
)
def test_imported_columns_are_found_beside_the_truth(make_table, kind, columns, expected):
    data = make_table(kind)
    frame = data.labels.assign(**columns).rename_axis("id")[::-1]
    frame.reset_index().sample(frac=1).to_parquet("oof.parquet")
    found = as_prediction(read_by_id(Path("oof.parquet"), data), data, like=pd.DataFrame())
    assert found.index.equals(data.ids)
    assert (found == expected).all(axis=None)
    with pytest.raises(InputError, match="the truth itself"):
        as_prediction(data.labels, data, like=pd.DataFrame())


def test_imported_lists_keep_items_that_our_models_never_named():
    data, ours = Data.of(pd.DataFrame(index=[7])), pd.DataFrame({"item": pd.Categorical(["a"]), "place": [1]}, [7])
    theirs = pd.DataFrame({"item": ["b", "a"], "place": [1.0, 2.0]}, [7, 7])
    assert as_prediction(theirs, data, ours).to_numpy().tolist() == [["b", 1], ["a", 2]]
    with pytest.raises(InputError, match="place must hold int64"):
        as_prediction(theirs.assign(place=1.5), data, ours)


@pytest.mark.parametrize("ids", [pd.Index([10, 11, 12, 13], name="id"), pd.Index(["10", "11", "12", "13"])])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_teammates_fold_column_is_matched_by_id(ids, kind):
    theirs, data = pd.DataFrame({"ID": [13, 12, 99, 11, 10], "Fold": [1, 2, 1, 1, 2]}), Data.of(pd.DataFrame(index=ids))
    getattr(theirs, f"to_{kind}")(path := Path(f"theirs.{kind}"), index=False)
    folds = read_folds(path, data)
    assert [split.valid.tolist() for split in folds] == [[1, 3], [0, 2]]
    folds.save(Path("ours.parquet"))
    assert read_folds(Path("ours.parquet"), data).fingerprint == folds.fingerprint
    theirs.assign(Fold=[1, 2, 1, "l", 2]).to_csv("typo.csv", index=False)
    with pytest.raises(InputError, match="fold is 'l' for the id '11'"):
        read_folds(Path("typo.csv"), data)
    with pytest.raises(InputError, match="do not cover the ids"):
        read_folds(path, Data.of(pd.DataFrame(index=pd.Index([10, 11, 12, 13, 14], name="id"))))


def test_repeated_folds_need_their_file():
    go("folds.repeats=2 models.lightgbm=null")
    folds, oof, test, _ = ledger.export_oof(5, "shared")
    with pytest.raises(InputError, match="Give their file with --folds"):
        ledger.import_oof(5, oof, test)
    assert ledger.import_oof(5, oof, test, folds=folds).summary.cv == pytest.approx(ledger.find(5).summary.cv)


def test_pruning_asks_and_spares_the_best_the_latest_and_the_public(command, monkeypatch):
    worse = [entry.name for entry in ledger.all_but_best("quake", keep=1)]
    assert len(worse) == 2
    ledger.record_public(next(name for name in worse if name != "quake/2"), 0.7)
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert command("prune quake --keep 1") == 1
    assert len(ledger.leaderboard()) == 4
    fits = set(Path("runs/quake/cache/fits").iterdir())
    assert "Removed quake/2." in command("prune quake --keep 1 --yes")
    assert len(fits - set(Path("runs/quake/cache/fits").iterdir())) == 3
    assert "is the latest run" in command("prune quake --yes")
    ledger.prune(ledger.blend(1, 3))
    assert ledger.blend(1, 3).number == 6


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "ledger.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), names)
    assert names["found"].better == "quake/1"
    assert names["paired"].better == "second"
