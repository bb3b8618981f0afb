import ctypes
import os
import signal
import sys
import time
from dataclasses import dataclass, replace
from traceback import format_exception

import numpy as np
import pytest

from tests.servers import is_gone, running, until
from toolkit import Constant, Deadline, Engine, Workers, make_folds


@pytest.fixture(scope="module")
def workers():
    with Workers(2) as workers:
        yield workers


def test_a_killed_worker_costs_only_its_fold(workers, make_table, tmp_path):
    @dataclass
    class Unlucky(Constant):
        def fit(self, data):
            (tmp_path / f"fit {time.time_ns()}").touch()
            if "00000" not in data.ids and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            while not (tmp_path / "killed").exists():  # so the other fold is under way when it happens
                time.sleep(0.01)
            return super().fit(data)

    (run,) = Engine(data := make_table(), make_folds(data, 2), workers=workers).run([("unlucky", Unlucky())])
    assert run.finished
    assert len(list(tmp_path.glob("fit *"))) == 2 + 1


def test_each_kind_of_failure_is_reported_and_sinks_no_other(workers, make_table):
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def awkward():
        raise Awkward("will not ", "unpickle")

    @dataclass
    class Faulty(Constant):
        fault: object = print

        def fit(self, data):
            self.fault()
            return super().fit(data)

    faults = {
        "its worker crashed (Segmentation fault)": lambda: ctypes.string_at(0),
        "MemoryError": lambda: np.ones(2**55),
        "FileNotFoundError": lambda: os.stat("absent weights"),  # noqa: PTH116
        "Awkward: will not unpickle": awkward,
    }
    engine = Engine(data := make_table(), make_folds(data, 2, holdout=True), workers=workers)
    models = {name: Faulty(fault) for name, fault in faults.items()} | {"prints": Faulty()}
    runs = {run.name: run for run in engine.run(models.items())}
    assert runs["prints"].finished
    assert [name for name in faults if name not in runs[name].stopped] == []
    assert "in fit" in "".join(format_exception(runs["MemoryError"].error))


def test_cancelling_kills_one_job_and_spares_the_other(workers, tmp_path):
    def job(name):
        (tmp_path / f"{name} {os.getpid()}").touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.01)
        return os.getpid()

    doomed, spared = workers.submit(job, "doomed"), workers.submit(job, "spared")
    until(lambda: len(list(tmp_path.iterdir())) == 2)
    pids = dict(file.name.split() for file in tmp_path.iterdir())
    doomed.cancel()
    until(lambda: is_gone(pids["doomed"]))
    (tmp_path / "go").touch()
    assert spared.result() == int(pids["spared"])


def test_a_fold_that_outlives_its_pruned_model_does_not_trouble_the_next_call(workers, make_table, tmp_path):
    @dataclass
    class Held(Constant):
        def fit(self, data):
            while last not in data.ids and not (tmp_path / "go").exists():
                time.sleep(0.01)
            return super().fit(data)

    folds = make_folds(data := make_table(), 4)
    engine, last, asked = Engine(data, folds, workers=workers), data.ids[folds.splits[3].valid[0]], []
    (pruned,) = engine.run([("held", Held())], lambda run: len(run.fits) < 3)
    (tmp_path / "go").touch()
    (run,) = engine.run([("next", Constant())], lambda run: asked.append(run.name) or True)
    assert (pruned.stopped, run.finished, set(asked)) == ("pruned", True, {"next"})


@pytest.mark.parametrize(("seconds", "finished"), [([3.5, 0, 0, 0], 4), ([5, 5, 5, 5], 2), ([9, 9, 9, 9], 1)])
def test_a_slow_start_is_not_taken_for_a_slow_model(make_table, seconds, finished):
    class Frozen(Deadline):
        left = property(lambda self: 6)

    def timed(run):
        run.fits = {fold: replace(fit, seconds=seconds[fold]) for fold, fit in run.fits.items()}

    engine = Engine(data := make_table(), make_folds(data, 4), deadline=Frozen(), on_fold=timed)
    (run,) = engine.run([("constant", Constant())])
    assert (len(run.fits), run.late) == (finished, finished < 4)


def test_with_a_refit_no_fold_predicts_the_test_rows(make_table):
    data = make_table("regression")
    (run,) = Engine(data, make_folds(data, 2), data.unlabelled(), refit=True).run([("constant", Constant())])
    assert [fit.test is None for _, fit in sorted(run.fits.items())] == [True, True, False]
    np.testing.assert_allclose(run.test, data.y.mean())


def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    script = f"""
import os, pathlib, time, toolkit
def job(folder):
    pathlib.Path({str(tmp_path)!r}, str(os.getpid())).symlink_to(folder)
    time.sleep(600)
(workers := toolkit.Workers(1)).submit(job, workers.folder).result()
"""
    with running(sys.executable, "-c", script) as parent:
        (note,) = until(lambda: list(tmp_path.iterdir()))
        parent.kill()
        until(lambda: is_gone(note.name) and not note.exists())
