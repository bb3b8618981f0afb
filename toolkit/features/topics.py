"""A few dense columns that say what a text is about, for models that cannot take n-grams."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse

from toolkit.data import Data
from toolkit.distances import unit_rows
from toolkit.errors import InputError
from toolkit.features.ngrams import Ngrams, Vocabularies, Vocabulary
from toolkit.features.step import Step, matching_numbers, numbers_of, with_columns
from toolkit.features.words import Words, corpus_of, text_columns, texts_of
from toolkit.folds import make_folds
from toolkit.store import shared


@dataclass
class CorpusStep(Step):
    """Learns from texts alone, once for all the folds that give it the same ones, and adds a vector to each row."""

    columns: list[str] = field(default_factory=list)
    corpus: str | None = None
    """A side table whose texts are learnt from, in place of the training rows'."""
    first: PositiveInt | None = None
    fade: PositiveFloat | None = None
    """As in `Ngrams`, these make a row's vector favour its start. Learning reads whole texts."""
    keep: bool = False
    """Keep the text too."""
    name: str = ""
    """The new columns are this and a number."""
    seed: int = 0

    def learn(self, words: Words) -> Any:
        raise NotImplementedError

    def vectors(self, words: Words) -> np.ndarray:
        raise NotImplementedError

    def read(self, vocabulary: Vocabulary, words: Words) -> sparse.csr_array:
        view = vocabulary.view
        return vocabulary.transform(words, replace(view, first=self.first or view.first, fade=self.fade or view.fade))

    def fit(self, data: Data) -> Self:
        self.columns_ = text_columns(data.rows, self.columns)
        texts = corpus_of(data, self.columns_, self.corpus)
        settings = replace(self, first=None, fade=None, keep=False, name="")  # steps that differ only so share the work
        self.learnt_ = shared((settings, texts.to_numpy()), lambda: self.learn(Words.of(texts)))
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        values = self.vectors(Words.of(texts_of(rows, self.columns_)))
        names = [f"{self.name} {number + 1}" for number in range(values.shape[1])]
        return with_columns(rows, values, names, [] if self.keep else self.columns_)


@dataclass
class Topics(CorpusStep):
    """Latent semantic analysis of TF-IDF, or the topic shares of latent Dirichlet allocation on counts."""

    method: Literal["lsa", "lda"] = "lsa"
    components: PositiveInt = 50
    ngrams: Ngrams = field(default_factory=Ngrams)
    passes: PositiveInt = 5
    name: str = "topic"

    def learn(self, words: Words) -> Any:
        from sklearn.decomposition import LatentDirichletAllocation
        from sklearn.utils.extmath import randomized_svd

        vocabularies = Vocabularies([replace(self.ngrams, tfidf=self.method == "lsa")])
        x = vocabularies.fit_transform(words)
        if self.method == "lda":
            model = LatentDirichletAllocation(self.components, max_iter=self.passes, random_state=self.seed)
            return vocabularies.parts[0], model.fit(x), None
        axes = randomized_svd(x, min(self.components, *x.shape), n_iter=self.passes, random_state=self.seed)[2].T
        return vocabularies.parts[0], np.ascontiguousarray(axes), unit_rows(x @ axes).mean(axis=0)

    def vectors(self, words: Words) -> np.ndarray:
        vocabulary, model, centre = self.learnt_
        x = self.read(vocabulary, words)
        # What all texts share is taken out, so that distances are those between their topics.
        return model.transform(x) if self.method == "lda" else unit_rows(unit_rows(x @ model) - centre)


@dataclass
class Discriminants(Step):
    """Each class's linear discriminant score, from number columns such as topics. Training rows get theirs out of fold.

    The discriminant axes span the same space, but would differ from one inner fold to the next.
    """

    columns: list[str] = field(default_factory=list)
    inner_folds: PositiveInt = 5
    keep: bool = False
    seed: int = 0

    def fit(self, data: Data) -> Self:
        if not data.task.classes:
            raise InputError(f"Discriminants need classes, but this task is {data.task.kind}. Use topics alone.")
        self.columns_ = matching_numbers(data.rows, self.columns)
        self.names_ = [f"discriminant {name}" for name in data.task.columns]
        self.centre_, self.weights_ = self._planes(self._inputs(data.rows), data.y)
        return self

    def fit_transform(self, data: Data) -> Data:
        x = self.fit(data)._inputs(data.rows)
        # The earliest rows of forward folds have nothing to learn from.
        scores = np.zeros((len(data), len(self.names_)))
        for train, valid in make_folds(data, self.inner_folds, seed=self.seed):
            centre, weights = self._planes(x[train], data.y[train])
            scores[valid] = (x[valid] - centre) @ weights
        return data.with_rows(self._joined(data.rows, scores))

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._joined(rows, (self._inputs(rows) - self.centre_) @ self.weights_)

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        return np.nan_to_num(numbers_of(rows, self.columns_), posinf=0, neginf=0)

    def _planes(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centre, and the inverse of the shrunk covariance within classes times each class's mean about it."""
        from sklearn.covariance import ledoit_wolf

        members, centred = np.eye(len(self.names_))[y], x - x.mean(axis=0)
        means = members.T @ centred / np.maximum(members.sum(axis=0), 1)[:, None]
        return x.mean(axis=0), np.linalg.lstsq(ledoit_wolf(centred - means[y], assume_centered=True)[0], means.T)[0]

    def _joined(self, rows: pd.DataFrame, scores: np.ndarray) -> pd.DataFrame:
        return with_columns(rows, scores, self.names_, [] if self.keep else self.columns_)
