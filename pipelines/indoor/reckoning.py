"""Dead reckoning, with its step length, heading offset and errors learnt from the legs between waypoints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.indoor.steps import Steps
from pipelines.indoor.tracks import Track

USUAL_STRIDE = np.array([0.65, 0, 0, 0, 0])
"""The coefficients before any leg has been seen."""
LAG = 0.1
"""Seconds from a step's peak to its end."""
LEAST_VARIANCES = np.array([0.25, 0.02, 0.002])
LEAST_BIAS, BLIND_SPEED = 0.03, 0.8


class Legs(NamedTuple):
    """The moves between consecutive times, and the variances of their errors."""

    shifts: np.ndarray
    along: np.ndarray
    across: np.ndarray


class Reckoning:
    def __init__(self, steps: Sequence[Steps], tracks: Sequence[Track]) -> None:
        paths = [(own, track) for own, track in zip(steps, tracks, strict=True) if len(own.time)]
        terms = [np.diff(_terms_until(own, track.times), axis=0) for own, track in paths]
        x = np.vstack([np.empty((0, len(USUAL_STRIDE))), *terms])
        true = np.concatenate([[], *(np.diff(track.points) for _, track in paths)])
        self.stride = _robust_fit(x, true)
        """Complex, so that it turns a step as well as scales it."""
        guess, path = x @ self.stride, np.repeat(np.arange(len(terms)), [len(own) for own in terms])
        misses = (true - guess) * np.exp(-1j * np.angle(guess))
        self.bias = _shared_turn(np.abs(guess), misses.imag, path)
        """The spread, in radians, of the compass error that a whole path shares."""
        self.variances = _variances(np.abs(guess), misses, self.bias)
        """Of a leg's error: however short it is, for each metre, and sideways for each square metre."""

    def walked(self, steps: Steps, times: np.ndarray) -> np.ndarray:
        """Positions at these times, from wherever the path began."""
        return _terms_until(steps, times) @ self.stride

    def legs(self, steps: Steps, times: np.ndarray) -> Legs:
        """With no steps, the walker may have gone any way."""
        shifts, (fixed, per_metre, sideways) = np.diff(self.walked(steps, times)), self.variances
        along = fixed + (per_metre * np.abs(shifts) if len(steps.time) else (BLIND_SPEED * np.diff(times)) ** 2)
        return Legs(shifts, along, along + sideways * np.abs(shifts) ** 2)

    def between(self, steps: Steps, track: Track, times: np.ndarray) -> Track:
        """Where the walker was between waypoints: along the steps, bent to pass through them."""
        drift = np.interp(times, track.times, track.points - self.walked(steps, track.times))
        return Track(track.floor, times, self.walked(steps, times) + drift)


def _terms_until(steps: Steps, times: np.ndarray) -> np.ndarray:
    """Running sums of what a step's length and direction depend on: a row for each time."""
    if not len(steps.time):
        return np.zeros((len(times), len(USUAL_STRIDE)), complex)
    ahead = np.exp(1j * steps.heading.astype(float))
    sizes = 1, np.log(steps.bounce / 5), steps.period - 0.55, steps.turn.clip(max=1)
    terms = [*(ahead * size for size in sizes), np.exp(1j * steps.compass) - ahead]
    ends = np.r_[steps.time[0] - steps.period[0], steps.time] + LAG
    return np.column_stack([np.interp(times, ends, np.r_[0, np.cumsum(term)]) for term in terms])


def _robust_fit(x: np.ndarray, y: np.ndarray, rounds: int = 8, pull: float = 5.0) -> np.ndarray:
    """The least sum of distances, drawn towards the usual stride."""
    found = USUAL_STRIDE.astype(complex)
    for _ in range(rounds):
        weighted = x.conj().T / np.maximum(np.abs(y - x @ found), 0.5)
        found = np.linalg.solve(weighted @ x + pull * np.eye(len(found)), weighted @ y + pull * USUAL_STRIDE)
    return found


def _shared_turn(lengths: np.ndarray, sideways: np.ndarray, path: np.ndarray) -> float:
    """From the covariance of the angles by which different legs of one path miss."""

    def over_pairs(values: np.ndarray) -> float:
        return (np.bincount(path, values) ** 2).sum() - (values**2).sum()

    return float(np.sqrt(max(over_pairs(lengths * sideways) / max(over_pairs(lengths**2), 1), LEAST_BIAS**2)))


def _variances(lengths: np.ndarray, misses: np.ndarray, bias: float) -> np.ndarray:
    from scipy.optimize import nnls

    if not len(lengths):
        return LEAST_VARIANCES
    along = np.column_stack([np.ones(len(lengths)), lengths, np.zeros(len(lengths))])
    across = np.column_stack([along[:, :2], lengths**2])
    scale = np.tile(1 + lengths / 3, 2) ** 2
    squares = np.r_[misses.real, misses.imag] ** 2 / scale
    found = nnls(np.vstack([along, across]) / scale[:, None], squares.clip(max=np.quantile(squares, 0.98)))[0]
    return np.maximum(found - [0, 0, bias**2], LEAST_VARIANCES)
