"""Train and validation splits. Groups and time are declared once, on the data, and every split obeys them."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError, listing
from toolkit.fingerprint import fingerprint
from toolkit.store import read_frame, write_frame
from toolkit.stratification import assign_folds

UNUSED, TRAIN, VALID = 0, 1, 2


class Split(NamedTuple):
    """Row positions."""

    train: np.ndarray
    valid: np.ndarray


@dataclass(frozen=True, eq=False)
class Folds:
    """Splits of the rows with these ids. Iterating gives position pairs, so this serves as scikit-learn's `cv`."""

    ids: pd.Index
    splits: tuple[Split, ...]

    @classmethod
    def from_pairs(cls, ids: pd.Index, pairs: Iterable[tuple[Any, Any]]) -> Self:
        """Your own (train, validation) positions, such as a scikit-learn splitter yields."""
        splits = tuple(Split(np.sort(train), np.sort(valid)) for train, valid in pairs)
        for number, (train, valid) in enumerate(splits, 1):
            if not len(train) or not len(valid) or np.isin(valid, train).any():
                raise InputError(f"Fold {number} needs training rows and validation rows, and none that are both.")
        return cls(ids, splits)

    @classmethod
    def from_column(cls, fold: pd.Series) -> Self:
        """Your own fold for each id. Rows whose fold is missing or -1 are always trained on."""
        number = pd.factorize(fold.mask(fold.isin([-1, "-1"])), sort=True)[0]
        masks = (number == held for held in range(number.max() + 1))
        return cls.from_pairs(fold.index, ((np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.from_roles(read_frame(path))

    @classmethod
    def from_roles(cls, roles: pd.DataFrame) -> Self:
        """A column for each fold, which says of each id whether it is `UNUSED`, `TRAIN` or `VALID`."""
        pairs = ((np.flatnonzero(role == TRAIN), np.flatnonzero(role == VALID)) for role in roles.to_numpy().T)
        return cls.from_pairs(roles.index, pairs)

    def save(self, path: Path) -> None:
        roles = np.full((len(self.ids), len(self)), UNUSED, np.int8)
        for number, (train, valid) in enumerate(self):
            roles[train, number], roles[valid, number] = TRAIN, VALID
        frame = pd.DataFrame(roles, self.ids, [f"fold_{number}" for number in range(len(self))])
        write_frame(path, frame, fingerprint=self.fingerprint)

    def __len__(self) -> int:
        return len(self.splits)

    def __iter__(self) -> Iterator[Split]:
        return iter(self.splits)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.ids, self.splits)

    @cached_property
    def repeats(self) -> list[list[int]]:
        """Fold numbers, gathered so that no row is validated twice within a list."""
        repeats: list[list[int]] = []
        seen = np.ones(len(self.ids), bool)
        for number, split in enumerate(self):
            if seen[split.valid].any():
                repeats.append([])
                seen[:] = False
            repeats[-1].append(number)
            seen[split.valid] = True
        return repeats

    @cached_property
    def validated(self) -> np.ndarray:
        """Positions of the rows that the first repeat validates. No others take part in scores or blends."""
        valid = [self.splits[number].valid for repeat in self.repeats[:1] for number in repeat]
        return np.sort(np.concatenate(valid)) if valid else np.array([], int)

    def on(self, data: Data) -> Self:
        """The same folds, matched by id to these rows, once they are known to obey the data's groups and time."""
        if len(absent := data.ids.difference(self.ids)):
            raise InputError(f"The folds do not cover the ids {listing(absent)}. Give every training id a fold.")
        moved = data.ids.get_indexer(self.ids)
        folds = self.from_pairs(data.ids, ((moved[a][moved[a] >= 0], moved[b][moved[b] >= 0]) for a, b in self))
        for number, (train, valid) in enumerate(folds, 1):
            if data.groups is not None and data.groups.iloc[valid].isin(data.groups.iloc[train]).any():
                raise InputError(f"Fold {number} has a group on both sides. Keep each group in one fold.")
            if data.time is not None and data.time.iloc[train].max() >= data.time.iloc[valid].min():
                raise InputError(f"Fold {number} trains on rows no earlier than it validates. Use forward folds.")
        return folds


def make_folds(
    data: Data,
    count: int = 5,
    *,
    repeats: int = 1,
    stratify: bool = True,
    holdout: bool = False,
    horizon: int | None = None,
    seed: int = 0,
) -> Folds:
    """Forward folds if the data has a time, else shuffled ones. With `holdout`, only the last of the `count`.

    A forward fold validates `horizon` distinct times or, by default, an equal share of them. There are fewer folds
    where there are fewer groups or time steps, and none where no honest split exists.
    """
    if count < (1 if horizon and data.time is not None else 2) or repeats < 1:
        raise InputError("Folds need a count of 2 or more, and repeats of 1 or more.")
    rng = np.random.default_rng(seed)
    if data.time is not None:
        splits = _forward(data, data.time, count, horizon)
    else:
        splits = (split for _ in range(repeats) for split in _shuffled(data, count, stratify, rng))
    return Folds(data.ids, tuple(deque(splits, maxlen=1 if holdout else None)))


def _shuffled(data: Data, count: int, stratify: bool, rng: np.random.Generator) -> Iterator[Split]:
    count = min(count, len(data) if data.groups is None else data.groups.nunique(dropna=False))
    if count > 1:
        fold = assign_folds(data, count, stratify, rng)
        yield from (Split(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in range(count))


def _forward(data: Data, time: pd.Series, count: int, horizon: int | None) -> Iterator[Split]:
    if time.isna().any():
        raise InputError(f"Rows {listing(time.index[time.isna()])} have no time. Drop them or fill it in.")
    step, steps = pd.factorize(time, sort=True)
    length = horizon or max(len(steps) // (count + 1), 1)
    for start in range(len(steps) - count * length, len(steps), length):
        train, valid = step < start - data.gap, (step >= start) & (step < start + length)
        if data.groups is not None:
            train &= ~data.groups.isin(data.groups[valid]).to_numpy()
        if train.any():
            yield Split(np.flatnonzero(train), np.flatnonzero(valid))
