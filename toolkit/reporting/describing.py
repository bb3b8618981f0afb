"""Numbers that describe the data. Those that take a `Sample` come from its training rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.findings.columns import standardised
from toolkit.findings.sample import Sample

MAP_ROWS, MAP_COLUMNS, MAP_COMPONENTS = 2000, 400, 30


def label_frequencies(data: Data) -> pd.Series:
    """The rows of each class, or the positive rows of each label."""
    counts = np.bincount(data.y, minlength=len(data.task.classes)) if data.task.classes else data.y.sum(axis=0)
    return pd.Series(counts, data.task.columns).astype(int)


def labels_per_row(data: Data) -> pd.Series:
    """How many rows have each number of labels."""
    return pd.Series(data.y.sum(axis=1).astype(int)).value_counts().sort_index()


def co_occurrence(data: Data, most: int = 20) -> pd.DataFrame:
    """For the commonest labels: of the rows with each line's label, the share that have each column's."""
    common = np.argsort(-data.y.sum(axis=0), kind="stable")[:most]
    together, names = data.y[:, common].T @ data.y[:, common], pd.Index(data.task.columns)[common]
    return pd.DataFrame(together / np.maximum(together.diagonal(), 1)[:, None], names, names)


def ordered_columns(sample: Sample) -> np.ndarray:
    """The positions of the numbers and dates that vary."""
    return np.flatnonzero(~sample.is_category & (sample.repetition < 1))


def correlations(sample: Sample, most: int = 20) -> pd.DataFrame:
    """Spearman's, with gaps at the mean. Of many columns, those that go most with the target."""
    chosen = ordered_columns(sample)
    ranks = standardised(np.where(np.isfinite(sample.values), sample.ranks, np.nan)[chosen, : sample.size])
    strength = np.abs(sample.target @ ranks.T).max(axis=0, initial=0)
    kept = np.sort(np.argsort(-strength, kind="stable")[:most])
    names = sample.rows.columns[chosen[kept]]
    return pd.DataFrame(ranks[kept] @ ranks[kept].T / sample.size, names, names)


class Components(NamedTuple):
    shares: np.ndarray
    """Of the variance, largest first."""
    scores: np.ndarray
    """(rows, components), for the sample's first rows."""


def principal_components(sample: Sample) -> Components:
    """Of the standardised numbers. Of very many columns, evenly spaced ones stand for the rest."""
    chosen = ordered_columns(sample)
    x = standardised(sample.values[chosen[:: 1 + (len(chosen) - 1) // MAP_COLUMNS], : min(sample.size, MAP_ROWS)])
    variances, axes = np.linalg.eigh(x @ x.T)
    return Components(variances[::-1].clip(0) / (variances.sum() or 1), x.T @ axes[:, ::-1][:, :MAP_COMPONENTS])


def tsne(sample: Sample) -> np.ndarray:
    """Two coordinates for the rows of `principal_components`, which keep neighbours together."""
    from sklearn.manifold import TSNE

    scores = principal_components(sample).scores
    return TSNE(perplexity=min(30, (len(scores) - 1) / 3), max_iter=500, random_state=0).fit_transform(scores)
