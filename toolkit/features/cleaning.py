"""Steps that tidy text, in any language. With no `columns`, they take all the free text."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from toolkit.data import Data
from toolkit.features.step import Step
from toolkit.features.words import Words, text_columns, texts_of

# Scraped text also has the tails of tags whose start was cut off.
MARKUP = r'</?[a-zA-Z!][^<>]*>|&#?\w+;|[\w-]+="[^"]*"|/>|https?://\S+|\S*\.(?:jpe?g|png|gif)\b(?: \d+w)?'
BETWEEN_PASSAGES = re.compile(r"\s{2,}|\n")
NOTES_KEPT = 30


@dataclass
class CleanText(Step):
    """Removes markup and links and, if asked, passages that many texts repeat, such as teasers and signatures."""

    columns: list[str] = field(default_factory=list)
    boilerplate: PositiveInt | None = None
    """A passage, ended by a line break or a double space, goes if this many training rows have it."""

    def fit(self, data: Data) -> Self:
        self.repeated_: dict[str, set[str]] = {name: set() for name in text_columns(data.rows, self.columns)}
        if self.boilerplate:
            for name, repeated in self.repeated_.items():
                rows = Counter(part for text in texts_of(data.rows, [name]) for part in set(_passages(text)))
                repeated.update(part for part, count in rows.items() if count >= self.boilerplate)
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**{name: self._cleaned(rows, name) for name in self.repeated_})

    def _cleaned(self, rows: pd.DataFrame, name: str) -> pd.Series:
        texts, repeated = texts_of(rows, [name]), self.repeated_[name]
        if repeated:  # a text that is nothing but boilerplate is better known by that than by nothing
            texts = texts.map(lambda text: "\n".join(part for part in _passages(text) if part not in repeated) or text)
        return texts.str.replace(MARKUP, " ", regex=True)


def _passages(text: str) -> list[str]:
    return BETWEEN_PASSAGES.split(text.strip())


@dataclass
class StopWords(Step):
    """Leaves lower-case words alone, less those that the corpus shows to be stop words: common, and evenly spread."""

    columns: list[str] = field(default_factory=list)
    share: Annotated[float, Field(gt=0, le=1)] = 0.25
    """The share of the training rows that a stop word is in, at least."""
    burstiness: Annotated[float, Field(ge=1)] = 1.25
    """Were its occurrences scattered by chance, it would be in at most this many times as many rows.

    A common topic word comes in bursts, and so is in far fewer rows than its count would suggest.
    """

    def fit(self, data: Data) -> Self:
        self.columns_ = text_columns(data.rows, self.columns)
        words = Words.of(texts_of(data.rows, self.columns_))
        counts = words.counts()
        rows, lengths = np.bincount(counts.indices, minlength=counts.shape[1]), counts.sum(axis=1)
        common = np.argsort(-rows, kind="stable")[: (rows >= self.share * len(data)).sum()]
        rates = counts.sum(axis=0)[common] / max(lengths.sum(), 1)
        by_chance = np.array([(1 - (1 - rate) ** lengths).sum() for rate in rates])
        self.words_ = words.distinct.take(common[by_chance <= self.burstiness * rows[common]]).to_pylist()
        self.details_ = {"stop words": len(self.words_), "commonest stop words": self.words_[:NOTES_KEPT]}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        stop = set(self.words_)

        def kept(name: str) -> list[str]:
            texts = Words.of(texts_of(rows, [name])).lists()
            return [" ".join(word for word in words if word not in stop) for words in texts]

        return rows.assign(**{name: kept(name) for name in self.columns_})
