"""What every table model must do, on every kind of task that it takes."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from toolkit import Constant, Estimator, get_metric
from toolkit.models.catalogue import MODELS
from toolkit.models.classics import CLASSICS
from toolkit.settings import changed, locate
from toolkit.tuning import spaces
from toolkit.tuning.settings import default_space

KINDS = ["binary", "multiclass", "multilabel", "regression", "multioutput"]
CLASSIFIERS = {"perceptron", "naive_bayes", "logistic", "one_vs_rest"}
TABLE_MODELS = [
    "lightgbm",
    "xgboost",
    "catboost",
    "kernel",
    "gaussian_process",
    "wide_linear",
    "dense",
    "resnet",
    "tabm",
    "cnn",
    "one_vs_rest",
    "chain",
    "powerset",
]
NET = {"epochs": 8, "width": 32, "learning_rate": 0.02}
SMALL = {
    **dict.fromkeys(["lightgbm", "xgboost", "catboost"], {"rounds": 30, "learning_rate": 0.2, "patience": 10}),  # noqa: RUF024
    **dict.fromkeys(["dense", "resnet", "tabm", "cnn"], NET),
    **{name: {"model": "logistic"} for name in ("one_vs_rest", "chain", "powerset")},
    **{name: {"n_estimators": 15} for name in ("forest", "extra_trees", "adaboost")},
    "gaussian_process": {"steps": 8, "cell_rows": 120},
    "mlp": {"learning_rate_init": 0.02, "max_iter": 150},
}


def takes(name, kind):
    if name in ("chain", "powerset"):
        return kind == "multilabel"
    return name not in CLASSIFIERS or kind not in ("regression", "multioutput")


def build(name):
    return (
        Estimator(name, params=SMALL.get(name, {})) if name in CLASSICS else locate(MODELS[name])(**SMALL.get(name, {}))
    )


every_model = pytest.mark.parametrize("name", [*TABLE_MODELS, *CLASSICS])


@pytest.mark.parametrize(("name", "kind"), [(n, k) for n in [*TABLE_MODELS, *CLASSICS] for k in KINDS if takes(n, k)])
def test_learns_and_answers_in_shape(make_table, name, kind):
    train, test = make_table(kind), make_table(kind, seed=1)
    model = pickle.loads(pickle.dumps(build(name).fit(train)))
    prediction = model.predict(test.unlabelled())
    assert prediction.index.equals(test.ids)
    assert list(prediction.columns) == train.task.columns
    if train.task.kind == "regression":
        rmse = get_metric("rmse")
        assert rmse(test, prediction) < 0.75 * rmse(test, Constant().fit(train).predict(test))
    else:
        assert get_metric("auc")(test, prediction) > 0.8
        assert prediction.min(axis=None) >= 0
        assert prediction.max(axis=None) <= 1
    if train.task.classes:
        np.testing.assert_allclose(prediction.sum(axis=1), 1, atol=1e-5)


@every_model
def test_is_repeatable_and_reads_columns_and_categories_by_name(make_table, name):
    train = make_table("multilabel" if name in ("chain", "powerset") else "binary")
    model, rows = build(name), train.rows
    first = copy.deepcopy(model).fit(train).predict(train)
    reordered = rows.assign(colour=pd.Categorical(rows["colour"], ["green", "unused", "red", "None"]))[
        rows.columns[::-1]
    ]
    pd.testing.assert_frame_equal(model.fit(train).predict(train.with_rows(reordered)), first)
    assert np.isfinite(model.predict(train.with_rows(rows.assign(colour="only in test"))).to_numpy()).all()


@pytest.mark.parametrize("name", [name for name in [*TABLE_MODELS, *CLASSICS] if takes(name, "multiclass")])
@pytest.mark.parametrize("absent", [[1], [0, 1]])
def test_keeps_a_class_that_the_fold_lacks(make_table, name, absent):
    data = make_table("multiclass")
    prediction = build(name).fit(data.take(~np.isin(data.y, absent))).predict(data)
    assert list(prediction.columns) == ["1", "3", "6"]
    assert prediction["3"].mean() < 0.15


@pytest.mark.parametrize(
    "name", ["lightgbm", "xgboost", "catboost", "kernel", "gaussian_process", "wide_linear", "dense", "ridge", "forest"]
)
def test_heeds_row_weights(make_table, name):
    data = make_table("regression")
    misleading = np.arange(len(data)) % 2 == 1
    truth = data.truth.add(misleading * 50, axis=0)
    weighted = replace(data, truth=truth, weights=pd.Series(np.where(misleading, 1e-4, 1), data.ids))
    assert abs(build(name).fit(weighted).predict(data).mean(axis=None) - data.y.mean()) < 8


@every_model
def test_has_a_space_of_its_own_settings(name):
    model = build(name)
    corner = next(spaces.grid(spaces.distributions(default_space(model))))
    assert corner
    assert changed(model, corner) != model
