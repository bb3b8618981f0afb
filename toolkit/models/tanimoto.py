"""Kernel ridge regression and nearest neighbours on molecular similarity, for every kind of table task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.smiles import smiles_of
from toolkit.folds import make_folds
from toolkit.models.calibration import RegressionChances
from toolkit.models.molecules import MoleculeModel
from toolkit.models.similarity import Similarity, Weights, default_weights
from toolkit.store import shared

MOST_ROWS = 8000
"""A kernel takes the square of this in memory. More rows are dealt into parts, whose scores are averaged."""
INNER_FOLDS, FORWARD_FOLDS = 40, 5


@dataclass
class Ridge:
    mean: np.ndarray
    parts: list[tuple[Similarity, np.ndarray]]

    def scores(self, smiles: Sequence[str]) -> np.ndarray:
        """Less the mean."""
        by_part = [np.vstack([alike(block) @ duals for block in alike.blocks(smiles)]) for alike, duals in self.parts]
        return np.mean(by_part, axis=0)


def fit_ridge(data: Data, column: str, weights: Weights, alpha: float) -> tuple[Ridge, np.ndarray]:
    """The fit, and each row's score by a fit without its inner fold. Models and steps that agree share the work."""
    smiles = smiles_of(data.rows, column)
    key = _fit_ridge, smiles, data.perfect, data.groups, data.time, data.gap, data.w, weights, alpha
    return shared(key, lambda: _fit_ridge(data, smiles, weights, alpha))


def _fit_ridge(data: Data, smiles: list[str], weights: Weights, alpha: float) -> tuple[Ridge, np.ndarray]:
    ridge = Ridge(data.mean_truth, [])
    targets = (data.perfect - ridge.mean).astype(np.float32)
    penalties = np.full(len(data), alpha) if data.w is None else alpha * data.w.mean() / data.w.clip(1e-12)
    held_out, count = np.zeros_like(targets), -(-len(data) // MOST_ROWS)
    for rows in (np.arange(first, len(data), count) for first in range(count)):
        own = [smiles[row] for row in rows]
        alike = Similarity(weights, own)
        duals, held_out[rows] = _solve(alike(own), penalties[rows], targets[rows], data.take(rows))
        ridge.parts.append((alike, duals))
    return ridge, held_out


def _solve(kernel: np.ndarray, penalties: np.ndarray, targets: np.ndarray, data: Data) -> tuple[np.ndarray, np.ndarray]:
    """The inverse gives the errors that a fit without any block of rows would make on them, so none is fitted again."""
    from scipy import linalg

    kernel[np.diag_indices_from(kernel)] += penalties
    try:
        factor = linalg.cho_factor(kernel.T, lower=True, overwrite_a=True)
    except linalg.LinAlgError:
        raise InputError("The kernel cannot tell some molecules apart. Give a larger alpha.") from None
    duals, held_out = linalg.cho_solve(factor, targets), np.zeros_like(targets)
    inverse, _ = linalg.lapack.spotri(factor[0], lower=True, overwrite_c=True)
    for train, valid in make_folds(data, INNER_FOLDS if data.time is None else FORWARD_FOLDS, stratify=False):
        unseen = np.setdiff1d(np.arange(len(data)), train)
        errors = linalg.cho_solve(linalg.cho_factor(inverse[np.ix_(unseen, unseen)], lower=True), duals[unseen])
        held_out[valid] = targets[valid] - errors[np.searchsorted(unseen, valid)]
    return duals, held_out


@dataclass
class TanimotoKernel(MoleculeModel):
    """All labels on one factorisation. Scores become probabilities by a curve fitted on inner folds."""

    similarity: Weights = field(default_factory=default_weights)
    alpha: PositiveFloat = 1.2

    space: ClassVar = {
        "alpha": {"low": 0.01, "high": 10.0, "log": True},
        "similarity.descriptors": {"low": 0.1, "high": 20.0, "log": True},
    }

    def fit_parsed(self, data: Data) -> None:
        self.ridge_, held_out = fit_ridge(data, self.column, self.similarity, self.alpha)
        scored = held_out.any(axis=1)  # forward folds never validate the earliest rows
        self.curve_ = RegressionChances(data.task, self.ridge_.mean)
        self.curve_.fit(held_out[scored], data.perfect[scored])

    def predict_parsed(self, data: Data) -> np.ndarray:
        return self.curve_(self.ridge_.scores(self.smiles(data)))


@dataclass
class TanimotoNeighbours(MoleculeModel):
    """The mean truth of the most similar training molecules, each weighted by its similarity to this `power`."""

    similarity: Weights = field(default_factory=lambda: {"morgan": 1.0})
    neighbours: PositiveInt = 30
    power: NonNegativeFloat = 3.0
    smoothing: PositiveFloat = 0.05
    """The weight of the prior, which a molecule like no other falls back on."""

    space: ClassVar = {
        "neighbours": {"low": 3, "high": 200, "log": True},
        "power": {"low": 0.0, "high": 8.0},
        "smoothing": {"low": 1e-3, "high": 1.0, "log": True},
    }

    def fit_parsed(self, data: Data) -> None:
        self.alike_, self.truth_ = Similarity(self.similarity, self.smiles(data)), data.perfect
        self.weights_ = np.ones(len(data)) if data.w is None else data.w / data.w.mean()

    def predict_parsed(self, data: Data) -> np.ndarray:
        return np.vstack([self._vote(self.alike_(block)) for block in self.alike_.blocks(self.smiles(data))])

    def _vote(self, alike: np.ndarray) -> np.ndarray:
        count = min(self.neighbours, alike.shape[1])
        nearest = np.argpartition(alike, -count, axis=1)[:, -count:]
        votes = np.take_along_axis(alike, nearest, axis=1) ** self.power * self.weights_[nearest]
        sums = sum(votes[:, [rank]] * self.truth_[nearest[:, rank]] for rank in range(count))
        return (sums + self.smoothing * self.prior_) / (votes.sum(axis=1, keepdims=True) + self.smoothing)
