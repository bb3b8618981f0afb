"""Lags and seasonal means of the target, as they were known a forecast's length before each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.clock import Clock
from toolkit.features.keys import Hashes, Keys
from toolkit.features.kinds import Kinds
from toolkit.features.step import Step, matching, with_columns
from toolkit.subsets import thinned

EXPECTED, SIZE, SEASONAL = "history: expected", "history: size", "history: seasonal"
LEVEL = "history level: "
"""Starts the name of each column that is on the target's own scale."""
WINDOWS, RECENT, CYCLES_AVERAGED = (1, 4, 13, 52), 8, 4
TRUST_IN_GROWTH, MOST_ROWS = 0.5, 1_000_000
CELLS_PER_ROW, LEAST_CELLS, MOST_KEYS, LEAST_LENGTH = 5, 1_000_000, 4, 4


def series_columns(rows: pd.DataFrame, time: str) -> list[str]:
    """The few categories that, with the time, tell most rows apart, such as a shop and a product."""
    kinds, hashes = Kinds.of(rows), Hashes(rows)
    whole = [name for name in kinds.discrete if rows[name].dtype.kind in "iub"]
    candidates, chosen = [name for name in kinds.categories + whole if name != time][:30], list[str]()

    def distinct(columns: list[str]) -> int:
        return len(pd.unique(hashes.crossed(columns)))

    told = distinct([time])
    while told < len(rows) and len(chosen) < MOST_KEYS:
        lasting = [name for name in candidates if distinct([*chosen, name]) * LEAST_LENGTH <= len(rows)]
        gains = {name: distinct([time, *chosen, name]) for name in lasting}
        if not gains or max(gains.values()) < 1.02 * told:
            break
        chosen.append(max(gains, key=gains.__getitem__))
        told, candidates = gains[chosen[-1]], [name for name in lasting if gains[name] > told and name != chosen[-1]]
    return chosen


