import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

from toolkit import Data, Decision, InputError, Metric, Threshold, cross_fit, get_metric, make_folds
from toolkit.calibration.binning import BayesianBinning, HistogramBinning, Isotonic
from toolkit.calibration.calibrator import Calibrated
from toolkit.calibration.choosing import CALIBRATORS, CalibratedIfBetter, with_calibration
from toolkit.calibration.reliability import expected_calibration_error, maximum_calibration_error, reliability
from toolkit.calibration.scaling import MatrixScaling, Platt, Temperature, VectorScaling

LOSS = get_metric("logloss")
KINDS = ["binary", "multiclass", "multilabel"]


def forecasts(kind="binary", rows=2000, slope=2.0, shift=0.0, seed=0, **per_row):
    """Chances whose logits are `slope` times the true ones."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 0.8, size=(rows, 2 if kind == "binary" else 3))
    said = slope * logits + shift * np.arange(logits.shape[1])
    if kind == "multilabel":
        y, chances = (rng.random(logits.shape) < expit(logits)).astype(int), expit(said)
    else:
        y, chances = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), softmax(said, axis=1)
    data = Data.of(logits, y, **per_row)
    return data, data.align(chances)


def calibrated(calibrator, data, chances):
    return calibrator.fit(data, chances).decide(data.unlabelled(), chances).to_numpy()


class Given(ClassifierMixin, BaseEstimator):
    """Its scores are its inputs."""

    def fit(self, x, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, x):
        return x[:, 1] if x.shape[1] == 2 else x

    predict = decision_function


@given(st.integers(0, 999), st.sampled_from(["uniform", "quantile"]), st.integers(1, 12))
def test_the_reliability_table_is_scikit_learns_curve(seed, spacing, bins):
    data, chances = forecasts(rows=80, seed=seed)
    table = reliability(data, chances := chances["1"].to_numpy().round(1 + seed % 3), bins, spacing)
    expected = calibration_curve(data.y, chances, n_bins=bins, strategy=spacing)
    np.testing.assert_allclose(table[["observed", "chance"]].T, expected)


def test_calibration_errors_on_a_worked_example():
    y, chances = [0, 0, 0, 1, 1, 0], np.array([0.15, 0.15, 0.15, 0.15, 0.85, 0.85])
    assert expected_calibration_error(Data.of(y, y), chances) == pytest.approx(4 / 6 * 0.1 + 2 / 6 * 0.35)
    assert maximum_calibration_error(Data.of(y, y), chances) == pytest.approx(0.35)
    assert get_metric("ece")(Data.of(y, y, weights=[1, 1, 1, 1, 17, 3]), chances) == pytest.approx(4 / 24 * 0.1)
    three = Data.of(np.zeros(4), [0, 1, 2, 0])
    assert get_metric("mce")(three, np.tile([0.75, 0.2, 0.05], (4, 1))) == pytest.approx(0.25)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_brier_is_scikit_learns(kind):
    data, chances = forecasts(kind, weights=np.arange(2000) % 3)
    assert get_metric("brier")(data, chances) == pytest.approx(brier_score_loss(data.y, chances, sample_weight=data.w))


@pytest.mark.filterwarnings("ignore:.*sample_weight")
@pytest.mark.parametrize("weights", [None, np.tile([0.5, 1.5], 1000)], ids=["plain", "weighted"])
@pytest.mark.parametrize("kind", KINDS[:2])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
def test_calibrators_agree_with_scikit_learn(method, kind, weights):
    data, chances = forecasts(kind, shift=0.5, weights=weights)
    x = np.log(chances.to_numpy()) if (method, kind) == ("temperature", "multiclass") else logit(chances.to_numpy())
    theirs = CalibratedClassifierCV(FrozenEstimator(Given().fit(x, data.y)), method=method).fit(x, data.y, data.w)
    ours = {"sigmoid": Platt(), "isotonic": Isotonic(), "temperature": Temperature(pull=0)}[method]
    allowed = 3 / len(data) if method == "isotonic" else 1e-4  # ours stops short of 0 and 1
    np.testing.assert_allclose(calibrated(ours, data, chances), theirs.predict_proba(x), atol=allowed)


def test_isotonic_agrees_between_and_beyond_its_rows():
    (data, chances), grid = forecasts(rows=500, slope=0.5), np.linspace(0, 1, 500)
    expected = IsotonicRegression(out_of_bounds="clip").fit(chances["1"], data.y).predict(grid)
    np.testing.assert_allclose(Isotonic().fit(data, chances).decide(data, grid)["1"], expected, atol=1 / 500)


def test_vector_and_matrix_scaling_are_logistic_regressions():
    reference = LogisticRegression(C=np.inf, tol=1e-8, max_iter=1000)
    data, chances = forecasts("multiclass", shift=0.5)
    expected = reference.fit(x := np.log(chances), data.y).predict_proba(x)
    np.testing.assert_allclose(calibrated(MatrixScaling(pull=0), data, chances), expected, atol=2e-3)
    data, chances = forecasts("multilabel", shift=0.5)
    expected = reference.fit(x := logit(chances.to_numpy()[:, 2:]), data.y[:, 2]).predict_proba(x)[:, 1]
    np.testing.assert_allclose(calibrated(VectorScaling(pull=0), data, chances)[:, 2], expected, atol=1e-3)


def test_histogram_binning_gives_each_bins_rate():
    data, chances = forecasts()
    rates, _ = calibration_curve(data.y, chances["1"], n_bins=5, strategy="quantile")
    np.testing.assert_allclose(np.unique(calibrated(HistogramBinning(5), data, chances)[:, 1]), rates)


def test_bayesian_binning_on_a_worked_example():
    one_bin = 1 / 2 * 1 / 3 * 2 / 4 * 3 / 5  # the chance of 0, 1, 1, 1 in turn, from a flat prior
    two_bins = (3 / 4 * 1 / 8) * (3 / 4 * 7 / 8)  # from the priors B(1/4, 3/4) and B(3/4, 1/4)
    data, chances = Data.of(np.zeros(4), [0, 1, 1, 1]), np.array([0.2, 0.2, 0.8, 0.8])
    expected = np.average([4 / 6, 1.25 / 3], weights=[one_bin, two_bins])
    assert calibrated(BayesianBinning(), data, chances)[0, 1] == pytest.approx(expected)


def test_bayesian_binning_follows_rates_that_rise_and_fall():
    chances = np.random.default_rng(0).random(20_000)
    rates = np.where(np.abs(chances - 0.5) < 0.25, 0.8, 0.1)
    data = Data.of(chances, (np.random.default_rng(1).random(20_000) < rates).astype(int))
    assert np.abs(calibrated(BayesianBinning(), data, chances)[:, 1] - rates).mean() < 0.02


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", CALIBRATORS)
def test_every_calibrator_mends_overconfidence_on_new_rows(name, kind):
    fitted = pickle.loads(pickle.dumps(CALIBRATORS[name]().fit(*forecasts(kind, slope=3))))
    data, chances = forecasts(kind, slope=3, seed=1)
    mended = fitted.decide(data.unlabelled(), chances)
    assert mended.index.equals(chances.index) and mended.columns.equals(chances.columns)
    assert LOSS(data, mended) < LOSS(*forecasts(kind, slope=1, seed=1)) + 0.02 < LOSS(data, chances)
    assert expected_calibration_error(data, mended) < 0.05
    assert kind == "multilabel" or np.allclose(mended.sum(axis=1), 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", CALIBRATORS)
def test_awkward_chances_give_chances(name, kind):
    data, chances = forecasts(kind, rows=60, weights=np.arange(60) % 2)
    one_class = data.take(np.flatnonzero(data.perfect[:, 0] == 0))
    for rows, given_chances in [
        (data, chances * 0 + 0.5),
        (data, data.perfect),
        (data, 3 * chances - 1),
        (one_class, chances),
    ]:
        fitted = CALIBRATORS[name]().fit(rows, given_chances)
        assert fitted.decide(data, given_chances).stack().between(0, 1).all()


@pytest.mark.parametrize("calibrator", [Platt(), Temperature(), VectorScaling()])
def test_scaling_neither_reverses_the_order_nor_reaches_certainty(calibrator):
    data, backwards = forecasts("multilabel", slope=-1)
    assert np.ptp(calibrated(calibrator, data, backwards), axis=0).max() < 1e-6
    faultless = data.align(0.2 + 0.6 * data.perfect)
    assert 1e-5 < calibrated(calibrator, data, faultless).min() < 0.01


@pytest.mark.parametrize("kind", KINDS)
def test_auto_calibrates_what_needs_it_and_seldom_what_does_not(kind):
    def applies(**options):
        return isinstance(CalibratedIfBetter().fit(*forecasts(kind, 1000, **options), LOSS).chosen_, Calibrated)

    assert all(applies(slope=2.5, seed=seed) for seed in range(3))
    assert sum(applies(slope=1, seed=seed) for seed in range(20)) <= 1


@pytest.mark.parametrize("per_row", [{}, {"groups": np.arange(2000) // 7}, {"time": np.arange(2000) // 10}], ids=list)
def test_auto_moves_the_answers_of_a_skewed_model(per_row):
    (data, chances), accuracy = forecasts(slope=1, shift=2.5, **per_row), get_metric("accuracy")
    chosen = CalibratedIfBetter().fit(data, chances, accuracy)
    assert accuracy(data, chosen.decide(data, chances)) > accuracy(data, chances) + 0.08


def test_a_folds_labels_have_no_way_into_its_answers():
    data, chances = forecasts(rows=3000, slope=1)
    valid = (folds := make_folds(data, 3)).splits[0].valid
    spoilt = data.labels.copy()
    spoilt.iloc[valid] = 1
    before, now = (
        cross_fit(CalibratedIfBetter(), one, folds, chances, LOSS) for one in (data, replace(data, truth=spoilt))
    )
    assert before.iloc[valid].equals(now.iloc[valid])
    assert not before.equals(now)


def test_auto_leaves_alone_what_it_cannot_help_or_judge():
    data, chances = forecasts(rows=100, slope=5)
    plain, numbers = Decision(), Data.of([0.5], [0.5]).task
    for decision, task, metric in [(plain, data.task, "auc"), (plain, numbers, "rmse"), (Threshold(), data.task, "f1")]:
        assert with_calibration("auto", decision, task, get_metric(metric)) is decision
    assert with_calibration("none", plain, data.task, LOSS) is plain
    rare = Data.of(chances, (np.arange(100) < 2).astype(int))
    assert CalibratedIfBetter().fit(rare, chances, Metric.of(log_loss, False, "numbers")).chosen_ == plain
    assert CalibratedIfBetter().fit(replace(data, groups=pd.Series(0, data.ids)), chances, LOSS).chosen_ == plain
    with pytest.raises(InputError, match="Did you mean 'isotonic'"):
        with_calibration("isotnic", plain, data.task, LOSS)
    with pytest.raises(InputError, match="is for classes or labels"):
        with_calibration("platt", plain, numbers, LOSS)


def test_the_inner_decision_shows_through():
    data, chances = forecasts()
    fitted = Calibrated(Platt(), Threshold()).fit(data, chances, get_metric("f1"))
    for again in (copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        assert again.cuts_ == fitted.decision.cuts_
        assert again.decide(data, chances).equals(fitted.decide(data, chances))
    assert not hasattr(fitted, "thresholds_")


def test_auto_imports_nothing_heavy():
    script = """
import sys, numpy as np, toolkit as tk
from toolkit.calibration.choosing import CalibratedIfBetter
data = tk.Data.of(np.zeros(200), np.arange(200) % 2)
print(CalibratedIfBetter().fit(data, data.align(np.full(200, 0.9)), tk.get_metric("logloss")).chosen_.calibrator.name)
print("sklearn" in sys.modules or "scipy.optimize" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("scaling\nFalse\n")
