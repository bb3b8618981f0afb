"""Numbering the combinations of values in some columns."""

import numpy as np
import pandas as pd

from toolkit.models.matrices import is_number, require_columns

MIXER, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Hashes(dict[str, np.ndarray]):
    """Each column's cells as hashes, worked out once for all the crosses that use them."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows = rows

    def __missing__(self, name: str) -> np.ndarray:
        """By value, so that 3 meets 3.0 and the order of a column's categories does not matter."""
        require_columns(self.rows, [name])
        codes, values = pd.factorize(self.rows[name])
        alike = values.to_numpy(np.float64) + 0.0 if is_number(values.dtype) else values.astype("str").to_numpy(object)
        self[name] = np.append(pd.util.hash_array(alike, categorize=False), MIXER)[codes]
        return self[name]

    def crossed(self, columns: list[str]) -> np.ndarray:
        mixed = self[columns[0]] if columns else np.zeros(len(self.rows), np.uint64)
        for name in columns[1:]:
            mixed = (mixed ^ (mixed >> HALF)) * MIXER + self[name]
        return mixed


def hashes_of(rows: pd.DataFrame | Hashes) -> Hashes:
    return rows if isinstance(rows, Hashes) else Hashes(rows)


class Keys:
    """Combinations seen in training are numbered from 0. All unseen ones get the last number, `size - 1`."""

    def __init__(self, rows: pd.DataFrame | Hashes, columns: list[str], least_rows: int = 1) -> None:
        self.columns, self.name = columns, " & ".join(columns)
        numbers, seen = pd.factorize(hashes_of(rows).crossed(columns))
        self.seen = pd.Index(seen[np.bincount(numbers) >= least_rows])
        self.size = len(self.seen) + 1

    def __call__(self, rows: pd.DataFrame | Hashes) -> np.ndarray:
        return self.seen.get_indexer(hashes_of(rows).crossed(self.columns)) % self.size

    def sums(self, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sum of each column of `values` under each key."""
        return np.column_stack([np.bincount(keys, column, self.size) for column in values.T])
