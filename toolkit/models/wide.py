"""A linear model on a wide, sparse view of a table: curves, categories, crosses and n-grams."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat
from scipy import sparse

from toolkit.data import Data, Prediction
from toolkit.features.categories import Evidence
from toolkit.features.keys import Hashes, Keys
from toolkit.features.kinds import Kinds
from toolkit.features.ngrams import WORDS_AND_CHARACTERS, Vocabularies
from toolkit.features.taming import Tame
from toolkit.features.words import Words, tally, texts_of
from toolkit.folds import make_folds
from toolkit.models.matrices import Dense

BENDS = np.array([-1.2, -0.5, 0.0, 0.5, 1.2], np.float32)
MOST_BENT, FEW_LEVELS, MANY_LEVELS = 100, 32, 100
STRIDE, MOST_STRIDES, HELD_PARTS = 3.0, 4, 4
NUMBER_SIZE, CROSS_SIZE, TEXT_SIZE = 0.7, 0.6, 2.5
"""Beside a category's flag. Under one penalty, a larger column is freer."""


class WideMatrix:
    def __init__(self, data: Data, crosses: int) -> None:
        self.kinds = kinds = Kinds.of(data.rows)
        evidence, hashes = Evidence(data, kinds), Hashes(data.rows)
        codes = evidence.codes()
        few = [name for name in kinds.discrete if 2 < kinds.levels[name] <= FEW_LEVELS and name not in codes]
        # Categories of many levels explain so much by chance that their crosses could never prove themselves.
        strict = sum(kinds.levels[name] > MANY_LEVELS for name in kinds.categories + codes) < 2
        keys = [[name] for name in [*kinds.categories, *codes, *few[:MOST_BENT]]]
        keys += evidence.crosses(codes, crosses, strict)
        self.keys = [Keys(hashes, columns, least_rows=2) for columns in keys]
        self.bent = [n for n, name in enumerate(kinds.numbers) if kinds.levels.get(name, FEW_LEVELS) > len(BENDS)]
        self.tame = Tame(kinds.numbers).fit(data)
        self.dense = Dense(self.tame.transform(data.rows[kinds.numbers]), standardise=False)
        self.vocabularies = Vocabularies(WORDS_AND_CHARACTERS)

    def __call__(self, rows: pd.DataFrame, learn: bool = False) -> sparse.csr_array:
        x = self.dense(self.tame.transform(rows[self.kinds.numbers]))
        # Each bend faces away from the middle, and so is zero for most rows.
        bends = (x[:, self.bent[:MOST_BENT], None] - BENDS) * np.where(BENDS < 0, -1, 1)
        blocks = [
            sparse.csr_array(NUMBER_SIZE * x),
            sparse.csr_array(NUMBER_SIZE * np.maximum(bends, 0).reshape(len(x), -1)),
        ]
        return sparse.hstack([*blocks, self._flags(rows), *self._ngrams(rows, learn)], "csr", np.float64)

    def _flags(self, rows: pd.DataFrame) -> sparse.csr_array:
        hashes, starts = Hashes(rows), np.cumsum([0, *(keys.size for keys in self.keys)])
        columns = np.array([keys(hashes) + start for keys, start in zip(self.keys, starts, strict=False)], int).T
        amounts = np.tile([1.0 if len(keys.columns) == 1 else CROSS_SIZE for keys in self.keys], len(rows))
        return tally(np.repeat(np.arange(len(rows)), len(self.keys)), columns.ravel(), amounts, (len(rows), starts[-1]))

    def _ngrams(self, rows: pd.DataFrame, learn: bool) -> list[sparse.csr_array]:
        if not self.kinds.texts:
            return []
        words = Words.of(texts_of(rows, self.kinds.texts))
        return [TEXT_SIZE * (self.vocabularies.fit_transform(words) if learn else self.vocabularies.transform(words))]


@dataclass
class WideLinear:
    """Logistic or ridge regression that finds its own columns, and its own penalty on an inner holdout."""

    crosses: NonNegativeInt = 60
    """At most this many."""
    cost: PositiveFloat | None = None
    """The inverse of the penalty."""
    seed: int = 0

    space: ClassVar = {"cost": {"low": 1e-3, "high": 10.0, "log": True}}

    def fit(self, data: Data) -> Self:
        self.encode_, self.kind_ = WideMatrix(data, self.crosses), data.task.kind
        x = self.encode_(data.rows, learn=True)
        self.cost_ = self.cost or self._best_cost(x, data)
        self.planes_ = self._planes(x, data, self.cost_)
        self.details_ = {"cost": self.cost_}
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(self._answers(self.encode_(data.rows), self.planes_))

    def _best_cost(self, x: sparse.csr_array, data: Data) -> float:
        """From a usual cost, by strides for as long as the held-out loss falls."""
        usual = (1.0 if self.kind_ == "regression" else 4.0) * len(data) / max(x.data @ x.data, 1.0)
        if not (folds := make_folds(data, HELD_PARTS, holdout=True, seed=self.seed)):
            return usual
        (known_x, known), (held_x, held) = ((x[side], data.take(side)) for side in folds.splits[0])

        @cache
        def loss(strides: int) -> float:
            answers = held.align(self._answers(held_x, self._planes(known_x, known, usual * STRIDE**strides)))
            return float(np.average(np.square(answers.to_numpy() - held.perfect).sum(axis=1), weights=held.w))

        strides, way = (-1, -1) if loss(-1) < loss(0) else (0, 1)
        while abs(strides) < MOST_STRIDES and loss(strides + way) < loss(strides):
            strides += way
        return usual * STRIDE**strides

    def _planes(self, x: sparse.csr_array, data: Data, cost: float) -> np.ndarray:
        """A column of coefficients for each target, with its intercept last."""
        targets = data.perfect[:, 1:] if len(data.task.classes) == 2 else data.perfect
        weights = None if data.w is None else data.w / data.w.mean()
        return np.column_stack([self._plane(x, y, weights, cost) for y in targets.T]).astype(np.float32)

    def _plane(self, x: sparse.csr_array, y: np.ndarray, w: np.ndarray | None, cost: float) -> np.ndarray:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVR

        dual = x.shape[0] < x.shape[1]
        options = {"C": cost, "dual": dual, "tol": 0.1 if dual else 1e-3, "max_iter": 100, "random_state": self.seed}
        if y.min() == y.max():
            level = y[0] if self.kind_ == "regression" else np.log(2 * len(y)) * (2 * y[0] - 1)
            return np.r_[np.zeros(x.shape[1]), level]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if self.kind_ != "regression":
                fitted = LogisticRegression(solver="liblinear", intercept_scaling=5, **options).fit(x, y, w)
                return np.r_[fitted.coef_[0], fitted.intercept_]
            fitted = LinearSVR(loss="squared_epsilon_insensitive", **options).fit(x, (y - y.mean()) / y.std(), w)
        return np.r_[fitted.coef_, fitted.intercept_ + y.mean() / y.std()] * y.std()

    def _answers(self, x: sparse.csr_array, planes: np.ndarray) -> np.ndarray:
        from scipy.special import expit

        scores = x @ planes[:-1] + planes[-1]
        if self.kind_ == "regression":
            return scores
        chances = expit(scores)
        is_multiclass = self.kind_ == "classification" and scores.shape[1] > 1
        return chances / chances.sum(axis=1, keepdims=True) if is_multiclass else chances
