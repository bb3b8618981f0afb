"""From each word's chance to five sentences."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from threadpoolctl import threadpool_limits

from competitions.odor.metric import SENTENCES
from pipelines.odor.chain import Chain
from pipelines.odor.choosing import choose
from pipelines.odor.precedents import Precedents
from pipelines.odor.shortlists import LENGTH, Draws, Shortlists, bits_of
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.metrics.metric import Metric
from toolkit.subsets import spans
from toolkit.workers import cores

BLOCK_ROWS = 128
PLAIN_DRAWS, PLAIN_CANDIDATES = 256, 24


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """A job to a core. BLAS's own threads gain little on small products, and stall when the cores are busy."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(cores()) as pool:
        yield pool


def as_answers(data: Data, said: np.ndarray) -> Prediction:
    """From (molecules, sentences, words) to a line for each sentence."""
    lines = said.reshape(-1, said.shape[2]).astype(np.int8)
    return pd.DataFrame(lines, data.ids.repeat(said.shape[1]), data.task.columns, copy=False)


@dataclass
class ExpectedJaccard(Decision):
    """Draws sentences that may be the truth, and answers with the five that do best on them together.

    Fitting learns which words go together. Unfitted, it takes them to be independent.
    """

    draws: Annotated[int, Field(ge=1, le=10_000)] = 512
    """From the chain, and as many again from the precedents."""
    candidates: PositiveInt = 96

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        chances = data.align(prediction).to_numpy()
        lists = Shortlists.of(chances)
        chain = Chain(chances.shape[1], lists.words.shape[1])
        with _threads() as pool:
            precedents = pool.submit(Precedents, chances, data.y)
            self.sources_: list[Chain | Precedents] = [chain.fit(lists, data.y), precedents.result()]
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        chances = data.align(prediction).to_numpy()
        blocks = (chances[at] for at in spans(len(chances), BLOCK_ROWS))
        with _threads() as pool:
            return as_answers(data, np.vstack(list(pool.map(self._said, blocks))))

    def _said(self, chances: np.ndarray) -> np.ndarray:
        lists, vocabulary = Shortlists.of(chances), chances.shape[1]
        places = min(vocabulary, LENGTH)
        if hasattr(self, "sources_"):
            masks, sizes = zip(*(source.draw(lists, self.draws) for source in self.sources_), strict=True)
            chosen = choose(Draws(np.hstack(masks), np.hstack(sizes)), self.candidates)
        else:
            chosen = choose(Chain(vocabulary, places).draw(lists, PLAIN_DRAWS), PLAIN_CANDIDATES)
        return np.stack([lists.spread(bits_of(masks)[:, :places], vocabulary) for masks in chosen.T], axis=1)


@dataclass
class TopWords(Decision):
    """The likeliest words, dealt into sentences of this `size` in order."""

    size: PositiveInt = 3

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        chances = data.align(prediction).to_numpy()
        ranks = np.argsort(np.argsort(-chances, axis=1, kind="stable"), axis=1)
        # A small vocabulary runs out, and then starts again.
        turns = np.arange(SENTENCES) % -(-chances.shape[1] // self.size)
        return as_answers(data, ranks[:, None] // self.size == turns[:, None])
