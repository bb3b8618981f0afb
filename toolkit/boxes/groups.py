"""Boxes meet only those of their own picture and label. Sorted into such groups, all are worked on at once."""

import numpy as np
import pandas as pd

from toolkit.boxes.frames import LABEL


def group_numbers(boxes: pd.DataFrame, by_label: bool = True) -> np.ndarray:
    """Equal for boxes that may meet, and rising with each new picture."""
    pictures = pd.factorize(boxes.index)[0]
    if not by_label:
        return pictures
    labels, names = pd.factorize(boxes[LABEL], sort=True)
    return pictures * len(names) + labels


def stretches(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and length of each stretch of equal group numbers."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return starts, np.diff(starts, append=len(groups))


def members(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in these stretches, after the number of the stretch that it is in."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - np.cumsum(lengths))[owners]


def first_largest(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The position of the largest value in each of these adjoining stretches, none of which is empty."""
    starts = np.cumsum(lengths) - lengths
    largest = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts), lengths))
    return largest[np.searchsorted(largest, starts)]
