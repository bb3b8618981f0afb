"""From a download, and whatever the user has said, to a whole description."""

import re
from dataclasses import replace

import pyarrow as pa

from competitions.table.columns import TEXTS, type_of
from competitions.table.description import Description
from competitions.table.files import D, path_of, with_files
from competitions.table.ids import carries_information, with_id
from competitions.table.rows import labelled
from competitions.table.sheets import header, sample_sheet, sheet
from competitions.table.sides import Sides
from competitions.table.targets import with_kind, with_labels, with_target
from toolkit.errors import InputError, unknown
from toolkit.metrics.metric import Metric
from toolkit.reading.dates import ORDERS
from toolkit.reading.download import Download
from toolkit.reading.layout import spelt_as
from toolkit.reading.room import check_room

SAVED_INDEX = re.compile(r"^(Unnamed: \d+)?$")
MOST_LIKELY_TARGETS = 5


def described(table: D, download: Download, metric: Metric | None) -> D:
    table = with_files(table, download)
    check_room([path_of(download, file) for file in (table.train_file, table.labels_file, table.test_file) if file])
    names = [
        name for file in (table.train_file, table.labels_file) if file for name in header(download, file, table.names)
    ]
    test_names = header(download, table.test_file, [*names, *table.names])
    table = _with_lists_parted(table, [*names, *test_names])
    spellings, text = [*names, *table.names], _likely_text(table, download, names, test_names, metric)
    test = sheet(download, table.test_file, spellings, text)
    table = with_id(table, download, test, names)
    train = labelled(table, download, spellings, [*text, *(table.keys if len(table.keys) == 1 else [])])
    sample = sample_sheet(download, table.sample_file).drop_columns(table.sample_id) if table.sample_file else None
    if sample is not None and not sample.num_columns:
        raise InputError(f"{table.sample_file} has no column to fill in. Download it again.")
    table = with_target(table, train, _spare(table, train, test), sample.column_names if sample else [])
    table = with_kind(table, train, sample, metric)
    if table.kind == "classification" or table.submit == "labels":
        train = labelled(table, download, spellings, table.targets[:1] * (table.kind != "multilabel"))
    sides = Sides(table := with_labels(table, train, sample, metric), download, train, test)
    sides.join_all()
    return _with_columns(table, sides)


def _with_lists_parted(table: D, known: list[str]) -> D:
    """`a,b` is two columns, unless one is called so."""

    def parted(names: list[str] | None) -> list[str] | None:
        if names is None:
            return None
        parts = [part.strip() for name in names for part in ([name] if name in known else name.split(","))]
        return list(dict.fromkeys(spelt_as(parts, known)))

    return replace(table, id=parted(table.id), target=parted(table.target), drop=parted(table.drop) or [])


def _likely_text(
    table: Description, download: Download, train: list[str], test: list[str], metric: Metric | None
) -> list[str]:
    """Ids and labels keep their spelling. Guessing them from the headers saves parsing a file twice."""
    key = spelt_as(header(download, table.sample_file)[:1], test) if table.sample_file else []
    labels = table.targets or list(set(train) - set(test))
    are_labels = metric and metric.kinds not in ((), ("regression",)) and len(labels) <= MOST_LIKELY_TARGETS
    declared = [name for name, kind in table.columns.items() if kind in TEXTS]
    return [*(table.keys or key), *(labels if are_labels else []), *declared]


def _spare(table: Description, train: pa.Table, test: pa.Table) -> list[str]:
    """The training columns that could be targets: the test file lacks them, or leaves them empty."""
    filled = {
        name for name, cells in zip(test.column_names, test.columns, strict=True) if cells.null_count < len(cells)
    }
    taken = {
        *filled,
        table.group,
        table.time,
        table.weight,
        *table.drop,
        *table.keys,
        *spelt_as(table.sample_id or [], train.column_names),
    }
    spare = [name for name in train.column_names if name not in taken and not SAVED_INDEX.match(name)]
    return [name for name in spare if name not in test.column_names] or spare


def _with_columns(table: D, sides: Sides) -> D:
    train, test = sides.train, sides.test
    _check_names(table, train.column_names, test.column_names)
    roles = {*table.targets, table.weight, *table.drop, table.group} - {table.time}
    in_train, in_test = (
        [name for name in cells.column_names if name not in roles and not SAVED_INDEX.match(name)]
        for cells in (train, test)
    )
    shared, columns, gaps = set(in_train) & set(in_test), dict(sides.dates), dict(table.gaps)
    for name in filter(shared.__contains__, in_train):
        if name in table.columns or name in sides.dates:
            columns[name] = table.columns.get(name) or sides.dates[name]
            continue
        kind, strays = type_of(name, [train[name], test[name]])
        is_bare_id = (
            [name] == table.keys and name != table.time and kind not in ORDERS and not carries_information(train[name])
        )
        if not is_bare_id:
            columns[name] = kind
            gaps |= {name: strays} if strays else {}
    table = replace(table, columns={name: columns[name] for name in train.column_names if name in columns}, gaps=gaps)
    _check_features(table)
    reasons = dict.fromkeys((name for name in in_train if name not in shared), "only in training")
    reasons |= dict.fromkeys(
        (name for name in in_test if name not in shared and name not in table.keys), "only in test"
    )
    reasons |= sides.unused
    unused = {why: [name for name in reasons if reasons[name] == why] for why in dict.fromkeys(reasons.values())}
    return replace(table, joins=sides.joins, unused=unused)


def _check_names(table: Description, train: list[str], test: list[str]) -> None:
    settings = {
        "--group": [table.group],
        "--time": [table.time],
        "data.weight": [table.weight],
        "data.columns": table.columns,
    }
    for setting, names in {**settings, "data.drop": table.drop, "data.gaps": table.gaps}.items():
        known = {"", *train, *(test if setting == "data.drop" else [])}
        if missing := [name for name in names if name not in known]:
            raise InputError(f"{setting}: {unknown('column', missing[0], train)}")
    if table.time and table.time not in test:
        raise InputError(f"--time: {table.test_file} has no {table.time}. Give a column that both files have.")
    if twice := {table.group, table.time, table.weight, *table.keys}.intersection(table.targets):
        raise InputError(f"{twice.pop()} is the target, so it can have no other role. Check --target.")


def _check_features(table: Description) -> None:
    if table.columns.get(table.time) in TEXTS:
        raise InputError(
            f"--time: {table.time} holds neither dates nor numbers throughout. Mend it, or give another column."
        )
    if not table.features:
        raise InputError(
            f"{table.train_file} and {table.test_file} share no column to learn from. Check that they belong together."
        )
