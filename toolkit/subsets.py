"""Bounded samples and blocks, which keep a cost from growing with the table."""

import numpy as np

from toolkit.data import Data


def drawn_from(count: int, most: float, seed: int = 0) -> np.ndarray:
    """Up to `most` of `count` positions, shuffled."""
    return np.random.default_rng(seed).choice(count, int(min(count, most)), replace=False)


def at_most(count: float, positions: np.ndarray, seed: int = 0) -> np.ndarray:
    """All these positions or, if there are more than `count`, that many at random and in order."""
    return positions if len(positions) <= count else np.sort(positions[drawn_from(len(positions), count, seed)])


def thinned(data: Data, most: int, seed: int = 0) -> Data:
    """At most this many rows, drawn at random and left in order."""
    return data if len(data) <= most else data.take(at_most(most, np.arange(len(data)), seed))


def spans(count: int, length: int) -> list[slice]:
    """The positions up to `count`, this many at a time."""
    return [slice(start, start + length) for start in range(0, count, length)]
