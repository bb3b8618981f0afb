"""Blending on running sums gives what blending on frames does."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

import toolkit as tk
from toolkit import mixtures

CASES = [
    *((kind, metric) for kind in ("binary", "classes", "labels") for metric in ("logloss", "brier")),
    *(
        (kind, metric)
        for kind in ("number", "numbers")
        for metric in ("mse", "rmse", "rmsle", "mae", "r2", "pinball@0.8")
    ),
]


def guesses(kind, rows=240, models=5, dtype=np.float64, **per_row):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(rows, {"binary": 2, "classes": 4, "labels": 40, "number": 1, "numbers": 3}[kind]))
    if kind == "labels":
        y, link = (rng.random(signal.shape) < expit(signal)).astype(int), expit
    elif kind in ("binary", "classes"):
        y, link = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1), lambda logits: softmax(logits, axis=1)
    else:
        y, link = np.exp(signal + rng.normal(0, 0.3, signal.shape)), np.exp
    data = tk.Data.of(np.zeros(rows), y, **per_row)
    seen = (link(signal + rng.normal(0, 0.5 + n / 8, signal.shape)).astype(dtype) for n in range(models))
    return data, {f"m{n}": data.align(values) for n, values in enumerate(seen)}


def as_your_own(metric):
    return replace(metric, score=lambda data, prediction: metric(data, prediction))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "name"), CASES)
def test_each_parts_score_is_the_metrics_own(kind, name, weighted, monkeypatch):
    monkeypatch.setattr(mixtures, "BLOCK_CELLS", 170)
    data, models = guesses(kind, weights=np.arange(240) % 7 if weighted else None)
    metric, frames, places = tk.get_metric(name), list(models.values()), [s.valid for s in tk.make_folds(data, 3)]
    sums = mixtures.mixtures_of(data, places, frames, metric, tk.arithmetic_mean)
    assert isinstance(sums, mixtures.RunningSums)
    found = sums.scores(sums.added(sums.added(None, 0, 1), 1, 1), 2, [0, 4])
    mixed = [(2 * frames[1] + frames[model]) / 3 for model in (0, 4)]
    np.testing.assert_allclose(found, [[metric(data.take(place), one) for place in places] for one in mixed])


@pytest.mark.parametrize("per_row", [{}, {"time": np.arange(240)}, {"weights": np.arange(240) % 7}])
@pytest.mark.parametrize(("kind", "name"), [("classes", "logloss"), ("labels", "logloss"), ("numbers", "r2")])
def test_the_selections_are_those_made_on_frames(kind, name, per_row):
    data, models = guesses(kind, models=4, dtype=np.float32, **per_row)
    models["m0"] = models["m0"].sample(frac=1, random_state=0)
    folds, metric = tk.make_folds(data, 3), tk.get_metric(name)
    fast, general = (tk.blend(data, folds, models, one) for one in (metric, as_your_own(metric)))
    assert fast.weights == general.weights and len(fast.weights) > 1
    assert all(one.equals(other) for one, other in zip(fast.by_fold, general.by_fold, strict=True))


def test_blending_copies_no_prediction_and_changes_none():
    data, models = guesses("labels", rows=2000, models=40, dtype=np.float32)
    folds, before = tk.make_folds(data, 2), {name: frame.copy() for name, frame in models.items()}
    tracemalloc.start()
    tk.blend(data, folds, models, tk.get_metric("logloss"), method="best")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(frame.to_numpy().nbytes for frame in models.values()) / 3
    assert all(frame.equals(before[name]) for name, frame in models.items())


def test_class_chances_that_do_not_sum_to_one_are_scaled_after_mixing():
    data, models = guesses("classes")
    models["m0"] *= 3
    loss = tk.get_metric("logloss")
    assert tk.greedy_weights(data, models, loss) == tk.greedy_weights(data, models, as_your_own(loss))


def test_large_targets_keep_their_precision():
    data, models = guesses("number")
    shifted, rmse = tk.Data.of(data.rows, data.y + 1e9), tk.get_metric("rmse")
    far = {name: frame + 1e9 for name, frame in models.items()}
    assert tk.greedy_weights(shifted, far, rmse) == tk.greedy_weights(data, models, rmse)


@pytest.mark.parametrize("metric", [tk.get_metric("mae"), as_your_own(tk.get_metric("mae"))])
def test_a_model_with_gaps_is_never_chosen(metric):
    data, models = guesses("number")
    models["m4"].iloc[0] = np.nan
    assert tk.blend(data, tk.make_folds(data), models, metric).oof.notna().all(axis=None)


def test_unlike_columns_and_an_unsuited_metric_are_refused():
    data, models = guesses("classes")
    with pytest.raises(tk.InputError, match="is for regression"):
        tk.greedy_weights(data, models, tk.get_metric("rmse"))
    with pytest.raises(tk.InputError, match="same ids and columns"):
        tk.greedy_weights(data, models | {"m1": models["m1"].iloc[:, ::-1]}, tk.get_metric("logloss"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log_loss_survives_rows_whose_chances_multiply_to_nothing(dtype):
    rng = np.random.default_rng(0)
    y, chances = rng.integers(2, size=(50, 3000)), rng.uniform(0.01, 0.99, (50, 3000)).astype(dtype)
    chances[:25] = np.abs(y[:25] - 0.001)
    assert tk.score("logloss", y, chances) == pytest.approx(log_loss(y.ravel(), chances.ravel()), rel=1e-5)
