"""Exact kernel ridge regression on several views of a text, and on the table's other columns."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.features.ngrams import WORDS_AND_CHARACTERS, Ngrams, Vocabularies, products
from toolkit.features.step import matching
from toolkit.features.words import Words, text_columns, texts_of
from toolkit.folds import Split
from toolkit.models.margins import MarginChances
from toolkit.models.matrices import Dense
from toolkit.subsets import spans

BIAS, USUAL_SLOPE, ROWS_AT_ONCE = 0.1, 8.0, 4000


@dataclass
class TextKernel:
    """The kernel is the n-grams' product plus a Gaussian for each block of other columns. One solve fits all labels."""

    columns: list[str] = field(default_factory=list)
    ngrams: tuple[Ngrams, ...] = WORDS_AND_CHARACTERS
    blocks: dict[str, PositiveFloat] = field(default_factory=dict)
    """Patterns of columns that belong together as they are, such as `topic *`, and the weight of each block."""
    others: NonNegativeFloat = 0.3
    """The weight of all the remaining columns, which are standardised."""
    gamma: PositiveFloat = 1.5
    """Relative to the mean squared distance between rows."""
    alpha: PositiveFloat = 1.0
    balance: NonNegativeFloat = 0.0
    """A row weighs its class's share to minus this power, so 1 makes all classes equal."""
    most_rows: PositiveInt = 8000
    """More rows are dealt out to several machines, which are averaged. Memory goes with the square of this."""
    seed: int = 0

    space: ClassVar = {
        "alpha": {"low": 0.1, "high": 10.0, "log": True},
        "gamma": {"low": 0.3, "high": 5.0, "log": True},
        "balance": {"low": 0.0, "high": 1.0},
    }

    def fit(self, data: Data) -> Self:
        self.columns_, self.vocabularies_ = text_columns(data.rows, self.columns), Vocabularies(self.ngrams)
        x = self.vocabularies_.fit_transform(Words.of(texts_of(data.rows, self.columns_)))
        self.gaussians_ = self._gaussians(data.rows)
        places = [gaussian.place(data.rows) for gaussian in self.gaussians_]
        self.mean_ = data.mean_truth
        y, penalties = (data.perfect - self.mean_).astype(np.float32), self.alpha / self._weights(data)
        count, self.machines_ = -(-len(data) // self.most_rows), []
        for rows in map(np.sort, np.array_split(np.random.default_rng(self.seed).permutation(len(data)), count)):
            points = x[rows], *(place[rows] for place in places)
            kernel = self._kernel(points, points)
            kernel[np.diag_indices(len(rows))] += penalties[rows]
            self.machines_.append((points, _solve(kernel, y[rows])))

        def held_out(split: Split) -> np.ndarray:
            fitted = _solve(kernel[np.ix_(split.train, split.train)], y[rows[split.train]])
            return kernel[np.ix_(split.valid, split.train)] @ fitted + self.mean_

        self.curve_ = MarginChances(data.take(rows), held_out, self.seed, USUAL_SLOPE)
        return self

    def predict(self, data: Data) -> Prediction:
        parts = (data.rows.iloc[at] for at in spans(len(data), ROWS_AT_ONCE))
        return data.align(self.curve_(np.vstack([self._scores(rows) for rows in parts])))

    def _scores(self, rows: pd.DataFrame) -> np.ndarray:
        x = self.vocabularies_.transform(Words.of(texts_of(rows, self.columns_)))
        points = x, *(gaussian.place(rows) for gaussian in self.gaussians_)
        return self.mean_ + np.mean([self._kernel(points, own) @ fitted for own, fitted in self.machines_], axis=0)

    def _gaussians(self, rows: pd.DataFrame) -> list["Gaussian"]:
        blocks = [(matching(rows, [pattern]), weight, False) for pattern, weight in self.blocks.items()]
        rest = rows.columns.difference([*self.columns_, *(name for block in blocks for name in block[0])], sort=False)
        blocks += [(list(rest), self.others, True)] if self.others and len(rest) else []
        return [Gaussian(rows[names], weight, self.gamma, standardise) for names, weight, standardise in blocks]

    def _weights(self, data: Data) -> np.ndarray:
        weights = np.ones(len(data)) if data.w is None else np.maximum(data.w / data.w.mean(), 1e-9)
        if data.task.classes:
            weights = weights * self.mean_[data.y].clip(1e-9) ** -self.balance
        return weights / weights.mean()

    def _kernel(self, a: tuple, b: tuple) -> np.ndarray:
        kernel = products(a[0], b[0])
        kernel += BIAS
        for gaussian, left, right in zip(self.gaussians_, a[1:], b[1:], strict=True):
            kernel += gaussian(left, right)
        return kernel


class Gaussian:
    def __init__(self, rows: pd.DataFrame, weight: float, gamma: float, standardise: bool) -> None:
        self.encode, self.weight = Dense(rows, standardise), weight
        x = self.encode(rows)
        self.centre, self.scale = x.mean(axis=0), (gamma / (2 * float(x.var(axis=0).sum()) or 1.0)) ** 0.5

    def place(self, rows: pd.DataFrame) -> np.ndarray:
        return (self.encode(rows) - self.centre) * self.scale

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        return self.weight * rbf_kernel(a, b, gamma=1.0)


def _solve(kernel: np.ndarray, y: np.ndarray) -> np.ndarray:
    from scipy.linalg import cho_factor, cho_solve

    return cho_solve(cho_factor(kernel), y)
