"""Lengths of rows, and distances between them."""

import numpy as np


def unit_rows(x: np.ndarray) -> np.ndarray:
    """Each row at length 1, so that a product of two is their cosine. A row of zeros stays so."""
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = a @ (-2 * b.T)
    squares += np.square(a).sum(axis=1, keepdims=True)
    squares += np.square(b).sum(axis=1)
    return np.maximum(squares, 0, out=squares)
