"""Scores of hard labels, from confusion matrices whose last two axes are (true, predicted).

Leading axes are kept, so a threshold sweep scores all its candidates in one call.
"""

import numpy as np


def confusion_matrix(true: np.ndarray, guess: np.ndarray, classes: int, w: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(true * classes + guess, w, classes**2).reshape(classes, classes).astype(float)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Division in which 0 / 0 is 0."""
    return top / np.where(bottom == 0, 1, bottom)


def _margins(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's hits, true count and predicted count."""
    return np.diagonal(matrix, axis1=-2, axis2=-1), matrix.sum(-1), matrix.sum(-2)


def accuracy(matrix: np.ndarray) -> np.ndarray:
    hits, true, _ = _margins(matrix)
    return hits.sum(-1) / true.sum(-1)


def profit(matrix: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The mean gain of a row. `gains` is (true, predicted) too."""
    return (matrix * gains).sum((-2, -1)) / matrix.sum((-2, -1))


def balanced_accuracy(matrix: np.ndarray) -> np.ndarray:
    hits, true, _ = _margins(matrix)
    return ratio(hits, true).sum(-1) / (true > 0).sum(-1)


def f1_by_class(matrix: np.ndarray) -> np.ndarray:
    hits, true, guessed = _margins(matrix)
    return ratio(2 * hits, true + guessed)


def f1(matrix: np.ndarray) -> np.ndarray:
    """Of the last class, which is the positive one."""
    return f1_by_class(matrix)[..., -1]


def f1_macro(matrix: np.ndarray) -> np.ndarray:
    _, true, guessed = _margins(matrix)
    return f1_by_class(matrix).sum(-1) / (true + guessed > 0).sum(-1)


def f1_weighted(matrix: np.ndarray) -> np.ndarray:
    true = matrix.sum(-1)
    return (f1_by_class(matrix) * true).sum(-1) / true.sum(-1)


def mcc(matrix: np.ndarray) -> np.ndarray:
    hits, true, guessed = _margins(matrix)
    total = true.sum(-1)
    spreads = (total**2 - (true**2).sum(-1)) * (total**2 - (guessed**2).sum(-1))
    return ratio(hits.sum(-1) * total - (true * guessed).sum(-1), np.sqrt(np.maximum(spreads, 0)))


def kappa(matrix: np.ndarray, power: int = 2) -> np.ndarray:
    """Cohen's kappa, where a miss costs its distance in classes to this power. Power 0 is unweighted."""
    _, true, guessed = _margins(matrix)
    steps = np.arange(matrix.shape[-1])
    cost = np.abs(steps[:, None] - steps) ** power * (steps[:, None] != steps)
    by_chance = np.einsum("...i,...j,ij->...", true, guessed, cost) / true.sum(-1)
    return ratio(by_chance - (matrix * cost).sum((-2, -1)), by_chance)
