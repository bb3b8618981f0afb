"""Word and character n-grams, which stay sparse from the text to the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import PositiveFloat, PositiveInt, with_config
from scipy import sparse

from toolkit.errors import InputError
from toolkit.features.words import Words, positions_in, tally
from toolkit.subsets import spans

COMMON_SHARE, DENSE_CELLS = 0.03, 2**24


@with_config(extra="forbid")
@dataclass(frozen=True)
class Ngrams:
    """One view of a text. Character n-grams stay within a word, and see where it starts and ends."""

    unit: Literal["word", "char"] = "word"
    sizes: tuple[PositiveInt, PositiveInt] = (1, 1)
    """The shortest and the longest."""
    first: PositiveInt | None = None
    """Read only this many words, such as a headline's."""
    fade: PositiveFloat | None = None
    """Later words count for less: half at this place, a third at twice that, and so on."""
    least_rows: PositiveInt = 2
    most: PositiveInt = 300_000
    """Of the n-grams in `least_rows` rows or more, keep this many of the commonest."""
    tfidf: bool = True
    """log(1 + count) times inverse document frequency, in rows of length 1. Otherwise plain counts."""
    weight: PositiveFloat = 1.0
    """This view's share in the product of two rows."""

    def __post_init__(self) -> None:
        if self.sizes[0] > self.sizes[1]:
            raise InputError(f"sizes cannot be {list(self.sizes)}. Give the shortest n-gram first.")

    def count(self, words: Words) -> tuple[pa.Array, sparse.csr_array]:
        """The n-grams of these texts, and (rows, n-grams) counts."""
        sizes = range(self.sizes[0], self.sizes[1] + 1)
        amounts = 1 / (1 + words.place / self.fade) if self.fade else np.ones(len(words.place))
        if self.first:
            amounts[words.place >= self.first] = 0
        if self.unit == "char":
            terms, spellings = words.spellings(sizes)
            return terms, words.counts(amounts) @ spellings
        ends = [np.flatnonzero((words.place >= size - 1) & (amounts > 0)) for size in sizes]
        phrases = [_phrases(words, end, size) for size, end in zip(sizes, ends, strict=True)]
        coded, end = pa.concat_arrays(phrases).dictionary_encode(), np.concatenate(ends)
        shape = words.rows, len(coded.dictionary)
        return coded.dictionary, tally(words.row[end], coded.indices.to_numpy(), amounts[end], shape)


def _phrases(words: Words, ends: np.ndarray, size: int) -> pa.Array:
    parts = [words.distinct.take(words.word[ends - back]) for back in reversed(range(size))]
    return pc.binary_join_element_wise(*parts, pa.scalar(" ", pa.large_string()))


WORDS_AND_CHARACTERS = (Ngrams("word", (1, 2), weight=0.4), Ngrams("char", (3, 5), weight=0.6))


class Vocabulary:
    """The n-grams of one view that the training texts have, and how rare each is."""

    def __init__(self, view: Ngrams) -> None:
        self.view = view

    def fit_transform(self, words: Words) -> sparse.csr_array:
        terms, counts = self.view.count(words)
        rows = np.bincount(counts.indices, minlength=len(terms))
        commonest = np.argsort(-rows, kind="stable")[: self.view.most]
        kept = np.sort(commonest[rows[commonest] >= self.view.least_rows])
        self.terms = terms.take(kept)
        self.rarity = (1 + np.log((1 + words.rows) / (1 + rows[kept]))).astype(np.float32)
        return self._weighted(counts[:, kept])

    def transform(self, words: Words, view: Ngrams | None = None) -> sparse.csr_array:
        """Another `view` of the same n-grams may read other parts of the texts."""
        terms, counts = (view or self.view).count(words)
        known = np.flatnonzero((column := positions_in(self.terms, terms)) >= 0)
        return self._weighted(counts @ tally(known, column[known], np.ones(len(known)), (len(terms), len(self.terms))))

    def _weighted(self, x: sparse.csr_array) -> sparse.csr_array:
        if self.view.tfidf:
            x.data = np.log1p(x.data) * self.rarity[x.indices]
            squares = sparse.csr_array((np.square(x.data), x.indices, x.indptr), x.shape)
            x.data /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(x.indptr))
        x.data *= np.float32(self.view.weight**0.5)
        return x


class Vocabularies:
    """Several views side by side, in one matrix."""

    def __init__(self, views: Sequence[Ngrams]) -> None:
        if not views:
            raise InputError("ngrams is empty. Give at least one view, such as {unit: word}.")
        self.parts = [Vocabulary(view) for view in views]

    def fit_transform(self, words: Words) -> sparse.csr_array:
        x = sparse.hstack([part.fit_transform(words) for part in self.parts], "csr")
        if not x.shape[1]:
            raise InputError("The texts have no n-gram in common. Check `columns`, or lower `least_rows`.")
        return x

    def transform(self, words: Words) -> sparse.csr_array:
        return sparse.hstack([part.transform(words) for part in self.parts], "csr")

    @property
    def terms(self) -> pa.Array:
        return pa.concat_arrays([part.terms for part in self.parts])


def products(a: sparse.csr_array, b: sparse.csr_array) -> np.ndarray:
    """`a @ b.T`, dense. A few common n-grams make most of the work, and BLAS does theirs many times faster."""
    is_common = np.bincount(b.indices, minlength=b.shape[1]) > COMMON_SHARE * b.shape[0]
    result = (a[:, ~is_common] @ b[:, ~is_common].T).toarray()
    common, step = np.flatnonzero(is_common), max(DENSE_CELLS // max(result.shape), 1)
    for at in spans(len(common), step):
        left = a[:, common[at]].toarray()
        result += left @ (left if a is b else b[:, common[at]].toarray()).T
    return result
