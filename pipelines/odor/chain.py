"""Sentences drawn word by word. Raters say "rose" or "floral" but seldom both, so each word shifts the later odds."""

from functools import cache
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

from pipelines.odor.shortlists import Draws, Shortlists

STAND_INS = 4
"""Words beyond the shortlist matter only by their number. Stand-in n is said when there are more than n of them."""
MOST_COUNTED = 5
PENALTY, ITERATIONS = 0.8, 30


class Chain:
    """A logistic regression on top of the given chances, from the likeliest word down. Unfitted, words are independent.

    Its terms are the word, its pairing with each earlier word's surprise, and the number said so far, by place.
    """

    def __init__(self, vocabulary: int, places: int) -> None:
        self.vocabulary, self.places = vocabulary, places + STAND_INS
        self.words = vocabulary + STAND_INS
        self.weights = np.zeros(self.words**2 + self.places * (MOST_COUNTED + 1) + 2 * (MOST_COUNTED + 1), np.float32)

    def fit(self, lists: Shortlists, truth: np.ndarray) -> Self:
        words, chances = self._links(lists)
        listed = np.take_along_axis(truth, lists.words, axis=1)
        others = truth.sum(axis=1) - listed.sum(axis=1)
        said = np.hstack([listed, others[:, None] > np.arange(STAND_INS)], dtype=np.float32)
        terms, start, y = self._terms(words, chances, said), logit(chances).ravel(), said.ravel()
        # Scaled by the curvature of each, the weights converge in a fraction of the steps.
        scale = 1 / np.sqrt(terms.power(2).T @ (chances * (1 - chances)).ravel() + PENALTY)

        def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            weights = scaled * scale
            odds = start + terms @ weights
            value = np.logaddexp(0, odds).sum() - odds @ y + PENALTY * weights @ weights / 2
            return value, (terms.T @ (expit(odds) - y) + PENALTY * weights) * scale

        best = minimize(loss, np.zeros(len(scale)), method="L-BFGS-B", jac=True, options={"maxiter": ITERATIONS})
        self.weights = (best.x * scale).astype(np.float32)
        return self

    def draw(self, lists: Shortlists, count: int) -> Draws:
        words, chances = self._links(lists)
        surprises = np.empty((len(words), self.places, count), np.float32)
        masks, sizes = np.zeros((len(words), count), np.uint16), np.zeros((len(words), count), np.uint8)
        for place, hurdles in enumerate(_hurdles(self.places, count)):
            word, chance = words[:, [place]], chances[:, [place]]
            odds = (self.weights[self._pair(words[:, :place], word)][:, None] @ surprises[:, :place])[:, 0]
            odds += logit(chance) + self.weights[self._pair(word, word)]
            odds += self.weights[self._counts(place, np.arange(self.places))].sum(axis=0).take(sizes)
            said = odds > hurdles
            np.subtract(said, chance, out=surprises[:, place])
            sizes += said
            if place < self.places - STAND_INS:
                masks |= said * np.uint16(1 << place)
        return Draws(masks, sizes)

    def _links(self, lists: Shortlists) -> tuple[np.ndarray, np.ndarray]:
        """The shortlist and then the stand-ins, which share the rest of the chance."""
        stand_ins = np.broadcast_to(self.vocabulary + np.arange(STAND_INS), (len(lists.words), STAND_INS))
        shares = np.repeat((lists.rest[:, None] / STAND_INS).clip(max=0.9), STAND_INS, axis=1)
        return np.hstack([lists.words, stand_ins]), np.hstack([lists.chances, shares])

    def _pair(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Which weight belongs to two words, in either order. A word paired with itself has its bias."""
        return np.minimum(first, second) * self.words + np.maximum(first, second)

    def _counts(self, place: np.ndarray | int, so_far: np.ndarray) -> list[np.ndarray]:
        """Which weights belong to the number of words so far: one for this place, and one for its kind of place."""
        rows = place, self.places + (place >= self.places - STAND_INS)
        return [self.words**2 + row * (MOST_COUNTED + 1) + np.minimum(so_far, MOST_COUNTED) for row in rows]

    def _terms(self, words: np.ndarray, chances: np.ndarray, said: np.ndarray) -> sparse.csr_array:
        """A row for each molecule and place, and a column for each weight."""
        earlier, later = np.triu_indices(self.places, 1)
        rows, so_far = np.arange(said.size).reshape(said.shape), (said.cumsum(axis=1) - said).astype(int)
        own = [self._pair(words, words), *self._counts(np.arange(self.places), so_far)]
        values = np.hstack([(said - chances)[:, earlier], *[np.ones(said.shape)] * len(own)])
        columns = np.hstack([self._pair(words[:, earlier], words[:, later]), *own])
        places = np.hstack([rows[:, later], *[rows] * len(own)]).ravel(), columns.ravel()
        return sparse.csr_array((values.ravel(), places), (said.size, len(self.weights)))


@cache
def _hurdles(places: int, count: int) -> np.ndarray:
    """The log odds that a word must pass in each draw. Evenly spread, and the same for every molecule."""
    from scipy.stats import qmc

    points = qmc.Sobol(places, seed=0).random_base2(int(np.ceil(np.log2(count))))[:count]
    return logit(points.T).astype(np.float32, order="C")
