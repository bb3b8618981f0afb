"""Ways to combine predictions of the same rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from toolkit.data import Prediction
from toolkit.errors import InputError

Combine = Callable[[Sequence[Prediction], Sequence[float]], Prediction]
"""Predictions and their positive weights, which need not sum to 1, to one prediction."""


def arithmetic_mean(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    first, total = predictions[0], float(sum(weights))
    mean = first.to_numpy() * float(weights[0] / total)
    for prediction, weight in zip(predictions[1:], weights[1:], strict=True):
        if not (prediction.index.equals(first.index) and prediction.columns.equals(first.columns)):
            raise InputError("Predictions to be averaged must have the same ids and columns, in the same order.")
        mean += prediction.to_numpy() * float(weight / total)
    return pd.DataFrame(mean, first.index, first.columns, copy=False)


def geometric_mean(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    """Class probabilities, whose rows all sum to 1, do so again afterwards."""
    if any((prediction.to_numpy() < 0).any() for prediction in predictions):
        raise InputError("A geometric mean needs predictions that are not negative. Use the arithmetic mean.")
    mean = np.exp(arithmetic_mean([np.log(prediction.clip(lower=1e-30)) for prediction in predictions], weights))
    are_shares = all(np.allclose(prediction.sum(axis=1), 1, atol=1e-4) for prediction in predictions)
    return mean.div(mean.sum(axis=1), axis=0) if are_shares else mean


def log1p_mean(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    """For RMSLE, which measures on that scale."""
    return np.expm1(arithmetic_mean([np.log1p(prediction.clip(lower=0)) for prediction in predictions], weights))


def rank_mean(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    """For metrics such as AUC, which see only the order within each column."""
    return arithmetic_mean([(prediction.rank() - 0.5) / len(prediction) for prediction in predictions], weights)


MEANS: dict[str, Combine] = {
    "arithmetic": arithmetic_mean,
    "geometric": geometric_mean,
    "log1p": log1p_mean,
    "rank": rank_mean,
}
