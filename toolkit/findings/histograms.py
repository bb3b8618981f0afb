"""Columns cut into a few cells each, and two sides' rows counted in them."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, rel_entr

from toolkit.findings import columns
from toolkit.findings.sample import Sample
from toolkit.metrics.scores import auc

BINS, LEVELS, CELLS = 10, 30, 32
"""A column's cells are its deciles or its commonest levels, then one for the rest and one for gaps."""
ROWS_PER_BIN, LEAST_EXPECTED, PRIOR_ROWS = 15, 5, 20


def cut(sample: Sample, smaller_side: int) -> tuple[list[str], np.ndarray]:
    """(columns, rows), cut without regard to the side."""
    bins = int(np.clip(smaller_side // ROWS_PER_BIN, 2, BINS))
    cells = (sample.ranks * bins).astype(np.int8)
    for column in np.flatnonzero(sample.is_category):
        codes = pd.factorize(sample.values[column])[0]
        counts = np.bincount(codes)
        place = np.argsort(np.argsort(-counts, kind="stable"))
        cells[column] = np.where((place < LEVELS) & (counts >= 2 * LEAST_EXPECTED), place, LEVELS)[codes]
    cells[~np.isfinite(sample.values)] = CELLS - 1
    more = (columns.midranks(columns.as_matrix(sample.derived)) * bins).astype(np.int8)
    return [*sample.names, *sample.derived], np.vstack([cells, more])


def _slots(cells: np.ndarray) -> np.ndarray:
    return cells + CELLS * np.arange(len(cells))[:, None]


def count(cells: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(sides, columns, cells)"""
    slots = _slots(cells) + second * (len(cells) * CELLS)
    return np.bincount(slots.ravel(), minlength=2 * len(cells) * CELLS).reshape(2, len(cells), CELLS)


def distances(counts: np.ndarray) -> np.ndarray:
    """The share of one side's rows that would have to change cells for the sides to match."""
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.abs(shares[0] - shares[1]).sum(axis=1) / 2


def _g_statistics(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With their degrees of freedom. Each small cell is allowed one more, as it makes the statistic's tail longer."""
    expected = counts.sum(axis=0) * counts.sum(axis=2, keepdims=True) / counts.sum(axis=(0, 2))[:, None]
    used = counts.any(axis=0)
    small = used & (expected.min(axis=0) < LEAST_EXPECTED)
    return 2 * rel_entr(counts, expected).sum(axis=(0, 2)), np.maximum(used.sum(axis=1) - 1 + small.sum(axis=1) / 2, 1)


def chances(counts: np.ndarray) -> np.ndarray:
    """Of counts as unlike as these, if the sides came from one source."""
    statistics, freedom = _g_statistics(counts)
    return chdtrc(freedom, statistics.clip(0))


def adversarial_auc(cells: np.ndarray, is_test: np.ndarray) -> float:
    """Naive Bayes on the cells, fitted on half the rows and scored on the others, both ways round.

    A column counts by how far its difference exceeds noise, so that thousands of idle ones do not drown a few.
    """
    odd, scores = np.arange(len(is_test)) % 2 == 1, []
    for half in (odd, ~odd):
        counts = count(cells[:, half], is_test[half])
        statistics, freedom = _g_statistics(counts)
        trust = np.maximum(1 - freedom / np.maximum(statistics, 1e-9), 0) ** 2
        pooled = counts.sum(axis=0) + 1
        smoothed = counts + PRIOR_ROWS * pooled / pooled.sum(axis=1, keepdims=True)
        odds = np.diff(np.log(smoothed / smoothed.sum(axis=2, keepdims=True)), axis=0)[0] * trust[:, None]
        scores.append(auc(is_test[~half], odds.ravel()[_slots(cells[:, ~half])].sum(axis=0)))
    return float(np.mean(scores))
