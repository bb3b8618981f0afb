"""A molecule's likeliest words, and sentences as bit masks over them."""

from typing import NamedTuple, Self

import numpy as np

LENGTH = 16
"""No answer uses a less likely word than these. A mask of them fits in 16 bits."""
LEAST_CHANCE = 1e-5


class Shortlists(NamedTuple):
    words: np.ndarray
    """For each molecule, positions in the vocabulary, likeliest first."""
    chances: np.ndarray
    rest: np.ndarray
    """How many other words to expect."""

    @classmethod
    def of(cls, chances: np.ndarray) -> Self:
        chances = chances.astype(np.float32).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
        words = np.argsort(-chances, axis=1, kind="stable")[:, :LENGTH]
        listed = np.take_along_axis(chances, words, axis=1)
        return cls(words, listed, (chances.sum(axis=1) - listed.sum(axis=1)).clip(min=LEAST_CHANCE))

    def spread(self, values: np.ndarray, vocabulary: int, others: np.ndarray | float = 0.0) -> np.ndarray:
        """Values for the listed words, laid out over the whole vocabulary."""
        whole = np.empty((len(self.words), vocabulary), np.float32)
        whole[:] = others
        np.put_along_axis(whole, self.words, values, axis=1)
        return whole


class Draws(NamedTuple):
    """Sentences that may be the truth, equally likely, as (molecules, draws)."""

    masks: np.ndarray
    """Bit n is set where a sentence has the n-th word of the molecule's shortlist."""
    sizes: np.ndarray
    """These count the words beyond the shortlist too."""


def bits_of(masks: np.ndarray) -> np.ndarray:
    """With a last axis of 0s and 1s, one for each place on the shortlist."""
    octets = np.ascontiguousarray(masks, "<u2").view(np.uint8)
    return np.unpackbits(octets.ravel(), bitorder="little").reshape(*masks.shape, LENGTH)
