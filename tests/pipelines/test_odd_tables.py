"""Odd tables, through the features and the first model that `table` plans for them."""

import numpy as np
import pandas as pd
import pytest

import pipelines
import toolkit as tk
from pipelines.assembly import Assembly
from pipelines.config import Config, ModelChoice
from pipelines.table import features
from pipelines.table.planning import planned
from pipelines.table.shape import Shape
from toolkit.features.kinds import Kinds
from toolkit.features.step import fit_steps, transform_rows
from toolkit.fits import predict

ROWS = 240


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plan(rows, y, **per_row):
    data = tk.Data.of(rows, y, "regression", **per_row)
    train, test = data.take(np.arange(len(data) * 3 // 4)), data.take(np.arange(len(data) * 3 // 4, len(data)))
    config, shape = Config(competition="table"), Shape.of(train, test, tk.get_metric("rmse"))
    return config.model_copy(update=planned(config, shape, train, test, portfolio=True)), train, test


def explained(config, train, test, model="lightgbm"):
    """By the plan's first model, or by another behind the plain features."""
    other = ModelChoice.model_validate(model).model_copy(update={"features": "plain"})
    choice = config.models[model] if model == "lightgbm" else other
    fitted = Assembly(config).model(choice).fit(train)
    return tk.score("r2", test.y, predict(fitted, test).to_numpy())


@pytest.mark.parametrize("model", ["lightgbm", "wide_linear"])
@pytest.mark.parametrize("start", [10**12, -(10**12), 1.7e9 + 0.5])
def test_large_numbers_that_lie_close_together_stay_apart(rng, start, model):
    small = rng.integers(10, size=ROWS)
    assert explained(*plan({"code": start + small}, small % 3 + rng.normal(0, 0.1, ROWS)), model) > 0.9


def test_large_numbers_that_lie_far_apart_are_left_alone(rng):
    config, _, _ = plan({"price": rng.integers(10**12, size=ROWS)}, rng.random(ROWS))
    assert [step.use for step in config.features["plain"]] == ["dates", "split_strings"]


@pytest.mark.parametrize("steps", ["crossed", "counted", "native", "searched_tamed"])
def test_columns_may_have_the_names_that_steps_give(rng, steps):
    a, b, part = rng.integers(8, size=(3, ROWS))
    rows = pd.DataFrame({"a": a, "b": b, "s": [f"A{n}/{n % 3}" for n in rng.integers(20, size=ROWS)], "*[": a / 3})
    taken = dict.fromkeys(["a & b", "b & a", "s part 1", "count by s", "a + b"], part)
    config, train, test = plan(rows.assign(**taken).astype(dict.fromkeys(["a", "b", *taken], "str")), (a + b) % 2)
    fitted, featured = fit_steps([Assembly(config)._step(step) for step in config.features[steps]], train)
    assert featured.rows.columns.is_unique
    assert list(transform_rows(fitted, test.rows)) == list(featured.rows)


@pytest.mark.parametrize("model", ["lightgbm", "wide_linear"])
def test_marks_with_spaces_between_are_not_free_text(rng, model):
    rows = {"faces": [" ".join(rng.choice(list("☺☹!?"), 30)) for _ in range(ROWS)], "x": rng.random(ROWS)}
    assert explained(*plan(rows, rows["x"]), model) > 0.9


def test_screening_a_wide_table_of_series_spares_their_past(rng, monkeypatch):
    monkeypatch.setattr(features, "columns_kept", lambda shape: 2)
    day, shop = np.divmod(np.arange(ROWS), 4)
    rows = pd.DataFrame(rng.random((ROWS, 6))).rename(columns=str).assign(day=day, shop=shop)
    config, train, test = plan(rows, 10 * (shop % 3) + rng.normal(size=ROWS), time=rows["day"])
    assert explained(config, train, test) > 0.9
    assert "shop" in fit_steps([Assembly(config)._step(step) for step in config.features["lagged"]], train)[1].rows


def test_whole_numbers_may_repeat_less_than_fractions_and_still_be_codes():
    twice = np.arange(ROWS) // 2
    assert Kinds.of(pd.DataFrame({"village": twice, "height": twice + 0.5, "row": range(ROWS)})).discrete == ["village"]


def test_text_with_no_spaces_between_its_words_is_read(rng):
    y = rng.integers(2, size=ROWS)
    reviews = ["".join(rng.choice(list("电影演员的了是我"), 30)) + ("非常好看" if liked else "太差劲了") for liked in y]
    assert explained(*plan({"review": reviews}, y)) > 0.9


def test_a_short_series_learns_from_its_other_columns(rng):
    rows = pd.DataFrame({"year": range(1980, 2020), "rain": rng.normal(size=40)})
    config, train, test = plan(rows, 100 + 5 * rows["rain"], time=rows["year"])
    assert explained(config, train, test, {"use": "forecast", "model": "wide_linear"}) > 0.5


def test_profit_is_answered_with_the_labels_that_earn_most(rng, tmp_path):
    """One customer in five buys, which is unlikely but well worth a call."""
    train = pd.DataFrame({"x": rng.random(ROWS), "buys": np.where(np.arange(ROWS) % 5, "no", "yes")})
    metric = {"use": "profit", "true_positive": 99, "false_positive": -1}
    settings = {"workers": 0, "pipeline.portfolio": False, "models": {"rate": "constant"}}
    answers, _ = pipelines.fit_table(
        train, train[["x"]][:5], "buys", metric, out=tmp_path, settings=settings, quiet=True
    )
    assert answers["buys"].tolist() == ["yes"] * 5
