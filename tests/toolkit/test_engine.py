import os
import time
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from toolkit import (
    Constant,
    Data,
    Deadline,
    Engine,
    Estimator,
    Featured,
    InputError,
    Seeds,
    Step,
    Workers,
    cross_validate,
    get_metric,
    make_folds,
)
from toolkit.store import read_json, write_json


@dataclass
class Counting(Constant):
    setting: int = 0
    fits: ClassVar[list] = []

    def fit(self, data):
        self.fits.append(len(data))
        return super().fit(data)

    def predict(self, data):
        assert data.truth is data.groups is data.auxiliary is None
        return super().predict(data)


@pytest.fixture
def fits():
    Counting.fits.clear()
    return Counting.fits


def runs_of(engine, **models):
    return {run.name: run for run in engine.run(models.items())}


@pytest.mark.parametrize("workers", [0, 2])
def test_matches_scikit_learn(workers):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 3))
    data = Data.of(x, y := x @ [1, 2, 3] + rng.normal(size=100))
    folds = make_folds(data)
    run = cross_validate(Estimator(Ridge(), inputs="codes"), data, folds, x[:7], workers=workers, refit=True)
    np.testing.assert_allclose(run.oof.iloc[:, 0], cross_val_predict(Ridge(), x, y, cv=folds), atol=1e-4)
    np.testing.assert_allclose(run.test.iloc[:, 0], Ridge().fit(x, y).predict(x[:7]), atol=1e-4)


def test_only_what_changed_is_trained_again(make_table, tmp_path, fits):
    data = make_table()
    folds = make_folds(data, 3)
    runs_of(Engine(data, folds, cache=tmp_path), a=Counting(1), b=Counting(2))
    runs_of(Engine(data, folds, cache=tmp_path), renamed=Counting(1), b=Counting(3))
    assert len(fits) == 9
    with_test = runs_of(Engine(data, folds, make_table(seed=1).unlabelled(), cache=tmp_path), a=Counting(1))
    assert len(fits) == 9
    assert len(with_test["a"].test) == 300


@pytest.mark.parametrize("file", ["fit.json", "valid.parquet", "model.pkl"])
def test_a_damaged_fold_is_trained_again(make_table, tmp_path, fits, file):
    data = make_table()
    first = cross_validate(Counting(), data, cache=tmp_path, workers=0)
    path = first.folders[1] / file
    path.write_bytes(path.read_bytes()[:40])
    assert cross_validate(Counting(), data, test=data, cache=tmp_path, workers=0).oof.equals(first.oof)
    assert len(fits) == 6


def test_a_later_format_is_refused_rather_than_misread(tmp_path):
    write_json(tmp_path / "fit.json", {"format": 99})
    with pytest.raises(InputError, match="later compkit"):
        read_json(tmp_path / "fit.json")


def test_features_are_built_once_for_each_fold(make_table, fits):
    @dataclass
    class Watched(Step):
        def fit(self, data):
            Counting.fits.append("step")

    data = make_table()
    runs_of(Engine(data, make_folds(data, 3)), a=Featured(Constant(), [Watched()]), b=Featured("ridge", [Watched()]))
    assert fits == ["step"] * 3


def test_a_model_that_fails_dies_or_overruns_sinks_no_other(make_table):
    @dataclass
    class Faulty(Constant):
        fault: str = ""

        def fit(self, data):
            faults = {"raises": lambda: 1 / 0, "dies": lambda: os._exit(1), "sleeps": lambda: time.sleep(600)}
            faults.get(self.fault, int)()
            return super().fit(data)

    data = make_table()
    with Workers(1) as workers:
        engine = Engine(data, make_folds(data, 3), workers=workers)
        runs = runs_of(engine, raises=Faulty("raises"), dies=Faulty("dies"), fine=Faulty())
        engine.deadline = Deadline.after(1)
        runs |= runs_of(engine, sleeps=Faulty("sleeps"))
    assert "ZeroDivisionError" in runs["raises"].stopped
    assert runs["dies"].stopped.startswith("failed")
    assert runs["sleeps"].stopped == "out of time"
    assert runs["fine"].finished


def test_an_unpromising_model_stops_after_one_fold(make_table, fits):
    data = make_table()
    (run,) = Engine(data, make_folds(data)).run([("poor", Counting())], promising=lambda run: False)
    assert (run.stopped, len(fits)) == ("pruned", 1)


def test_rows_that_are_never_validated_are_not_scored(make_table):
    data = make_table("regression", time=np.arange(300))
    run = cross_validate(Constant(), data, workers=0)
    assert run.oof.index.equals(data.ids[50:])
    assert run.score(get_metric("mae")) == pytest.approx(np.abs(data.y[50:] - run.oof.to_numpy()).mean())


def test_repeats_are_averaged(make_table):
    data = make_table("regression")
    run = cross_validate("ridge", data, make_folds(data, 2, repeats=2), workers=0)
    own = [fit.valid.loc["00000"].item() for fit in run.fits.values() if "00000" in fit.valid.index]
    assert run.oof.loc["00000"].item() == pytest.approx(np.mean(own))


@pytest.mark.parametrize(
    ("name", "trained"), [("ridge", 1), ("logistic", 1), ("svm", 1), ("knn", 1), ("forest", 3), ("mlp", 3)]
)
def test_only_random_models_are_trained_for_each_seed(make_table, name, trained):
    data = make_table(rows=60)
    averaged = Seeds(name, 3).fit(data)
    assert (
        len({model.predict(data).to_numpy().tobytes() for model in averaged.models_})
        == len(averaged.models_)
        == trained
    )
