"""Rows, their truth, and what kind of task they pose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from toolkit.errors import InputError, listing
from toolkit.fingerprint import fingerprint

Kind = Literal["classification", "multilabel", "regression", "custom"]
Prediction: TypeAlias = pd.DataFrame
"""A frame indexed by row id. Tables have one line per id; boxes, visits and ranked lists have any number."""

MOST_INFERRED_CLASSES = 20


@dataclass(frozen=True)
class Task:
    """What is predicted. For `custom`, the competition alone knows what the truth's columns mean."""

    kind: Kind
    targets: tuple[str, ...]
    classes: tuple[Any, ...] = ()

    @classmethod
    def of(cls, truth: pd.DataFrame, kind: Kind | None = None) -> Self:
        kind = kind or _infer_kind(truth)
        classes = _in_natural_order(truth.iloc[:, 0].unique().tolist()) if kind == "classification" else ()
        return cls(kind, tuple(truth.columns), classes)

    @property
    def has_chances(self) -> bool:
        return self.kind in ("classification", "multilabel")

    @property
    def columns(self) -> list[str]:
        """A table prediction's columns: one for each class, or else for each target."""
        return [str(name) for name in self.classes or self.targets]


def _infer_kind(truth: pd.DataFrame) -> Kind:
    if truth.shape[1] > 1:
        return "multilabel" if truth.isin([0, 1]).all(axis=None) else "regression"
    column = truth.iloc[:, 0]
    if not pd.api.types.is_numeric_dtype(column) or column.isin([0, 1]).all():
        return "classification"
    few_integers = pd.api.types.is_integer_dtype(column) and column.nunique() <= MOST_INFERRED_CLASSES
    return "classification" if few_integers else "regression"


def _in_natural_order(labels: list[Any]) -> tuple[Any, ...]:
    try:
        return tuple(sorted(labels, key=float))
    except ValueError:
        return tuple(sorted(labels, key=str))


@dataclass(frozen=True, eq=False)
class Data:
    """Rows under unique ids. A row is whatever a fold holds whole: a building, a patient, an image, a video."""

    rows: pd.DataFrame
    task: Task
    truth: pd.DataFrame | None = None
    """Indexed by id: in the rows' order for tables, with any number of lines per id for a custom task."""
    auxiliary: pd.DataFrame | None = None
    """More labels, known in training only, that a model may learn beside the truth."""
    strata: pd.Series | pd.DataFrame | None = None
    """What folds should balance if not the truth: a class or number per row, or a count per row and label."""
    groups: pd.Series | None = None
    time: pd.Series | None = None
    weights: pd.Series | None = None
    media: pd.DataFrame | None = None
    """Paths of each row's files. They are not features."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Side tables. Every fold sees them whole, so they must hold no labels of the rows."""
    gap: int = 0
    """Distinct time values left out between training and validation, in every split."""
    stamp: str = ""
    """Changes when the media files do."""

    def __post_init__(self) -> None:
        if not self.ids.is_unique:
            repeated = self.ids[self.ids.duplicated()].unique()
            raise InputError(f"Ids must be unique, but these repeat: {listing(repeated)}.")

    @classmethod
    def of(cls, x: Any, y: Any = None, kind: Kind | None = None, gap: int = 0, **per_row: Any) -> Self:
        """Data from frames or arrays, matched by position. `per_row` takes `groups`, `time` and `weights`."""
        rows = pd.DataFrame(x).rename(columns=str)
        for name, values in {"y": y, **per_row}.items():
            if values is not None and len(values) != len(rows):
                raise InputError(f"{name} has {len(values):,} values, but x has {len(rows):,} rows.")
        columns: dict[str, Any] = {
            name: pd.Series(values).set_axis(rows.index) for name, values in per_row.items() if values is not None
        }
        if y is None:
            return cls(rows, Task(kind or "custom", ()), gap=gap, **columns)
        truth = pd.DataFrame(y).rename(columns=str).set_axis(rows.index)
        if (gaps := truth.isna().any(axis=1)).any():
            raise InputError(f"y is missing for rows {listing(truth.index[gaps])}. Drop those rows or fill them in.")
        return cls(rows, Task.of(truth, kind), truth, gap=gap, **columns)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> pd.Index:
        return self.rows.index

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([getattr(self, part.name) for part in fields(self)])

    @property
    def labels(self) -> pd.DataFrame:
        """The truth, for code that cannot do without it."""
        if self.truth is None:
            raise InputError("This data has no labels. Pass y, or use it for predicting only.")
        return self.truth

    @cached_property
    def y(self) -> np.ndarray:
        """A table's truth as numbers: class positions, or a column for each target."""
        if self.task.kind == "classification":
            return pd.Index(self.task.classes).get_indexer(self.labels.iloc[:, 0])
        return self.labels.to_numpy(np.float32 if self.task.kind == "multilabel" else np.float64)

    @property
    def perfect(self) -> np.ndarray:
        """A table's truth in the shape of a prediction, so with classes one-hot."""
        return np.eye(len(self.task.classes), dtype=np.float32)[self.y] if self.task.classes else self.y

    @property
    def w(self) -> np.ndarray | None:
        return None if self.weights is None else self.weights.to_numpy(np.float64)

    @property
    def mean_truth(self) -> np.ndarray:
        """The class shares, label rates or target means, by the rows' weights."""
        return np.average(self.perfect, axis=0, weights=self.w)

    @property
    def units(self) -> np.ndarray:
        """The number of each row's group. With no groups, each row is its own."""
        return np.arange(len(self)) if self.groups is None else pd.factorize(self.groups, use_na_sentinel=False)[0]

    def take(self, positions: np.ndarray) -> Self:
        """The rows at these positions, or where this mask is true."""
        per_row = ("rows", "auxiliary", "strata", "groups", "time", "weights", "media")
        parts = {name: part.iloc[positions] for name in per_row if (part := getattr(self, name)) is not None}
        if self.truth is not None:
            by_id = self.task.kind == "custom"
            parts["truth"] = _lines_of(parts["rows"].index, self.truth) if by_id else self.truth.iloc[positions]
        return replace(self, **parts)

    def with_rows(self, rows: pd.DataFrame) -> Self:
        return replace(self, rows=rows)

    def unlabelled(self) -> Self:
        """Only what a test set would have."""
        return replace(self, truth=None, auxiliary=None, strata=None, groups=None, weights=None)

    def align(self, prediction: Prediction | np.ndarray) -> Prediction:
        """The lines of a prediction that belong to these rows, in their order. An array is taken to be in order."""
        if isinstance(prediction, pd.DataFrame):
            return _lines_of(self.ids, prediction)
        values = np.asarray(prediction).reshape(len(self), -1)
        if len(self.task.classes) == 2 and values.shape[1] == 1:
            values = np.hstack([1 - values, values])
        return pd.DataFrame(values, self.ids, self.task.columns, copy=False)


def _lines_of(ids: pd.Index, frame: pd.DataFrame) -> pd.DataFrame:
    if frame.index.equals(ids):
        return frame
    positions = ids.get_indexer(frame.index)
    kept = np.flatnonzero(positions >= 0)
    return frame.iloc[kept[np.argsort(positions[kept], kind="stable")]]
