"""What there is time for, going by how long the earlier models took beside their predicted costs."""

import math
from collections.abc import Collection

import numpy as np

from pipelines.table.costs import IMPORT_SECONDS, OVERHEAD
from pipelines.table.sizes import Size
from toolkit.engine import Engine
from toolkit.models.base import Model
from toolkit.runs import Run

UNTIMED_SECONDS, UNTIMED_SCOUTS, UNTIMED_WORKERS = 150.0, 40, 2
"""With no budget, sizes go by predicted costs alone, as if there were this long, or this many scouts' worth."""
SAFETY, TEST_SHARE = 0.85, 0.15
ALL_ROWS_SHARE = 0.65
"""What a model may take of the time left, rather than learn from only some of the rows."""


class Pace:
    def __init__(self, engine: Engine, scout_seconds: float) -> None:
        self.engine, self.is_timed = engine, math.isfinite(engine.deadline.at)
        self.started: dict[str, tuple[str, Size]] = {}
        self.unfinished: dict[str, float] = {}
        """How many fits each running model lacks."""
        self.slowness: dict[str, float] = {}
        """Each model's measured time over its predicted one."""
        self.untimed_left = max(UNTIMED_SECONDS, UNTIMED_SCOUTS * self._on_the_clock(scout_seconds))

    @property
    def left(self) -> float:
        """Once the running models have ended."""
        if not self.is_timed:
            return self.untimed_left
        owed = sum(fits * self._own_fold_seconds(name) for name, fits in self.unfinished.items())
        return self.engine.deadline.left - owed / self._workers

    def family_of(self, name: str) -> str:
        return self.started[name][0] if name in self.started else ""

    def seconds(self, family: str, size: Size) -> float:
        imports = 0 if self._records(family) else IMPORT_SECONDS.get(family, 0)
        return imports + self._on_the_clock(self._fold_seconds(family, size))

    def choose(self, family: str, share: float, sizes: list[Size], models: list[Model]) -> Size | None:
        """The largest size within this share of the time, or the smallest if that alone fits.

        Against the clock, one that an earlier call began comes first.
        """
        left = self.left
        for size, model in zip(sizes, models, strict=True) if self.is_timed else ():
            done = np.mean([folder.exists() for folder in self.engine.folders(model)])
            if done and (1 - done) * self.seconds(family, size) <= max(share * left, 0):
                return size
        whole = [size for size in sizes if size.rows == sizes[0].rows][-1]
        fitting = (
            size
            for size in sizes
            if self.seconds(family, size) <= left * (max(share, ALL_ROWS_SHARE) if size is whole else share)
        )
        return next(fitting, sizes[-1] if self.seconds(family, sizes[-1]) <= SAFETY * left else None)

    def start(self, name: str, family: str, size: Size) -> None:
        self.untimed_left -= self.seconds(family, size)
        self.started[name], self.unfinished[name] = (family, size), len(self.engine.splits)

    def progressed(self, run: Run) -> None:
        if run.name in self.started and run.fits:
            self.slowness[run.name] = self._measured(run) / self.started[run.name][1].seconds
            self.unfinished[run.name] = len(run.missing) - 0.5 * min(len(run.missing), self._workers - 1)

    def can_finish(self, run: Run) -> bool:
        """Its other running folds are taken to be nearly done."""
        waves = math.ceil(max(len(run.missing) - self._workers + 1, 0) / self._workers)
        return waves * self._own_fold_seconds(run.name) <= self.engine.deadline.left

    def ended(self, run: Run) -> None:
        self.progressed(run)
        self.unfinished.pop(run.name, None)

    def to_repeat(self, runs: Collection[Run]) -> float:
        """The time for one more repeat of these."""
        return sum(self._measured(run) * len(run.folds.repeats[0]) for run in runs) / self._workers / SAFETY

    @property
    def _workers(self) -> int:
        return max(self.engine.workers.count, 1) if self.is_timed else UNTIMED_WORKERS

    def _on_the_clock(self, fold_seconds: float) -> float:
        return fold_seconds * max(len(self.engine.splits) / self._workers, 1)

    def _records(self, family: str) -> list[float]:
        return [ratio for name, ratio in self.slowness.items() if self.is_timed and self.family_of(name) == family]

    def _fold_seconds(self, family: str, size: Size) -> float:
        """By its own family's record, or else by all the others'. Being slow is believed sooner than being quick."""
        logs = np.log(self._records(family) or list(self.slowness.values()) or [1.0])
        return (
            size.seconds * math.exp(max(logs.mean(), logs.sum() / (len(logs) + 1))) if self.is_timed else size.seconds
        )

    def _own_fold_seconds(self, name: str) -> float:
        family, size = self.started[name]
        return size.seconds * self.slowness[name] if name in self.slowness else self._fold_seconds(family, size)

    def _measured(self, run: Run) -> float:
        """A fit's own seconds leave out predicting the test rows and saving. A worker's first has its imports."""
        seconds, test = [fit.seconds for fit in run.fits.values()], self.engine.test
        typical = max(seconds) if len(self.engine.splits) <= 2 else float(np.quantile(seconds, 0.4))
        if len(seconds) <= self._workers:
            typical = max(typical - IMPORT_SECONDS.get(self.family_of(run.name), 0), typical / 4)
        return OVERHEAD + typical * (1 + TEST_SHARE * (0 if test is None else len(test)) / len(run.data))
