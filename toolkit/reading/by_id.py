"""Files from other people that are about our rows: their predictions, and their folds."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError, listing
from toolkit.folds import TRAIN, UNUSED, VALID, Folds
from toolkit.reading.layout import spelt_as
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.store import DAMAGED, read_frame

FOLD = "fold"


def read_by_id(
    path: Path, data: Data, text: Collection[str] = (), numbers: Collection[str] = (), spellings: Collection[str] = ()
) -> pd.DataFrame:
    """A table under these rows' own ids, which may repeat. The other arguments are those of `read_table`."""
    frame = read_table(path, text=[_key(data), *text], numbers=numbers, spellings=spellings).set_index(_key(data))
    with at(path.name):
        if frame.index.hasnans:
            raise InputError(f"row {frame.index.isna().argmax() + 1} has no {_key(data)}. Fill it in, or remove it.")
        positions = data.ids.astype("str").get_indexer(frame.index)
        if len(strangers := frame.index[positions < 0].unique()):
            raise InputError(f"the ids {listing(strangers)} are unknown here. Use the download's own.")
    return frame.set_axis(data.ids[positions])


def read_folds(path: Path, data: Data) -> Folds:
    """From a column `fold`, or from each row's role in `fold_0`, `fold_1` and so on. Other ids are passed over."""
    is_parquet = path.suffix.lower() == ".parquet"
    frame = _from_parquet(path, data) if is_parquet else read_table(path, key=_key(data), spellings=[FOLD])
    with at(path.name):
        check_unique(frame.index)
        positions = data.ids.astype("str").get_indexer(frame.index.astype("str"))
        frame = frame[positions >= 0].set_axis(data.ids[positions[positions >= 0]])
        if FOLD in frame:
            check_numbers(frame[[FOLD]])
            return Folds.from_column(frame[FOLD]).on(data)
        roles = frame.filter(regex=rf"(?i)^{FOLD}[_ ]\d+$")
        if roles.columns.empty or not roles.isin([UNUSED, TRAIN, VALID]).all(axis=None):
            raise InputError("there is no column `fold`. Add it, with the fold that validates each row.")
        return (Folds.from_roles(roles) if len(roles) else Folds(roles.index, ())).on(data)


def check_unique(ids: pd.Index) -> None:
    if not ids.is_unique:
        raise InputError(f"the ids {listing(ids[ids.duplicated()].unique())} repeat. Keep one row each.")


def check_numbers(frame: pd.DataFrame) -> None:
    if len(words := frame.select_dtypes(exclude=["number", "bool"]).columns):
        cells = frame[words[0]]
        key = (pd.to_numeric(cells, errors="coerce").isna() & cells.notna()).idxmax()
        raise InputError(f"{cells.name} is {cells[key]!r} for the id {str(key)!r}. It must be a number.")


def _from_parquet(path: Path, data: Data) -> pd.DataFrame:
    """A run's own file has the ids as its index, and a format to check."""
    try:
        frame = read_frame(path)
    except DAMAGED:
        raise InputError(f"{path} is missing or damaged. Give a run's folds.parquet, or a CSV.") from None
    frame.columns = spelt_as(list(map(str, frame.columns)), [_key(data), FOLD])
    if _key(data) in frame:
        return frame.set_index(_key(data))
    if data.ids.name and not frame.index.name:
        raise InputError(f"{path.name} has no column {_key(data)!r}. Add each row's id under that name.")
    return frame


def _key(data: Data) -> str:
    return str(data.ids.name or "id")
