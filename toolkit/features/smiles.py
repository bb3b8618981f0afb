"""From a column of SMILES to arrays. Within a run each string is worked on once, whatever the fold or model."""

import random
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from toolkit import store
from toolkit.errors import InputError, listing
from toolkit.features import chemistry
from toolkit.fingerprint import fingerprint
from toolkit.memo import remembered

SHARDS = 16
T = TypeVar("T")


def smiles_column(rows: pd.DataFrame, column: str) -> str | None:
    """The column of this name in any letter case, or None where the SMILES are the ids."""
    names = [column] if column in rows else [name for name in rows if name.casefold() == column.casefold()]
    if not names and str(rows.index.name).casefold() != column.casefold():
        raise InputError(
            f"There is no column {column!r} of SMILES among {listing(rows.columns)}. "
            "Name it with `column`, and give earlier molecule steps `keep: true`."
        )
    return names[0] if names else None


def smiles_of(rows: pd.DataFrame, column: str) -> list[str]:
    name = smiles_column(rows, column)
    return [cell.strip() if isinstance(cell, str) else "" for cell in (rows.index if name is None else rows[name])]


def each_molecule(job: Callable[[str], T], smiles: Sequence[str]) -> list[T]:
    """What `job` gives for each string, from the run's cache where it is there."""

    def work(new: list[str]) -> list[T]:
        return [job(text) for text in new]

    if (cache := store.cache_folder()) is None:
        known = remembered(None, smiles, work)
        return [known[text] for text in smiles]
    shards, folder, known = defaultdict(set), cache / "molecules" / fingerprint(job), {}
    for text in smiles:
        shards[zlib.crc32(text.encode()) % SHARDS].add(text)
    # Workers that want the same molecules take the shards in different orders, and so share the work out.
    for shard in random.Random().sample(list(shards), len(shards)):
        known |= remembered(folder / f"{shard}.pkl", shards[shard], work, lambda path: _read(path, path.stat().st_size))
    return [known[text] for text in smiles]


@lru_cache(maxsize=8 * SHARDS)
def _read(path: Path, size: int) -> dict[str, Any]:
    """A shard only grows, so its size tells whether this process has read it already."""
    return store.read_object(path)


def parses(smiles: Sequence[str]) -> np.ndarray:
    return np.array([name is not None for name in each_molecule(chemistry.identity, smiles)], bool)


def count_unparsed(smiles: Sequence[str], column: str) -> dict[str, Any]:
    """For a fit's details. A column in which most strings fail is taken to be the wrong one."""
    failed = np.asarray(smiles, object)[~parses(smiles)]
    if 2 * len(failed) > len(smiles):
        raise InputError(f"Most of {column!r} is not SMILES, such as {listing(failed, 3)}. Name the right `column`.")
    return {"unparsed SMILES": len(failed)} if len(failed) else {}  # or an inner 0 would hide a wrapper's count


def molecule_groups(smiles: Sequence[str]) -> list[str]:
    """Groups for folds, in which all spellings and stereoisomers of a molecule are one."""
    return [name or text for name, text in zip(each_molecule(chemistry.identity, smiles), smiles, strict=True)]


def descriptor_matrix(smiles: Sequence[str], library: chemistry.Library, names: Sequence[str] = ()) -> pd.DataFrame:
    columns = chemistry.calculator(library, tuple(names)).names
    found = each_molecule(partial(chemistry.descriptors, library, tuple(names)), smiles)
    gap = np.full(len(columns), np.nan, np.float32)
    values = np.array([gap if one is None else one for one in found], np.float32).reshape(len(smiles), len(columns))
    return pd.DataFrame(values, columns=columns, copy=False)


class Counts:
    """Count fingerprints as sparse matrices, with a column for each fragment of the training molecules."""

    def __init__(self, kind: chemistry.Fingerprint) -> None:
        self.kind = kind

    def fit(self, smiles: Sequence[str]) -> sparse.csr_array:
        """The commonest fragments come first."""
        owners, ids, counts = self._entries(smiles)
        distinct, molecules = np.unique(ids, return_counts=True)
        self.ids = pd.Index(distinct[np.argsort(-molecules, kind="stable")])
        return sparse.csr_array((counts, (owners, self.ids.get_indexer(ids))), (len(smiles), len(self.ids)))

    def transform(self, smiles: Sequence[str]) -> tuple[sparse.csr_array, np.ndarray]:
        """The known fragments' counts, and each molecule's total with the unknown ones."""
        owners, ids, counts = self._entries(smiles)
        known = (columns := self.ids.get_indexer(ids)) >= 0
        matrix = sparse.csr_array((counts[known], (owners[known], columns[known])), (len(smiles), len(self.ids)))
        return matrix, np.bincount(owners, counts, len(smiles)).astype(np.float32)

    def _entries(self, smiles: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        nothing = np.empty((2, 0), np.uint64)
        found = each_molecule(partial(chemistry.fragments, self.kind), smiles)
        blocks = [nothing if one is None else one for one in found]
        ids, counts = np.hstack([nothing, *blocks])
        return np.repeat(np.arange(len(smiles)), [one.shape[1] for one in blocks]), ids, counts.astype(np.float32)
