"""Ordered lists of item numbers: what each user bought, each session viewed or each document says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from toolkit.errors import InputError


@dataclass(frozen=True, eq=False)
class Baskets:
    """All the baskets' items in one array. An entry is a position in it."""

    items: np.ndarray
    sizes: np.ndarray
    width: int
    """Items are numbered from 0 to below this."""
    amounts: np.ndarray | None = None
    """What each entry counts for, if not 1."""

    @classmethod
    def of(cls, lists: Iterable[Sequence[int] | np.ndarray], width: int) -> Self:
        arrays = [np.asarray(items, np.int32) for items in lists]
        items = np.concatenate([np.empty(0, np.int32), *arrays])
        if len(outside := items[(items < 0) | (items >= width)]):
            raise InputError(f"Items must be numbered from 0 to {width - 1}, but one is {outside[0]}.")
        return cls(items, np.array([len(array) for array in arrays], int), width)

    @classmethod
    def of_matrix(cls, matrix: sparse.sparray) -> Self:
        rows = sparse.csr_array(matrix)
        return cls(rows.indices, np.diff(rows.indptr), rows.shape[1], rows.data)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, row: int | np.integer) -> np.ndarray:
        return self.items[self.span(row)]

    def span(self, row: int | np.integer) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    @cached_property
    def starts(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @property
    def owners(self) -> np.ndarray:
        """Each entry's basket."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def places(self) -> np.ndarray:
        """Each entry's place in its basket, from 0."""
        return np.arange(len(self.items)) - np.repeat(self.starts[:-1], self.sizes)

    def take(self, rows: np.ndarray) -> Self:
        sizes = self.sizes[rows]
        entries = np.arange(sizes.sum()) + np.repeat(self.starts[:-1][rows] - sizes.cumsum() + sizes, sizes)
        return self._with(entries, sizes)

    def where(self, kept: np.ndarray) -> Self:
        """Only the entries where this mask is true."""
        return self._with(kept, np.bincount(self.owners[kept], minlength=len(self)))

    def renumbered(self, numbers: np.ndarray, width: int) -> Self:
        """Each item replaced by its new number, such as its brand's. Those that get -1 are dropped."""
        items = numbers[self.items]
        return type(self)(items, self.sizes, width, self.amounts).where(items >= 0)

    def matrix(self) -> sparse.csr_array:
        """(baskets, items), with repeats added up."""
        amounts = np.ones(len(self.items)) if self.amounts is None else self.amounts
        starts = self.starts.astype(np.int32 if len(self.items) < 2**31 else np.int64)
        matrix = sparse.csr_array((amounts.astype(np.float32), self.items.copy(), starts), (len(self), self.width))
        matrix.sum_duplicates()
        return matrix

    def _with(self, entries: np.ndarray, sizes: np.ndarray) -> Self:
        amounts = None if self.amounts is None else self.amounts[entries]
        return type(self)(self.items[entries], sizes, self.width, amounts)