class Panel:
    """Running sums of a value for each series, from which its mean over any stretch of steps is two look-ups."""

    def __init__(self, series: np.ndarray, steps: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> None:
        self.width = shape[1] + 1
        cells, size = series * self.width + steps + 1, shape[0] * self.width
        self.sums = np.bincount(cells, values, size).reshape(-1, self.width).cumsum(axis=1).ravel()
        self.counts = np.bincount(cells, None, size).reshape(-1, self.width).cumsum(axis=1, dtype=np.int32).ravel()

    def mean(self, series: np.ndarray, last: np.ndarray, length: int | np.ndarray) -> np.ndarray:
        """Over `length` steps up to and including `last`. NaN where those hold nothing."""
        low, high = (series * self.width + (end + 1).clip(0, self.width - 1) for end in (last - length, last))
        with np.errstate(invalid="ignore", divide="ignore"):
            return ((self.sums[high] - self.sums[low]) / (self.counts[high] - self.counts[low])).astype(np.float32)


@dataclass
class History(Step):
    """Adds the past of each row's series, and of the larger series that it belongs to.

    A row to be predicted sees all of training. A training row sees up to a moment drawn from as far back as the
    test rows lie ahead, so that the model learns how much old news is worth.
    """

    time: str
    by: list[str] | None = None
    """The columns that name a series. By default they are inferred."""
    horizon: PositiveInt = 1
    """How many distinct times the test period has."""
    gap: NonNegativeInt = 0
    """How many lie between the training rows and the test period."""
    most_rows: PositiveInt = MOST_ROWS
    """All training rows make the past, but no more than this many go on to the model."""
    seed: int = 0

    def fit(self, data: Data) -> Self:
        if data.task.kind == "custom" or len(data.task.columns) > (2 if data.task.classes else 1):
            raise InputError("history needs one number to predict, or two classes.")
        rows, y = data.rows, data.perfect[:, -1].astype(np.float64)
        (self.time_,) = matching(rows, [self.time])
        by = series_columns(rows, self.time_) if self.by is None else matching(rows, self.by)
        hashes, levels = Hashes(rows), [by, *([name] for name in by if len(by) > 1)]
        self.keys_ = [Keys(hashes, columns) for columns in levels]
        self.clock_ = Clock(rows[self.time_], max(CELLS_PER_ROW * len(y), LEAST_CELLS) // self.keys_[0].size + 1)
        steps, count = self.clock_(rows[self.time_]).clip(max=self.clock_.steps - 1), self.clock_.steps
        self.panels_ = [Panel(keys(hashes), steps, y, (keys.size, count)) for keys in self.keys_]
        self.sizes_ = Panel(self.keys_[0](hashes), steps, np.abs(y), (self.keys_[0].size, count))
        self.seasons_ = self.clock_.seasons(np.bincount(steps, y) / np.maximum(np.bincount(steps), 1))
        self.usual_, self.least_size_ = float(np.median(y)), 0.02 * float(np.abs(y).mean()) or 1.0
        self.details_ = {"series": by, "seasons": self.seasons_}
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        steps = self.clock_(rows[self.time_])
        return self._added(rows, steps, np.minimum(steps, self.clock_.steps) - 1)

    def fit_transform(self, data: Data) -> Data:
        self.fit(data)
        data = thinned(data, self.most_rows, self.seed)
        times = data.rows[self.time_]
        steps, per_time = self.clock_(times), min(self.clock_.steps / times.nunique(), 1.5)
        gap, reach = round(self.gap * per_time), np.minimum(max(round(self.horizon * per_time), 1), steps)
        for season in self.seasons_[-1:]:  # test rows have a whole season behind them, so those that can should too
            reach = np.where(steps > season, np.minimum(reach, steps - season), reach)
        known = steps - gap - 1 - (np.random.default_rng(self.seed + 1).random(len(steps)) * reach).astype(int)
        return data.with_rows(self._added(data.rows, steps, known))

    def _added(self, rows: pd.DataFrame, steps: np.ndarray, known: np.ndarray) -> pd.DataFrame:
        hashes = Hashes(rows)
        series = [keys(hashes) for keys in self.keys_]
        made = dict(self._own(series[0], steps, known))
        for keys, panel, numbers in zip(self.keys_[1:], self.panels_[1:], series[1:], strict=True):
            made |= {f"history of {keys.name}: {n}": v for n, v in self._shared(panel, numbers, steps, known)}
        return with_columns(rows, np.column_stack(list(made.values())), list(made))

    def _own(self, series: np.ndarray, steps: np.ndarray, known: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        def mean(last: np.ndarray, length: int) -> np.ndarray:
            """Never past what is known."""
            return self.panels_[0].mean(series, np.minimum(last, known), length - (last - known).clip(0, length))

        yield "history: steps ahead", (steps - known).astype(np.float32)
        windows = {length: mean(known, length) for length in (*WINDOWS, self.clock_.steps)}
        yield from ((f"{LEVEL}last {length}", values) for length, values in windows.items() if length in WINDOWS)
        level = _first_known(windows[13], windows[self.clock_.steps], np.float32(self.usual_))
        echo = np.full(len(steps), np.nan, np.float32)
        for season in self.seasons_:
            lag = _lag(steps, known, season)
            cycles = pd.DataFrame({back: mean(lag - back * season, 1) for back in range(CYCLES_AVERAGED)})
            last, around, growth = (
                cycles[0].to_numpy(),
                mean(lag + 2, 5),
                mean(known, RECENT) - mean(known - season, RECENT),
            )
            named = {"": last, ", a step before": mean(lag - 1, 1), ", a step after": mean(lag + 1, 1)}
            named |= {", around": around, ", grown": last + growth, ", over cycles": cycles.mean(axis=1).to_numpy()}
            yield from ((f"{LEVEL}{season} back{name}", values) for name, values in named.items())
            echo = _first_known(0.75 * last + 0.25 * around, around) + TRUST_IN_GROWTH * np.nan_to_num(growth)
        size = self.sizes_.mean(series, known, max(52, *self.seasons_, 0))
        yield SIZE, np.nan_to_num(size) + np.float32(self.least_size_)
        yield SEASONAL, (~np.isnan(echo)).astype(np.float32)
        yield EXPECTED, _first_known(echo, level)

    def _shared(
        self, panel: Panel, series: np.ndarray, steps: np.ndarray, known: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        """As shares of the larger series' level. They are far less noisy than a single series' own."""
        level = panel.mean(series, known, max(52, *self.seasons_, 0))
        scale, recent = np.abs(level) + np.float32(self.least_size_), panel.mean(series, known, RECENT)
        yield "recent", (recent - level) / scale
        for season in self.seasons_:
            yield f"{season} back", (panel.mean(series, _lag(steps, known, season), 1) - level) / scale
            yield f"growth over {season}", (recent - panel.mean(series, known - season, RECENT)) / scale


def _lag(steps: np.ndarray, known: np.ndarray, season: int) -> np.ndarray:
    """The last known step that is a whole number of seasons back."""
    return steps + (known - steps) // season * season


def _first_known(first: np.ndarray, *others: np.ndarray | np.floating) -> np.ndarray:
    for other in others:
        first = np.where(np.isnan(first), other, first)
    return first
