"""Bounded samples, which keep a cost from growing with the table."""

import numpy as np


def at_most(count: float, positions: np.ndarray, seed: int = 0) -> np.ndarray:
    """All these positions or, if there are more than `count`, that many at random and in order."""
    if len(positions) <= count:
        return positions
    return np.sort(np.random.default_rng(seed).choice(positions, int(count), replace=False))
