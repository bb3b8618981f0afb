"""How far a score might move on other rows from the same source."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric

BLOCKS = 20
SMALL_TABLE_ROWS, SMALL_TABLE_BLOCKS = 2000, 60
"""More blocks steady the interval's own width, and on a small table they cost little."""


def interval(data: Data, prediction: Prediction, metric: Metric, level: float = 0.95) -> tuple[float, float] | None:
    """A jackknife interval that leaves out one block of whole groups, or one stretch of time, at a go."""
    block, prediction = _blocks(data), data.align(prediction)
    if (count := block.max() + 1) < 2:
        return None
    without = np.array([metric(data.take(block != left_out), prediction) for left_out in range(count)])
    reach = stdtrit(count - 1, (1 + level) / 2) * np.sqrt((count - 1) * np.nanvar(without))
    centre = metric(data, prediction)
    if not np.isfinite(reach):
        return None
    low, high = centre - float(reach), centre + float(reach)
    if metric.perfect is None:
        return low, high
    return (low, min(high, metric.perfect)) if metric.greater_is_better else (max(low, metric.perfect), high)


def _blocks(data: Data) -> np.ndarray:
    if data.time is not None:
        step, steps = pd.factorize(data.time, sort=True)
        return step * min(BLOCKS, len(steps)) // len(steps)
    unit = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups, use_na_sentinel=False)[0]
    count = SMALL_TABLE_BLOCKS if data.task.kind != "custom" and len(data) <= SMALL_TABLE_ROWS else BLOCKS
    return np.random.default_rng(0).permutation(unit.max() + 1)[unit] % count


def clearly_better(gains: np.ndarray) -> bool:
    """Whether paired gains, one for each fold, are above zero by more than their standard error."""
    return len(gains) > 1 and bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
