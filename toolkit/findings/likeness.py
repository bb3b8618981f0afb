"""Whether rows that are near each other, in some order, have like targets."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from toolkit.findings.finding import FALSE_ALARMS, SURE

STRETCHES = 8
LEAST_SHARE = 0.02
LEAST_POSITIVES = 10
"""With fewer, the chi-squared tail is too thin."""


class Likeness(NamedTuple):
    share: float
    """Of the target's variance."""
    sure: bool


def of_neighbours(target: np.ndarray, paired: np.ndarray | slice = slice(None)) -> Likeness:
    """The correlation of each row with the next, over the pairs that `paired` picks.

    It is tested against the products' own spread, so that two rare positives side by side prove nothing.
    """
    products = (target[:, 1:] * target[:, :-1]).sum(axis=0, dtype=np.float64)[paired]
    if not products.any():
        return Likeness(0.0, False)
    share = min(float(products.mean() / target.var(axis=1).sum()), 1.0)
    return Likeness(share, bool(share >= LEAST_SHARE and products.sum() > SURE * np.linalg.norm(products)))


def of_stretches(target: np.ndarray) -> Likeness:
    """What the means of a few long stretches explain, for the line of the target where that is most."""
    count, variances = target.shape[1], target.var(axis=1, dtype=np.float64)
    varied = (variances > 0) & (np.minimum((target > 0).sum(axis=1), (target <= 0).sum(axis=1)) >= LEAST_POSITIVES)
    if count < 3 * STRETCHES or not varied.any():
        return Likeness(0.0, False)
    centred = target[varied] - target[varied].mean(axis=1, keepdims=True)
    between = sum(part.shape[1] * part.mean(axis=1) ** 2 for part in np.array_split(centred, STRETCHES, axis=1))
    statistic = float(np.max(between / variances[varied]))
    share = (statistic - STRETCHES + 1) / (count - STRETCHES + 1)
    chance = chdtrc(STRETCHES - 1, statistic) * varied.sum()
    return Likeness(share, bool(share >= LEAST_SHARE and chance < FALSE_ALARMS))


def along(target: np.ndarray) -> Likeness:
    """At either scale: the larger of those that are sure."""
    return max(of_neighbours(target), of_stretches(target), key=lambda one: (one.sure, one.share))


def runs_with(values: np.ndarray, positions: np.ndarray, is_category: bool) -> bool:
    """Whether rows in the order of `positions` are sorted by these values, or at least keep equal ones together."""
    ordered = values[np.argsort(positions)]
    steps, distinct = np.diff(ordered[np.isfinite(ordered)]), len(np.unique(ordered))
    if distinct < 2:
        return False
    if is_category:
        return bool(distinct < len(ordered) / 2 and np.count_nonzero(steps) < 1.1 * distinct)
    return min((steps < 0).sum(), (steps > 0).sum()) <= 0.02 * np.count_nonzero(steps)
