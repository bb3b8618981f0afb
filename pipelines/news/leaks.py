"""Two faulty ways to cross-validate the text CNN, run on purpose to show what each would have claimed.

Each commits its fault within the training rows, and notes the accuracy that it saw there. Its predictions for the
fold's own validation rows are honest, so the two figures of one net can be set side by side.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import PositiveInt

from competitions.news.columns import TEXT
from toolkit.data import Data
from toolkit.features.words import texts_of
from toolkit.folds import make_folds
from toolkit.metrics.catalogue import get_metric
from toolkit.models.text_nets import TextCNN

SEEN, SEEN_BY_FOLD = "accuracy as seen", "accuracy as seen, by fold"
SENTENCE_END = r"[.!?]\s+"


@dataclass
class CarriedOver(TextCNN):
    """The net is built once, outside the loop, so each fold after the first is scored on rows that it has learnt."""

    folds: PositiveInt = 10

    def fit(self, data: Data) -> Self:
        seen: list[float] = []
        for train, valid in make_folds(data, self.folds, seed=self.seed):
            (self.train if seen else super().fit)(data.take(train))
            seen.append(_accuracy(self, data.take(valid)))
        self.details_ = {SEEN: float(np.mean(seen)), SEEN_BY_FOLD: seen}
        return self


@dataclass
class BySentence(TextCNN):
    """Sentences are dealt to the folds in place of articles, so the net has read the rest of each one's article."""

    folds: PositiveInt = 10
    """Only one of them is run."""

    def fit(self, data: Data) -> Self:
        pieces = sentences(data)
        ((train, valid),) = make_folds(pieces, self.folds, holdout=True, seed=self.seed)
        super().fit(pieces.take(train))
        self.details_ = {SEEN: _accuracy(self, pieces.take(valid))}
        return self


def sentences(data: Data) -> Data:
    """A row for each sentence, under its article's label, and with nothing to say which article that was."""
    pieces = texts_of(data.rows, [TEXT]).str.split(SENTENCE_END, regex=True).explode()
    labels = data.labels.loc[pieces.index].reset_index(drop=True)
    return Data(pieces.to_frame().reset_index(drop=True), data.task, labels)


def _accuracy(model: TextCNN, data: Data) -> float:
    return get_metric("accuracy")(data, model.predict(data))
