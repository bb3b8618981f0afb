"""Steps that drop columns."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.keys import Keys
from toolkit.features.step import Step, matching, matching_numbers, numbers_of
from toolkit.models.estimators import Estimator
from toolkit.models.matrices import number_columns

BLOCK_ROWS = 4096


class Selection(Step):
    def unwanted(self, data: Data) -> list[str]:
        raise NotImplementedError

    def fit(self, data: Data) -> Self:
        self.dropped_ = self.unwanted(data)
        self.details_ = {f"dropped by {type(self).__name__}": len(self.dropped_)}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.drop(columns=self.dropped_)


@dataclass
class Drop(Selection):
    columns: list[str]

    def unwanted(self, data: Data) -> list[str]:
        return matching(data.rows, self.columns)


@dataclass
class Keep(Selection):
    columns: list[str]

    def unwanted(self, data: Data) -> list[str]:
        return list(data.rows.columns.difference(matching(data.rows, self.columns)))


@dataclass
class RareFlags(Selection):
    """Drops columns of at most two values, of which one fills more than `share` of the rows."""

    share: PositiveFloat = 0.95

    def unwanted(self, data: Data) -> list[str]:
        shares = {name: column.value_counts(normalize=True, dropna=False) for name, column in data.rows.items()}
        return [name for name, found in shares.items() if (found > 0).sum() <= 2 and found.max() > self.share]


@dataclass
class ChiSquared(Selection):
    """Drops the `drop` category columns least tied to the class, by the chi-squared test of independence."""

    drop: NonNegativeInt = 1
    columns: list[str] = field(default_factory=list)

    def unwanted(self, data: Data) -> list[str]:
        if not data.task.classes:
            raise InputError("chi_squared needs a classification task. Use importance instead.")
        categories = data.rows.columns.difference(number_columns(data.rows), sort=False)
        names = matching(data.rows, self.columns) if self.columns else list(categories)
        return sorted(names, key=lambda name: self._evidence(data, name))[: self.drop]

    @staticmethod
    def _evidence(data: Data, name: str) -> float:
        """The test's Wilson-Hilferty z-score, which ranks as the p-value does but never underflows."""
        from scipy.stats import chi2_contingency

        keys = Keys(data.rows, [name])
        counts = keys.sums(keys(data.rows), data.perfect)[:-1]
        statistic, _, freedom, _ = chi2_contingency(counts[:, counts.any(axis=0)], correction=False)
        return (np.cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) * np.sqrt(4.5 * freedom) if freedom else -np.inf


@dataclass
class Importance(Selection):
    """Keeps the columns that a forest finds most useful: this many, or below 1, this share of them."""

    keep: PositiveFloat = 0.5
    trees: PositiveInt = 50
    seed: int = 0

    def unwanted(self, data: Data) -> list[str]:
        forest = Estimator("forest", seed=self.seed, params={"n_estimators": self.trees, "min_samples_leaf": 5})
        ranked = pd.Series(forest.fit(data).details_["importances"]).sort_values(ascending=False, kind="stable")
        return list(ranked.index[int(self.keep) if self.keep >= 1 else max(round(self.keep * len(ranked)), 1) :])


@dataclass
class VarianceInflation(Selection):
    """Drops columns whose variance inflation factor is above `limit`."""

    limit: PositiveFloat = 10.0
    columns: list[str] = field(default_factory=list)
    stepwise: bool = True
    """Drop the worst and look again, so that one of each tied set survives. Otherwise drop all at once."""

    def unwanted(self, data: Data) -> list[str]:
        names = matching_numbers(data.rows, self.columns)
        inverse = inverse_correlation(numbers_of(data.rows, names))
        if not self.stepwise:
            return [name for name, factor in zip(names, np.diag(inverse), strict=True) if factor > self.limit]
        dropped = []
        while inverse[worst := np.diag(inverse).argmax(), worst] > self.limit:
            dropped.append(names[worst])
            # The inverse without a column is this Schur complement, so nothing is inverted twice.
            inverse -= np.outer(inverse[:, worst], inverse[worst] / inverse[worst, worst])
        return dropped


def inverse_correlation(x: np.ndarray) -> np.ndarray:
    """Its diagonal holds the variance inflation factors. A tiny ridge keeps exact copies finite."""
    blocks = np.split(x, range(BLOCK_ROWS, len(x), BLOCK_ROWS))  # so that no float64 copy of it all is made
    sums = sum(block.sum(axis=0, dtype=np.float64, where=np.isfinite(block)) for block in blocks)
    mean = sums / np.maximum(sum(np.isfinite(block).sum(axis=0) for block in blocks), 1)
    products = np.zeros((x.shape[1], x.shape[1]))
    for block in blocks:
        centred = np.where(np.isfinite(block), block - mean, 0)
        products += centred.T @ centred
    spread = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), 1))
    correlation = products / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1 + 1e-9)
    return np.linalg.inv(correlation)
