"""A Gaussian process, for any number of targets or labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.distances import squared_distances
from toolkit.folds import make_folds
from toolkit.models.calibration import RegressionChances
from toolkit.models.matrices import Dense, importances

if TYPE_CHECKING:
    pass

HELD_PARTS, OVERLAP, ROWS_AT_ONCE, CENTRING_ROUNDS = 4, 2.0, 2000, 5


@dataclass
class GaussianProcess:
    """Kernel ridge whose kernel is learnt, column by column, on the training rows. It takes numbers as they are.

    Past `cell_rows`, overlapping neighbourhoods are solved one by one, so the cost is linear in the rows.
    """

    steps: NonNegativeInt = 30
    batch: PositiveInt = 400
    cell_rows: PositiveInt = 2500
    noise: PositiveFloat = 1.0
    """A factor on the noise that was learnt."""
    seed: int = 0

    space: ClassVar = {"noise": {"low": 0.3, "high": 4.0, "log": True}, "steps": {"low": 5, "high": 80}}

    def fit(self, data: Data) -> Self:
        from toolkit.models.covariance import Covariance

        self.encode_, rng = Dense(data.rows, standardise=False), np.random.default_rng(self.seed)
        x = self.encode_(data.rows)
        self.middle_, self.mean_ = x.mean(axis=0), data.mean_truth
        self.x_, y = x - self.middle_, (data.perfect - self.mean_).astype(np.float32)
        spread = y.std(axis=0) if data.task.kind == "regression" else np.full(y.shape[1], y.std())
        self.spread_ = np.where(spread > 0, spread, 1)
        y /= self.spread_
        self.kernel_: Covariance = Covariance(self.x_)
        self.kernel_.learn(self.x_, y[:, 1:] if len(data.task.classes) == 2 else y, self.steps, self.batch, rng)
        self._solve(data, y, rng)
        widths = self.kernel_.place(self.x_[:ROWS_AT_ONCE]).var(axis=0)
        self.details_ = {"importances": importances(self.encode_.names, widths)}
        return self

    def predict(self, data: Data) -> Prediction:
        x = self.encode_(data.rows) - self.middle_
        cell, scores = self._cell_of(x), np.empty((len(x), len(self.mean_)))
        for number, (members, coefficients) in enumerate(self.cells_):
            rows = np.flatnonzero(cell == number)
            for part in np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1):
                scores[part] = self.kernel_(x[part], self.x_[members]) @ coefficients
        return data.align(self.curve_(scores * self.spread_))

    def _solve(self, data: Data, y: np.ndarray, rng: np.random.Generator) -> None:
        """Held-out rows go last in each factor, whose first part then predicts them for nothing."""
        from scipy.linalg import solve_triangular

        from toolkit.models.covariance import factorised

        noise = self.noise * self.kernel_.noise / (np.ones(len(y)) if data.w is None else data.w / data.w.mean() + 1e-6)
        held = np.zeros(len(y), bool)
        for split in (
            make_folds(data, HELD_PARTS, holdout=True, seed=self.seed) if data.task.kind != "regression" else ()
        ):
            held[split.valid] = True
        self.cells_, scores, truths = [], [], []
        for members in self._neighbourhoods(rng):
            members, known = members[np.argsort(held[members], kind="stable")], (~held[members]).sum()
            factor = factorised(self.kernel_(self.x_[members], self.x_[members]), noise[members])
            half = solve_triangular(factor, y[members], lower=True, check_finite=False)
            self.cells_.append((members, solve_triangular(factor, half, "T", lower=True, check_finite=False)))
            scores.append(factor[known:, :known] @ half[:known] * self.spread_)
            truths.append(members[known:])
        self.curve_ = RegressionChances(data.task, self.mean_)
        self.curve_.fit(np.vstack(scores), data.perfect[np.concatenate(truths)], self.seed)

    def _neighbourhoods(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Around centres found by a few rounds of k-means."""
        places = self.kernel_.place(self.x_)
        count = 1 if len(places) <= 1.5 * self.cell_rows else round(OVERLAP * len(places) / self.cell_rows)
        self.centres_ = places[rng.choice(len(places), count, replace=False)]
        if count == 1:
            return [np.arange(len(places))]
        for _ in range(CENTRING_ROUNDS):
            cell = self._cell_of(self.x_)
            self.centres_ = np.array([places[cell == number].mean(axis=0) for number in np.unique(cell)])
        distances = squared_distances(self.centres_, places)
        distances -= distances.min(axis=0)  # so that each cell takes its own rows first
        return [np.argpartition(row, self.cell_rows)[: self.cell_rows] for row in distances]

    def _cell_of(self, x: np.ndarray) -> np.ndarray:
        return squared_distances(self.kernel_.place(x), self.centres_).argmin(axis=1)
