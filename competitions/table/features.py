"""Which columns the models learn from, as what types, and why the others take no part."""

import re
from dataclasses import replace

import pyarrow as pa

from competitions.table.columns import TEXTS, type_of
from competitions.table.description import ColumnType, Description
from competitions.table.files import D
from competitions.table.ids import carries_information
from competitions.table.sides import Sides
from toolkit.errors import InputError, unknown
from toolkit.reading.dates import ORDERS

SAVED_INDEX = re.compile(r"^(Unnamed: \d+)?$")


def with_features(table: D, sides: Sides) -> D:
    """Settles `columns`, `gaps`, `joins` and `unused`."""
    _check_names(table, sides.train.column_names, sides.test.column_names)
    in_train, in_test = _candidates(table, sides.train), _candidates(table, sides.test)
    shared, known = set(in_train) & set(in_test), sides.dates | table.columns
    columns, gaps = {}, dict(table.gaps)
    for name in sides.train.column_names:
        if name in sides.dates or (name in shared and name in known):
            columns[name] = known[name]
        elif name in shared:
            kind, strays = type_of(name, [sides.train[name], sides.test[name]])
            if not _only_names_rows(table, name, kind, sides.train[name]):
                columns[name] = kind
                gaps |= {name: strays} if strays else {}
    reasons = {name: "only in training" for name in in_train if name not in shared and name != table.group}
    reasons |= {name: "only in test" for name in in_test if name not in shared and name not in table.keys}
    table = replace(table, columns=columns, gaps=gaps, joins=sides.joins, unused=_by_reason(reasons | sides.unused))
    _check_features(table)
    return table


def _candidates(table: Description, cells: pa.Table) -> list[str]:
    taken = {*table.targets, table.weight, *table.drop} - {table.time}
    return [name for name in cells.column_names if name not in taken and not SAVED_INDEX.match(name)]


def _only_names_rows(table: Description, name: str, kind: ColumnType, cells: pa.ChunkedArray) -> bool:
    """As a group's name does, or a serial number or hash for an id."""
    if kind in ORDERS or name == table.time:
        return False
    return name == table.held_group or ([name] == table.keys and not carries_information(cells))


def _by_reason(reasons: dict[str, str]) -> dict[str, list[str]]:
    return {why: [name for name in reasons if reasons[name] == why] for why in dict.fromkeys(reasons.values())}


def _check_names(table: Description, train: list[str], test: list[str]) -> None:
    roles = {"--group": table.group, "--time": table.time, "data.weight": table.weight}
    lists = {"data.columns": list(table.columns), "data.gaps": list(table.gaps), "data.drop": table.drop}
    for setting, names in ({setting: [name] for setting, name in roles.items() if name} | lists).items():
        known = {*train, *(test if setting == "data.drop" else [])}
        if missing := [name for name in names if name not in known]:
            raise InputError(f"{setting}: {unknown('column', missing[0], train)}")
    if table.time and table.time not in test:
        raise InputError(f"--time: {table.test_file} has no {table.time}. Give a column that both files have.")
    if twice := [name for name in table.targets if name in (*roles.values(), *table.keys)]:
        raise InputError(f"{twice[0]} is the target, so it can have no other role. Check --target.")


def _check_features(table: Description) -> None:
    if table.time and table.columns[table.time] in TEXTS:
        raise InputError(f"--time: {table.time} holds neither dates nor numbers throughout. Mend it, or give another.")
    if not table.features:
        raise InputError(
            f"{table.train_file} and {table.test_file} share no column to learn from. Check that they belong together."
        )
