"""The report's numbers agree with scikit-learn, and its charts are sound for any values and names."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import decomposition, metrics

from toolkit import Data, Engine, LightGBM, get_metric, make_folds
from toolkit.findings.sample import Sample
from toolkit.findings.survey import Survey
from toolkit.reporting import charts, describing, diagnostics, refitting
from toolkit.reporting.data_plots import data_plots
from toolkit.reporting.model_plots import fold_interval
from toolkit.reporting.svg import LETTER

SVG = "{http://www.w3.org/2000/svg}"
numbers = st.floats(-1e15, 1e15).filter(lambda value: not 0 < abs(value) < 1e-30) | st.sampled_from([np.nan, np.inf])


def texts(chart):
    return list(ElementTree.fromstring(chart.svg).iter(f"{SVG}text"))


def assert_sound(chart):
    for element in ElementTree.fromstring(chart.svg).iter():
        assert element.tag.removeprefix(SVG) in {"svg", "text", "rect", "path", "polyline"}
        assert not any("nan" in value or "inf" in value for value in element.attrib.values())


def chances(data, seed=0):
    scores = np.exp(2 * data.perfect + np.random.default_rng(seed).normal(size=data.perfect.shape))
    return data.align(scores / (scores.sum(axis=1, keepdims=True) if data.task.classes else scores + 2))


@given(st.dictionaries(st.text(max_size=60) | st.just("</text><script>"), numbers, min_size=1, max_size=5))
def test_any_names_and_values_give_sound_charts(values):
    names, ys = list(values), np.array(list(values.values()))
    assert_sound(charts.bars(values, names[0]))
    assert_sound(charts.intervals({name: (y, y, y) for name, y in values.items()}, {names[0]: ys}, names[0]))
    assert_sound(charts.lines(dict.fromkeys(names, (np.tile(ys, 9), np.tile(ys[::-1], 9))), names[0], names[0]))
    assert_sound(charts.scatter({names[0]: (ys, ys)}, "x", "y"))
    assert_sound(charts.densities({name: {name: ys} for name in names}))
    assert_sound(charts.heatmap(pd.DataFrame(np.diag(ys), names, names)))


@pytest.mark.parametrize("size", [1e-12, 3e-7, 4e-5, 2e-3, 1, 7e4, 9e6, 1e15])
def test_tick_labels_differ_and_never_collide(size):
    chart = charts.bars({"a name that takes up much of the room": size, "b": -size / 3}, "")
    ticks = [(float(t.get("x")), t.text) for t in texts(chart) if t.get("text-anchor") == "middle" and t.text]
    assert len({label for _, label in ticks}) == len(ticks) > 1
    for (left, first), (right, second) in pairwise(ticks):
        assert right - left > LETTER * (len(first) + len(second)) / 2


def test_bars_are_as_long_as_their_values():
    chart = charts.bars({"a": 1, "b": 4, "c": 2}, "rows", most=2)
    first, second = (float(bar.get("width")) for bar in ElementTree.fromstring(chart.svg).iter(f"{SVG}rect"))
    assert first == pytest.approx(2 * second, abs=0.2)
    assert [t.text for t in texts(chart) if t.get("text-anchor") == "end"] == ["b", "c"]


def test_a_long_curve_is_thinned():
    assert len(charts.lines({"a": (np.arange(10**5), np.arange(10**5) ** 2.0)}, "x", "y").svg) < 10_000


@pytest.mark.parametrize("rows", [1, 5, 60])
def test_the_data_may_hold_columns_of_any_type(rows):
    steps = np.arange(rows)
    x = pd.DataFrame({"empty": np.nan, "same": 1, "none": None, "lists": [[1, 2]] * rows, "big": 2**62 - steps})
    x["zoned"], x["span"] = pd.date_range("2020", periods=rows, tz="Asia/Tokyo"), pd.to_timedelta(steps % 7, "h")
    x["nullable"], x["flag"] = pd.array(steps, "Int64").copy(), pd.array(steps % 3 == 0, "boolean")
    x["kind"], x["mixed"] = pd.Categorical(steps % 2), [1, "a", None, 2.5, np.inf] * (rows // 5) or [1]
    x.loc[0, ["nullable", "flag", "zoned"]] = None
    for columns in (x.columns, ["none"], ["lists"], []):
        train = Data.of(x[columns], np.random.default_rng(0).random(rows))
        for test in (None, Data.of(x[columns][::-1]), Data.of(x[columns].iloc[:, 1:])):
            survey = Survey.of(train, test, make_folds(train))
            plots = data_plots(survey.sample, survey.shift)
            assert plots[0].title == "The target"
            for plot in plots:
                assert_sound(plot.figure)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multilabel"])
def test_class_rates_agree_with_sklearn(make_table, kind):
    data = make_table(kind, weights=np.linspace(1, 2, 300))
    answers = chances(data)
    guess = answers.to_numpy().argmax(axis=1) if data.task.classes else answers.to_numpy() > 0.5
    rates = diagnostics.class_rates(data, answers)
    expected = metrics.precision_recall_fscore_support(data.y, guess, sample_weight=data.w, zero_division=0)
    np.testing.assert_allclose(rates[["precision", "sensitivity (recall)", "F1", "rows"]].T, expected)
    negatives = metrics.multilabel_confusion_matrix(data.y, guess, sample_weight=data.w)[:, 0]
    np.testing.assert_allclose(rates["specificity"], negatives[:, 0] / negatives.sum(axis=1))


def test_the_ranking_curve_agrees_with_sklearn(make_table):
    data = make_table()
    scores = chances(data).to_numpy()[:, 1].round(2)
    curve = diagnostics.ranking_curve(data.y, scores)
    roc = metrics.roc_curve(data.y, scores, drop_intermediate=False)
    np.testing.assert_allclose(curve[["false_alarms", "recall", "threshold"]].T, np.array(roc)[:, 1:])
    np.testing.assert_allclose(curve["precision"], metrics.precision_recall_curve(data.y, scores)[0][-2::-1])


def test_worked_values():
    labels = Data.of(np.zeros((4, 1)), pd.DataFrame({"p": [1, 1, 1, 0], "q": [1, 0, 0, 0]}))
    assert describing.label_frequencies(labels).to_dict() == {"p": 3, "q": 1}
    assert describing.labels_per_row(labels).to_dict() == {0: 1, 1: 2, 2: 1}
    np.testing.assert_allclose(describing.co_occurrence(labels), [[1, 1 / 3], [1, 1]])
    worst = diagnostics.worst_rows(labels, np.array([[0.9, 0.9], [0.9, 0.75], [0.9, 0.1], [0.5, 0.1]]), 2)
    assert (worst.index.tolist(), worst["target"].tolist()) == ([1, 3], ["q", "p"])
    np.testing.assert_allclose(worst["error"], np.log([4, 2]))
    amounts, guess = Data.of(np.zeros((2, 1)), [0.0, 100.0]), np.array([5.0, 120.0])
    assert [diagnostics.worst_rows(amounts, guess, log=log).index[0] for log in (False, True)] == [1, 0]
    assert fold_interval([1, 2, 3]) == pytest.approx((2 - 4.30265 / 3**0.5, 2, 2 + 4.30265 / 3**0.5), 1e-4)


def test_correlations_components_and_gaps_agree_with_their_libraries(make_table):
    data = make_table()
    assert Sample.of(data).gaps["train"].to_dict() == {"名前": data.rows["名前"].isna().mean()}
    x = data.rows.iloc[:, :2].assign(c=lambda x: np.exp(x["a"]).round())
    sample = Sample.of(data.with_rows(x))
    np.testing.assert_allclose(describing.correlations(sample), x.corr("spearman"), atol=1e-5)
    expected = decomposition.PCA().fit((x - x.mean()) / x.std()).explained_variance_ratio_
    np.testing.assert_allclose(describing.principal_components(sample).shares, expected)


def test_a_learning_curve_shows_variance_and_keeps_groups_whole(make_table):
    data = make_table("regression", 600, groups=np.arange(600) // 10)
    curve = refitting.learning_curve(Engine(data, make_folds(data)), LightGBM(60, 0.3, leaf_rows=2), get_metric("r2"))
    assert (curve.index % 10 == 0).all()
    assert (curve["training"] > curve["validation"]).all()
    assert curve["validation"].iloc[-1] > curve["validation"].iloc[0]


def test_shuffling_a_column_costs_what_it_is_worth(make_table):
    model = LightGBM(40, 0.2).fit(make_table("regression", 600))
    losses = refitting.permutation_importances(model, make_table("regression", seed=1), get_metric("rmse"))
    assert losses["a"] > losses["colour"] > 1 > abs(losses["名前"])


def test_the_stronger_adversary_sees_a_change_that_no_column_shows():
    a, noise = np.random.default_rng(0).normal(size=(2, 1200))
    x = pd.DataFrame({"a": a, "b": np.where(np.arange(1200) < 600, a, -a), "idle": noise})
    train = Data.of(x[:600], noise[600:])
    survey = Survey.of(train, Data.of(x[600:]), make_folds(train))
    assert not survey.findings
    adversary = refitting.adversarial_validation(survey.sample)
    assert adversary.auc > 0.9
    assert adversary.importances.get("idle", 0) < 0.1
