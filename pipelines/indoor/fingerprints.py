"""Scans as rows of signal strengths."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pipelines.indoor.walks import Readings

SILENCE = -100
LATENCY = 0.3
"""Seconds from a scan's newest reading to its record."""


class Scans(NamedTuple):
    times: np.ndarray
    """When each scan's readings were taken, on average."""
    strengths: sparse.csr_array
    """Decibels above silence, with 0 for a transmitter that was not heard."""


class Fingerprints:
    """A column for each transmitter that the training paths heard. Stale readings are dropped."""

    def __init__(self, readings: Sequence[Readings], oldest: float) -> None:
        self.oldest = oldest
        self.known = np.unique(np.concatenate([own.transmitter[own.age <= oldest] for own in readings]))

    def __call__(self, readings: Readings) -> Scans:
        """The scans that heard something known. Of a beacon's several readings in one, the first counts."""
        kept = np.flatnonzero((readings.age <= self.oldest) & np.isin(readings.transmitter, self.known))
        times, row = np.unique(readings.scan[kept], return_inverse=True)
        column = np.searchsorted(self.known, readings.transmitter[kept])
        first = np.unique(row * len(self.known) + column, return_index=True)[1]
        values = np.maximum(readings.rssi[kept[first]] - SILENCE, 1)
        strengths = sparse.csr_array((values, (row[first], column[first])), shape=(len(times), len(self.known)))
        taken = times - LATENCY - np.bincount(row, readings.age[kept]) / np.bincount(row)
        return Scans(np.maximum.accumulate(taken), strengths)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-6)).tocsr() @ matrix
