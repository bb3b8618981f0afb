from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.features.clock import Clock
from toolkit.features.history import EXPECTED, LEVEL, SIZE, series_columns


def sales(days=120, first=0):
    """Six series of very different sizes, with a weekly pattern."""
    index = pd.MultiIndex.from_product([range(first, first + days), ["north", "south"], [1, 2, 3]])
    rows = index.to_frame(index=False, name=["day", "shop", "item"])
    y = 10.0 ** rows["item"] * (1 + (rows["shop"] == "south")) * (2 + np.sin(rows["day"] % 7))
    rows["day"] = pd.Timestamp("2023-01-02") + pd.to_timedelta(rows["day"], "D")
    noise = np.random.default_rng(first).normal(1, 0.1, len(y))
    return tk.Data.of(rows.assign(rain=noise[::-1]), y * noise, time=rows["day"])


def test_finds_the_columns_that_name_a_series():
    assert sorted(series_columns(sales().rows, "day")) == ["item", "shop"]


@pytest.mark.parametrize(
    ("frequency", "count", "seasons"),
    [
        *[("h", 400, [24, 168]), ("D", 400, [7, 364]), ("W", 60, [52]), ("4W", 40, [13]), ("MS", 30, [12])],
        *[("ME", 30, [12]), ("2MS", 30, [6]), ("QE", 30, [4]), ("6MS", 30, [2]), ("YS", 30, []), ("5YS", 9, [])],
    ],
)
def test_the_clock_counts_steps_and_knows_their_seasons(frequency, count, seasons):
    times = pd.Series(pd.date_range("2020-01-01", periods=count, freq=frequency))
    clock = Clock(times, 10_000)
    assert clock(times).tolist() == list(range(count))
    assert clock.seasons(np.zeros(count)) == seasons


def test_a_season_in_plain_numbers_is_heard():
    clock = Clock(pd.Series(range(100)), 1000)
    assert clock.seasons(np.tile([1, 5, 2, 9, 4], 20)) == [5]
    assert clock.seasons(np.random.default_rng(0).normal(size=100)) == []


def test_lags_have_their_worked_values():
    days = pd.date_range("2023-01-01", periods=24)
    step = tk.History("day", horizon=10).fit(tk.Data.of({"day": days[:14]}, np.arange(14.0), time=days[:14]))
    made = step.transform(pd.DataFrame({"day": days[[14, 23]]}))
    assert made["history: steps ahead"].tolist() == [1, 10]
    assert made[f"{LEVEL}last 4"].tolist() == [11.5, 11.5]
    assert made[f"{LEVEL}7 back"].tolist() == [7, 9]
    assert made[f"{LEVEL}7 back, over cycles"].tolist() == [3.5, 5.5]


@pytest.mark.parametrize("gap", [0, 3])
def test_a_training_row_sees_no_label_from_its_own_time_or_the_gap(gap):
    data = sales()
    cut = data.time.unique()[80]
    changed = replace(data, truth=data.truth.mask(data.time >= cut, -5.0, axis=0))
    old, new = (tk.History("day", horizon=14, gap=gap).fit_transform(one).rows for one in (data, changed))
    safe, lags = data.time <= cut + pd.Timedelta(days=gap), [name for name in old if name.startswith(LEVEL)]
    pd.testing.assert_frame_equal(old.loc[safe, lags], new.loc[safe, lags])
    assert not old.loc[~safe, lags].equals(new.loc[~safe, lags])
    assert old["history: steps ahead"].agg(["min", "max"]).tolist() == [gap + 1, gap + 14]


def test_rows_that_are_not_passed_on_still_make_the_past():
    whole, thin, test = tk.History("day"), tk.History("day", most_rows=50), sales(7, first=120).rows
    assert len(thin.fit_transform(sales())) == 50
    pd.testing.assert_frame_equal(thin.transform(test), whole.fit(sales()).transform(test))


def test_a_forecast_improves_on_what_was_expected_and_copes_with_a_new_series():
    train, test = sales(), sales(14, first=120)
    steps = [tk.History("day", horizon=14), tk.DateParts(trend=False)]
    model = tk.Featured(tk.Forecast(tk.LightGBM(rounds=60, loss="absolute"), power=1), steps).fit(train)
    expected = model.steps_[0].transform(test.rows)[EXPECTED]
    assert tk.score("mae", test.y, model.predict(test.unlabelled())) < 0.9 * tk.score("mae", test.y, expected)
    unseen = test.with_rows(test.rows.assign(shop="east"))
    assert np.isfinite(model.predict(unseen.unlabelled()).to_numpy()).all()
    assert (model.steps_[0].transform(unseen.rows)[SIZE] > 0).all()


def test_forward_folds_are_as_long_as_the_horizon():
    data = sales()
    folds = tk.make_folds(replace(data, gap=2), 2, horizon=14)
    spans = [[data.time.iloc[side].nunique() for side in split] for split in folds]
    assert spans == [[90, 14], [104, 14]]
