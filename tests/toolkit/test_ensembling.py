import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit import Data, Decision, InputError, cross_fit, get_metric, make_folds

RMSE = get_metric("rmse")


def noisy_models(count, rows=600, **per_row):
    rng = np.random.default_rng(0)
    y = rng.normal(size=rows)
    return Data.of(np.zeros(rows), y, **per_row), {f"m{n}": y + rng.normal(0, 1 + n, rows) for n in range(count)}


def test_means_by_hand():
    a, b = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]]), pd.DataFrame([[0.5, 0.5], [0.8, 0.2]])
    np.testing.assert_allclose(tk.arithmetic_mean([a, b], [3, 1])[0], [0.8, 0.35])
    np.testing.assert_allclose(tk.geometric_mean([a, b], [1, 1])[0], [0.75, 0.5])
    np.testing.assert_allclose(tk.rank_mean([a, b], [3, 1])[0], [0.625, 0.375])
    with pytest.raises(InputError, match="same ids"):
        tk.arithmetic_mean([a, b[::-1]], [1, 1])


def test_greedy_weights_approach_inverse_variance():
    data, models = noisy_models(2, rows=5000)
    assert tk.greedy_weights(data, models, RMSE) == pytest.approx({"m0": 0.8, "m1": 0.2}, abs=0.05)


def test_a_blend_of_noise_scores_at_chance_only_when_cross_fitted():
    rng, auc = np.random.default_rng(0), get_metric("auc")
    data = Data.of(np.zeros(300), rng.integers(2, size=300))
    folds = make_folds(data)
    mixed = tk.blend(data, folds, {str(n): rng.random(300) for n in range(40)}, auc)
    assert auc(data, mixed.oof) > 0.6
    assert auc(data, cross_fit(Decision(), data, folds, mixed.by_fold, auc)) < 0.57


def test_a_folds_labels_do_not_choose_its_own_weights():
    data, models = noisy_models(3)
    folds = make_folds(data)
    y = data.y[:, 0].copy()
    y[folds.splits[0].valid] = models["m2"][folds.splits[0].valid]
    before, now = (tk.blend(one, folds, models, RMSE) for one in (data, Data.of(data.rows, y)))
    assert before.by_fold[0].equals(now.by_fold[0])
    assert before.weights != now.weights


def test_forward_folds_learn_weights_from_the_past_alone():
    data, models = noisy_models(2, time=np.arange(600))
    mixed = tk.blend(data, folds := make_folds(data), models, RMSE)
    np.testing.assert_allclose(mixed.by_fold[0].iloc[:, 0], ((models["m0"] + models["m1"]) / 2)[folds.validated])


def test_a_stack_mends_what_weights_cannot(make_table):
    data = make_table("regression")
    runs = {
        name: tk.cross_validate(tk.Estimator("ridge", params={"alpha": alpha}), data, test=data, workers=0)
        for name, alpha in (("a", 500), ("b", 900))
    }
    stacked = tk.stack(tk.Estimator("ridge"), runs, data.unlabelled())
    assert stacked.score(RMSE) < 0.7 * runs["a"].score(RMSE)
    assert stacked.test.index.equals(data.ids)
    with pytest.raises(InputError, match="different folds"):
        tk.stack(
            tk.Estimator("ridge"), {**runs, "c": tk.cross_validate("ridge", data, make_folds(data, seed=1), workers=0)}
        )


@pytest.mark.parametrize("size", [1, 10])
def test_the_interval_covers_the_truth_nineteen_times_in_twenty(size):
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        groups = np.arange(400) // size
        data = Data.of(np.zeros(400), rng.normal(size=400)[groups], groups=groups)
        low, high = tk.interval(data, data.align(np.zeros(400)), get_metric("mae"))
        covered.append(low < np.sqrt(2 / np.pi) < high)
    assert 0.88 <= np.mean(covered) < 1


def test_the_interval_stops_at_a_perfect_score():
    y = np.arange(100) % 2
    low, high = tk.interval(Data.of(y, y), np.r_[1, y[1:]], get_metric("accuracy"))
    assert low < 0.99 < high == 1


def test_a_model_that_deserves_a_tenth_gets_it():
    rng = np.random.default_rng(0)
    y = rng.normal(size=20_000)
    guesses = {"good": y + rng.normal(0, 1, len(y)), "poor": y + rng.normal(0, 3, len(y))}
    weights = tk.greedy_weights(Data.of(np.zeros((len(y), 1)), y), guesses, RMSE)
    assert weights == pytest.approx({"good": 0.9, "poor": 0.1}, abs=0.02)
