"""How far a score might move on other rows from the same source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from toolkit.data import Data, Prediction
from toolkit.metrics.catalogue import METRICS
from toolkit.metrics.metric import Metric

BLOCKS = 20
SMALL_TABLE_ROWS, SMALL_TABLE_BLOCKS = 2000, 60
"""More blocks steady the interval's own width, and on a small table they cost little."""


def interval(data: Data, prediction: Prediction, metric: Metric, level: float = 0.95) -> tuple[float, float] | None:
    """A jackknife interval that leaves out one block of whole groups, or one stretch of time, at a go."""
    block = blocks(data)
    if (count := block.max() + 1) < 2:
        return None
    (without,) = scores_without(block, data, [prediction], metric)
    reach = stdtrit(count - 1, (1 + level) / 2) * np.sqrt(jackknife_variance(without))
    centre = metric(data, prediction)
    if not np.isfinite(reach):
        return None
    low, high = centre - float(reach), centre + float(reach)
    if metric.perfect is None:
        return low, high
    return (low, min(high, metric.perfect)) if metric.greater_is_better else (max(low, metric.perfect), high)


def scores_without(block: np.ndarray, data: Data, predictions: Sequence[Prediction], metric: Metric) -> np.ndarray:
    """For each prediction, its score with each block of rows left out in turn."""
    aligned = [data.align(prediction) for prediction in predictions]
    is_table = data.task.kind != "custom" and all(len(prediction) == len(data) for prediction in aligned)
    if is_table and METRICS.get(metric.name) is metric:  # these read no ids or features, which are slow to cut
        data = _bare(data)
        aligned = [prediction.set_axis(data.ids) for prediction in aligned]
    scores = []
    for left_out in range(block.max() + 1):
        part = data.take(kept := block != left_out)
        scores.append([metric(part, one[kept].set_axis(part.ids) if is_table else one) for one in aligned])
    return np.array(scores).T


def jackknife_variance(without: np.ndarray) -> float:
    return float((len(without) - 1) * np.nanvar(without))


def _bare(data: Data) -> Data:
    task = replace(data.task, classes=tuple(range(len(data.task.classes))))
    truth, weights = pd.DataFrame(data.y), None if data.w is None else pd.Series(data.w)
    return Data(pd.DataFrame(index=truth.index), task, truth, weights=weights)


def blocks(data: Data) -> np.ndarray:
    """A number for each row, shared by rows that may depend on each other."""
    if data.time is not None:
        step, steps = pd.factorize(data.time, sort=True)
        return step * min(BLOCKS, len(steps)) // len(steps)
    unit = data.units
    count = SMALL_TABLE_BLOCKS if data.task.kind != "custom" and len(data) <= SMALL_TABLE_ROWS else BLOCKS
    return np.random.default_rng(0).permutation(unit.max() + 1)[unit] % count


def clearly_better(gains: np.ndarray) -> bool:
    """Whether paired gains, one for each fold, are above zero by more than their standard error."""
    return len(gains) > 1 and bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
