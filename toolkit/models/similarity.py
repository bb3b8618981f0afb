"""How alike molecules are: a weighted mean of Tanimoto similarities and of closeness in descriptors."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, NonNegativeFloat
from scipy import sparse

from toolkit.features.chemistry import Fingerprint
from toolkit.features.smiles import Counts, descriptor_matrix
from toolkit.subsets import spans

COMMON_SHARE = 0.03
"""Fragments of more molecules than this are multiplied as dense columns, which is faster for them."""
DESCRIPTOR_DECAY = 1.5
BLOCK_CELLS = 20_000_000
STRIP_ROWS = 128
"""Similarities are summed a strip at a time, which stays in the processor's cache."""


def _any_weight(weights: dict) -> dict:
    if not any(weights.values()):
        raise ValueError("Give at least one fingerprint a weight above 0")
    return weights


Weights = Annotated[dict[Fingerprint | Literal["descriptors"], NonNegativeFloat], AfterValidator(_any_weight)]


def default_weights() -> Weights:
    return {"morgan": 1.0, "paths": 1.0, "descriptors": 2.0}


class Tanimoto:
    """On counts: the sum of the smaller counts over the sum of the larger ones."""

    def __init__(self, kind: Fingerprint, smiles: Sequence[str]) -> None:
        self.counts = Counts(kind)
        counts = self.counts.fit(smiles)
        self.totals, self.most = counts.sum(axis=1), counts.max(axis=0).toarray().astype(int)
        self.flags = self._flags(counts)
        self.common = self.flags.sum(axis=0) > COMMON_SHARE * len(smiles)

    def _flags(self, counts: sparse.csr_array) -> sparse.csr_array:
        """A count of 3 as flags for at least 1, 2 and 3, so that a product of flags sums the smaller counts."""
        entries = counts.tocoo()
        times = np.minimum(entries.data.astype(int), self.most[entries.col])
        level = np.arange(times.sum()) - np.repeat(times.cumsum() - times, times)
        columns = np.repeat((self.most.cumsum() - self.most)[entries.col], times) + level
        places = np.repeat(entries.row, times), columns
        return sparse.csr_array((np.ones(len(columns), np.float32), places), (counts.shape[0], self.most.sum()))

    def strips(self, smiles: Sequence[str]) -> Iterator[np.ndarray]:
        counts, totals = self.counts.transform(smiles)
        flags = self._flags(counts)
        rare, known_rare = flags[:, ~self.common], self.flags[:, ~self.common].T.tocsr()
        common, known_common = flags[:, self.common], self.flags[:, self.common].toarray().T
        for at in spans(len(smiles), STRIP_ROWS):
            shared = (rare[at] @ known_rare).toarray() + common[at].toarray() @ known_common
            yield shared / np.maximum(totals[at, None] + self.totals - shared, 1)


class Closeness:
    """Falls off exponentially with the distance between RDKit descriptors, standardised and with their tails tamed."""

    def __init__(self, smiles: Sequence[str]) -> None:
        found = descriptor_matrix(smiles, "rdkit").astype(np.float64)
        self.mean, self.spread = found.mean(), found.std(ddof=0).where(found.max() > found.min())
        self.places = self._places(smiles)
        self.typical = np.sqrt(2 * self.places.var(axis=0).sum()) or np.float32(1)

    def _places(self, smiles: Sequence[str]) -> np.ndarray:
        standard = (descriptor_matrix(smiles, "rdkit") - self.mean) / self.spread
        return np.arcsinh(standard.fillna(0).to_numpy(np.float32))

    def strips(self, smiles: Sequence[str]) -> Iterator[np.ndarray]:
        places, known_squares = self._places(smiles), np.square(self.places).sum(axis=1)
        for at in spans(len(smiles), STRIP_ROWS):
            squares = np.square(places[at]).sum(axis=1, keepdims=True) + known_squares - 2 * places[at] @ self.places.T
            yield np.exp(np.sqrt(np.maximum(squares, 0)) * (-DESCRIPTOR_DECAY / self.typical))


class Similarity:
    """Of any molecules, in rows, to these, in columns. From 0 to 1, and a valid kernel."""

    def __init__(self, weights: Weights, smiles: Sequence[str]) -> None:
        self.count = len(smiles)
        self.parts = [
            (weight / sum(weights.values()), Closeness(smiles) if kind == "descriptors" else Tanimoto(kind, smiles))
            for kind, weight in weights.items()
            if weight
        ]

    def __call__(self, smiles: Sequence[str]) -> np.ndarray:
        total = np.zeros((len(smiles), self.count), np.float32)
        for share, part in self.parts:
            for at, strip in zip(spans(len(smiles), STRIP_ROWS), part.strips(smiles), strict=True):
                total[at] += share * strip
        return total

    def blocks(self, smiles: Sequence[str]) -> list[Sequence[str]]:
        """These strings in runs short enough for their similarities to fit in memory."""
        return [smiles[at] for at in spans(len(smiles), max(BLOCK_CELLS // self.count, 1))]
