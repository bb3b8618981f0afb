"""Against a real `dask scheduler` and two `dask worker`s."""

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

import pipelines
from competitions.earthquake.competition import Earthquake
from tests.servers import dask, free_port, is_gone, running, until
from toolkit import Constant, Deadline, Engine, InputError, cross_validate, make_folds, store

pytestmark = pytest.mark.xdist_group("cluster")

MINE = """
import os
from toolkit import Constant, store

class Mine(Constant):
    def fit(self, data):
        self.details_ = {"host": os.getppid(), "cache": str(store.cache_folder())}
        return super().fit(data)
"""


@pytest.fixture(scope="module")
def there(tmp_path_factory):
    """Stands for the other machines' disks."""
    return tmp_path_factory.mktemp("there")


@pytest.fixture(scope="module")
def address(there):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with (
        dask(there, "scheduler", "scheduler", "--port", port),
        dask(there, "first", "worker", address, "--nthreads", 1),
        dask(there, "second", "worker", address, "--nthreads", 1),
    ):
        until(lambda: all("Registered to" in (there / f"{name}.log").read_text() for name in ("first", "second")))
        yield address


@pytest.fixture(scope="module")
def cluster(address):
    from toolkit.cluster import Cluster

    with Cluster(address) as cluster:
        yield cluster


def test_a_recipe_gives_the_same_submission_and_its_fits_come_back(address, there, tmp_path):
    (download := tmp_path / "download").mkdir()
    Earthquake(demo_rows=400).demo(download)
    (tmp_path / "mine.py").write_text(MINE)
    settings = {"workers": 0, "models.mine": f"{tmp_path}/mine.py:Mine", "blend.method": "equal"}
    pipelines.run("earthquake", download, here := tmp_path / "here", preset="tiny", settings=settings, quiet=True)
    out, logged = tmp_path / "out", len((there / "first.log").read_text())
    summary = pipelines.run(here / "recipe.yaml", download, out, settings={"cluster": address}, quiet=True)

    assert {line.status for line in summary.models.values()} == {"finished"}
    for name in ("submission.csv", "predictions/lightgbm.test.parquet", "predictions/logistic.oof.parquet"):
        assert (out / name).read_bytes() == (here / name).read_bytes()
    assert address not in (out / "recipe.yaml").read_text()
    assert {fit.name for fit in out.glob("cache/fits/*")} == {fit.name for fit in here.glob("cache/fits/*")}
    models = [store.read_object(path) for path in out.glob("cache/fits/*/model.pkl")]
    caches = [model.details_["cache"] for model in models if type(model).__name__ == "Mine"]
    assert len(caches) == 3
    assert all(Path(cache).is_relative_to(there) for cache in caches)
    assert (there / "first.log").read_text()[logged:].count("Starting Worker plugin") == 2  # the pool, and the data
    until(lambda: not any(Path(cache).parent.exists() for cache in caches))


def test_trials_run_there_too(address, tmp_path):
    (tmp_path / "mine.yaml").write_text("competition: earthquake\ndata: {demo_rows: 300}\nmodels: {a: ridge}")
    settings = {"folds.count": 2, "tune.prune": False, "cluster": address}
    assert pipelines.tune(tmp_path / "mine.yaml", out=tmp_path, trials=3, settings=settings, quiet=True).trials == 3
    assert len(list(tmp_path.glob("cache/fits/*/model.pkl"))) == 3 * 2


def test_folds_get_the_threads_that_they_would_here(address, monkeypatch):
    from toolkit.cluster import Cluster

    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    with Cluster(address, local=2) as cluster:
        assert (cluster.count, cluster.submit(os.getenv, "OPENBLAS_NUM_THREADS").result()) == (2, "3")


def test_a_fit_in_the_cache_only_predicts_new_test_rows(cluster, make_table, tmp_path):
    @dataclass
    class Stamped(Constant):
        def fit(self, data):
            self.details_ = {"at": time.time()}
            return super().fit(data)

    data = make_table()
    first = cross_validate(Stamped(), data, cache=tmp_path, workers=0)
    (second,) = Engine(data, first.folds, data.unlabelled(), cache=tmp_path, workers=cluster).run([("a", Stamped())])
    assert second.detail("at") == first.detail("at")
    assert len(second.test) == len(data)
    assert [fit.folder for _, fit in sorted(second.fits.items())] == first.folders


