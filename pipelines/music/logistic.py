"""A logistic regression for every tag on all the scores, fitted as one problem."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from scipy.special import expit, logit

from competitions.music.tree import CATEGORY, TREE
from toolkit.calibration.logits import logits_of
from toolkit.data import Data, Prediction
from toolkit.features.step import Step, numbers_of, with_columns
from toolkit.subsets import spans

LEAST_SCALE, BLOCK_ROWS, OFFSET_SPREAD, TOLERANCE = 1e-6, 1024, 10.0, 1e-5


@dataclass
class Logits(Step):
    """Every score as a logit, for models other than `tag_logistic`."""

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_columns(rows, logits_of(numbers_of(rows, list(rows))), list(rows))


@dataclass
class TagLogistic:
    """A tag starts from its own logit. The tree sets how far each score may move it: freely if near, and little if far.

    `own`, `category`, `siblings` and `others` are prior standard deviations of the weights of standardised inputs.
    With 0, those inputs are not used.
    """

    own: NonNegativeFloat = 1.0
    category: NonNegativeFloat = 0.3
    siblings: NonNegativeFloat = 0.1
    others: NonNegativeFloat = 0.03
    logits: bool = True
    """Otherwise this is a plain logistic regression on the scores as they are, and starts from nothing."""
    steps: PositiveInt = 40

    space: ClassVar = {name: {"low": 0.003, "high": 1.0, "log": True} for name in ("category", "siblings", "others")}

    def fit(self, data: Data) -> Self:
        self.columns_, tags = list(data.rows), list(data.task.targets)
        x = self._inputs(data.rows)
        self.mean_ = x.mean(axis=0, dtype=np.float64)
        self.scale_ = np.maximum(x.std(axis=0, dtype=np.float64), LEAST_SCALE)
        is_own, spreads = self._tree(data.tables[TREE].loc[tags, CATEGORY])
        start = is_own * self.scale_[:, None] * bool(self.logits and self.own)
        offsets = self.mean_ @ is_own if start.any() else logit((data.y.sum(axis=0) + 0.5) / (len(data) + 1))
        spreads = np.vstack([spreads, np.full(len(tags), OFFSET_SPREAD)])
        self.weights_ = fit_logistics(self._standard(x), data.y, np.vstack([start, offsets]), spreads, self.steps)
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(expit(self._standard(self._inputs(data.rows)) @ self.weights_))

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        scores = numbers_of(rows, self.columns_)
        return logits_of(scores) if self.logits else scores

    def _standard(self, x: np.ndarray) -> np.ndarray:
        """With a last column of ones."""
        standard = np.ones((len(x), x.shape[1] + 1), np.float32)
        np.subtract(x, self.mean_.astype(np.float32), out=standard[:, :-1])
        standard[:, :-1] /= self.scale_.astype(np.float32)
        return standard

    def _tree(self, categories: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """For each (input, tag): whether it is the tag's own score, and its weight's prior spread."""
        inputs, category = np.array(self.columns_, object)[:, None], categories.to_numpy(object)
        is_own = inputs == categories.index.to_numpy(object)
        is_sibling = categories.reindex(self.columns_).to_numpy(object)[:, None] == category
        near = [is_own, inputs == category, is_sibling]
        return is_own, np.select(near, [self.own, self.category, self.siblings], self.others)


def fit_logistics(x: np.ndarray, y: np.ndarray, start: np.ndarray, spreads: np.ndarray, steps: int) -> np.ndarray:
    """The likeliest (inputs, labels) weights, given Gaussian priors about `start`. Each step is two matrix products."""
    from scipy.optimize import minimize

    start, bases = start.astype(np.float32), _whitening(x, y, spreads)

    def moves_of(point: np.ndarray) -> np.ndarray:
        """In units of the priors' spreads."""
        return (bases @ point.astype(np.float32).reshape(len(bases), -1, 1))[..., 0].T

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        moves = moves_of(point)
        loss, gradient = _loss_and_gradient(x, y, (start + spreads * moves).astype(np.float32))
        slope = (gradient * spreads + moves).astype(np.float32).T[:, None] @ bases
        return loss + float(np.square(moves).sum()) / 2, slope.ravel().astype(np.float64)

    options = {"maxiter": steps, "ftol": TOLERANCE}
    best = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
    return (start + spreads * moves_of(best)).astype(np.float32)


def _whitening(x: np.ndarray, y: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """For each label, a basis in which its loss curves about equally every way, so that few steps are needed.

    Most of a rare label's curvature comes from rows that look like its positives, which stand in for them here.
    """
    from scipy.linalg import cholesky, lapack

    everyone, bases = x.T @ x / len(x), np.empty((y.shape[1], x.shape[1], x.shape[1]), np.float32)
    for label, (is_positive, spread) in enumerate(zip(np.ascontiguousarray(y.T > 0), spreads.T, strict=True)):
        rows = x[is_positive]
        rarity = 1 - len(rows) / len(x)
        curvature = rarity * (0.4 * rows.T @ rows + (0.2 * len(rows) + 1) * everyone) * np.outer(spread, spread)
        curvature[np.diag_indices(len(spread))] += 1 + 1e-5 * curvature.diagonal()  # the sums were float32
        bases[label] = lapack.dtrtri(cholesky(curvature))[0]
    return bases


def _loss_and_gradient(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """In blocks of rows, which stay in the processor's cache."""
    loss, gradient = 0.0, np.zeros(weights.shape, np.float32)
    for at in spans(len(x), BLOCK_ROWS):
        rows, truth = x[at], y[at]
        scores = (rows @ weights).clip(-80, 80)
        odds = np.exp(scores)
        loss += float((np.log1p(odds) - truth * scores).sum())
        gradient += rows.T @ (odds / (1 + odds) - truth)
    return loss, gradient
