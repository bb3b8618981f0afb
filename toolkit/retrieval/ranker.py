"""A learned ranker, which scores a query's candidates by their features."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy.special import logit

from toolkit.data import Data, Task
from toolkit.errors import InputError
from toolkit.models.lightgbm import LightGBM
from toolkit.models.matrices import require_columns
from toolkit.retrieval.lists import Ranking, best
from toolkit.retrieval.metrics import gains
from toolkit.retrieval.perceptron import Perceptron

TASK = Task("multilabel", ("hit",))
LEAST_CHANCE, QUERIES_AT_ONCE = 1e-7, 32


class Lesson(NamedTuple):
    """One query's candidates, in the order of retrieval."""

    features: pd.DataFrame
    hits: np.ndarray
    wanted: int
    """How many items the query wants, retrieved or not. As in NDCG, a hit is worth less where they are many."""


@dataclass
class Ranker:
    """The log-odds of a hit, as the mean of LightGBM's and a small net's."""

    rounds: PositiveInt = 150
    learning_rate: PositiveFloat = 0.1
    leaves: PositiveInt = 40
    leaf_rows: PositiveInt = 300
    net_epochs: NonNegativeInt = 5
    """With 0, there are only the trees."""
    refined: PositiveInt = 200
    """The trees are much the slower to answer, so they see only this many of a query's candidates: the net's best."""
    misses: PositiveInt = 80
    """About how many of each query's it learns from, beside all the hits."""
    seed: int = 0

    space: ClassVar = {
        "learning_rate": {"low": 0.03, "high": 0.2, "log": True},
        "leaves": {"low": 15, "high": 127, "log": True},
        "leaf_rows": {"low": 50, "high": 1000, "log": True},
    }

    def fit(self, lessons: Iterable[Lesson]) -> Self:
        """Lessons are thinned as they come, so a generator needs little memory."""
        rng = np.random.default_rng(self.seed)
        self.names_: list[str] = []
        parts = [self._thinned(lesson, rng) for lesson in lessons if lesson.wanted and len(lesson.hits)]
        if not any(hits.any() for _, hits, _ in parts):
            raise InputError("No query has a hit among its candidates, so a ranker cannot learn. Give it more data.")
        x, y, w = map(np.concatenate, zip(*parts, strict=True))
        w *= np.mean(y) / np.mean(w * y)
        own = {name: getattr(self, name) for name in ("rounds", "learning_rate", "leaves", "leaf_rows", "seed")}
        self.trees_ = LightGBM(**own, column_share=0.3, l2=50, bins=63, device="cpu")
        self.trees_.fit(Data(self._table(x), TASK, pd.DataFrame({"hit": y}), weights=pd.Series(w)))
        self.net_ = Perceptron(self.net_epochs, self.seed).fit(x, y, w) if self.net_epochs else None
        return self

    def rank(self, queries: Iterable[tuple[np.ndarray, pd.DataFrame]], count: int) -> Iterator[Ranking]:
        """The best of each query's candidates, given those and their features."""
        waiting = iter(queries)
        while some := list(islice(waiting, QUERIES_AT_ONCE)):
            items, tables = zip(*some, strict=True)
            scores = self._scores([self._array(table) for table in tables])
            yield from (best(own, count, np.asarray(named)) for own, named in zip(scores, items, strict=True))

    @property
    def importances(self) -> dict[str, float]:
        """Each feature's share of the trees' gain."""
        return self.trees_.details_.get("importances", {})

    def _thinned(self, lesson: Lesson, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Early misses are the likeliest to be kept, and the weights undo that."""
        self.names_, hits = self.names_ or list(lesson.features), np.asarray(lesson.hits, bool)
        share = (np.arange(len(hits)) + 10.0) ** -0.6
        chance = np.where(hits, 1, np.minimum(share * self.misses / share.sum(), 1))
        kept = rng.random(len(hits)) < chance
        weights = 1 / chance[kept] / gains(np.arange(lesson.wanted)).sum()
        return self._array(lesson.features)[kept], hits[kept], weights

    def _scores(self, xs: list[np.ndarray]) -> list[np.ndarray]:
        if self.net_ is None:
            return _log_odds(self._by_trees, xs)
        scores = _log_odds(self.net_.chances, xs)
        leading = [best(own, self.refined).items for own in scores]
        opinions = _log_odds(self._by_trees, [x[rows] for x, rows in zip(xs, leading, strict=True)])
        for own, rows, opinion in zip(scores, leading, opinions, strict=True):
            own[rows] = (own[rows] + opinion) / 2
        return scores

    def _by_trees(self, x: np.ndarray) -> np.ndarray:
        return self.trees_.predict(Data(self._table(x), TASK)).to_numpy()[:, 0]

    def _array(self, features: pd.DataFrame) -> np.ndarray:
        if features.columns.tolist() != self.names_:
            require_columns(features, self.names_)
            features = features[self.names_]
        return features.to_numpy(np.float32)

    def _table(self, x: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(x, columns=self.names_, copy=False)


def _log_odds(chances_of: Callable[[np.ndarray], np.ndarray], xs: list[np.ndarray]) -> list[np.ndarray]:
    """Of several queries in one call."""
    ends = np.cumsum([len(x) for x in xs])
    chances = chances_of(np.concatenate(xs)).astype(float) if ends[-1] else np.empty(0)
    return np.split(logit(chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)), ends[:-1])
