"""A radio map: what a scan should look like anywhere in a building, also where nobody has surveyed.

Each access point is located by a path-loss model, and a Gaussian process adds what that leaves unexplained.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse

from pipelines.indoor.fingerprints import unit_rows
from pipelines.indoor.tracks import Places

ALIKE = 0.8
"""Transmitters whose strengths have this cosine are one box with several names, and count once."""
LEAST_SCANS = 3
POWERS = np.array([22, 36, 50, 64], np.float32)
NEAR_METRES, DECIBELS_PER_DECADE, DECIBELS_PER_FLOOR = 10, 40, 8
LEAST_CHANCE, CERTAINTY = 0.02, 15
"""Neighbouring scans err alike, so a survey tells about as much about a source as twice this many readings."""
FLOOR_CORRELATION = 0.6
MOST_SPOTS, MOST_SOURCES, RANK, BLOCK = 3000, 5000, 192, 1024


class RadioMap:
    def __init__(self, strengths: sparse.csr_array, places: Places, cells: Places, reach: float, noise: float) -> None:
        self.merge = _boxes(strengths)
        spots, average = _gathered(places, 3.0, MOST_SPOTS)
        heard, sources = (average @ strengths @ self.merge).toarray(), _gathered(cells, 6.0, MOST_SOURCES, 12.0)[0]
        chances = _source_chances(sources, spots, heard)
        nugget = noise * (1 + average.max(axis=1).toarray()) / 2  # half of it averages out over a spot's scans
        misses = heard - _by_path_loss(chances, sources, spots)
        weights = linalg.solve(_kernel(spots, spots, reach) + np.diag(nugget), misses, assume_a="pos")
        blocks = (
            _by_path_loss(chances, sources, block) + _kernel(block, spots, reach) @ weights for block in _blocks(cells)
        )
        self.by_cell, self.by_box = _factors(np.vstack([block.clip(0) for block in blocks]))

    def match(self, strengths: sparse.csr_array) -> np.ndarray:
        """The cosine between each scan and what is expected in each cell."""
        return unit_rows(strengths @ self.merge) @ self.by_box.T.astype(np.float32) @ self.by_cell.T


def _boxes(strengths: sparse.csr_array) -> sparse.csr_array:
    """The matrix that averages the transmitters of each box. Those that were hardly heard are passing phones."""
    profiles, leader = unit_rows(strengths.T.tocsr()), np.full(strengths.shape[1], -1)
    starts = range(0, len(leader), BLOCK)
    alike = sparse.vstack([profiles[start : start + BLOCK] @ profiles.T > ALIKE for start in starts], format="csr")
    for one in np.argsort(-strengths.sum(axis=0), kind="stable"):
        if leader[one] < 0:  # all of a box are like its leader: a chain of likenesses could span a corridor
            others = np.r_[one, alike.indices[alike.indptr[one] : alike.indptr[one + 1]]]
            leader[others[leader[others] < 0]] = one
    merge = _averager(np.unique(leader, return_inverse=True)[1]).T.tocsr()
    hearings = (strengths @ merge > 0).sum(axis=0)
    return merge[:, hearings >= min(LEAST_SCANS, hearings.max())]


def _averager(group: np.ndarray) -> sparse.csr_array:
    shares = (1 / np.bincount(group)[group]).astype(np.float32)
    return sparse.csr_array((shares, (group, np.arange(len(group)))))


def _gathered(places: Places, side: float, most: int, around: float = 0) -> tuple[Places, sparse.csr_array]:
    """The mean place in each square, and the matrix that takes such means. Squares grow until there are few enough."""
    if around:
        places = Places(places.floors.repeat(5), (places.points[:, None] + around * np.r_[0, 1, 1j, -1, -1j]).ravel())
    while True:
        squares = places.floors * 1e10 + places.points.real // side * 1e5 + places.points.imag // side
        _, first, square = np.unique(squares, return_index=True, return_inverse=True)
        if len(first) <= most:
            average = _averager(square)
            return Places(places.floors[first], average @ places.points), average
        side *= 1.2


def _blocks(places: Places) -> Iterator[Places]:
    return (places.take(slice(start, start + BLOCK)) for start in range(0, len(places.points), BLOCK))


def _apart(some: Places, others: Places) -> tuple[np.ndarray, np.ndarray]:
    """Metres and storeys, with a row for each of `some`."""
    metres = np.abs(some.points.astype(np.complex64)[:, None] - others.points.astype(np.complex64))
    return metres, np.abs(some.floors.astype(np.float32)[:, None] - others.floors.astype(np.float32))


def _kernel(some: Places, others: Places, reach: float) -> np.ndarray:
    metres, storeys = _apart(some, others)
    return np.exp(storeys * float(np.log(FLOOR_CORRELATION)) - metres / reach)


def _footprints(sources: Places, places: Places) -> np.ndarray:
    """The strength at each place, with a row for each power and position that a source might have."""
    metres, storeys = _apart(sources, places)
    loss = DECIBELS_PER_DECADE / 2 * np.log10(1 + (metres / NEAR_METRES) ** 2) + DECIBELS_PER_FLOOR * storeys
    return (POWERS[:, None, None] - loss).clip(0).reshape(-1, len(places.points))


def _source_chances(sources: Places, spots: Places, heard: np.ndarray) -> sparse.csr_array:
    """For each box, a posterior over the footprints. Where it was not heard counts as much as where it was."""
    footprints, rows = _footprints(sources, spots), []
    energies = np.einsum("ij,ij->i", footprints, footprints)
    for boxes in np.array_split(heard.T, -(-heard.shape[1] // BLOCK)):
        errors = np.maximum((boxes**2).sum(axis=1)[:, None] - 2 * boxes @ footprints.T + energies, 1)
        fits = errors.min(axis=1, keepdims=True) / errors
        chances = sparse.csr_array(fits * (fits > LEAST_CHANCE ** (1 / CERTAINTY))).power(CERTAINTY)
        rows.append(sparse.diags_array(1 / chances.sum(axis=1)) @ chances)
    return sparse.vstack(rows, format="csr")


def _by_path_loss(chances: sparse.csr_array, sources: Places, places: Places) -> np.ndarray:
    return (chances @ _footprints(sources, places)).T


def _factors(expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two thin matrices whose product is nearly these rows at unit length. A mall's whole map is too big to keep."""
    expected /= np.maximum(np.linalg.norm(expected, axis=1, keepdims=True), 1e-6)
    basis = linalg.eigh(expected.T @ expected, driver="evd")[1][:, -RANK:]
    return expected @ basis, basis.T.astype(np.float16)
