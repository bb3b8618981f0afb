"""Calibrators that assume no shape: a chance becomes the rate that was seen near it."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.special import betaln, softmax

from toolkit.calibration.calibrator import ColumnCalibrator, Map

BINNINGS, REACH, PRIOR_ROWS = 25, 10, 2.0


def _short_of_certain(rates: np.ndarray, rows: int) -> np.ndarray:
    """No number of rows proves a rate of 0 or 1, and log loss has no mercy on either."""
    return rates.clip(1 / (rows + 2), 1 - 1 / (rows + 2))


def _step(edges: np.ndarray, rates: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return rates[np.searchsorted(edges, chances)]


def _line(corners: np.ndarray, rates: np.ndarray, chances: np.ndarray) -> np.ndarray:
    return np.interp(chances, corners, rates)


class _Tally:
    """Running weights in the order of the chances, from which any binning is counted at once."""

    def __init__(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> None:
        order = np.argsort(chances)
        self.chances, self.running = chances[order], np.cumsum(np.stack([y * w, w])[:, order], axis=1)

    def binned(self, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The inner edges of bins with about equal rows, and each one's positive and whole weight. None is empty."""
        ends = np.searchsorted(self.chances, np.quantile(self.chances, np.linspace(0, 1, bins + 1)[1:]), "right")
        last = np.unique(ends) - 1
        positives, weights = np.diff(self.running[:, last], prepend=0)
        return (self.chances[last[:-1]] + self.chances[last[:-1] + 1]) / 2, positives, np.maximum(weights, 1e-12)


@dataclass
class HistogramBinning(ColumnCalibrator):
    bins: int = 15

    name: ClassVar = "histogram binning"

    def _curve(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> Map:
        edges, positives, weights = _Tally(chances, y, w).binned(self.bins)
        return partial(_step, edges, _short_of_certain(positives / weights, len(y)))


@dataclass
class BayesianBinning(ColumnCalibrator):
    """The mean of many binnings, each counted by its marginal likelihood (Naeini, Cooper and Hauskrecht's BBQ)."""

    name: ClassVar = "Bayesian binning"

    def _curve(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> Map:
        tally, usual = _Tally(chances.clip(0, 1), y, w), len(y) ** (1 / 3)
        counts = np.unique(np.geomspace(max(usual / REACH, 1), min(usual * REACH, len(y)), BINNINGS).round())
        binnings = (tally.binned(int(count)) for count in counts)
        distinct = {binning[0].tobytes(): binning for binning in binnings}  # ties make some the same
        edges, rates, evidence = zip(*(self._posterior(*binning) for binning in distinct.values()), strict=True)
        every_edge = np.unique(np.concatenate(edges))
        steps = [_step(*binning, np.append(every_edge, np.inf)) for binning in zip(edges, rates, strict=True)]
        return partial(_step, every_edge, _short_of_certain(softmax(evidence) @ np.array(steps), len(y)))

    @staticmethod
    def _posterior(
        edges: np.ndarray, positives: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The edges, mean rates and log evidence, when each bin's prior is a beta distribution about its middle."""
        middles = ((np.r_[0, edges] + np.r_[edges, 1]) / 2).clip(1e-9, 1 - 1e-9)
        prior = PRIOR_ROWS / len(middles) * np.stack([middles, 1 - middles])
        seen = prior + np.stack([positives, weights - positives]).clip(0)
        return edges, seen[0] / seen.sum(axis=0), float((betaln(*seen) - betaln(*prior)).sum())


@dataclass
class Isotonic(ColumnCalibrator):
    """The nearest curve that never falls."""

    name: ClassVar = "isotonic regression"

    def _curve(self, chances: np.ndarray, y: np.ndarray, w: np.ndarray) -> Map:
        from sklearn.isotonic import IsotonicRegression

        fitted = IsotonicRegression().fit(chances, y, w)
        return partial(_line, fitted.X_thresholds_, _short_of_certain(fitted.y_thresholds_, len(y)))
