"""What the portfolio knows of a table before any model has run."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.features.categories import MOST_LEVELS, Evidence
from toolkit.features.clock import Clock
from toolkit.features.history import series_columns
from toolkit.features.keys import Hashes
from toolkit.features.kinds import MOST_DISTINCT, Kinds
from toolkit.features.taming import blurred_columns
from toolkit.metrics.metric import Metric
from toolkit.subsets import thinned

DATE_COLUMNS, DATE_CATEGORIES, MANY_LEVELS, LONG_TEXT, SKEWED = 10, 4, 100, 50, 1.5
LATEST_ROWS, LATEST_TIMES = 60_000, 8


@dataclass(frozen=True)
class Shape:
    rows: int
    test_rows: int
    columns: int
    """About how many there are once dates and categories are numbers."""
    levels: int
    """How many more one-hot categories would make."""
    codes: int
    """Categories of many levels, such as the ids of other things."""
    crossable: int
    """How many columns are categories or have few values, and so may be crossed."""
    characters: float
    """Of free text, in a row."""
    outputs: int
    """Labels, targets or classes. Two classes are one output."""
    kind: str
    metric: str
    is_skewed: bool
    """The target is never negative, and has a long tail."""
    is_whole: bool
    is_blurred: bool
    """Some column's numbers are too large, and too close together, for 32 bits."""
    time: str
    """The column, if the test rows come later."""
    series: list[str]
    """With a time, the columns that name a series."""
    is_panel: bool
    """Whether each series has one row at most times, as opposed to events at any moment."""

    @classmethod
    def of(cls, train: Data, test: Data, metric: Metric) -> Self:
        kinds, rows = Kinds.of(train.rows), thinned(train, 2000).rows
        few = [kinds.levels[name] for name in kinds.categories if kinds.levels[name] <= MOST_LEVELS]
        coded = kinds.categories + [name for name in Evidence(train, kinds).codes() if not (rows[name] % 1).any()]
        stepped = [name for name in kinds.discrete if kinds.levels[name] <= MOST_LEVELS]
        series, is_panel = ([], False) if train.time is None else _series(train.rows, train.time)
        return cls(
            rows=len(train),
            test_rows=len(test),
            columns=rows.shape[1] + DATE_COLUMNS * len(kinds.dates) + len(kinds.categories),
            levels=sum(few),
            codes=sum(MANY_LEVELS < kinds.levels[name] < MOST_DISTINCT * kinds.rows for name in coded),
            crossable=len(coded) + len(stepped) + DATE_CATEGORIES * len(kinds.dates),
            characters=float(sum(rows[name].astype("str").str.len().sum() / len(rows) for name in kinds.texts)),
            outputs=1 if len(train.task.classes) == 2 else len(train.task.columns),
            kind=train.task.kind,
            metric=metric.name,
            is_skewed=train.task.kind == "regression" and _is_skewed(train.y),
            is_whole=not (train.y % 1).any(),
            is_blurred=bool(blurred_columns(train)),
            time="" if train.time is None else str(train.time.name),
            series=series,
            is_panel=is_panel,
        )

    @property
    def has_time(self) -> bool:
        return bool(self.time)

    @property
    def is_mostly_codes(self) -> bool:
        return self.codes >= max(3, self.columns / 3)

    @property
    def is_mostly_text(self) -> bool:
        return self.characters >= LONG_TEXT

    @property
    def has_many_outputs(self) -> bool:
        """So many that a booster for each is slow, beside a model that learns them all at once."""
        return self.outputs > (12 if self.kind == "classification" else 5)

    @property
    def is_series(self) -> bool:
        """Whether one number is forecast."""
        return self.is_panel and self.kind == "regression" and self.outputs == 1

    @property
    def quantile(self) -> float | None:
        """Which one the metric rewards, if not the mean."""
        name, _, setting = self.metric.partition("@")
        return float(setting or 0.5) if name in ("mae", "pinball") else None


def _series(rows: pd.DataFrame, time: pd.Series) -> tuple[list[str], bool]:
    """Going by the latest rows."""
    counts = time.value_counts().sort_index(ascending=False)
    first = counts.index[min(max(int((counts.cumsum() <= LATEST_ROWS).sum()), LATEST_TIMES), len(counts)) - 1]
    latest, name = rows[(time >= first).to_numpy()], str(time.name)
    series, hashes = series_columns(latest, name), Hashes(latest)
    count, cells = (len(pd.unique(hashes.crossed(columns))) for columns in (series, [*series, name]))
    steps = Clock(latest[name], 10 * len(latest)).steps
    gaps = np.diff(latest[name].drop_duplicates().sort_values().to_numpy())
    is_regular = len(gaps) > 0 and (gaps / np.sort(gaps)[len(gaps) // 10] < 1.15).mean() > 0.6
    return series, bool(is_regular and cells >= 0.95 * len(latest) and cells >= 0.3 * count * steps)


def _is_skewed(y: np.ndarray) -> bool:
    return bool(y.min() >= 0 and (((y - y.mean(axis=0)) ** 3).mean(axis=0) > SKEWED * y.std(axis=0) ** 3).all())
