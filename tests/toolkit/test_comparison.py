from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.comparing import MODELS, rmse_without, verdicts
from toolkit import Data, Folds, InputError, Metric, get_metric, interval, make_folds
from toolkit.comparison import compare, same_folds
from toolkit.uncertainty import blocks, scores_without


def errors_of(rows, **per_row):
    """With a truth of zero, a positive prediction's MAE is its mean."""
    return Data.of(np.zeros((rows, 1)), np.zeros(rows), "regression", **per_row)


def by_turns(data, count=5):
    return Folds.from_column(pd.Series(np.arange(len(data)) % count, data.ids))


def test_where_rows_vary_most_it_is_a_paired_t_test_widened_for_overlap():
    data, rng = errors_of(60), np.random.default_rng(0)
    gain = np.repeat(rng.normal(0.4, 1, 12), 5)  # every fold gains alike
    found = compare(data, 10 + gain, np.full(60, 10.0), "mae", by_turns(data))
    t = stats.ttest_1samp(gain, 0).statistic / np.sqrt(2)
    assert found.difference == pytest.approx(-gain.mean())
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 59))


def test_where_folds_vary_most_it_is_a_t_test_of_the_folds():
    data, gains = errors_of(600), np.array([0.5, 0.1, 0.9, -0.2, 0.4])
    found = compare(data, np.full(600, 10.0), 10 + np.tile(gains, 120), "mae", by_turns(data))
    reference = stats.ttest_1samp(gains, 0)
    assert found.p_value == pytest.approx(reference.pvalue)
    assert found.interval == pytest.approx(tuple(reference.confidence_interval()))
    assert found.better is None
    assert "may be noise" in found.verdict


def test_copies_within_a_group_add_no_evidence():
    gain = np.repeat(np.repeat(np.random.default_rng(0).normal(0.3, 1, 6), 5), 20)
    folds = Folds.from_column(pd.Series(np.arange(600) // 20 % 5))
    pair, groups = (10 + gain, np.full(600, 10.0)), np.arange(600) // 20
    assert compare(errors_of(600), *pair, "mae", folds).better == "second"
    grouped = compare(errors_of(600, groups=groups), *pair, "mae", folds)
    t = stats.ttest_1samp(gain[::20], 0).statistic / np.sqrt(2)
    assert grouped.p_value == pytest.approx(2 * stats.t.sf(abs(t), 29))


@pytest.mark.parametrize(("metric", "sign"), [("auc", 1), ("logloss", -1)])
def test_the_better_one_wins_in_either_direction_and_order(make_table, metric, sign):
    data = make_table()
    folds, noise = make_folds(data), np.random.default_rng(0).random(len(data))
    good, poor = 0.5 * data.y + 0.5 * noise, 0.25 + 0.5 * noise
    one, other = compare(data, poor, good, metric, folds), compare(data, good, poor, metric, folds)
    assert (one.better, other.better) == ("second", "first")
    assert sign * one.difference > 0
    assert one.interval == pytest.approx((-other.interval[1], -other.interval[0]))
    same = compare(data, good, good.copy(), metric, folds)
    assert (same.p_value, same.verdict) == (1, "first and second score the same.")


@pytest.mark.parametrize(
    ("model", "options"), [("lucky", {}), ("steady", {"same_folds": False}), ("bagged", {"design": "groups"})]
)
def test_seeds_are_seldom_called_different_and_a_gain_is_found(model, options):
    alarms, finds = verdicts(MODELS[model], tables=15, seeds=5, rows=1000, **options)
    assert np.mean(alarms) <= 0.08  # of 150 pairs. benchmarks/comparing.py measures it closely
    assert np.mean(finds) >= 0.5


def test_the_simulation_leaves_out_blocks_as_the_product_does(make_table):
    data = make_table("regression")
    arguments = blocks(data), data, [data.align(100 + 10 * data.rows["a"].to_numpy())], get_metric("rmse")
    assert rmse_without(*arguments) == pytest.approx(scores_without(*arguments))


def test_holdouts_are_compared_on_the_rows_that_both_validate():
    data, values = errors_of(200), np.random.default_rng(0).random((2, 200))
    one, other = (make_folds(data, 2, holdout=True, seed=seed) for seed in (0, 1))
    found, shared = compare(data, *values, "mae", one, other), np.intersect1d(one.validated, other.validated)
    assert found.scores == pytest.approx(tuple(values[:, shared].mean(axis=1)))
    assert len(found.notes) == 3
    with pytest.raises(InputError, match="too few validated rows"):
        compare(data, *values, "mae", one, Folds.from_pairs(data.ids, [one.splits[0][::-1]]))


def test_folds_are_the_same_however_they_are_numbered():
    folds = make_folds(data := errors_of(50))
    assert same_folds(folds, Folds(folds.ids, folds.splits[::-1]))
    assert not same_folds(folds, make_folds(data, seed=1))
    assert not same_folds(folds, Folds.from_pairs(folds.ids, ((train[1:], valid) for train, valid in folds)))


@pytest.mark.parametrize(
    ("kind", "name"), [("binary", "auc"), ("multiclass", "qwk"), ("multilabel", "logloss"), ("multioutput", "rmse")]
)
def test_the_quick_interval_of_a_named_metric_is_that_of_any_other(make_table, kind, name):
    rng = np.random.default_rng(0)
    data = make_table(kind, weights=rng.random(300))
    prediction, metric = data.align(rng.random((300, len(data.task.columns))))[::-1], get_metric(name)
    assert interval(data, prediction, metric) == pytest.approx(interval(data, prediction, replace(metric)))


def test_an_own_metric_sees_the_rows_and_their_ids(make_table):
    data = make_table("regression")
    metric = Metric("a", lambda part, guess: (part.rows["a"] - guess.iloc[:, 0]).abs().mean(skipna=False))
    assert interval(data, data.align(data.rows["a"].to_numpy() + 2), metric) == pytest.approx((2, 2))


def test_a_tables_answers_may_have_several_lines_for_each_row(make_table):
    data, values = make_table("multilabel"), np.random.default_rng(0).random((300, 3))
    metric, once = Metric("mean", lambda part, guess: guess.to_numpy().mean()), data.align(values)
    assert interval(data, pd.concat([once, once]), metric) == pytest.approx(interval(data, once, metric))
