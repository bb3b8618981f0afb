"""How unlabelled rows reach a model: its setting `unlabelled` names a side table, and `test` is the run's test rows."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError, unknown
from toolkit.models.base import Model, layers
from toolkit.models.matrices import require_columns

TEST, TEST_MEDIA = "test", "test media"


def _tables_read(model: Model) -> set[str]:
    return {name for layer in layers(model) if isinstance(name := getattr(layer, "unlabelled", None), str)}


def reads_test_rows(model: Model) -> bool:
    """If so, its fits depend on those rows, which belong in their key."""
    return TEST in _tables_read(model)


def with_test_rows(tables: Callable[[], tuple[Data, Data | None]]) -> tuple[Data, Data | None]:
    """The training and test data, with the test rows as a side table of the first."""
    data, test = tables()
    if test is None:
        return data, test
    media = {} if test.media is None else {TEST_MEDIA: test.media}
    return replace(data, tables={TEST: test.rows, **media, **data.tables}), test


def unlabelled_rows(data: Data, name: str) -> Data:
    """A side table's rows, under the data's own columns."""
    if name == TEST and name not in data.tables:
        raise InputError("This model learns from the test rows too, and there are none. Give them as `test`.")
    if name not in data.tables:
        raise unknown("table of unlabelled rows", name, [TEST, *data.tables])
    require_columns(rows := data.tables[name], list(data.rows))
    rows, media = (rows, data.tables.get(TEST_MEDIA)) if name == TEST else (rows.reset_index(drop=True), None)
    return replace(data.unlabelled(), rows=rows[data.rows.columns], media=media, time=None)


def with_unlabelled_featured(
    model: Model, data: Data, featured: Data, transform: Callable[[pd.DataFrame], pd.DataFrame]
) -> Data:
    """`featured`, once the unlabelled rows that the model reads have been through the same steps as `data`."""
    tables = {name: transform(unlabelled_rows(data, name).rows) for name in _tables_read(model)}
    return replace(featured, tables={**featured.tables, **tables}) if tables else featured
