import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit import Data, InputError, cross_fit, get_metric, make_folds, score
from toolkit.coverage import coverage_curve, threshold_for_accuracy
from toolkit.decisions import after
from toolkit.profit import MostProfit, gains_of, most_profitable, profit_curve

MAILING = get_metric("profit", true_positive=99, false_positive=-1)
ACTUAL, PREDICTED = (np.repeat(labels, [56, 5, 7, 42]) for labels in ([1, 1, 0, 0], [1, 0, 1, 0]))


def customers(rows=4000, seed=0, **per_row):
    rng = np.random.default_rng(seed)
    chances = rng.beta(1, 8, rows)
    data = Data.of(chances, (rng.random(rows) < chances).astype(int), **per_row)
    return data, data.align(chances)


def test_the_worked_value():
    assert score(MAILING, ACTUAL, PREDICTED) == pytest.approx(5537 / 110)


def test_each_name_is_its_own_cell():
    names = ["true_positive", "false_negative", "false_positive", "true_negative"]
    counts = [110 * score(get_metric("profit", **{name: 1}), ACTUAL, PREDICTED) for name in names]
    assert counts == pytest.approx([56, 5, 7, 42])


def test_gains_by_class_name_do_not_depend_on_which_class_sorts_last():
    metric = get_metric("profit", gains={"actual sick": {"predicted sick": 99}, "actual well": {"predicted sick": -1}})
    words = np.array(["well", "sick"])
    assert score(metric, words[ACTUAL], words[PREDICTED]) == pytest.approx(5537 / 110)
    assert gains_of(metric) and not gains_of(get_metric("auc")) and not gains_of(get_metric("logloss"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs its gains"),
        ({"gains": [[99, 0], [-1, 0]]}, "names of its outcome"),
        ({"gains": {"actual 1": {"predicted 1": "lots"}}}, "must be a number"),
        ({"gains": {"predicted 1": {"actual 1": 3}}}, "Unknown outcome"),
        ({"gains": {1: {1: 3}}}, "actual 0"),
        ({"true_positive": 1, "gains": {"actual 1": {"predicted 1": 3}}}, "one of two ways"),
        ({"true_postive": 1}, "Did you mean 'true_positive'"),
        ({"true_positive": float("nan")}, "finite"),
    ],
)
def test_unclear_gains_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        score(get_metric("profit", **settings), ACTUAL, PREDICTED)


@given(st.integers(0, 999), st.booleans())
def test_each_point_of_the_curve_is_the_metric_at_its_threshold(seed, weighted):
    rng = np.random.default_rng(seed)
    chances, w = rng.random(30).round(1), rng.random(30) if weighted else None
    data = Data.of(chances, np.r_[0, 1, rng.integers(2, size=28)], weights=w)
    metric = get_metric("profit", true_positive=7, false_negative=-3, false_positive=-2, true_negative=1)
    curve = profit_curve(data, chances, metric)
    for threshold, share, profit in curve.to_numpy():
        assert metric(data, 1.0 * (chances > threshold)) == pytest.approx(profit)
        assert np.mean(chances > threshold) == pytest.approx(share)
    assert curve["share"].iloc[[0, -1]].tolist() == [0, 1]


def test_the_best_threshold_is_near_the_break_even_chance():
    (data, chances), metric = customers(20_000), get_metric("profit", true_positive=4, false_positive=-1)
    assert MostProfit().fit(data, chances, metric).threshold_ == pytest.approx(1 / 5, abs=0.04)
    assert after(MostProfit(), metric)(data, chances) == metric(data, 1.0 * (chances["1"].to_numpy() > 1 / 5))


def test_a_limit_holds_on_rows_that_are_likelier_than_the_training_rows():
    data, chances = customers()
    decision = MostProfit(limit=40_000, cost=5, rows=100_000)
    assert most_profitable(profit_curve(data, chances, MAILING))["share"] > 0.8
    assert 0.07 < cross_fit(decision, data, make_folds(data), chances, MAILING)["1"].mean() <= 0.08
    keener = np.sqrt(chances["1"].to_numpy())
    chosen = decision.fit(data, chances, MAILING).decide(data, data.align(keener))["1"].to_numpy() > 0
    assert chosen.sum() == 320
    assert keener[chosen].min() > keener[~chosen].max()


def test_gains_are_checked_against_the_classes_before_there_is_a_prediction():
    task = Data.of(np.zeros(3), list("abc")).task
    with pytest.raises(InputError, match="need two classes"):
        MAILING.check(task)
    with pytest.raises(InputError, match="Did you mean 'actual a'"):
        get_metric("profit", gains={"actual A": {"predicted a": 1}}).check(task)


def test_with_three_classes_the_highest_expected_gain_is_chosen():
    gains = {"actual a": {"predicted a": 1}, "actual b": {"predicted b": 1}, "actual c": {"predicted c": 10}}
    data, metric = Data.of(np.zeros(3), list("abc")), get_metric("profit", gains=gains)
    chances = data.align(np.array([[0.6, 0.35, 0.05], [0.2, 0.75, 0.05], [0.6, 0.3, 0.1]]))
    assert metric(data, MostProfit().fit(data, chances, metric).decide(data, chances)) == 4


def test_the_profit_decision_says_what_it_lacks():
    with pytest.raises(InputError, match="rows"):
        MostProfit(limit=10)
    with pytest.raises(InputError, match="needs the metric profit"):
        after(MostProfit(), get_metric("f1"))


def test_coverage_on_a_worked_example():
    data, chances = Data.of(np.zeros(5), [1, 0, 0, 1, 0]), np.array([0.95, 0.1, 0.75, 0.75, 0.6])
    expected = [[0.95, 1, 0.2, 1], [0.9, 2, 0.4, 1], [0.75, 4, 0.8, 0.75], [0.6, 5, 1, 0.6]]
    np.testing.assert_allclose(coverage_curve(data, chances), expected)
    assert threshold_for_accuracy(data, chances, 0.75)["threshold"] == 0.75
    assert threshold_for_accuracy(data, chances, 0.8)["coverage"] == 0.4
    assert threshold_for_accuracy(data, 1 - chances, 0.8) is None


def test_coverage_of_labels_counts_cells():
    data = Data.of(np.zeros(2), [[1, 0], [0, 1]], weights=[3, 1])
    curve = coverage_curve(data, np.array([[0.9, 0.2], [0.7, 0.6]]))
    np.testing.assert_allclose(curve[["coverage", "accuracy"]], [[3 / 8, 1], [6 / 8, 1], [7 / 8, 6 / 7], [1, 7 / 8]])


def test_a_confident_threshold_keeps_its_accuracy_on_new_rows():
    fresh, kept = coverage_curve(*customers(200_000, seed=99)), {None: [], 0.95: []}
    for seed in range(30):
        for confidence, outcomes in kept.items():
            threshold = threshold_for_accuracy(*customers(seed=seed), 0.93, confidence)["threshold"]
            outcomes.append(fresh["accuracy"][fresh["threshold"] >= threshold].iloc[-1] >= 0.93)
    assert sum(kept[None]) < 22 and sum(kept[0.95]) >= 26
