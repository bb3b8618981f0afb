"""How the models that have run compare, on pooled validation."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.engine import Engine
from toolkit.ensembling import Weights, blend
from toolkit.least_squares import LeastSquares
from toolkit.metrics.metric import Metric
from toolkit.runs import Run

CHEAP_SECONDS, JUDGED_FOLDS, JUDGED_ROWS = 0.3, 2, 600
BEHIND, NEAR = 1.08, 1.02


@dataclass
class Standing:
    engine: Engine
    metric: Metric

    def adds(self, run: Run, finished: Collection[Run]) -> bool:
        """Whether its first folds are near the best, or would earn it a place in the blend."""
        data, first_repeat = self.engine.data, self.engine.folds.repeats[:1]
        folds = [fold for repeat in first_repeat for fold in repeat if fold in run.fits]  # so no row comes twice
        positions = [self.engine.folds.splits[fold].valid for fold in folds]
        if (
            not (finished and folds)
            or sum(map(len, positions)) < JUDGED_ROWS
            or run.seconds < CHEAP_SECONDS * len(run.fits)
        ):
            return True
        if len(run.missing) <= JUDGED_FOLDS:
            return True
        part = data.take(np.concatenate(positions))
        guesses = {one.name: pd.concat([one.fits[n].valid for n in folds]) for one in (*finished, run)}
        if run.name in self._near_best({name: self.metric(part, one) for name, one in guesses.items()}, BEHIND):
            return True
        return run.name in LeastSquares(part, [np.arange(len(part))], guesses, self.metric).select([0])

    def near_best(self, runs: Mapping[str, Run]) -> list[str]:
        """Those that deserve an equal share."""
        return self._near_best({name: run.score(self.metric) for name, run in runs.items()}, NEAR) or list(runs)

    def weights(self, runs: Mapping[str, Run]) -> Weights:
        oofs = {name: run.oof for name, run in runs.items()}
        return blend(self.engine.data, self.engine.folds, oofs, self.metric, method="least_squares").weights

    def _near_best(self, scores: Mapping[str, float], ratio: float) -> list[str]:
        """By the distance from a perfect score or, where none is known, by the best score's own size."""
        best = self.metric.sign * max(self.metric.sign * score for score in scores.values())
        reach = (ratio - 1) * abs(best - (self.metric.perfect or 0))
        return [name for name, score in scores.items() if abs(score - best) <= reach]
