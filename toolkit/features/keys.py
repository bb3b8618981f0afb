"""Numbering the combinations of values in some columns."""

import numpy as np
import pandas as pd

from toolkit.models.matrices import is_number, require_columns


def hashed(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """By value, so that 3 meets 3.0 and the order of a column's categories does not matter."""
    require_columns(rows, columns)
    alike = {name: rows[name].astype(np.float64) if is_number(rows[name]) else rows[name] for name in columns}
    return pd.util.hash_pandas_object(pd.DataFrame(alike), index=False).to_numpy()


class Keys:
    """Combinations seen in training are numbered from 0. All unseen ones get the last number, `size - 1`."""

    def __init__(self, rows: pd.DataFrame, columns: list[str]) -> None:
        self.columns, self.name = columns, " & ".join(columns)
        self.seen = pd.Index(pd.unique(hashed(rows, columns)))
        self.size = len(self.seen) + 1

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        return self.seen.get_indexer(hashed(rows, self.columns)) % self.size

    def sums(self, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The sum of each column of `values` under each key."""
        return np.column_stack([np.bincount(keys, column, self.size) for column in values.T])
