"""Each planted fault is found, and clean data raises no alarm."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import datasets

from toolkit import Data, Folds, get_metric
from toolkit.findings import columns, duplicates, gains
from toolkit.findings.edges import at_the_edge
from toolkit.findings.sample import Sample
from toolkit.findings.shift import Shift
from toolkit.findings.survey import data_findings

KINDS = ["binary", "rare", "multiclass", "regression", "multilabel"]
SEEDS = range(3)
every_kind = pytest.mark.parametrize("kind", KINDS)


def table(kind, seed, rows=1500, effect=0.0):
    """Honest columns of every type, and a target that `effect` adds to."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    x["skewed"], x["count"] = rng.lognormal(0, 2, rows), rng.poisson(2, rows)
    x["colour"], x["shop_id"] = rng.choice(["red", "green", "blue"], rows), rng.zipf(1.5, rows) % 500
    x["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 400, rows), "D")
    x["flag"], x["gappy"] = rng.random(rows) < 0.02, x["b"].where(rng.random(rows) < 0.7) + rng.normal(size=rows)
    signal = (x["a"] + (x["colour"] == "red") + rng.normal(0, 0.7, rows) + effect).to_numpy()
    share = stats.rankdata(signal) / rows
    y = {
        "binary": lambda: np.where(share > 0.5, "yes", "no"),
        "rare": lambda: 1 * (share > 0.94),
        "multiclass": lambda: np.digitize(share, [0.2, 0.5, 0.9]),
        "regression": lambda: np.exp(signal),
        "multilabel": lambda: 1 * (share[:, None] + rng.normal(0, 0.1, (rows, 6)) > np.linspace(0.5, 1.1, 6)),
    }[kind]()
    return x, pd.DataFrame(y)


def found(x, y, test=None, **per_row):
    """By kind. Unless it is given, the test set is the last third of the rows."""
    cut = len(x) if test is not None else 2 * len(x) // 3
    train = Data.of(x[:cut], y[:cut], **{name: values[:cut] for name, values in per_row.items()})
    return {finding.kind: finding for finding in data_findings(train, x[cut:] if test is None else test)}


def grouped(kind, seed, size=10):
    """Each patient has an effect and an age of their own."""
    rng, patient = np.random.default_rng(seed + 100), np.arange(1500) // size
    x, y = table(kind, seed, effect=rng.normal(0, 2, 1500)[patient])
    return x.assign(age=rng.normal(60, 10, 1500)[patient]), y, patient


def timed(kind, seed):
    """The target and one column wander, and another follows the seasons."""
    rng, day = np.random.default_rng(seed + 100), np.arange(1500) // 5
    x, y = table(kind, seed, effect=2 * np.sin(day / 12))
    x["price"], x["warmth"] = rng.normal(size=300).cumsum()[day], np.sin(day / 40) + rng.normal(0, 0.2, 1500)
    return x.assign(when=pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")), y


@every_kind
@pytest.mark.parametrize("rows", [12, 45, 150, 1500])
def test_clean_data_raises_no_alarm(kind, rows):
    assert [seed for seed in range(6) if found(*table(kind, seed, rows))] == []


@every_kind
def test_declared_groups_and_time_raise_no_alarm(kind):
    for seed in SEEDS:
        x, y, patient = grouped(kind, seed, size=[10, 50, 125][seed])
        assert not found(x.assign(patient=patient), y, groups=patient)
        assert not found(x, y, groups=patient)
        x, y = timed(kind, seed)
        assert not found(x, y, time=x["when"])


def test_thousands_of_idle_columns_and_many_rows_raise_no_alarm():
    rng = np.random.default_rng(0)
    assert not found(pd.DataFrame(rng.normal(size=(150, 3000))), pd.DataFrame(1 * (rng.random(150) < 0.1)))
    assert not found(*table("binary", 0, 150_000))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_an_honestly_strong_column_is_no_leak(name):
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(x))
        assert not found(
            x.iloc[order].reset_index(drop=True), y.iloc[order].astype(float if name == "diabetes" else int)
        )


def test_rows_that_are_equal_by_chance_are_no_duplicates():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"sex": rng.integers(0, 2, 3000), "town": rng.integers(0, 200, 3000)})
    x["town name"] = "town " + x["town"].astype(str)
    assert not found(x, rng.integers(0, 2, 3000))
    assert not found(x[["town"]], rng.integers(0, 2, 3000))


