from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from toolkit import Data, InputError, Metric, get_metric, score

samples = given(seed=st.integers(0, 10_000), weighted=st.booleans())


def draw(seed, weighted, rows=60):
    rng = np.random.default_rng(seed)
    return rng, rng.uniform(0.1, 2, rows) if weighted else None


def test_worked_values():
    assert score("f1_micro", [1, 2, 2, 3, 3], [1, 2, 3, 3, 2]) == pytest.approx(0.6)
    assert score("f1_macro", [1, 2, 2, 3, 3], [1, 2, 3, 3, 2]) == pytest.approx(2 / 3)
    assert score("logloss", [[1, 0], [0, 0]], [[0.9, 0.2], [0.1, 0.4]]) == pytest.approx(0.236173, abs=1e-6)
    assert score("auc", [0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8]) == 0.875
    assert score("map@3", ["a", "b", "c"], [[0.6, 0.3, 0.1]] * 3) == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)
    assert score("map@2", [[1, 0, 1]], [[0.3, 0.5, 0.2]]) == pytest.approx(0.25)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_certain_mistake_costs_the_same_in_any_precision(dtype):
    assert score("logloss", [[0, 1]], np.array([[1, 0]], dtype)) == pytest.approx(34.538776, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "accuracy": reference.accuracy_score,
        "balanced_accuracy": reference.balanced_accuracy_score,
        "mcc": reference.matthews_corrcoef,
        "kappa": reference.cohen_kappa_score,
        "linear_kappa": partial(reference.cohen_kappa_score, weights="linear"),
        "qwk": partial(reference.cohen_kappa_score, weights="quadratic"),
        **{f"f1_{how}": partial(reference.f1_score, average=how) for how in ("micro", "macro", "weighted")},
    }.items(),
)
@samples
def test_label_metrics_match_scikit_learn(name, function, seed, weighted):
    rng, w = draw(seed, weighted)
    y, guess = rng.integers(1, 5, (2, 60))
    assert score(name, y, guess, w) == pytest.approx(function(y, guess, sample_weight=w))


@samples
def test_probability_metrics_match_scikit_learn(seed, weighted):
    rng, w = draw(seed, weighted)
    y, p = rng.integers(2, size=60), rng.uniform(0.05, 0.95, 60).round(1).clip(0.01, 0.99)  # with ties
    assert score("auc", y, p, w) == pytest.approx(reference.roc_auc_score(y, p, sample_weight=w))
    assert score("average_precision", y, p, w) == pytest.approx(
        reference.average_precision_score(y, p, sample_weight=w)
    )
    assert score("logloss", y, p, w) == pytest.approx(reference.log_loss(y, p, sample_weight=w))
    assert score("f1", y, p, w) == pytest.approx(reference.f1_score(y, p > 0.5, sample_weight=w))
    classes, shares = rng.integers(3, size=60), rng.dirichlet(np.ones(3), 60)
    assert score("logloss", classes, shares, w) == pytest.approx(reference.log_loss(classes, shares, sample_weight=w))
    expected = reference.roc_auc_score(classes, shares, sample_weight=w, multi_class="ovr")
    assert score("auc", classes, shares, w) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "hamming": reference.hamming_loss,
        "subset_accuracy": reference.accuracy_score,
        "zero_one": reference.zero_one_loss,
        **{
            f"f1_{how}": partial(reference.f1_score, average=how, zero_division=0)
            for how in ("micro", "macro", "weighted", "samples")
        },
    }.items(),
)
@samples
def test_multilabel_metrics_match_scikit_learn(name, function, seed, weighted):
    rng, w = draw(seed, weighted)
    y, p = (rng.random((60, 3)) < [0.5, 0.2, 0]).astype(int), rng.random((60, 3))
    assert score(name, y, p, w) == pytest.approx(function(y, p > 0.5, sample_weight=w))


@pytest.mark.parametrize(
    ("name", "function"),
    {
        "mse": reference.mean_squared_error,
        "rmse": reference.root_mean_squared_error,
        "rmsle": reference.root_mean_squared_log_error,
        "mae": reference.mean_absolute_error,
        "r2": reference.r2_score,
        "pinball@0.9": partial(reference.mean_pinball_loss, alpha=0.9),
    }.items(),
)
@pytest.mark.parametrize("targets", [1, 2])
@samples
def test_regression_metrics_match_scikit_learn(name, function, targets, seed, weighted):
    rng, w = draw(seed, weighted)
    y, p = rng.gamma(2, 3, (2, 60, targets))
    assert score(name, y, p, w) == pytest.approx(function(y, p, sample_weight=w))


def test_kappa_rounds_a_regression():
    y, p = np.array([3, 4, 5, 5, 6]), np.array([2.2, 4.4, 4.4, 5.1, 9.0])
    assert score("qwk", y, p) == pytest.approx(reference.cohen_kappa_score(y, [3, 4, 4, 5, 6], weights="quadratic"))


def test_own_metrics_see_the_rows_or_plain_arrays(make_table):
    data = make_table(weights=np.linspace(1, 2, 300))
    prediction = data.align(np.linspace(0, 1, 300))
    on_red = Metric.of(lambda rows, guess: guess["yes"][rows.rows["colour"] == "red"].mean(), True)
    assert on_red(data, prediction[::-1]) == pytest.approx(prediction["yes"][data.rows["colour"] == "red"].mean())
    assert Metric.of(reference.accuracy_score, True, "labels")(data, prediction) == pytest.approx(
        get_metric("accuracy")(data, prediction)
    )
    assert Metric.of(reference.roc_auc_score, True, "numbers")(data, prediction) == pytest.approx(
        get_metric("auc")(data, prediction)
    )


def test_a_wrong_metric_is_named():
    with pytest.raises(InputError, match="Did you mean 'logloss'"):
        get_metric("log_loss")
    with pytest.raises(InputError, match="'f1' is for binary"):
        get_metric("f1")(Data.of(np.zeros((3, 1)), ["a", "b", "c"]), np.eye(3))
