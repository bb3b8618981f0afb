"""Sentences drawn whole from those that raters have used, which keeps habits that pairs of words cannot show."""

import numpy as np

from pipelines.odor.shortlists import LEAST_CHANCE, Draws, Shortlists

MOST_SENTENCES = 5000
FITTING_ROUNDS, MATCHING_ROUNDS = 4, 5
FIRST_STEP, STEP, LONGEST_STEP = 0.45, 0.7, 2.0
AFFINITY = 5.0
"""In log odds, what a sentence gains by coming from a molecule with the same chances rather than unrelated ones."""


class Precedents:
    """Known sentences, reweighted for each molecule until their words have the chances that the models gave.

    A sentence's weight is a product: its base weight, its molecule's affinity, and a tilt for each of its words.
    The tilts are found by iterative proportional fitting.
    """

    def __init__(self, chances: np.ndarray, truth: np.ndarray) -> None:
        kept = slice(None, None, -(-len(truth) // MOST_SENTENCES))
        self.sentences, lists = truth[kept].astype(np.float32), Shortlists.of(chances[kept])
        self.profiles, self.base = self._profiles(lists), np.ones(len(self.sentences), np.float32)
        tilts, affinities = self._start(lists)
        for _ in range(FITTING_ROUNDS):
            weights = self._unscaled(tilts, affinities)
            np.fill_diagonal(weights, 0)
            correction, totals = self._correction(lists, weights)
            tilts += correction
            # A sentence whose words suit many molecules would be drawn too often. As in Sinkhorn's scaling,
            # its base weight falls until all the training molecules together expect it once.
            self.base /= np.sqrt((1 / totals) @ weights * self.base + LEAST_CHANCE)

    def draw(self, lists: Shortlists, count: int) -> Draws:
        tilts, affinities = self._start(lists)
        for _ in range(MATCHING_ROUNDS):
            tilts += self._correction(lists, self._unscaled(tilts, affinities))[0]
        reached = (self._unscaled(tilts, affinities) * self.base).cumsum(axis=1)
        # Evenly spaced marks on each row's running total: a sentence is drawn once for each that it covers.
        marks = (np.arange(count, dtype=np.float32) + 0.5) / count
        drawn = np.array([np.searchsorted(row, marks * row[-1]) for row in reached])
        bits = lists.spread(2.0 ** np.arange(lists.words.shape[1]), self.sentences.shape[1])
        masks = np.take_along_axis(bits @ self.sentences.T, drawn, axis=1)
        return Draws(masks.astype(np.uint16), self.sentences.sum(axis=1).astype(np.uint8)[drawn])

    def _profiles(self, lists: Shortlists) -> np.ndarray:
        """Unit vectors, whose product is 1 for molecules with the same chances."""
        return lists.spread(np.sqrt(lists.chances / lists.chances.sum(axis=1, keepdims=True)), self.sentences.shape[1])

    def _start(self, lists: Shortlists) -> tuple[np.ndarray, np.ndarray]:
        """The first tilts, and each molecule's affinity to each sentence, as logarithms."""
        rates = np.broadcast_to(self.sentences.mean(axis=0), (len(lists.words), self.sentences.shape[1]))
        return FIRST_STEP * self._log_ratios(lists, rates), AFFINITY * self._profiles(lists) @ self.profiles.T

    def _unscaled(self, tilts: np.ndarray, affinities: np.ndarray) -> np.ndarray:
        exponents = tilts @ self.sentences.T
        exponents += affinities
        return np.exp(exponents.clip(-40, 40, out=exponents), out=exponents)

    def _correction(self, lists: Shortlists, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What to add to the tilts, and each molecule's total weight."""
        totals = weights @ self.base + np.float32(1e-30)
        shares = weights @ (self.sentences * self.base[:, None]) / totals[:, None]
        return STEP * self._log_ratios(lists, shares).clip(-LONGEST_STEP, LONGEST_STEP), totals

    @staticmethod
    def _log_ratios(lists: Shortlists, shares: np.ndarray) -> np.ndarray:
        """Of the wanted chances to these. Words beyond the shortlist go as one, which leaves more sentences in play."""
        listed = np.take_along_axis(shares, lists.words, axis=1)
        rest = lists.rest / (shares.sum(axis=1) - listed.sum(axis=1)).clip(min=LEAST_CHANCE)
        return np.log(lists.spread(lists.chances / listed.clip(min=LEAST_CHANCE), shares.shape[1], rest[:, None]))
