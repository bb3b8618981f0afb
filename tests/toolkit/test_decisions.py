import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_curve

import toolkit as tk
from toolkit import Data, Metric, get_metric


def decided_score(decision, data, prediction, metric):
    prediction = data.align(prediction)
    return metric(data, decision.fit(data, prediction, metric).decide(data, prediction))


@given(st.integers(0, 9999), st.booleans(), st.sampled_from([np.float32, np.float64]))
def test_the_sweep_finds_the_best_f1_of_the_reference_curve(seed, weighted, dtype):
    rng = np.random.default_rng(seed)
    y, scores, w = (
        np.r_[1, rng.integers(2, size=30)],
        rng.random(31).round(1).astype(dtype),
        rng.random(31) if weighted else None,
    )
    precision, recall, _ = precision_recall_curve(y, scores, sample_weight=w)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    assert f1_score(y, scores > tk.best_threshold(y, scores, w=w), sample_weight=w) == pytest.approx(best)


@pytest.mark.parametrize("metric", [get_metric("f1"), get_metric("mcc"), Metric.of(f1_score, True, "labels")])
def test_a_threshold_parts_what_can_be_parted(metric):
    scores = np.linspace(0, 0.39, 40)
    assert decided_score(tk.Threshold(), Data.of(scores, (scores > 0.25).astype(int)), scores, metric) == 1


def test_cut_points_undo_shrinkage():
    y = np.repeat([3, 4, 5, 6], 25)
    scores = 4.5 + 0.4 * (y - 4.5) + np.random.default_rng(0).uniform(-0.1, 0.1, 100)
    data, qwk = Data.of(scores, y, "regression"), get_metric("qwk")
    assert qwk(data, scores) < 0.8
    assert decided_score(tk.CutPoints(), data, scores, qwk) == 1


def test_class_weights_undo_a_skewed_prior():
    y = np.repeat([0, 1, 2], [80, 15, 5])
    data, chances = Data.of(y, y), (np.eye(3)[y] + 1) * [8, 2, 1]
    assert decided_score(tk.ClassWeights(), data, chances, get_metric("f1_macro")) == 1


def test_rare_labels_lean_on_the_shared_threshold():
    scores = np.tile(np.linspace(0, 1, 401)[:, None], 4)
    data = Data.of(scores, (scores > [0.5, 0.3, 0.994, 2]).astype(int))
    fitted = tk.LabelThresholds(shrink=10).fit(data, data.align(scores), get_metric("f1_weighted"))
    _, common, rare, absent = fitted.thresholds_
    assert common == pytest.approx(0.3, abs=0.02)
    assert rare == pytest.approx((3 * 0.99375 + 10 * fitted.shared_) / 13)
    assert absent == fitted.shared_


def test_a_folds_labels_do_not_choose_its_own_threshold():
    rng, f1 = np.random.default_rng(0), get_metric("f1")
    scores = rng.random(200)
    y = (rng.random(200) < scores).astype(int)
    data = Data.of(scores, y)
    valid = (folds := tk.make_folds(data, 2)).splits[0].valid
    flipped = Data.of(scores, np.where(np.isin(np.arange(200), valid), scores > 0.9, y))
    before, now = (tk.cross_fit(tk.Threshold(), one, folds, data.align(scores), f1) for one in (data, flipped))
    assert before.iloc[valid].equals(now.iloc[valid])
    assert not before.equals(now)


@pytest.mark.parametrize("average", ["micro", "macro", "weighted"])
def test_the_shared_threshold_is_the_best_for_the_metric_in_use(average):
    rng = np.random.default_rng(0)
    scores = rng.beta([8, 1, 1, 1], [2, 9, 20, 40], (400, 4))
    data, metric = Data.of(scores, (rng.random(scores.shape) < scores).astype(int)), get_metric(f"f1_{average}")
    best = max(metric(data, (scores > limit) * 1.0) for limit in np.linspace(0, 1, 100))
    assert decided_score(tk.LabelThresholds(shrink=np.inf), data, scores, metric) >= best - 0.005
