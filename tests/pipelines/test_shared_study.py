"""One study in a real PostgreSQL server, with each OUT standing for a machine."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import optuna
import pytest
from optuna.trial import TrialState

import pipelines
from competitions.earthquake.competition import Earthquake
from tests.servers import COMPKIT, free_port, postgres, running, until
from toolkit import InputError
from toolkit.tuning.storage import open_storage

pytestmark = pytest.mark.xdist_group("shared study")

SECRET = "hunter2"
PASSWORD = f"{SECRET}@{{x}}/#:{SECRET}"
MINE = """
import os, pathlib, time
from dataclasses import dataclass
from toolkit import Estimator

@dataclass
class Mine:
    C: float = 1e-5
    space = {"C": {"low": 1e-5, "high": 1.0, "log": True}}

    def fit(self, data):
        if "STALL" in os.environ and self.C != 1e-5:
            pathlib.Path(os.environ["STALL"]).touch()
            time.sleep(600)
        self.model_ = Estimator("logistic", params={"C": self.C}).fit(data)

    def predict(self, data):
        return self.model_.predict(data)
"""


@pytest.fixture(scope="module")
def port():
    with postgres(PASSWORD) as port:
        yield port


@pytest.fixture
def config(tmp_path):
    (tmp_path / "download").mkdir()
    Earthquake(demo_rows=300).demo(tmp_path / "download")
    (tmp_path / "mine.py").write_text(MINE)
    (path := tmp_path / "mine.yaml").write_text(
        "competition: earthquake\nworkers: 0\nfolds: {count: 2}\nmetric: logloss\n"
        "tune: {prune: false, candidates: 0}\nmodels: {mine: 'mine.py:Mine'}\n"
    )
    return path


def test_machines_share_the_trials_and_finish_a_crashed_one(port, config, tmp_path, monkeypatch, capsys):
    url, download = f"postgresql://tuner:{PASSWORD}@127.0.0.1:{port}/postgres", tmp_path / "download"
    options, stalled = {"settings": {"tune.storage": url}}, tmp_path / "stalled"
    command = "tune", config, "--data", download, "--out", tmp_path / "a", "--trials", 8, "--set", f"tune.storage={url}"
    with (
        ThreadPoolExecutor(2) as threads,
        running("env", f"STALL={stalled}", *COMPKIT, *command, stdout=subprocess.PIPE) as first,
    ):
        until(stalled.exists)
        backend = open_storage(url).backend()
        study = optuna.load_study(study_name=optuna.get_all_study_names(backend)[0], storage=backend)
        others = [threads.submit(pipelines.tune, config, download, tmp_path / out, trials=8, **options) for out in "bc"]
        until(lambda: len(study.get_trials(states=[TrialState.COMPLETE])) == 7 or any(job.done() for job in others))
        assert not any(job.done() and job.result() for job in others)
        assert (crashed := study.trials[1]).state == TrialState.RUNNING
        first.kill()
        said, results = first.stdout.read(), [job.result() for job in others]

    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 8
    assert len({trial.params["C"] for trial in study.trials}) == 8
    assert study.trials[1].params == crashed.params
    assert len(list(tmp_path.glob("[abc]/cache/fits/*/fit.json"))) == 8 * 2
    assert {(result.trials, result.best) for result in results} == {(8, study.best_value)}
    assert study.best_trial.number > 0
    for out in "bc":
        winners = json.loads((tmp_path / out / "tuned.json").read_text())["models"]
        assert winners["mine"]["trials"][0]["settings"] == study.best_params
    summary = pipelines.run(config, download, tmp_path / "b", **options)
    assert summary.models["mine"].cv == pytest.approx(study.best_value)
    assert study.study_name in said
    assert SECRET not in said + "".join(capsys.readouterr())
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgresql://tuner:{secret}@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgres://tuner@127.0.0.1:{port}/absent?password={escaped}", '"absent" does not exist'),
        ("postgresql+psycopg2://tuner:{escaped}@127.0.0.1:{closed}/postgres", "Connection refused"),
        ("postgresql://tuner:{escaped}@127.0.0.1:{port}/postgres?sslmdoe=on", "sslmdoe"),
        ("mysql://tuner:{secret}@127.0.0.1:{closed}/studies", "must be a URL like postgresql://"),
    ],
)
def test_a_wrong_url_gets_one_line_without_its_password(port, config, tmp_path, url, message):
    url = url.format(secret=SECRET, escaped=quote(PASSWORD, safe=""), port=port, closed=free_port())
    with pytest.raises(InputError, match=message) as error:
        pipelines.tune(config, tmp_path / "download", tmp_path / "out", settings={"tune.storage": url}, quiet=True)
    assert SECRET not in str(error.value)
    assert "\n" not in str(error.value)
