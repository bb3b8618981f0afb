"""The Gaussian process, the wide linear model, target scales, least-squares blends and steady decisions."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from scipy.stats import multivariate_normal
from sklearn.kernel_ridge import KernelRidge

import toolkit as tk
from toolkit.means import log1p_mean
from toolkit.models.covariance import Covariance


def test_the_kernels_slope_is_that_of_the_likelihood():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 3)).astype(np.float32), rng.normal(size=(40, 2)).astype(np.float32)
    kernel = Covariance(x)
    start = kernel.logs = kernel.logs + rng.normal(0, 0.3, len(kernel.logs))
    slope = kernel._slope(x, y)

    def likelihood(logs):
        kernel.logs = logs
        return (
            multivariate_normal(cov=kernel(x.astype(float), x.astype(float)) + kernel.noise * np.eye(40))
            .logpdf(y.T)
            .sum()
        )

    steps = 0.01 * np.eye(len(start))
    np.testing.assert_allclose(
        slope, [(likelihood(start + s) - likelihood(start - s)) / 0.02 for s in steps], atol=0.05
    )


def bumps(rows, seed):
    x = np.random.default_rng(seed).normal(size=(rows, 8))
    return tk.Data.of(x, np.sin(2 * x[:, 0]) * x[:, 1])


def test_the_process_is_kernel_ridge_on_the_columns_that_matter():
    train, test = bumps(300, 0), bumps(50, 1)
    model = tk.GaussianProcess().fit(train)
    x, new = model.x_, (test.rows.to_numpy() - model.middle_).astype(np.float32)
    ridge = KernelRidge(alpha=model.kernel_.noise, kernel="precomputed").fit(
        model.kernel_(x, x), train.y - train.y.mean()
    )
    np.testing.assert_allclose(model.predict(test), ridge.predict(model.kernel_(new, x)) + train.y.mean(), atol=5e-3)
    assert sum(model.details_["importances"][name] for name in "01") > 0.9


def test_neighbourhoods_predict_nearly_as_one_solve_does():
    train, test = bumps(1500, 0), bumps(300, 1)
    whole, local = (tk.GaussianProcess(steps=15, batch=200, cell_rows=n).fit(train) for n in (1500, 300))
    assert (len(whole.cells_), len(local.cells_)) == (1, 10)
    assert np.abs(whole.predict(test) - local.predict(test)).mean(axis=None) < 0.05 * test.y.std()


def test_the_wide_model_learns_a_curve_a_cross_and_a_word():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(
        {"n": rng.normal(size=1500), "p": rng.choice(list("abc"), 1500), "q": rng.choice(list("abc"), 1500)}
    )
    word = rng.random(1500) < 0.5
    x["t"] = [" ".join([f"w{n}" for n in rng.integers(50, size=5)] + ["great"] * one) for one in word.tolist()]
    data = tk.Data.of(x, x["n"].abs() + (x["p"] == x["q"]) + word)
    train, test = data.take(np.arange(1000)), data.take(np.arange(1000, 1500))
    assert tk.get_metric("r2")(test, tk.WideLinear().fit(train).predict(test)) > 0.93


@pytest.mark.parametrize(("scale", "expected"), [("log1p", 9), ("sqrt", 99 / 4)])
def test_a_target_scale_is_undone(scale, expected):
    data = tk.Data.of([[0], [0]], [0.0, 99.0])
    assert tk.Rescaled(tk.Constant(), scale).fit(data).predict(data).iloc[0, 0] == pytest.approx(expected)
    with pytest.raises(tk.InputError, match="never negative"):
        tk.Rescaled(tk.Constant(), scale).fit(tk.Data.of([[0], [0]], [-1.0, 2.5]))


def test_the_log1p_mean():
    assert log1p_mean([pd.DataFrame([-3.0]), pd.DataFrame([99.0])], [1, 1]).iloc[0, 0] == pytest.approx(9)


def noisy_guesses(y, seed=0):
    rng = np.random.default_rng(seed)
    return {str(spread): y + rng.normal(0, spread, len(y)) for spread in (1, 1.5, 2, 30)}


def test_least_squares_agrees_with_non_negative_least_squares():
    y = np.random.default_rng(1).normal(0, 50, 5000)
    data, guesses = tk.Data.of(np.zeros((5000, 1)), y), noisy_guesses(y)
    weights = tk.blend(data, tk.make_folds(data), guesses, tk.get_metric("rmse"), method="least_squares").weights
    reference = nnls(np.column_stack(list(guesses.values())), y)[0]
    np.testing.assert_allclose([weights.get(name, 0) for name in guesses], reference, atol=0.025)


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2", "rmsle"])
def test_least_squares_keeps_a_folds_labels_from_its_own_weights(metric):
    y = np.random.default_rng(1).normal(100, 5, 400)
    data, guesses = tk.Data.of(np.zeros((400, 1)), y), noisy_guesses(y)
    folds, spoilt = tk.make_folds(data), y.copy()
    spoilt[folds.splits[0].valid] = np.abs(guesses["30"][folds.splits[0].valid])
    old, new = (
        tk.blend(tk.Data.of(data.rows, labels), folds, guesses, tk.get_metric(metric), method="least_squares")
        for labels in (y, spoilt)
    )
    pd.testing.assert_frame_equal(old.by_fold[0], new.by_fold[0])
    assert old.weights != new.weights


def test_rounding_lowers_the_absolute_error_of_counts():
    rates = np.random.default_rng(0).uniform(0, 3, 5000)
    data, mae = (
        tk.Data.of(np.zeros((5000, 1)), np.random.default_rng(1).poisson(rates), "regression"),
        tk.get_metric("mae"),
    )
    assert mae(data, tk.Round().decide(data, data.align(rates))) < 0.99 * mae(data, rates)


def graded(rows, seed):
    rng = np.random.default_rng(seed)
    expected = rng.normal(5.6, 0.5, rows)
    return tk.Data.of(
        np.zeros((rows, 1)), np.rint(expected + rng.normal(0, 0.65, rows)).clip(3, 8), "regression"
    ), expected


def rare(rows, seed):
    rng = np.random.default_rng(seed)
    chance = rng.beta(1, 4, rows)
    return tk.Data.of(np.zeros((rows, 1)), (rng.random(rows) < chance).astype(int)), chance


@pytest.mark.parametrize(
    ("make", "metric", "steady", "searching"),
    [(graded, "qwk", tk.EvenCuts, tk.CutPoints), (rare, "f1", tk.SteadyThreshold, tk.Threshold)],
)
def test_steady_decisions_beat_a_search_on_few_rows_and_match_it_on_many(make, metric, steady, searching):
    metric, (test, scores) = tk.get_metric(metric), make(20_000, 99)

    def held_out(decision, rows, seed):
        data, own = make(rows, seed)
        return metric(test, decision().fit(data, data.align(own), metric).decide(test, test.align(scores)))

    assert np.mean([held_out(steady, 200, seed) - held_out(searching, 200, seed) for seed in range(12)]) > 0
    assert held_out(steady, 20_000, 0) == pytest.approx(held_out(searching, 20_000, 0), abs=0.005)
