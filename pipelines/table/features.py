"""The lists of feature steps that the portfolio's models share."""

from typing import Any

from pipelines.config import Choice, Config
from pipelines.table.shape import Shape

LISTS = ("plain", "encoded", "crossed", "counted", "native", "lagged", "searched", "tamed", "searched_tamed")
MOST_COLUMNS = 400


def most_crosses(shape: Shape, features: str) -> int:
    """Each cross adds a mean target for every output."""
    most = {"crossed": 60, "counted": 36}.get(features, 0) if shape.is_mostly_codes else 30 * (features == "crossed")
    return min(most // (min(shape.outputs, 3) if features == "crossed" else 1), shape.crossable**2)


def columns_kept(shape: Shape) -> int:
    """Few rows are cheap enough to keep every column."""
    return min(shape.columns, max(MOST_COLUMNS, 1_500_000 // shape.rows))


def feature_lists(config: Config, shape: Shape) -> dict[str, list[Choice]]:
    """The user's list `own` comes first in each. A list that the config has already is left as it is."""
    plain: list[Any] = list(config.features.get("own", []))
    past = ["history*", *shape.series]
    if shape.has_time and shape.outputs == 1:
        reach = {"horizon": config.folds.horizon or 1, "gap": config.folds.gap}
        plain.append({"use": "history", "time": shape.time, "by": shape.series, **reach})
    if shape.is_blurred:
        plain.append("centre")
    if columns_kept(shape) < shape.columns:
        spared = {"spare": past} if shape.is_series else {}
        plain.append({"use": "screen", "keep": columns_kept(shape), **spared})
    plain += [{"use": "dates", "trend": False} if shape.is_series else "dates", "split_strings"]
    worded = [*plain, "text_counts", "text_scores"] if shape.characters else plain
    sharp = {"smoothing": 1.5, "inner_folds": 10} if shape.is_mostly_codes else {}
    lists = {
        "plain": plain,
        "encoded": [*worded, "categories"],
        "crossed": [*worded, {"use": "categories", "crosses": most_crosses(shape, "crossed"), **sharp}],
        "counted": [*worded, {"use": "categories", "crosses": most_crosses(shape, "counted"), "encoding": "counts"}],
        "native": [*worded, {"use": "categories", "encoding": "none"}],
        "lagged": [*plain, {"use": "keep", "columns": past}, "categories"],
        "searched": [*worded, "search", "categories"],
        "tamed": [*worded, "categories", "tame"],
        "searched_tamed": [*worded, "search", "categories", "tame"],
    }
    if not shape.is_series:
        del lists["lagged"]
    return {name: [Choice.model_validate(step) for step in steps] for name, steps in lists.items()} | config.features
