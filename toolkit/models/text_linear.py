"""Linear and naive Bayes models, or any estimator that takes a sparse matrix, on a table's text."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat
from scipy import sparse

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.features.ngrams import WORDS_AND_CHARACTERS, Ngrams, Vocabularies
from toolkit.features.words import Words, text_columns, texts_of
from toolkit.folds import Split
from toolkit.models.estimators import Estimator
from toolkit.models.margins import MarginChances
from toolkit.models.matrices import Dense

USUAL_SLOPE = 3.0


class TextMatrix:
    """A frame to a sparse matrix: the n-grams, then the other columns, which together have the weight `others`."""

    def __init__(self, rows: pd.DataFrame, columns: list[str], ngrams: Sequence[Ngrams], others: float) -> None:
        self.columns, self.vocabularies = text_columns(rows, columns), Vocabularies(ngrams)
        rest = rows.drop(columns=self.columns)
        self.dense = Dense(rest) if others and rest.shape[1] else None
        self.scale = (others / max(rest.shape[1], 1)) ** 0.5
        self.fitted = False

    def __call__(self, rows: pd.DataFrame) -> sparse.csr_array:
        """The first rows given are the training rows."""
        words = Words.of(texts_of(rows, self.columns))
        x = self.vocabularies.transform(words) if self.fitted else self.vocabularies.fit_transform(words)
        self.fitted = True
        return x if self.dense is None else sparse.hstack([x, sparse.csr_array(self.dense(rows) * self.scale)], "csr")


@dataclass
class TextLinear(Estimator):
    """`estimator` is any that takes a sparse matrix, by short name or import path, with its settings beside it."""

    estimator: Any = "ridge"
    columns: list[str] = field(default_factory=list)
    ngrams: tuple[Ngrams, ...] = WORDS_AND_CHARACTERS
    others: NonNegativeFloat = 0.3
    """The weight of the columns that are not text. With 0 they are left out."""

    def _encoder(self, estimator: Any, rows: pd.DataFrame) -> Any:
        return TextMatrix(rows, self.columns, self.ngrams, self.others)

    def _matrix(self, rows: pd.DataFrame) -> Any:
        return self.encode_(rows)  # type: ignore[misc]

    def _details(self) -> dict[str, Any]:
        return {}  # an importance for every n-gram would outweigh the model


@dataclass
class TextBayes(TextLinear):
    """Multinomial naive Bayes on word counts. It takes no negative numbers, and so no other columns."""

    estimator: Any = "sklearn.naive_bayes.MultinomialNB"
    ngrams: tuple[Ngrams, ...] = (Ngrams(tfidf=False),)
    others: NonNegativeFloat = 0.0

    @property
    def space(self) -> dict[str, Any]:
        return {"alpha": {"low": 1e-3, "high": 3.0, "log": True}}


@dataclass
class NaiveBayesSvm:
    """For each class or label, a linear SVM on n-grams that are scaled by how much naive Bayes says they tell of it."""

    columns: list[str] = field(default_factory=list)
    ngrams: tuple[Ngrams, ...] = WORDS_AND_CHARACTERS
    cost: PositiveFloat = 0.7
    power: NonNegativeFloat = 0.5
    """The scale is the size of the log-count ratio, to this power. With 0 this is a plain SVM."""
    balanced: bool = False
    """Let a class's own rows weigh as much as all the others."""
    seed: int = 0

    space: ClassVar = {"cost": {"low": 0.03, "high": 10.0, "log": True}, "power": {"low": 0.0, "high": 1.0}}

    def fit(self, data: Data) -> Self:
        if not data.task.has_chances:
            raise InputError(f"text_nbsvm needs classes or labels, but this task is {data.task.kind}. Use text_kernel.")
        self.encode_ = TextMatrix(data.rows, self.columns, self.ngrams, others=0)
        x = self.encode_(data.rows)
        self.weights_, self.offsets_ = self._planes(x, data)

        def held_out(split: Split) -> np.ndarray:
            weights, offsets = self._planes(x[split.train], data.take(split.train))
            return x[split.valid] @ weights + offsets

        self.curve_ = MarginChances(data, held_out, self.seed, USUAL_SLOPE)
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(self.curve_(self.encode_(data.rows) @ self.weights_ + self.offsets_))

    def _planes(self, x: sparse.csr_array, data: Data) -> tuple[np.ndarray, np.ndarray]:
        planes = [self._plane(x, y > 0, data.w) for y in data.perfect.T]
        return np.column_stack([plane[0] for plane in planes]), np.array([plane[1] for plane in planes])

    def _plane(self, x: sparse.csr_array, y: np.ndarray, w: np.ndarray | None) -> tuple[np.ndarray, float]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        if y.all() or not y.any():
            return np.zeros(x.shape[1], np.float32), 2.0 if y.any() else -2.0
        within, without = (1 + np.bincount(x[side].indices, minlength=x.shape[1]) for side in (y, ~y))
        scale = np.abs(np.log(within / within.sum() * without.sum() / without)) ** self.power
        scaled = sparse.csr_array((x.data * scale[x.indices], x.indices, x.indptr), x.shape)
        svm = LinearSVC(
            C=self.cost, tol=0.05, class_weight="balanced" if self.balanced else None, random_state=self.seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scaled, y, w)
        return (svm.coef_[0] * scale).astype(np.float32), float(svm.intercept_[0])