def test_other_code_on_a_worker_is_refused_and_nothing_is_cached(cluster, there, make_table, tmp_path, monkeypatch):
    for folder, value in ((there, 1), (tmp_path, 2)):
        (folder / "drifted.py").write_text(f"from toolkit import Constant\nclass Model(Constant): value = {value}\n")
    monkeypatch.syspath_prepend(tmp_path)
    from drifted import Model

    engine = Engine(data := make_table(), make_folds(data, 2), cache=tmp_path / "cache", workers=cluster)
    with pytest.raises(InputError, match="has another version of 'drifted'"):
        list(engine.run([("drifted", Model())]))
    assert not list(tmp_path.glob("cache/fits/*/*"))


def test_media_must_be_visible(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_paths", [])
    (picture := tmp_path / "cat.jpg").touch()
    cluster.need_media(pd.DataFrame({"picture": [str(picture), None]}))
    assert cluster.submit(picture.exists).result()
    picture.unlink()
    with pytest.raises(InputError, match=r"cannot see .*cat\.jpg"):
        cluster.submit(int).result()


def test_a_deadline_kills_the_folds_that_are_running(cluster, make_table, tmp_path):
    @dataclass
    class Endless(Constant):
        def fit(self, data):
            (tmp_path / str(os.getpid())).touch()
            time.sleep(600)

    class WhenBothRun(Deadline):
        left = property(lambda self: -1 if len(list(tmp_path.iterdir())) == 2 else 1e9)

    engine = Engine(data := make_table(), make_folds(data, 2), workers=cluster, deadline=WhenBothRun())
    (run,) = engine.run([("endless", Endless())])
    assert run.late
    until(lambda: all(is_gone(pid.name) for pid in tmp_path.iterdir()))


def test_a_killed_worker_costs_only_its_fold_and_gets_the_data_again(cluster, make_table, tmp_path):
    @dataclass
    class Deadly(Constant):
        def fit(self, data):
            (tmp_path / str(time.time_ns())).touch()
            if "00000" not in data.ids and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(600)
            return super().fit(data)

    engine = Engine(data := make_table(), make_folds(data, 4), workers=cluster)
    (run,) = engine.run([("deadly", Deadly())])
    assert run.finished
    assert len(list(tmp_path.glob("[0-9]*"))) == 4 + 1
    rows, meeting = cluster.share(len(data)), tmp_path / "meeting"
    meeting.mkdir()

    def meet():
        (meeting / str(os.getppid())).touch()
        while len(list(meeting.iterdir())) < 2:
            time.sleep(0.05)
        return rows()

    until(lambda: cluster._slots() == 2)  # its nanny has started it again
    assert [job.result(120) for job in [cluster.submit(meet), cluster.submit(meet)]] == [len(data)] * 2


def test_a_worker_that_is_shut_down_hands_its_job_on(cluster, tmp_path):
    def job():
        if not any(tmp_path.iterdir()):
            (tmp_path / str(os.getppid())).touch()
            time.sleep(600)
        return os.getppid()

    future, client = cluster.submit(job), cluster._client
    first = int(until(lambda: list(tmp_path.iterdir()))[0].name)
    client.restart_workers([worker for worker, pid in client.run(os.getpid).items() if pid == first], timeout=120)
    assert future.result(120) != first


def test_a_client_that_crashes_leaves_nothing_on_the_workers(address, tmp_path):
    script = f"""
import os, pathlib, time
from toolkit.cluster import Cluster
def job():
    pathlib.Path({str(tmp_path)!r}, str(os.getpid())).symlink_to(os.environ["COMPKIT_SHARED"])
    time.sleep(600)
Cluster({address!r}).submit(job).result()
"""
    with running(sys.executable, "-c", script):
        (note,) = until(lambda: list(tmp_path.iterdir()))
        assert note.exists()
    until(lambda: is_gone(note.name) and not note.exists())


def test_a_cluster_that_is_empty_lost_or_absent_is_named(tmp_path, monkeypatch):
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with dask(tmp_path, "scheduler", "scheduler", "--port", port) as scheduler:
        from toolkit import cluster

        until(lambda: "Scheduler at" in (tmp_path / "scheduler.log").read_text())
        with cluster.Cluster(address) as workers:
            with monkeypatch.context() as patch, pytest.raises(InputError, match="has no workers"):
                patch.setattr(cluster, "PATIENCE_SECONDS", 0)
                workers.submit(int).result()
            job = workers.submit(int)
            until(lambda: workers._client.futures)
            scheduler.kill()
            with pytest.raises(InputError, match="Lost the scheduler"):
                job.result(120)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    for wrong in (address, "nonsense://127.0.0.1"):
        with pytest.raises(InputError, match="No Dask scheduler answers at"):
            cluster.Cluster(wrong)
