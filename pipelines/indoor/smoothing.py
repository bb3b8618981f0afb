"""The forward-backward pass: a chain of waypoints, each with evidence over a window of cells, tied by the steps."""

import numpy as np
from scipy import fft

from pipelines.indoor.reckoning import Legs

TURNS = np.linspace(-2, 2, 5)
"""The compass errors that are tried for a whole path, in standard deviations."""
SLIP_SHARE, SLIP_VARIANCE = 0.1, 5
"""So many legs err with so many times the variance."""


def smooth(evidence: np.ndarray, corners: np.ndarray, legs: Legs, bias: float) -> np.ndarray:
    """Each waypoint's posterior over its square window. `corners` are where the windows begin."""
    evidence = evidence / evidence.max(axis=(1, 2), keepdims=True) + 1e-12
    shifts = legs.shifts[:, None] * np.exp(1j * bias * TURNS) - np.diff(corners)[:, None]
    moves = [_move(evidence.shape[1], shifts[leg], legs, leg) for leg in range(len(shifts))]
    beliefs = [evidence[0] * np.exp(-(TURNS**2) / 2)[:, None, None]]
    for move, seen in zip(moves, evidence[1:], strict=True):
        beliefs.append(_moved(beliefs[-1], move) * seen)
    from_later = np.ones_like(beliefs[-1])
    for leg in reversed(range(len(moves))):
        from_later = _moved(from_later * evidence[leg + 1], moves[leg].conj())
        beliefs[leg] *= from_later
    posteriors = np.sum(beliefs, axis=1)
    return posteriors / posteriors.sum(axis=(1, 2), keepdims=True)


def _move(side: int, shifts: np.ndarray, legs: Legs, leg: int) -> np.ndarray:
    """The Fourier transform of a leg's shift and error, for each turn."""
    east, north = 2 * np.pi * fft.rfftfreq(side), 2 * np.pi * fft.fftfreq(side)[:, None]
    waves = (east + 1j * north) * np.exp(-1j * np.angle(legs.shifts[leg]))
    spread = (legs.along[leg] * waves.real**2 + legs.across[leg] * waves.imag**2) / 2
    blur = (1 - SLIP_SHARE) * np.exp(-spread) + SLIP_SHARE * np.exp(-SLIP_VARIANCE * spread)
    return blur * np.exp(-1j * east * shifts.real[:, None, None]) * np.exp(-1j * north * shifts.imag[:, None, None])


def _moved(belief: np.ndarray, move: np.ndarray) -> np.ndarray:
    return fft.irfft2(fft.rfft2(belief / belief.sum()) * move, belief.shape[1:]).clip(1e-15)
