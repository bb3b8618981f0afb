"""Which rows are most worth labelling next."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import entr

from toolkit.calibration.reliability import chances_in
from toolkit.data import Data, Prediction
from toolkit.errors import InputError, unknown

Measure = Literal["margin", "entropy", "confidence", "disagreement"]
MEASURES = ("margin", "entropy", "confidence", "disagreement")


def uncertainty(data: Data, prediction: Prediction | np.ndarray, by: Measure = "margin") -> np.ndarray:
    """For each row, from 0 for certain to 1 for a toss-up. With labels, the mean of theirs."""
    chances = chances_in(data, prediction).clip(0, 1)
    outcomes = chances[:, None] if data.task.classes else np.stack([chances, 1 - chances], axis=-1)
    if (count := outcomes.shape[-1]) == 1:
        return np.zeros(len(data))
    if by == "entropy":
        return entr(outcomes).sum(axis=-1).mean(axis=1) / np.log(count)
    second, first = np.moveaxis(np.partition(outcomes, -2)[..., -2:], -1, 0)
    return (1 - first + second if by == "margin" else (1 - first) * count / (count - 1)).mean(axis=1)


def worth_labelling(
    data: Data, predictions: Prediction | Sequence[Prediction], count: int | None = None, by: Measure | None = None
) -> pd.Series:
    """The rows' uncertainty by id, highest first: of several predictions' mean, or else their `disagreement`.

    Numbers have no chances, so they are always ranked by disagreement.
    """
    by = by or ("margin" if data.task.has_chances else "disagreement")
    if by not in MEASURES:
        raise unknown("measure", by, MEASURES)
    if data.task.kind == "custom":
        raise InputError("Rows can be ranked for classes, labels and numbers, but this task is none of those.")
    if count is not None and count < 1:
        raise InputError("Ask for 1 row or more.")
    several = [predictions] if isinstance(predictions, pd.DataFrame | np.ndarray) else predictions
    values = np.array([data.align(prediction).to_numpy() for prediction in several])
    scores = _disagreement(data, values) if by == "disagreement" else uncertainty(data, values.mean(axis=0), by)
    return pd.Series(scores, data.ids, name=by).sort_values(ascending=False, kind="stable").iloc[:count]


def _disagreement(data: Data, values: np.ndarray) -> np.ndarray:
    """The predictions' standard deviation. Numbers count in units of their spread over the rows."""
    if len(values) < 2:
        raise InputError("Disagreement needs several predictions, such as one from each fold's model.")
    units = np.ones(1) if data.task.has_chances else values.std(axis=(0, 1))
    return (values.std(axis=0) / np.where(units > 0, units, 1)).mean(axis=1)
