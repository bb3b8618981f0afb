"""Full disks, damaged files, a second run and Ctrl-C: each gives a clear error or a rebuild, and loses nothing."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import psutil
import pytest

import pipelines
from competitions.earthquake.competition import Earthquake
from pipelines import cli
from tests.servers import COMPKIT, is_gone, running, until
from toolkit import Decoded, InputError, Workers, decode_once, store

pytestmark = pytest.mark.xdist_group("faults")

CONFIG = """
competition: earthquake
workers: 0
folds: {count: 2}
tune: {prune: false}
models:
  linear: {use: ridge, alpha: 1.0e+5, features: [{use: target_encode, columns: [geo_level_1_id]}]}
"""
STALLS = """
import os, pathlib, time
from dataclasses import dataclass
from toolkit import Constant

@dataclass
class Stalls(Constant):
    stage: int = 0

    def fit(self, data):
        if self.stage == 2:
            pathlib.Path(os.environ["STALLED"]).touch()
            time.sleep(600)
        return super().fit(data)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds a config, its download, and an OUT that has been tuned and run."""
    home = tmp_path_factory.mktemp("home")
    (home / "download").mkdir()
    Earthquake(demo_rows=300).demo(home / "download")
    (home / "mine.yaml").write_text(CONFIG)
    pipelines.tune(home / "mine.yaml", home / "download", home / "out", trials=2, quiet=True)
    pipelines.run(home / "mine.yaml", home / "download", home / "out", quiet=True)
    return home


@pytest.fixture
def out(home, tmp_path):
    return shutil.copytree(home / "out", tmp_path / "out")


@pytest.fixture
def go(home, out, monkeypatch):
    """Runs a command on a copy of that OUT, and gives its error."""

    def go(verb, *words):
        where = [home / "mine.yaml", "--data", home / "download", "--out", out]
        monkeypatch.setattr(sys, "argv", ["compkit", verb, *map(str, [*where, *words])])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return go


def contents(folder, pattern="*"):
    return {file: file.read_bytes() for file in folder.rglob(pattern) if file.is_file()}


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", ["*.pkl", "valid.parquet", "submission.csv", "report.html", "summary.json"])
def test_a_full_disk_is_named_and_harms_no_earlier_file(go, out, monkeypatch, name):
    rename, fits = Path.replace, contents(out / "cache" / "fits")

    def full(partial, path):
        if Path(path).match(name):
            os.truncate(partial, 1)
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(partial, path)

    earlier = contents(out, name)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        error = go("run", "--set", "seed=1")
    assert error.startswith(f"Error: Cannot write {out}")
    assert "No space left on device" in error
    assert (earlier | fits).items() <= contents(out).items()
    assert not contents(out, ".*")


def test_a_disk_that_really_refuses_stops_a_run_and_a_study_which_then_go_on(go, out, capsys):
    submission = (out / "submission.csv").read_bytes()
    with files_of_at_most(200):
        errors = go("run", "--set", "seed=1"), go("tune", "--trials", 3)
    assert "Cannot write" in errors[0]
    assert "study.db" in errors[1]
    assert "\n" not in "".join(errors)
    assert (out / "submission.csv").read_bytes() == submission
    assert go("tune", "--trials", 3) == 0
    assert "after 3 trials" in capsys.readouterr().out


DAMAGE = {
    "cut": lambda data: data[: len(data) // 2],
    "garbage": lambda data: np.random.default_rng(0).bytes(len(data)),
    "other JSON": lambda data: b"{}",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_kind_of_cached_file_is_rebuilt(go, out, damage):
    submission, fits = (out / "submission.csv").read_bytes(), sorted(out.glob("cache/fits/*"))
    names = ["model.pkl", "fit.json", "valid.parquet", "test-*.parquet"]
    files = [next(fit.glob(name)) for fit, name in zip(fits, names, strict=True)]
    for file in [*files, *out.glob("cache/shared/*"), out / "summary.json", out / "submission.csv"]:
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert go("run") == 0
    assert (out / "submission.csv").read_bytes() == submission
    store.verify(files[0])


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["*.npy", "*.json"])
def test_decoded_media_are_rebuilt(tmp_path, damage, kind):
    def decode(path):
        return Decoded({"pixels": np.arange(500)}, {"slices": 3})

    (scan := tmp_path / "scan").touch()
    decode_once(pd.Series([scan]), decode, Workers(0), tmp_path)
    (file,) = tmp_path.rglob(kind)
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    cases = decode_once(pd.Series([scan]), decode, Workers(0), tmp_path)
    assert (np.load(cases.files.at[0, "pixels"]).sum(), cases.facts.at[0, "slices"]) == (499 * 250, 3)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_winners_are_named_and_restored_from_the_study(go, out, damage):
    winners = (path := out / "tuned.json").read_bytes()
    path.write_bytes(DAMAGE[damage](winners))
    assert "tuned.json is damaged. Tune again" in go("run")
    assert go("tune", "--trials", 1) == 0
    assert path.read_bytes() == winners


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_study_is_named_and_left_as_it_is(go, out, damage):
    (path := out / "study.db").write_bytes(DAMAGE[damage](path.read_bytes()))
    before = contents(out)
    assert "study.db is damaged. Restore it" in go("tune", "--trials", 3)
    assert contents(out) == before


def test_a_second_run_is_refused_and_ctrl_c_keeps_a_study(home, tmp_path):
    (tmp_path / "mine.py").write_text(STALLS)
    (config := tmp_path / "mine.yaml").write_text(
        "competition: earthquake\nworkers: 1\ntune: {sampler: grid}\n"
        "models: {mine: {use: 'mine.py:Stalls', space: {stage: [0, 1, 2]}}}"
    )
    out, stalled = tmp_path / "out", tmp_path / "stalled"

    def winners():
        return (out / "tuned.json").exists() and len(store.read_json(out / "tuned.json")["models"]["mine"]["trials"])

    command = "env", "--default-signal=INT", f"STALLED={stalled}", *COMPKIT, "tune", config, "--out", out
    with running(*command, "--data", home / "download", stderr=subprocess.PIPE) as first:
        until(lambda: stalled.exists() and winners() == 2)
        before = contents(out)
        with pytest.raises(InputError, match="Another run is using"):
            pipelines.run(config, home / "download", out)
        assert contents(out) == before
        workers = psutil.Process(first.pid).children(recursive=True)
        for process in (*workers, first):  # as a terminal does
            process.send_signal(signal.SIGINT)
        assert first.wait() == 130
        assert len(workers) == 1
        assert is_gone(workers[0].pid)
        assert first.stderr.read().strip() == "Stopped. Finished work is kept, and the same command goes on from it."
    (name,) = optuna.get_all_study_names(storage := f"sqlite:///{out}/study.db")
    states = [trial.state.name for trial in optuna.load_study(study_name=name, storage=storage).trials]
    assert states == ["COMPLETE", "COMPLETE", "RUNNING"]
    assert winners() == 2
