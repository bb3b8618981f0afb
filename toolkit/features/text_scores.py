"""Free text as a few numbers that trees and kernels can use."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from toolkit.data import Data
from toolkit.features.kinds import Kinds
from toolkit.features.ngrams import WORDS_AND_CHARACTERS, Vocabularies
from toolkit.features.step import Step, matching, with_columns
from toolkit.features.words import Words, texts_of
from toolkit.folds import make_folds


@dataclass
class TextScores(Step):
    """Adds what ridge regression on word and character TF-IDF predicts. Training rows get it out of fold."""

    columns: list[str] = field(default_factory=list)
    alpha: PositiveFloat = 1.5
    inner_folds: int = 4
    seed: int = 0

    def fit(self, data: Data) -> Self:
        self.fit_transform(data)
        return self

    def fit_transform(self, data: Data) -> Data:
        from sklearn.linear_model import Ridge

        self.columns_ = matching(data.rows, self.columns) if self.columns else Kinds.of(data.rows).texts
        if not self.columns_:
            return data
        self.vocabularies_, first = Vocabularies(WORDS_AND_CHARACTERS), 1 if len(data.task.classes) == 2 else 0
        x, y = self.vocabularies_.fit_transform(Words.of(texts_of(data.rows, self.columns_))), data.perfect[:, first:]
        self.names_ = [f"{target} by the text" for target in data.task.columns[first:]]
        scores, planes = np.full(y.shape, np.nan, np.float32), []
        for train, valid in make_folds(data, self.inner_folds, seed=self.seed):
            ridge = Ridge(self.alpha, solver="sparse_cg", tol=0.02).fit(x[train], y[train])
            scores[valid] = ridge.predict(x[valid]).reshape(len(valid), -1)
            planes.append(np.column_stack([np.atleast_2d(ridge.coef_), ridge.intercept_]))
        # The mean of the inner models scores new rows on the scale that training rows were scored on.
        planes = planes or [np.zeros((y.shape[1], x.shape[1] + 1))]
        self.planes_: np.ndarray = np.array(planes).mean(axis=0, dtype=np.float32).T
        return data.with_rows(with_columns(data.rows, scores, self.names_))

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        if not self.columns_:
            return rows
        x = self.vocabularies_.transform(Words.of(texts_of(rows, self.columns_)))
        return with_columns(rows, x @ self.planes_[:-1] + self.planes_[-1], self.names_)
