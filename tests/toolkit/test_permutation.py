import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.metrics.catalogue import get_metric
from toolkit.permutation import Chance, permutation_test, refitting_test, with_labels_shuffled

AUC = get_metric("auc")


def noise(rows=80, columns=10, shift=0.0, **per_row):
    y = np.arange(rows) % 2
    return Data.of(np.random.default_rng(0).normal(size=(rows, columns)) + shift * y[:, None], y, **per_row)


def out_of_fold(data):
    """The difference of the class means as a direction, on ten stratified folds."""
    x, scores, fold = data.rows.to_numpy(), np.empty(len(data)), np.argsort(np.argsort(data.y, kind="stable")) % 10
    for held in (fold == number for number in range(10)):
        scores[held] = x[held] @ (x[~held & (data.y == 1)].mean(axis=0) - x[~held & (data.y == 0)].mean(axis=0))
    return data.align(scores)


def test_p_value_counts_the_true_labels_and_ties():
    assert Chance(3, np.array([1, 2, 3, 4])).p_value == 3 / 5
    assert Chance(0, np.array([1, 2, 3, 4]), greater_is_better=False).p_value == 1 / 5


def test_the_interval_is_the_spread_of_chance_around_the_score():
    assert Chance(0.6, np.linspace(0.4, 0.6, 201)).interval == pytest.approx((0.505, 0.695))


def test_held_out_auc_agrees_with_mann_whitney():
    data = noise(shift=0.2)
    scores = data.rows["1"].to_numpy()
    expected = mannwhitneyu(scores[data.y == 1], scores[data.y == 0], alternative="greater").pvalue
    found = permutation_test(data, data.align(scores), AUC, 600, out_of_fold=False)
    assert found.p_value == pytest.approx(expected, abs=0.04)


def test_the_quick_test_is_as_wide_as_refitting():
    data = noise()
    exact = refitting_test(data, lambda labelled: AUC(labelled, out_of_fold(labelled)), AUC, 300).shuffled.std()
    widened, plain = (permutation_test(data, out_of_fold(data), AUC, 300, out_of_fold=flag) for flag in (True, False))
    assert plain.shuffled.std() < 0.85 * exact
    assert widened.shuffled.std() == pytest.approx(exact, rel=0.15)


def test_signal_is_found_and_a_constant_is_chance():
    data = noise(shift=0.7)
    assert permutation_test(data, out_of_fold(data), AUC, 99).p_value == 0.01
    assert permutation_test(data, data.align(np.full(80, 0.5)), AUC, 99).p_value == 1


def test_groups_swap_their_labels_whole():
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(12), [2, 3] * 6))
    data = Data.of(np.zeros((30, 1)), groups + 0.5, groups=groups)
    moved = pd.Series(with_labels_shuffled(data, np.random.default_rng(1)).y.ravel())
    assert (moved.groupby(groups).nunique() == 1).all()
    assert sorted(moved) == sorted(groups + 0.5)
    assert (moved != groups + 0.5).any()


def test_rows_in_time_are_refused():
    with pytest.raises(InputError, match="no order in time"):
        with_labels_shuffled(noise(time=np.arange(80)), np.random.default_rng(0))
