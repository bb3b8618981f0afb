"""How the test rows were set apart from the training ones, so that folds can be set apart in the same way."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.columns import as_type
from competitions.table.description import Description
from competitions.table.files import D
from toolkit.reading.cells import as_text
from toolkit.reading.dates import ORDERS

LEAST_EARLIER, FEWEST_TIMES = 0.95, 10
"""The share of training rows that come before every test row, and the distinct times that forward folds need."""
FEWEST_GROUPS, LEAST_SHARED, LARGEST_GROUP, MOST_SEEN = 20, 0.9, 0.25, 0.05
GLANCE, LASTING = 2000, 0.5


def with_split(table: D, train: pa.Table, test: pa.Table) -> D:
    """With neither a time nor a group given: a date whose test values come later, or else groups that test lacks."""
    time, group = table.time, table.group
    if time is None and not group:
        shares = {
            name: _share_earlier(table, name, train, test) for name, kind in table.features.items() if kind in ORDERS
        }
        time = max((name for name in shares if shares[name] >= LEAST_EARLIER), key=shares.__getitem__, default="")
    if group is None and not time:
        counts = {
            name: _unseen_groups(table, name, train, test) for name, kind in table.features.items() if kind != "number"
        }
        group = max((name for name in counts if counts[name]), key=counts.__getitem__, default="")
    return replace(table, time=time or "", group=group or "")


def with_lasting_group(table: D, train: pa.Table, test: pa.Table) -> D:
    """Folds that held such groups out would have little left to train on, and be nothing like the test."""
    if not (table.time and table.group and table.group in train.column_names and table.group in test.column_names):
        return replace(table, group_lasts=False)
    ours, theirs = (as_text(rows[table.group]) for rows in (train, test))
    return replace(table, group_lasts=pc.mean(pc.is_in(ours, pc.unique(theirs).drop_null())).as_py() > LASTING)


def group_numbers(table: Description, rows: pa.Table) -> np.ndarray:
    """A row with no group is a group of its own."""
    cells = _groups(table, table.group or "", rows)
    codes = pc.index_in(cells, pc.unique(cells).drop_null()).fill_null(-1).to_numpy()
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _typed(table: Description, name: str, rows: pa.Table) -> pa.ChunkedArray:
    kind = table.columns[name]
    return as_type(name, rows[name], "text" if kind == "category" else kind, table.gaps.get(name, ()))


def _groups(table: Description, name: str, rows: pa.Table) -> pa.ChunkedArray:
    cells = _typed(table, name, rows) if name in table.columns else rows[name]
    return pc.floor_temporal(cells, unit="day") if pa.types.is_timestamp(cells.type) else cells


def _share_earlier(table: Description, name: str, train: pa.Table, test: pa.Table) -> float:
    times, later = _typed(table, name, train), _typed(table, name, test)
    if times.null_count or later.null_count or len(pc.unique(times)) < FEWEST_TIMES:
        return 0.0
    return pc.mean(pc.less(times, pc.min(later))).as_py()


def _unseen_groups(table: Description, name: str, train: pa.Table, test: pa.Table) -> int:
    """How many groups of training rows the column makes, if test rows hardly ever belong to them. Else 0."""
    if _share_seen(table, name, train.slice(0, GLANCE), test.slice(0, GLANCE)) > 0.5:  # most columns, and quickly
        return 0
    if _share_seen(table, name, train, test) > MOST_SEEN:
        return 0
    values = _groups(table, name, train)
    sizes = pc.value_counts(values.drop_null()).field("counts").to_numpy()
    are_groups = len(sizes) >= FEWEST_GROUPS and sizes[sizes > 1].sum() >= LEAST_SHARED * len(train)
    return len(sizes) if are_groups and sizes.max() <= LARGEST_GROUP * len(train) else 0


def _share_seen(table: Description, name: str, train: pa.Table, test: pa.Table) -> float:
    """Of the test rows, those whose value training has too, or that have none."""
    values, others = pc.unique(_groups(table, name, train)), _groups(table, name, test)
    return pc.mean(pc.or_(pc.is_null(others), pc.is_in(others, values))).as_py()
