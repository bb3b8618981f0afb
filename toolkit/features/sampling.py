"""Steps that change which rows a model trains on. Rows to be predicted pass through untouched."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.step import Step, numbers_of, with_columns
from toolkit.models.matrices import Dense, number_columns
from toolkit.models.multilabel import label_sets
from toolkit.subsets import thinned


def _members(data: Data) -> list[np.ndarray]:
    """The rows of each class or, for a multilabel task, of each combination of labels."""
    if not data.task.has_chances:
        raise InputError(f"Over- and under-sampling need classes or labels, but this task is {data.task.kind}.")
    classes = data.y if data.task.classes else label_sets(data.y)[1]
    return list(pd.Series(classes).groupby(classes).indices.values())


def _with_copies(data: Data, parents: np.ndarray) -> Data:
    """A copy stays in its parent's group, so that no inner split parts them."""
    positions = np.r_[np.arange(len(data)), parents]
    groups = pd.Series(np.arange(len(data))) if data.groups is None and data.time is None else data.groups
    per_row = {
        name: getattr(data, name) for name in ("rows", "truth", "auxiliary", "strata", "time", "weights", "media")
    }
    parts = {name: part for name, part in {**per_row, "groups": groups}.items() if part is not None}
    return replace(data, **{name: part.iloc[positions].reset_index(drop=True) for name, part in parts.items()})


@dataclass
class Sample(Step):
    """At most this many training rows, drawn at random: for models that are too slow on all."""

    rows: PositiveInt
    seed: int = 0

    def fit_transform(self, data: Data) -> Data:
        return thinned(data, self.rows, self.seed)


@dataclass
class Undersample(Step):
    """Cuts each class down to `ratio` times the smallest, but never below `floor` rows."""

    ratio: PositiveFloat = 1.0
    floor: PositiveInt = 1
    seed: int = 0

    def fit_transform(self, data: Data) -> Data:
        members, rng = _members(data), np.random.default_rng(self.seed)
        most = max(round(self.ratio * min(map(len, members))), self.floor)
        return data.take(np.sort(np.concatenate([rng.permutation(rows)[:most] for rows in members])))


@dataclass
class Oversample(Step):
    """Repeats rows until each class has `ratio` times as many as the largest."""

    ratio: PositiveFloat = 1.0
    seed: int = 0

    def fit_transform(self, data: Data) -> Data:
        members, rng = _members(data), np.random.default_rng(self.seed)
        least = round(self.ratio * max(map(len, members)))
        parents = [rng.choice(rows, max(least - len(rows), 0)) for rows in members]
        return self._varied(_with_copies(data, np.concatenate(parents)), members, parents, rng)

    def _varied(
        self, data: Data, members: list[np.ndarray], parents: list[np.ndarray], rng: np.random.Generator
    ) -> Data:
        return data


@dataclass
class Smote(Oversample):
    """Oversampling in which each copy's numbers move part of the way to a near neighbour of its class."""

    neighbours: PositiveInt = 5

    def _varied(
        self, data: Data, members: list[np.ndarray], parents: list[np.ndarray], rng: np.random.Generator
    ) -> Data:
        from sklearn.neighbors import NearestNeighbors

        names, start = number_columns(data.rows), sum(map(len, members))
        real = data.rows.iloc[:start]
        places, x = Dense(real)(real), numbers_of(data.rows, names).copy()
        for rows, copied in zip(members, parents, strict=True):
            if len(rows) > 1 and len(copied):
                index = NearestNeighbors(n_neighbors=min(self.neighbours, len(rows) - 1)).fit(places[rows])
                near = index.kneighbors(return_distance=False)[np.searchsorted(rows, copied)]
                partners = rows[near[np.arange(len(near)), rng.integers(near.shape[1], size=len(near))]]
                x[start : start + len(copied)] += rng.random((len(copied), 1)) * (x[partners] - x[copied])
            start += len(copied)
        return data.with_rows(with_columns(data.rows, x, names)[data.rows.columns])
