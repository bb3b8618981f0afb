"""The course report's way to use a multiclass model, and its ways to score one sentence."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from competitions.odor.metric import TOP_5, best_jaccard
from pipelines.odor.decoding import ExpectedJaccard, TopWords
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import cross_fit
from toolkit.folds import make_folds
from toolkit.metrics.metric import Metric
from toolkit.models.wrappers import Wrapper


@dataclass
class WordRows(Wrapper):
    """A row for each molecule and word, with the word as its class."""

    def fit(self, data: Data) -> Self:
        molecule, word = np.nonzero(data.y)
        self.task_ = Task("classification", ("word",), tuple(range(data.y.shape[1])))
        self.words_each_ = len(word) / len(data)
        groups = pd.Series(molecule if data.groups is None else data.groups.to_numpy()[molecule])
        rows = data.rows.iloc[molecule].reset_index(drop=True)
        self.model_ = self.fresh()
        self.model_.fit(Data(rows, self.task_, pd.DataFrame({"word": word}), groups=groups))
        return self

    def predict(self, data: Data) -> Prediction:
        shares = np.asarray(self.model_.predict(replace(data, task=self.task_)))
        return data.align(1 - (1 - shares) ** self.words_each_)


def _one_sentence(size: int, data: Data, chances: Prediction) -> float:
    return float(best_jaccard(data, TopWords(size).decide(data, chances), sentences=1).mean())


def _decoded(data: Data, chances: Prediction) -> float:
    return TOP_5(data, cross_fit(ExpectedJaccard(), data, make_folds(data, 3), chances, TOP_5))


TOP_WORD = Metric("top_word", partial(_one_sentence, 1))
TOP_THREE_WORDS = Metric("top_three_words", partial(_one_sentence, 3))
DECODED = Metric("decoded", _decoded)
