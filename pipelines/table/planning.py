"""The folds, features, blend and decision that suit a table and its metric. What a config says itself stands."""

from typing import Any

import numpy as np
import pandas as pd

from pipelines.config import BlendSettings, Choice, Config, FoldSettings
from pipelines.table.candidates import Catalogue
from pipelines.table.features import feature_lists
from pipelines.table.shape import Shape
from toolkit.data import Data
from toolkit.metrics.catalogue import METRICS

FOLDS_UP_TO = {3000: 8, 60_000: 6, 1_000_000: 4}
"""Fewer rows need more folds, and can afford them. Even counts keep two cores busy."""
MOST_FORWARD_FOLDS, LONGEST_VALIDATION, LEAST_HISTORY = 3, 0.6, 0.5
STEADY_ROWS = 50_000
CUT_METRICS = ("f1", "f1_macro", "f1_weighted", "mcc", "kappa", "linear_kappa", "qwk", "balanced_accuracy")


def planned(config: Config, shape: Shape, train: Data, test: Data, portfolio: bool) -> dict[str, Any]:
    """New values for the config's keys."""
    folds = _forward_folds(train.time, test) if train.time is not None else _shuffled_folds(shape)
    if "count" in config.folds.model_fields_set or config.folds.file:
        folds.pop("holdout", None)
    config = config.model_copy(update={"folds": FoldSettings(**folds | config.folds.model_dump(exclude_unset=True))})
    blend = _blend(shape, config.folds) | config.blend.model_dump(exclude_unset=True)
    changes: dict[str, Any] = {"folds": config.folds, "blend": BlendSettings(**blend)}
    unsaid = {"decision": Choice(use=_decision(shape)), "refit": shape.has_time or config.folds.holdout}
    changes |= {key: value for key, value in unsaid.items() if key not in config.model_fields_set}
    changes["features"] = feature_lists(config, shape)
    if portfolio:
        opening = Catalogue(shape, config.folds.count).opening()
        changes["models"] = opening | config.models
    return changes


def _shuffled_folds(shape: Shape) -> dict[str, Any]:
    count = next((count for most, count in FOLDS_UP_TO.items() if shape.rows <= most), None)
    return {"count": count} if count else {"count": 10, "holdout": True}


def _forward_folds(time: pd.Series, test: Data) -> dict[str, Any]:
    """Each as long as the test period, and as far after its training rows."""
    known, wanted = (pd.Index(times.dropna().unique()).sort_values() for times in (time, test.rows[time.name]))
    horizon, gap = int(np.clip(len(wanted), 1, max(LONGEST_VALIDATION * len(known), 1))), 0
    if len(known) > 1 and len(wanted) and wanted[0] > known[-1]:
        steps = (wanted[0] - known[-1]) / (known[-1] - known[0]) * (len(known) - 1)
        gap = int(np.clip(steps - 0.5, 0, (len(known) - horizon) / 4))
    count = int(np.clip((1 - LEAST_HISTORY) * len(known) // horizon, 1, MOST_FORWARD_FOLDS))
    return {"count": count, "horizon": horizon, "gap": gap}


def _blend(shape: Shape, folds: FoldSettings) -> dict[str, Any]:
    """With one fold no weights could be scored honestly, so they are equal."""
    # Squares stand in for most metrics, and are steadier. They miss the tails that log loss and quantiles are about.
    is_smooth = shape.metric != "logloss" and (shape.metric in METRICS or shape.metric.startswith("map@"))
    method = "equal" if folds.count == 1 or folds.holdout else "least_squares" if is_smooth else "greedy"
    return {"method": method} | ({"mean": "log1p"} if shape.metric == "rmsle" else {})


def _decision(shape: Shape) -> str:
    is_small = shape.rows <= STEADY_ROWS
    if shape.kind == "multilabel":
        return "label_thresholds" if shape.metric.startswith("f1_") else "none"
    if shape.metric == "qwk":
        return "even_cuts" if is_small else "cut_points"
    if shape.metric == "profit":
        return "profit"
    if shape.metric == "mae":
        return "round" if shape.is_whole else "none"
    if shape.kind == "regression":
        return "cut_points" if shape.metric in (*CUT_METRICS, "accuracy") else "none"
    if shape.metric not in CUT_METRICS:
        return "none"
    return "class_weights" if shape.outputs > 1 else "steady_threshold" if is_small else "threshold"
