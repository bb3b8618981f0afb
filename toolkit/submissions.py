"""Submissions: joined to the sample file by id and column name, and checked before they are written."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from toolkit.errors import InputError, listing
from toolkit.reading.layout import SEPARATORS
from toolkit.reading.tables import read_columns, read_table
from toolkit.settings import at
from toolkit.store import atomically


def join_to_sample(answers: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
    """The sample's rows and columns, filled in. `answers` is indexed by id, and the sample's first column is the id."""
    key, *columns = sample.columns
    if missing := [name for name in columns if name not in answers.columns]:
        raise InputError(f"there are no answers for the columns {listing(missing)}, which the sample has.")
    ids, wanted = pd.Index(answers.index.astype("str").str.strip()), pd.Index(sample[key].astype("str").str.strip())
    if not ids.is_unique:
        raise InputError(f"the ids {listing(ids[ids.duplicated()].unique())} repeat. Keep one row for each.")
    filled = (
        answers[columns].iloc[slice(None) if ids.equals(wanted) else _positions(ids, wanted)].set_axis(sample.index)
    )
    check_values(filled.set_axis(wanted))
    return pd.concat([sample[[key]], filled], axis=1)


def _positions(ids: pd.Index, wanted: pd.Index) -> np.ndarray:
    if (absent := (positions := ids.get_indexer(wanted)) < 0).any():
        raise InputError(f"there are no answers for the ids {listing(wanted[absent])}, which the sample has.")
    if len(extra := ids.difference(wanted, sort=False)):
        raise InputError(f"the ids {listing(extra)} are not in the sample. Use files from one download.")
    return positions


def check_values(answers: pd.DataFrame) -> None:
    """Refuse a missing or infinite value."""
    numbers = answers.select_dtypes("number")
    for frame, wrong in ((answers, answers.isna().to_numpy()), (numbers, np.isinf(numbers.to_numpy(float)))):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(f"{frame.columns[column]} is missing or infinite for the id {answers.index[row]!r}.")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Cells are quoted only if some need it."""
    with atomically(path) as partial:
        try:
            options = csv.WriteOptions(quoting_style="none", quoting_header="none")
            csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), partial, options)
        except pa.ArrowInvalid:
            frame.to_csv(partial, index=False, lineterminator="\n")


def write_submission(path: str | Path, answers: pd.DataFrame, sample: pd.DataFrame | str | Path) -> int:
    """Write `answers`, indexed by id, in the sample's shape. Gives the number of rows."""
    with at(Path(path).name):
        frame = join_to_sample(
            answers, sample if isinstance(sample, pd.DataFrame) else read_table(Path(sample), exact=True)
        )
    write_csv(Path(path), frame)
    return len(frame)


def read_submission(path: Path, header: list[str]) -> pd.DataFrame:
    """A submission's cells as they were typed. A platform forgives nothing in the header, so neither does this."""
    frame = read_columns(path, exact=True).to_pandas()
    with path.open(encoding="utf-8-sig") as file:
        first_line = file.readline().rstrip("\n").replace('"', "")
    if first_line != ",".join(header):
        hint = "" if "," in first_line or not set(first_line) & set(SEPARATORS) else ", with commas between"
        raise InputError(f"{path.name}: the first line must be {listing(header)}{hint}, but is {first_line[:80]!r}.")
    return frame


def check_submission(
    path: Path,
    sample: pd.DataFrame,
    labels: Collection[str] = (),
    bounds: tuple[float, float] | None = None,
    keys: list[str] | None = None,
) -> int:
    """Refuse what a platform would. Values are among `labels`, or numbers within `bounds`, where those are given.

    `keys` are the columns that hold no answers, if that is not just the first.
    """
    frame = read_submission(path, list(sample.columns))
    with at(path.name):
        if keys is None:
            keys = [sample.columns[0]]
            join_to_sample(frame.set_index(keys), sample)
        if len(frame) != len(sample):
            raise InputError(f"there are {len(frame):,} rows, but the sample has {len(sample):,}. Answer each once.")
        if any(frame[key].tolist() != sample[key].tolist() for key in keys):
            raise InputError("the ids are not in the sample's order, or not spelt as there. Write them as it does.")
        cells = frame.drop(columns=keys).set_axis(frame[keys[0]] if keys else frame.index + 1)
        right, rule = _rule(cells, labels, bounds)
        if not right.all(axis=None):
            row, column = np.argwhere(~right.to_numpy())[0]
            raise InputError(
                f"{cells.columns[column]} is {cells.iat[row, column]!r} for {cells.index[row]!r}. It must be {rule}."
            )
    return len(frame)


def _rule(cells: pd.DataFrame, labels: Collection[str], bounds: tuple[float, float] | None) -> tuple[pd.DataFrame, str]:
    """Which cells are right, and the rule in words."""
    if labels:
        return cells.isin(list(labels)), f"one of {listing(labels, 10)}"
    numbers = cells.apply(pd.to_numeric, errors="coerce")
    if bounds is None:  # a sample's placeholder 0 may stand for text, so the column's own majority tells its kind
        is_text = numbers.notna().mean() < 0.5
        filled = cells.apply(lambda column: ~column.str.strip().str.lower().isin(["", "nan"]))
        return np.isfinite(numbers) | (filled & is_text), "filled in, and finite"
    within = f" from {bounds[0]:g} to {bounds[1]:g}" if np.isfinite(bounds).any() else ""
    return np.isfinite(numbers) & (numbers >= bounds[0]) & (numbers <= bounds[1]), f"a finite number{within}"
