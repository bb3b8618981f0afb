"""A quick cut of very many columns."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import PositiveInt

from toolkit.data import Data
from toolkit.features.selection import Selection
from toolkit.features.step import matching, numbers_of
from toolkit.models.matrices import number_columns
from toolkit.subsets import thinned

MOST_CELLS, COLUMNS_AT_ONCE = 100_000_000, 250


@dataclass
class Screen(Selection):
    """Of the number columns, keeps those whose value, or whose distance from its mean, best follows the target."""

    keep: PositiveInt = 300
    spare: list[str] = field(default_factory=list)
    """Columns that stay whatever they tell, since a later step or the model needs them."""

    def unwanted(self, data: Data) -> list[str]:
        spared = set(matching(data.rows, self.spare))
        if len(names := [name for name in number_columns(data.rows) if name not in spared]) <= self.keep:
            return []
        data = thinned(data, MOST_CELLS // len(names))
        y, strengths = _unit(data.perfect.astype(np.float32)), []
        for start in range(0, len(names), COLUMNS_AT_ONCE):
            x = _unit(numbers_of(data.rows, names[start : start + COLUMNS_AT_ONCE]))
            strengths.append(np.square(x.T @ y).sum(axis=1) + np.square(_unit(np.abs(x)).T @ y).sum(axis=1))
        return [names[column] for column in np.argsort(-np.concatenate(strengths), kind="stable")[self.keep :]]


def _unit(x: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, with gaps at the mean."""
    known = np.isfinite(x)
    x = np.where(known, x, 0)
    x = (x - x.sum(axis=0) / np.maximum(known.sum(axis=0, dtype=np.float32), 1)) * known
    return x / np.maximum(np.linalg.norm(x, axis=0), 1e-30)
