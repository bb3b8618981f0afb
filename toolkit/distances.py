"""Lengths of rows."""

import numpy as np


def unit_rows(x: np.ndarray) -> np.ndarray:
    """Each row at length 1, so that a product of two is their cosine. A row of zeros stays so."""
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-12)
