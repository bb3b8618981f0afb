"""Finding a table's free text, and splitting it into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from toolkit.data import Data
from toolkit.errors import InputError, unknown
from toolkit.features.step import matching
from toolkit.models.matrices import require_columns

BETWEEN_WORDS = r"[^\pL\pN\pM]+"
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]"
"""Scripts with no spaces between words. Two of their letters count for a word."""
LEAST_SPACES, ROWS_LOOKED_AT = 2.5, 2000


def wordy_columns(rows: pd.DataFrame) -> list[str]:
    """Those that average more than three words."""
    cells = rows.iloc[:: len(rows) // ROWS_LOOKED_AT + 1].select_dtypes(["str", "object", "category"])
    breaks = {name: cells[name].dropna().astype("str").str.count(rf"\s+|{UNSPACED}{{2}}") for name in cells}
    return [name for name, counts in breaks.items() if counts.mean() >= LEAST_SPACES]


def text_columns(rows: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    """The columns that these names or patterns stand for. With none, the wordy ones."""
    if patterns:
        return matching(rows, patterns)
    if not (names := wordy_columns(rows)):
        raise InputError("No column looks like free text. Name the text with `columns`.")
    return names


def texts_of(rows: pd.DataFrame, names: list[str]) -> pd.Series:
    """Each row's text: these columns, one to a line. A gap is empty."""
    require_columns(rows, names)
    first, *others = (rows[name].astype("str").fillna("") for name in names)
    return first.str.cat(others, sep="\n") if others else first


def corpus_of(data: Data, names: list[str], table: str | None) -> pd.Series:
    """The texts to learn from without labels: a side table's, or else the training rows'."""
    if table is not None and table not in data.tables:
        raise unknown("corpus", table, data.tables)
    return texts_of(data.rows if table is None else data.tables[table], names)


@dataclass(frozen=True)
class Words:
    """Texts as one run of lower-case words, each with its row and its place in that row."""

    distinct: pa.Array
    word: np.ndarray
    """Positions in `distinct`."""
    row: np.ndarray
    place: np.ndarray
    rows: int
    _spellings: dict = field(default_factory=dict)

    @classmethod
    def of(cls, texts: pd.Series | Sequence[str]) -> Self:
        split = pc.split_pattern_regex(pc.utf8_lower(pa.array(list(texts), pa.large_string())), BETWEEN_WORDS)
        flat = split.flatten()
        filled = pc.not_equal(flat, "")
        row, coded = pc.list_parent_indices(split).filter(filled).to_numpy(), flat.filter(filled).dictionary_encode()
        place = np.arange(len(row)) - np.searchsorted(row, np.arange(len(split)))[row]
        return cls(coded.dictionary, coded.indices.to_numpy(), row, place, len(split))

    def lists(self) -> list[list[str]]:
        spelt = self.distinct.to_numpy(zero_copy_only=False)[self.word]
        return [words.tolist() for words in np.split(spelt, np.searchsorted(self.row, np.arange(1, self.rows)))]

    def counts(self, amounts: np.ndarray | None = None) -> sparse.csr_array:
        """(rows, distinct words). Each occurrence counts for its amount, or for 1."""
        amounts = np.ones(len(self.word)) if amounts is None else amounts
        return tally(self.row, self.word, amounts, (self.rows, len(self.distinct)))

    def spellings(self, sizes: range) -> tuple[pa.Array, sparse.csr_array]:
        """The character n-grams of the distinct words, each padded with a space, and (words, n-grams) counts.

        A corpus has several times fewer distinct words than words, so this is where the time is saved.
        """
        if sizes not in self._spellings:
            space, nothing = (pa.scalar(text, pa.large_string()) for text in (" ", ""))
            padded = pc.binary_join_element_wise(space, self.distinct, space, nothing)
            lengths = pc.utf8_length(padded).to_numpy()
            longest_first = np.argsort(-lengths, kind="stable")
            padded, pieces, owners = padded.take(longest_first), [padded[:0]], [longest_first[:0]]
            at_least = np.bincount(lengths)[::-1].cumsum()[::-1]
            for size in sizes:
                for end in range(size, len(at_least)):
                    pieces.append(pc.utf8_slice_codeunits(padded[: at_least[end]], end - size, end))
                    owners.append(longest_first[: at_least[end]])
            coded = pa.concat_arrays(pieces).dictionary_encode()
            shape = len(padded), len(coded.dictionary)
            counts = tally(np.concatenate(owners), coded.indices.to_numpy(), np.ones(len(coded)), shape)
            self._spellings[sizes] = coded.dictionary, counts
        return self._spellings[sizes]


def tally(rows: np.ndarray, columns: np.ndarray, amounts: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """The sum of the amounts in each cell. The indices are 32-bit, as scikit-learn's solvers need."""
    some = amounts != 0
    cells = rows[some].astype(np.int32), columns[some].astype(np.int32)
    return sparse.csr_array((amounts[some].astype(np.float32), cells), shape)


def positions_in(vocabulary: pa.Array, terms: pa.Array) -> np.ndarray:
    """Where each term is in the vocabulary, or -1."""
    return pc.index_in(terms, vocabulary).fill_null(-1).to_numpy()
