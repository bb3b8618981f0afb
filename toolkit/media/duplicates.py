"""Near-duplicate pictures, by perceptual hash, so that no picture is validated on a copy of itself."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.media.files import map_files, media_of
from toolkit.media.images import Reader
from toolkit.workers import Workers

SIDE, WAVES, WORDS = 64, 16, 4
DISTANCE = 84
"""Of 256 bits. Copies, slight crops and repeated shots differ in fewer. Unrelated pictures differ in 128, ± 8."""
LARGEST_SHARE, LARGEST_ANYWAY = 0.05, 10
LEAST_SAMPLE, MOST_SAMPLE = 20, 400
BLOCK_PAIRS, CHUNK_PICTURES = 1 << 16, 256
COSINES = np.cos(np.pi * np.arange(1, WAVES + 1)[:, None] * (np.arange(SIDE) + 0.5) / SIDE)
MIRROR = np.packbits(np.tile([1, 0], WAVES * WAVES // 2)).view(np.uint64)
"""Mirroring a picture turns over the sign of every odd wave across it."""


def perceptual_hash(grey: np.ndarray) -> np.ndarray:
    """The signs of the lowest 16 x 16 waves in a 64 x 64 picture, as four words."""
    return np.packbits(COSINES @ (grey - grey.mean()) @ COSINES.T > 0).view(np.uint64)


def surveyed(data: Data, workers: Workers | None = None, distance: int | None = DISTANCE) -> Data:
    """Reads each row's first picture once. Those that cannot be read become absent, and are listed in the side table
    `unreadable`. Labelled rows whose pictures are within `distance` join one group, along with any groups they had.
    """
    media = media_of(data).copy()
    paths = media.iloc[:, 0].copy()
    found = map_files(_hashes, paths, workers or Workers(0), CHUNK_PICTURES)
    readable, hashes = found[:, 0] > 0, found[:, 1:]
    media.iloc[:, 0] = paths.where(readable)
    unreadable = paths[~readable & paths.notna()].to_frame("file")
    data = replace(data, media=media, tables={**data.tables, "unreadable": unreadable})
    if distance is None or data.truth is None or not readable.any():
        return data
    alike = np.arange(len(data)) + len(data)
    alike[readable] = near_duplicates(hashes[readable], distance)
    copies = pd.DataFrame({"set": alike}, data.ids)[pd.Series(alike).duplicated(keep=False).to_numpy()]
    data = replace(data, tables={**data.tables, "duplicates": copies})
    return replace(data, groups=_merged(data, alike)) if len(copies) else data


def near_duplicates(hashes: np.ndarray, distance: int = DISTANCE) -> np.ndarray:
    """A number for each hash, shared by those that a chain of near or mirrored ones links.

    Where all pictures look alike, as X-rays do, a copy must be nearer still: the distance shrinks until it is
    far below that of a typical pair, and until no chain swallows much of the data.
    """
    distinct, which = np.unique(hashes, axis=0, return_inverse=True)
    largest = max(LARGEST_SHARE * len(distinct), LARGEST_ANYWAY)
    if len(distinct) >= LEAST_SAMPLE:
        distance = min(distance, _unusually_near(distinct[:: -(-len(distinct) // MOST_SAMPLE)]))
    while (sets := _linked(distinct, distance, largest)) is None:
        distance = distance * 2 // 3
    return sets[which.ravel()]


def _hashes(paths: list[Any]) -> np.ndarray:
    """For each file, 1 if it can be read, and then its hash. A stack is known by its middle slice."""
    found = np.zeros((len(paths), 1 + WORDS), np.uint64)
    for row, stack in enumerate(map(Reader(SIDE, slices=1, grey=True).read, paths)):
        if stack is not None:
            found[row, 0], found[row, 1:] = 1, perceptual_hash(stack[0, :, :, 0])
    return found


def _unusually_near(sample: np.ndarray) -> int:
    """Five deviations below the typical distance. Quantiles measure those, since copies would inflate a variance."""
    distances = np.bitwise_count(sample[:, None] ^ sample).sum(axis=2)[np.triu_indices(len(sample), 1)]
    low, middle, high = np.quantile(distances, [0.16, 0.5, 0.84])
    return int(max(middle - 5 * (high - low) / 2, middle / 8))


def _linked(hashes: np.ndarray, distance: int, largest: float) -> np.ndarray | None:
    """None as soon as a set outgrows `largest`."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(len(hashes)))
    for one, other in _near_pairs(hashes, distance):
        if sets.merge(one, other) and sets.subset_size(one) > largest:
            return None
    return np.array([sets[number] for number in range(len(hashes))])


def _near_pairs(hashes: np.ndarray, distance: int) -> Iterator[tuple[int, int]]:
    """Every pair is compared, in blocks that fit the processor's cache."""
    step, words = max(BLOCK_PAIRS // len(hashes), 1), np.ascontiguousarray(hashes.T)
    for view, start in product((hashes, hashes ^ MIRROR), range(0, len(hashes), step)):
        block = view[start : start + step]
        bits = np.zeros((len(block), len(hashes) - start), np.uint16)
        for word in range(WORDS):
            bits += np.bitwise_count(block[:, word, None] ^ words[word, start:])
        for place in np.flatnonzero(bits <= distance).tolist():
            yield start + place // bits.shape[1], start + place % bits.shape[1]


def _merged(data: Data, alike: np.ndarray) -> pd.Series:
    """Each row's group, named after one of its rows."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(len(data)))
    for keys in [alike] if data.groups is None else [alike, data.groups.to_numpy()]:
        codes = pd.factorize(keys, use_na_sentinel=False)[0]
        for row, first in enumerate(np.unique(codes, return_index=True)[1][codes].tolist()):
            sets.merge(row, first)
    return pd.Series(data.ids[[sets[row] for row in range(len(data))]], data.ids)
