import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import QuantileTransformer
from statsmodels.stats.outliers_influence import variance_inflation_factor

import toolkit as tk
from toolkit import Data, InputError
from toolkit.features.selection import inverse_correlation

PLACES = Data.of(
    pd.DataFrame({"town": list("aaab"), "street": [1, 1, 2, 3], "age": [1, 3, 8, 5]}), [1.0, 3.0, 5.0, 11.0]
)
NEW = pd.DataFrame({"town": list("aaz"), "street": [1.0, 9.0, 9.0], "age": [0, 0, 0]})


@pytest.fixture
def numbers():
    rng = np.random.default_rng(0)
    return Data.of(rng.normal(size=(400, 6)) @ rng.normal(size=(6, 6)), rng.normal(size=400))


def test_target_encoding_falls_back_up_the_hierarchy():
    encoded = tk.TargetEncode(["town", "street"], smoothing=1, hierarchy=True).fit(PLACES).transform(NEW)
    town_a = (9 + 5) / 4
    np.testing.assert_allclose(encoded["mean 0 by street"], [(4 + town_a) / 3, town_a, 5])


@pytest.mark.parametrize("grouped", [False, True])
def test_target_encoding_tells_a_training_row_nothing_of_its_own_label(grouped):
    rng = np.random.default_rng(0)
    key = np.arange(2000) // (4 if grouped else 1)
    data = Data.of({"key": key}, rng.integers(2, size=2000)[key], groups=key if grouped else None)
    encoded = tk.TargetEncode(["key"], smoothing=0.1).fit_transform(data).rows["mean 1 by key"]
    assert tk.score("auc", data.y, encoded) == pytest.approx(0.5, abs=0.03)


def test_target_encoding_looks_only_back_in_time():
    data = Data.of({"key": [0] * 60}, np.arange(60.0), time=np.arange(60))
    encoded = tk.TargetEncode(["key"]).fit_transform(data).rows["mean 0 by key"]
    assert (encoded.dropna() < data.y[encoded.notna(), 0]).all()
    assert encoded.count() == 50


def test_counts_are_of_other_rows_and_can_fall_back():
    assert tk.CountEncode(["street"]).fit_transform(PLACES).rows["count by street"].tolist() == [1, 1, 0, 0]
    counted = tk.CountEncode(["town", "street"], hierarchy=True).fit(PLACES).transform(NEW)
    assert counted["count by street"].tolist() == [2, 1.5, 0]


def test_crosses_and_group_statistics():
    cross = tk.Cross([["town", "street"]]).fit(PLACES)
    known, new = (cross.transform(rows)["town & street"] for rows in (PLACES.rows, NEW))
    assert known.nunique() == 3
    assert [value in set(known) for value in new] == [True, False, False]
    found = tk.GroupStatistics(["town"], ["age"], ["max", "difference"]).fit(PLACES).transform(NEW)
    np.testing.assert_array_equal(found.iloc[:, -2:], [[8, -4], [8, -4], [np.nan, np.nan]])


def test_row_statistics_match_scipy(numbers):
    rows = numbers.rows.mask(numbers.rows > 6)
    found = tk.RowStatistics().fit_transform(numbers.with_rows(rows)).rows.iloc[:, -4:]
    expected = [
        np.nanmean(rows, 1),
        np.nanstd(rows, 1),
        *(f(rows, 1, nan_policy="omit") for f in (stats.skew, stats.kurtosis)),
    ]
    np.testing.assert_allclose(found, np.column_stack(expected), atol=1e-4)


@pytest.mark.parametrize("output", ["normal", "uniform"])
def test_quantiles_match_scikit_learn(numbers, output):
    rows = numbers.rows.mask(numbers.rows > 6)
    new = rows * 1.1
    expected = QuantileTransformer(n_quantiles=100, output_distribution=output).fit(rows).transform(new)
    np.testing.assert_allclose(
        tk.QuantileScale(output=output).fit(numbers.with_rows(rows)).transform(new), expected, atol=1e-3
    )


@pytest.mark.parametrize("rows", [400, 5])
def test_components_match_scikit_learn(numbers, rows):
    data = numbers.take(np.arange(rows))
    found = tk.PrincipalComponents(components=0.95, keep=False).fit_transform(data).rows
    np.testing.assert_allclose(np.abs(found), np.abs(PCA(0.95).fit_transform(data.rows)), atol=1e-3)


def test_inflation_factors_match_statsmodels(numbers):
    x = numbers.rows.to_numpy()
    expected = [variance_inflation_factor(np.c_[x, np.ones(len(x))], column) for column in range(6)]
    np.testing.assert_allclose(np.diag(inverse_correlation(x)), expected, rtol=1e-4)


def test_stepwise_inflation_keeps_one_of_two_copies():
    x = np.random.default_rng(0).normal(size=(200, 3))
    data = Data.of(np.c_[x, x[:, 0], np.ones(200)])
    assert tk.VarianceInflation(stepwise=False).fit(data).dropped_ == ["0", "3"]
    assert tk.VarianceInflation().fit(data).dropped_ in (["0"], ["3"])


def test_selections_drop_what_tells_nothing(make_table):
    data = make_table()
    data = data.with_rows(
        data.rows.assign(noise=np.random.default_rng(5).choice(list("xyz"), 300), rare=np.arange(300) < 5)
    )
    assert tk.ChiSquared().fit(data).dropped_ == ["noise"]
    assert tk.RareFlags().fit(data).dropped_ == ["rare"]
    assert list(tk.Importance(keep=1).fit_transform(data).rows) == ["a"]


def test_any_transformer_by_import_path(numbers):
    step = tk.Transform("sklearn.preprocessing.MinMaxScaler", ["0", "1"], params={"feature_range": (1, 2)})
    rows = step.fit_transform(numbers).rows
    assert (rows["1"].min(), rows["1"].max(), rows.shape[1]) == (1, 2, 6)
    words = Data.of({"text": ["red fox", "red hen"]}, [0, 1])
    counted = tk.Transform("sklearn.feature_extraction.text.CountVectorizer", ["text"]).fit_transform(words).rows
    assert counted.to_numpy().tolist() == [[1, 0, 1], [0, 1, 1]]


def test_a_transformer_with_its_own_splits_is_refused_on_groups(make_table):
    with pytest.raises(InputError, match="Use target_encode"):
        tk.Transform("sklearn.preprocessing.TargetEncoder", ["colour"]).fit(make_table(groups=np.arange(300) // 3))


def test_a_misspelt_column_is_named():
    with pytest.raises(InputError, match="Did you mean 'street'"):
        tk.CountEncode(["stret"]).fit(PLACES)


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
@pytest.mark.parametrize("step", [tk.Undersample(), tk.Oversample(), tk.Smote()])
def test_sampling_balances_training_rows_only(make_table, kind, step):
    data = make_table(kind)
    assert step.fit_transform(data).truth.value_counts().nunique() == 1
    assert step.transform(data.rows) is data.rows


def test_smote_stays_between_neighbours_and_in_its_parents_group():
    x = np.r_[np.linspace(0, 1, 40), 5, 6, 7]
    sampled = tk.Smote().fit_transform(Data.of({"x": x}, x > 2, groups=np.arange(43)))
    made = sampled.rows["x"][43:]
    assert made.between(5, 7).all()
    assert made.nunique() == 37
    assert set(sampled.groups[43:]) == {40, 41, 42}
