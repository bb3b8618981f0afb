"""What the fold loop gives back for one model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from toolkit.data import Data, Prediction
from toolkit.fits import Fit, mean_of
from toolkit.folds import Folds
from toolkit.means import Combine
from toolkit.metrics.metric import Metric
from toolkit.models.base import Model

OUT_OF_TIME, PRUNED = "out of time", "pruned"


@dataclass(eq=False)
class Run:
    """A model's fits, by fold number. A refit on all rows comes after the last fold."""

    name: str
    model: Model
    data: Data
    folds: Folds
    combine: Combine
    folders: list[Path]
    fits: dict[int, Fit]
    stopped: str = ""
    """Why the run was given up, if it was."""
    error: Exception | None = None

    @property
    def missing(self) -> list[int]:
        return [fold for fold in range(len(self.folders)) if fold not in self.fits]

    @property
    def finished(self) -> bool:
        return not self.missing

    @property
    def late(self) -> bool:
        return self.stopped == OUT_OF_TIME and not self.finished

    @property
    def seconds(self) -> float:
        return sum(fit.seconds for fit in self.fits.values())

    @cached_property
    def oof(self) -> Prediction:
        """Out-of-fold predictions of the validated rows, averaged over repeats."""
        repeats = [pd.concat([self.fits[fold].valid for fold in repeat]) for repeat in self.folds.repeats]
        ordered = [self.data.align(prediction) for prediction in repeats]
        # Repeated holdouts validate other rows each time, and cannot be averaged.
        ids = ordered[0].index.unique()
        return mean_of([prediction for prediction in ordered if prediction.index.unique().equals(ids)], self.combine)

    @property
    def final_fits(self) -> list[Fit]:
        """Those that predict the test rows: the refit if there is one, or else the folds."""
        folds = [len(self.folds)] if len(self.folders) > len(self.folds) else range(len(self.folds))
        return [self.fits[fold] for fold in folds]

    @cached_property
    def test(self) -> Prediction:
        return mean_of([fit.test for fit in self.final_fits], self.combine)

    def score(self, metric: Metric) -> float:
        return metric(self.data.take(self.folds.validated), self.oof)

    def fold_score(self, metric: Metric, fold: int) -> float:
        return metric(self.data.take(self.folds.splits[fold].valid), self.fits[fold].valid)

    def detail(self, name: str) -> list:
        """What each fold's model noted under this name."""
        return [fit.details[name] for _, fit in sorted(self.fits.items()) if name in fit.details]
