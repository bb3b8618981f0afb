"""From the target columns' cells to a task and its truth."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table.columns import as_type
from competitions.table.description import Description
from competitions.table.ids import whole_numbers
from toolkit.data import Task
from toolkit.errors import InputError
from toolkit.reading.cells import as_text, is_text, non_numbers, without_gaps

NO_AND_YES = pa.array(["no", "yes", "n", "y"])
MOST_EXACT_DIGITS = 15


def numbers_or_none(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """True and yes count as 1."""
    if not is_text(cells) or not len(non_numbers(distinct := pc.unique(cells))):
        return as_type("", cells, "number")
    if not pc.all(pc.is_in(without_gaps(distinct).drop_null(), NO_AND_YES)).as_py():
        return None
    return pc.bit_wise_and(pc.index_in(without_gaps(cells), NO_AND_YES), 1).cast(pa.float64())


def labels_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """As they were typed. Among numbers, or yes and no, NA is a gap, and 1.0 or YES takes the usual spelling."""
    cells = as_text(cells)
    counts = pc.value_counts(cells.drop_null())
    spellings = counts.field("values").take(pc.array_sort_indices(counts.field("counts"), "descending"))
    meanings = numbers_or_none(pa.chunked_array([spellings]))
    if meanings is None or len(pc.unique(meanings).drop_null()) < 2:
        return cells
    if pc.max(pc.abs(meanings)).as_py() >= 10**MOST_EXACT_DIGITS:
        return cells
    usual = spellings.take(pc.index_in(meanings, meanings.combine_chunks(), skip_nulls=True))
    return usual.take(pc.index_in(cells, spellings))


def distinct_labels(cells: pa.ChunkedArray) -> list[str]:
    labels = pc.unique(labels_of(cells)).drop_null().to_pylist()
    return list(Task.of(pd.DataFrame({"label": labels}), "classification").classes)


def truth_of(table: Description, train: pa.Table) -> pd.DataFrame:
    """A line for each training row, with gaps where it has no target."""
    if table.kind == "classification":
        labels = labels_of(train[table.targets[0]])
        numbers = whole_numbers(labels)
        return pa.table({table.targets[0]: labels if numbers is None else numbers}).to_pandas()
    if table.lists_labels:
        lists = as_text(train[table.targets[0]]).to_pandas().str.replace(r"\s+", " ", regex=True)
        return lists.str.get_dummies(" ", np.float32).where(lists.notna())
    truth = pa.table({name: _numbers(name, train[name]) for name in table.targets}).to_pandas()
    values = truth.to_numpy()
    wrong = np.isinf(values) if table.kind == "regression" else ~(np.isin(values, (0, 1)) | np.isnan(values))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        rule = "finite" if table.kind == "regression" else "0 or 1, as one of several labels"
        raise InputError(
            f"{truth.columns[column]} must be {rule}, but row {row + 1} has {values[row, column]:g}. "
            "Mend that cell, or check --metric."
        )
    return truth.clip(lower=0) if table.clipped else truth


def _numbers(name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return as_type(name, cells, "number") if (numbers := numbers_or_none(cells)) is None else numbers


def task_of(table: Description, truth: pd.DataFrame) -> Task:
    """Grades are in their order, and the positive class is the second."""
    task = Task.of(truth, table.kind)
    if task.classes and table.grades:
        return Task(task.kind, task.targets, tuple(sorted(task.classes, key=lambda one: table.grades.index(str(one)))))
    return Task(task.kind, task.targets, tuple(sorted(task.classes, key=lambda label: str(label) == table.positive)))
