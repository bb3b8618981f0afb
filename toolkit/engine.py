"""The one fold loop. It knows no model library and never asks what kind of task it has."""

import math
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.fits import Fit, fit_split, read_fit
from toolkit.folds import Folds, Split
from toolkit.means import Combine, arithmetic_mean
from toolkit.models.base import Model
from toolkit.runs import OUT_OF_TIME, PRUNED, Run
from toolkit.store import WriteError
from toolkit.unlabelled import reads_test_rows, with_test_rows
from toolkit.workers import Deadline, Workers

TICK = 0.1
RESTART_SECONDS = 2.0
"""About what killing a worker costs, so an unwanted fold that is younger than this may end by itself."""
START_SECONDS = 4.0
"""What a worker's first fold of a model may spend on starting and on imports, which its later folds do not."""


class Job(NamedTuple):
    run: Run
    fold: int
    started: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.started


class Engine:
    """Fits models on the folds of one data set, reusing every fold that the cache already holds."""

    def __init__(
        self,
        data: Data,
        folds: Folds,
        test: Data | None = None,
        *,
        cache: Path | None = None,
        workers: Workers | None = None,
        deadline: Deadline | None = None,
        combine: Combine = arithmetic_mean,
        refit: bool = False,
        on_fold: Callable[[Run], None] = lambda run: None,
    ) -> None:
        self.data, self.folds, self.test, self.combine, self.on_fold = data, folds, test, combine, on_fold
        self.workers, self.deadline = workers or Workers(0), deadline or Deadline()
        self._scratch = None if cache else tempfile.TemporaryDirectory(prefix="compkit-")
        self.cache = Path(self._scratch.name if self._scratch else str(cache))
        everything = Split(np.arange(len(data)), np.array([], int))
        self.splits = [*folds, everything] if refit or not folds else list(folds)
        self._keys = [fingerprint(fit_split, data, split) for split in self.splits]
        self._test_keys = [  # a refit answers for the test rows alone
            None if test is None or (refit and len(split.valid)) else test.fingerprint for split in self.splits
        ]
        self.looks_ahead = True
        """Whether a model is given up as soon as it cannot finish, or only at the deadline itself."""
        self.optional: set[str] = set()
        """Models that the user did not ask for. Bad input to one of these is only its own failure."""
        self._running: dict[Future[Fit], Job] = {}

    def run(
        self, models: Iterable[tuple[str, Model]], promising: Callable[[Run], bool] | None = None, eager: bool = False
    ) -> Iterator[Run]:
        """Yield each model's run as it ends, finished or not. Models are drawn as workers fall free.

        A model that cannot finish by the deadline is given up. So is one that `promising` turns down after a fold,
        and until that can be told a model gets few workers, unless `eager`.
        """
        waiting = (self._open(name, model) for name, model in models)
        active: list[Run] = []
        while True:
            if self.workers.count or not any(map(_has_ended, active)):  # workers stay busy while the caller scores
                self._fill(active, waiting, cautious=promising is not None and not eager)
            if not active:
                return
            if ended := list(filter(_has_ended, active)):
                active = [run for run in active if run not in ended]
                yield from ended
                continue
            for future in wait(self._running, TICK, FIRST_COMPLETED).done:
                if (run := self._collect(future)) not in active:  # given up, and yielded, while this fold ran
                    continue
                self.on_fold(run)
                if promising and not (_has_ended(run) or promising(run)):
                    run.stopped = PRUNED
            self._give_up_on_late(active)

    def on(self, data: Data, folds: Folds, test: Data | None = None) -> "Engine":
        """An engine for other data, with this one's cache, workers and deadline."""
        return Engine(
            data, folds, test, cache=self.cache, workers=self.workers, deadline=self.deadline, combine=self.combine
        )

    def folders(self, model: Model) -> list[Path]:
        """Where each of this model's fits is, or will be."""
        key = fingerprint(model, self.test) if reads_test_rows(model) else fingerprint(model)
        return [self.cache / "fits" / fingerprint(key, split) for split in self._keys]

    @cached_property
    def _tables(self) -> Callable[[], tuple[Data, Data | None]]:
        if self.data.media is not None:
            self.workers.need_media(self.data.media)
        return self.workers.share((self.data, self.test))

    def _open(self, name: str, model: Model) -> Run:
        folders = self.folders(model)
        fits = {fold: fit for fold, fit in enumerate(map(read_fit, folders, self._test_keys)) if fit}
        return Run(name, model, self.data, self.folds, self.combine, folders, fits)

    def _fill(self, active: list[Run], waiting: Iterator[Run], cautious: bool) -> None:
        self._drop_unwanted()
        while not active or len(self._running) < max(self.workers.count, 1):
            if chosen := next(self._startable(active, cautious), None):
                run, fold = chosen
                if self.deadline.left <= 0:
                    run.stopped = OUT_OF_TIME
                else:
                    self._start(run, fold)
            elif drawn := next(waiting, None):
                active.append(drawn)
                if drawn.finished:  # from the cache: its result may bear on which model comes next
                    return
            else:
                return

    def _startable(self, active: list[Run], cautious: bool) -> Iterator[tuple[Run, int]]:
        for run in active:
            busy = {job.fold for job in self._running.values() if job.run is run}
            # While a model may yet be pruned, it gets no more workers than it has finished folds.
            if not run.stopped and not (cautious and len(busy) >= max(len(run.fits), 1)):
                yield from ((run, fold) for fold in run.missing if fold not in busy)

    def _start(self, run: Run, fold: int) -> None:
        tables = partial(with_test_rows, self._tables) if reads_test_rows(run.model) else self._tables
        tables = tables if self._test_keys[fold] else partial(_without_test, tables)
        job, task = Job(run, fold, time.monotonic()), partial(fit_split, run.model, tables, self.splits[fold])
        self._running[self.workers.submit_writing(task, run.folders[fold], self.cache)] = job

    def _collect(self, future: Future[Fit]) -> Run:
        run, fold, _ = self._running.pop(future)
        try:
            run.fits[fold] = replace(future.result(), folder=run.folders[fold])
        except Exception as error:
            if isinstance(error, WriteError) or (isinstance(error, InputError) and run.name not in self.optional):
                raise
            if not run.stopped:
                run.stopped, run.error = f"failed: {type(error).__name__}: {error}".splitlines()[0][:400], error
        return run

    def _give_up_on_late(self, active: list[Run]) -> None:
        for run in active:
            ages = [job.age for job in self._running.values() if job.run is run]
            needed = _seconds_needed(run, ages, max(self.workers.count, 1)) if self.looks_ahead else 0
            if not _has_ended(run) and needed >= self.deadline.left:
                run.stopped = OUT_OF_TIME

    def _drop_unwanted(self) -> None:
        """Kill the folds of models that were given up, where that repays the restart."""
        nothing_else = all(job.run.stopped for job in self._running.values())
        for future, job in list(self._running.items()):
            if future.cancelled() or (job.run.stopped and job.age > RESTART_SECONDS) or (job.run.late and nothing_else):
                future.cancel()
                del self._running[future]


def _has_ended(run: Run) -> bool:
    return run.finished or bool(run.stopped)


def _seconds_needed(run: Run, ages: list[float], workers: int) -> float:
    """The least that a run's unstarted folds will take, going by its finished folds and the ages of those under way."""
    quickest = min((fit.seconds for fit in run.fits.values()), default=0)
    if len(run.fits) <= workers:  # each may have been its worker's first
        quickest -= START_SECONDS
    fold_seconds = max(0, quickest, *(age - START_SECONDS for age in ages))
    return fold_seconds * math.ceil((len(run.missing) - len(ages)) / workers)


def _without_test(tables: Callable[[], tuple[Data, Data | None]]) -> tuple[Data, None]:
    return tables()[0], None
