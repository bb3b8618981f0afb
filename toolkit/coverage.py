"""Answering only where the model is sure: accuracy against the share that is answered."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from toolkit.calibration.reliability import cell_weights, chances_in
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.metrics.confusion import ratio
from toolkit.metrics.scores import sweep


def coverage_curve(data: Data, prediction: Prediction | np.ndarray) -> pd.DataFrame:
    """For each `threshold`, from the top: the `count`, `coverage` and `accuracy` of the answers at least that sure.

    An answer is a row's likeliest class or, for labels, one cell's likelier side.
    """
    chances = chances_in(data, prediction)
    if data.task.classes:
        sureness, right = chances.max(axis=1), chances.argmax(axis=1) == data.y
    else:
        sureness, right = np.maximum(chances, 1 - chances).ravel(), ((chances > 0.5) == data.y).ravel()
    thresholds, count, hits, misses = sweep(right.astype(float), sureness, cell_weights(data, len(right)))
    answered = hits + misses
    shares = {"coverage": answered / answered[-1], "accuracy": ratio(hits, answered)}
    return pd.DataFrame({"threshold": thresholds, "count": count, **shares})


def threshold_for_accuracy(
    data: Data, prediction: Prediction | np.ndarray, accuracy: float, confidence: float | None = None
) -> pd.Series | None:
    """The line of the curve that answers the most and keeps this accuracy, or None if none does.

    New rows fall short of it about half the time. With a `confidence`, the accuracy's lower bound must keep it.
    """
    if not 0 < accuracy <= 1 or not (confidence is None or 0 < confidence < 1):
        raise InputError("Give the accuracy and the confidence as shares between 0 and 1, such as 0.95.")
    curve = coverage_curve(data, prediction)
    kept = curve[curve["accuracy"] >= accuracy - 1e-12]
    if confidence is not None:  # Clopper and Pearson's bound
        right = kept["accuracy"] * kept["count"]
        kept = kept[betaincinv(right, kept["count"] - right + 1, 1 - confidence) >= accuracy]
    return kept.iloc[-1] if len(kept) else None
