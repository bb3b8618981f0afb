"""The steps that find their own columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import toolkit as tk
from toolkit.features.kinds import Kinds


def test_kinds_tell_columns_apart():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "when": pd.date_range("2020-01-01", periods=300),
            "review": [" ".join(rng.choice(list("abcdefgh"), 8)) for _ in range(300)],
            "degree": rng.choice(["some college but no degree", "a degree of some kind"], 300),
            "price": rng.random(300),
            "floor": rng.integers(5, size=300),
        }
    )
    kinds = Kinds.of(rows)
    assert (kinds.dates, kinds.texts, kinds.categories) == (["when"], ["review"], ["degree"])
    assert (kinds.numbers, kinds.discrete, kinds.levels["floor"]) == (["price", "floor"], ["floor"], 5)


def test_dates_become_the_parts_that_vary():
    rows = pd.DataFrame({"a": pd.to_datetime(["2024-02-29 06:00", "2024-03-04 18:00", None])})
    rows["b"] = rows["a"] + pd.Timedelta(days=2)
    made = tk.DateParts().fit_transform(tk.Data.of(rows)).rows
    assert made.loc[0, ["a hour", "a day_of_week", "a day_of_year", "days from a to b"]].tolist() == [6, 3, 60, 2]
    assert made["a day sine"][:2].tolist() == pytest.approx([1, -1])
    assert not {"a", "a year", "a minute"} & set(made)
    assert made.loc[2].isna().all()


def test_a_forecast_gets_only_the_parts_that_have_come_round_twice():
    days = pd.date_range("2020-01-01", periods=400)
    made = tk.DateParts().fit_transform(tk.Data.of({"d": days}, time=days)).rows
    assert {"d day_of_week", "d day", "d trend"} <= set(made)
    assert not {"d month", "d year", "d year sine"} & set(made)


@pytest.mark.parametrize(
    ("spelling", "new", "parts"),
    [
        ("{letter}/{number}/S{side}", "B/7/S1", ["B", 7, "S1"]),
        ("{letter}{number}", "C85", ["C", 85]),
        ("Name{number}, {letter}. Given{number}", "Smith, Dr. Jo", ["Dr"]),
    ],
)
def test_structured_strings_are_split(spelling, new, parts):
    cells = [spelling.format(letter="ABC"[n % 3], number=n, side=n % 2) for n in range(60)]
    step = tk.SplitStrings().fit(tk.Data.of({"code": cells}))
    made = step.transform(pd.DataFrame({"code": [new, None]}))
    assert made.iloc[0].tolist() == [new, *parts]
    assert made.iloc[1].isna().all()


def test_text_is_counted():
    step = tk.TextCounts(["t"]).fit(tk.Data.of({"t": ["x"]}))
    assert step.transform(pd.DataFrame({"t": ["Été 2024, OK!"]})).iloc[0, 1:].tolist() == [13, 3, 3, 4, 2]


def coded_table(rows=4000):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.integers([80, 80, 6, 6], size=(rows, 4)), columns=["shop", "age", "p", "q"])
    effects = rng.normal(size=80)[x["shop"]] + x["age"] / 40 + rng.normal(size=(6, 6))[x["p"], x["q"]]
    return tk.Data.of(x, effects.to_numpy() + rng.normal(size=rows))


def test_integers_that_are_categories_are_told_from_amounts():
    step = tk.EncodeCategories(crosses=3)
    made = step.fit_transform(coded_table()).rows
    assert step.details_["numbers as categories"] == ["shop"]
    assert {"p", "q"} in [set(cross.split(" & ")) for cross in step.details_["crosses"]]
    assert {"mean 0 by shop", "count by shop"} <= set(made)


@pytest.mark.parametrize("seed", range(5))
def test_noise_has_no_codes_or_crosses(seed):
    data = coded_table()
    step = tk.EncodeCategories(crosses=20).fit(tk.Data.of(data.rows, np.random.default_rng(seed).normal(size=4000)))
    assert step.details_ == {"numbers as categories": [], "crosses": []}


@pytest.mark.parametrize(("encoding", "added"), [("counts", ["count by shop"]), ("none", [])])
def test_other_encodings_add_no_means(encoding, added):
    data = coded_table()
    made = tk.EncodeCategories(encoding=encoding).fit_transform(data).rows
    assert sorted(made) == sorted([*data.rows, *added])
    assert (made["shop"].dtype == "category") == (encoding == "none")


def test_the_search_finds_a_ratio():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.lognormal(size=(1500, 4)), columns=list("abcd"))
    step = tk.SearchFeatures(keep=2)
    made = step.fit_transform(tk.Data.of(x, np.sin(2 * np.log(x["a"] / x["b"])))).rows
    name = next(name for name in ("a / b", "b / a") if name in made)
    np.testing.assert_allclose(made[name], x.eval(name), rtol=1e-5)


def test_dividing_by_zero_leaves_a_gap():
    made = tk.Arithmetic([("a", "/", "b")]).transform(pd.DataFrame({"a": [1, 6], "b": [0, 3]}))
    np.testing.assert_array_equal(made["a / b"], [np.nan, 2])


@pytest.mark.parametrize("tells", [True, False])
def test_text_scores_of_training_rows_are_out_of_fold(tells):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    texts = [" ".join([f"w{n}" for n in rng.integers(900, size=12)] + ["good"] * (tells and one)) for one in y]
    score = roc_auc_score(y, tk.TextScores().fit_transform(tk.Data.of({"t": texts}, y)).rows["1 by the text"])
    assert score > 0.95 if tells else score < 0.6


def test_screening_keeps_lines_and_bowls():
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 300))).add_prefix("c").assign(word="w")
    kept = tk.Screen(keep=2).fit_transform(tk.Data.of(x, x["c7"] + x["c290"] ** 2)).rows
    assert list(kept) == ["c7", "c290", "word"]


def test_taming_keeps_order_gaps_and_flags_within_bounds():
    x = pd.DataFrame({"skewed": np.exp(np.linspace(0, 9, 200)), "flag": [5, 9] * 100, "same": 1, "empty": np.nan})
    step = tk.Tame().fit(tk.Data.of(x))
    made = step.transform(x)
    assert made["skewed"].is_monotonic_increasing
    assert abs(made["skewed"].skew()) < x["skewed"].skew() / 2
    assert made["flag"][:2].tolist() == [0, 1]
    far = step.transform(x[:2].assign(skewed=[1e30, np.nan]))["skewed"]
    assert far[0] < 3
    assert np.isnan(far[1])