@every_kind
@pytest.mark.parametrize("form", ["noisy", "renamed"])
def test_finds_a_leak(kind, form):
    for seed in SEEDS:
        x, y = table(kind, seed)
        code = pd.factorize(y[0], sort=True)[0]
        noisy = -code + np.random.default_rng(seed).normal(0, 0.03 * code.std(), len(x))
        x["oops"] = noisy if form == "noisy" else [f"v{n}" for n in (code // 75 if kind == "regression" else code)]
        findings = found(x, y)
        assert list(findings) == ["leak"]
        assert (findings["leak"].columns, findings["leak"].severity) == (["oops"], "grave")


def test_finds_a_leak_by_gaps_and_among_thousands_of_columns():
    rng = np.random.default_rng(0)
    x, y = pd.DataFrame(rng.normal(size=(600, 2000))), rng.integers(0, 2, 600)
    x.loc[y == 1, 1234] = np.nan
    assert found(x, y)["leak"].columns == ["1234"]


@every_kind
def test_finds_ids_and_row_order_that_tell(kind):
    for seed in SEEDS:
        x, y = table(kind, seed, effect=np.linspace(0, 4, 1500))
        assert list(found(x, y, test=x[:0])) == ["order"]
        shuffled = np.random.default_rng(seed).permutation(len(x))
        x = x.rename(lambda number: f"row_{number}").iloc[shuffled]
        assert list(found(x, y.iloc[shuffled], test=x[:0])) == ["ids"]


def test_ids_that_are_a_text_column_are_no_finding():
    x, y = table("binary", 0)
    names = y[0] + x.index.astype(str)
    assert "ids" in found(x.set_axis(names), y, test=x[:0])
    assert not found(x.assign(name=names).set_axis(names), y, test=x[:0].assign(name=""))


def test_an_order_that_a_column_gives_is_only_a_note():
    x, y = table("binary", 0)
    order = x["colour"].argsort(kind="stable")
    (finding,) = found(x.iloc[order].reset_index(drop=True), y.iloc[order], test=x[:0]).values()
    assert (finding.kind, finding.severity, finding.columns) == ("order", "note", ["colour"])


@every_kind
def test_finds_duplicates_across_folds_and_in_test(kind):
    for seed in SEEDS:
        (x, y), (test, _) = table(kind, seed), table(kind, seed + 50, 500)
        again = np.random.default_rng(seed).permutation(np.r_[0:1500, 0:300])
        findings = found(x.iloc[again].reset_index(drop=True), y.iloc[again], test)
        assert [(f.kind, f.severity) for f in findings.values()] == [("duplicates", "grave")]
        findings = found(x, y, pd.concat([test, x[:25]], ignore_index=True))
        assert list(findings) == ["shared rows"]
        assert findings["shared rows"].evidence.startswith("25 (4.8%) test rows")


def test_counts_duplicates_exactly_and_not_those_kept_in_one_fold():
    x, y = table("binary", 0, 100)
    data = Data.of(pd.concat([x, x[:10]], ignore_index=True), pd.concat([y, y[:10]]))
    fold = pd.Series(np.r_[np.arange(100) % 2, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0])
    (finding,) = data_findings(data, folds=Folds.from_column(fold))
    assert finding.evidence.startswith("12 (11%) validation rows")
    assert not data_findings(replace(data, groups=pd.Series(np.r_[0:100, 0:10])))


def test_estimates_the_duplicates_of_a_large_table(monkeypatch):
    monkeypatch.setattr(duplicates, "MOST_ROWS", 3000)
    x, y = table("binary", 0, 20_000)
    sample = Sample.of(Data.of(x, y), Data.of(pd.concat([x[:2000], table("binary", 1, 2000)[0]], ignore_index=True)))
    copies = duplicates.Copies.of(sample)
    assert copies.rate < 0.2
    assert len(copies.positions) / copies.rate == pytest.approx(4000, rel=0.2)


def test_finds_repeated_text_beside_other_columns_that_differ():
    x, y = table("binary", 0, 900)
    x["text"] = [f"a sentence that is long enough, number {n % 560 if n < 600 else n}" for n in range(900)]
    assert found(x, y)["duplicates"].columns == ["text"]


@every_kind
def test_finds_a_shift_and_blames_its_columns(kind):
    for seed in SEEDS:
        (x, y), (test, _) = table(kind, seed), table(kind, seed + 50, 700)
        findings = found(x, y, test.assign(b=test["b"] + 0.6, colour=test["colour"].replace("red", "pink")))
        assert list(findings) == ["shift"]
        assert findings["shift"].columns == ["colour", "b"]


def test_finds_a_shift_beyond_what_groups_or_time_explain():
    x, y, patient = grouped("binary", 0)
    x.loc[1000:, "c"] += 3
    assert found(x, y, groups=patient)["shift"].columns == ["c"]
    x, y = timed("binary", 0)
    x.loc[1000:, "c"] += 3
    assert found(x, y, time=x["when"])["shift"].columns == ["c"]


def test_a_group_column_has_no_part_in_the_adversarys_score():
    x, y, patient = grouped("binary", 0)
    x.loc[1000:, "c"] += 0.9
    findings = found(x.assign(patient=patient), y)
    assert [(f.kind, f.severity) for f in findings.values()] == [("group", "grave"), ("shift", "warning")]


def test_finds_a_column_that_starts_late():
    x, y = timed("binary", 0)
    x.loc[:700, "c"] = np.nan
    assert found(x, y, time=x["when"])["gaps"].evidence.endswith("'c' 70% and 0%.")


def test_the_adversary_nears_the_best_auc_there_is():
    rng = np.random.default_rng(0)
    train, test = rng.normal(size=(2, 5000, 30))
    test[:, :25] += 0.1
    shift = Shift.of(Sample.of(Data.of(train, rng.random(5000)), Data.of(test)))
    assert (shift.differs, shift.blamed) == (True, [])
    assert shift.auc == pytest.approx(stats.norm.cdf(0.5 / np.sqrt(2)), abs=0.05)


@every_kind
@pytest.mark.parametrize("spelling", ["{}", "P{}"])
def test_finds_groups_that_the_folds_ignore(kind, spelling):
    for seed in SEEDS:
        x, y, patient = grouped(kind, seed)
        x["patient"] = patient if spelling == "{}" else list(map(spelling.format, patient))
        findings = found(x, y)
        assert [(f.kind, f.columns) for f in findings.values()] == [("group", ["patient"])]
        if kind != "rare":  # too few positives to be sure that a patient's rows are alike
            assert findings["group"].severity == "grave"
            assert found(x, y, test=x[:0])["group"].columns == ["patient"]


def test_groups_that_test_shares_are_no_fault():
    x, y, patient = grouped("binary", 0)
    order = np.random.default_rng(0).permutation(1500)
    assert not found(x.assign(patient=patient).iloc[order].reset_index(drop=True), y.iloc[order])


@every_kind
@pytest.mark.parametrize("form", ["date", "text", "counter"])
def test_finds_a_time_that_the_folds_ignore(kind, form):
    for seed in SEEDS:
        x, y = timed(kind, seed)
        x["when"] = {"date": x["when"], "text": x["when"].astype(str), "counter": x["when"].dt.day_of_year}[form]
        assert [(f.kind, f.columns) for f in found(x, y).values()] == [("time", ["when"])]


def test_finds_days_that_test_holds_whole():
    rng, hours = np.random.default_rng(0), pd.date_range("2020-01-01", periods=24 * 360, freq="h")
    x = pd.DataFrame({"hour": hours, "noise": rng.normal(size=len(hours))})
    y, late = rng.normal(size=360).repeat(24) + x["noise"], hours.day > 19
    findings = found(x[~late], y[~late], x[late])
    assert list(findings) == ["group"]
    assert "days of 'hour'" in findings["group"].title


@pytest.mark.parametrize(
    ("kind", "metric"), [("binary", "auc"), ("rare", "f1"), ("multiclass", "accuracy"), ("regression", "rmsle")]
)
def test_tells_a_model_from_a_constant(kind, metric):
    for seed in SEEDS:
        data = Data.of(*table(kind, seed, 600))
        rng = np.random.default_rng(seed)
        good = data.align(data.perfect * rng.uniform(0.8, 1, data.perfect.shape))
        idle = good.iloc[rng.permutation(len(data))].set_axis(data.ids)
        assert not gains.no_better_than_constant(data, good, get_metric(metric))
        assert [f.kind for f in gains.no_better_than_constant(data, idle, get_metric(metric))] == ["constant"]


@pytest.mark.parametrize("rows", [2000, 40_000])
def test_a_weak_model_is_still_better_than_a_constant(rows):
    rng = np.random.default_rng(0)
    data = Data.of(np.zeros((rows, 1)), y := rng.integers(0, 2, rows))
    weak, idle = (data.align(0.5 + rng.normal(lift * y, 0.1)) for lift in (0.04, 0))
    kinds = [len(gains.no_better_than_constant(data, own, get_metric("auc"))) for own in (weak, idle)]
    assert kinds == [0, 1]


def test_the_constant_suits_the_metric():
    numbers, labels = Data.of(np.zeros((5, 1)), [0.0, 0, 1, 2, 97]), Data.of(np.zeros((5, 1)), [0, 0, 0, 1, 1])
    assert [gains.best_constant(numbers, get_metric(name))[0] for name in ("rmse", "mae")] == [20, 1]
    assert gains.best_constant(labels, get_metric("f1")).tolist() == [0, 1]


def test_a_gain_within_noise_by_worked_values():
    metric, before = get_metric("auc"), np.full(5, 0.8)
    small = gains.gain_by_fold(before, before + np.array([0.01, -0.01, 0.02, 0, 0.005]), metric)
    assert small == pytest.approx((0.005, 2.7764 * np.sqrt(1.25e-4 * (1 / 5 + 1 / 4))), rel=1e-4)
    assert [finding.kind for finding in gains.within_noise(small, metric, "a", "b", "")] == ["noise"]
    for other in (before + np.linspace(0.05, 0.06, 5), before - 0.001):
        assert not gains.within_noise(gains.gain_by_fold(before, other, metric), metric, "a", "b", "")


@pytest.mark.parametrize(
    ("name", "value", "entry", "edge"),
    [
        ("C", 95.0, {"low": 0.01, "high": 100.0, "log": True}, "top"),
        ("C", 0.0101, {"low": 0.01, "high": 100.0, "log": True}, "bottom"),
        ("C", 0.1, {"low": 0.01, "high": 100.0, "log": True}, None),
        ("depth", 12, {"low": 3, "high": 12}, "top"),
        ("depth", 11, {"low": 3, "high": 12}, None),
        ("depth", 8, [2, 4, 6, 8], "top"),
        ("depth", 3, {"low": 2, "high": 3}, None),
        ("row_share", 1.0, {"low": 0.5, "high": 1.0}, None),
        ("dropout", 0.0, {"low": 0.0, "high": 0.5}, None),
        ("loss", "l1", ["l1", "l2", "huber", None], None),
    ],
)
def test_finds_a_tuned_value_at_an_edge_that_can_be_moved(name, value, entry, edge):
    findings = at_the_edge("model", {name: value}, {name: entry})
    assert [f"at the {edge}" in finding.evidence for finding in findings] == [True] * bool(edge)


@given(st.lists(st.sampled_from([0.0, 1.0, 2.5, np.inf]), min_size=1, max_size=30))
def test_midranks_agree_with_scipy(values):
    matrix = np.array([values, values[::-1]])
    np.testing.assert_allclose(columns.midranks(matrix), (stats.rankdata(matrix, axis=1) - 0.5) / len(values), 1e-6)
