"""Finding which of a download's other tables join the rows, and on which keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from competitions.table import files
from competitions.table.columns import type_of
from competitions.table.description import ColumnType, Description, Join
from competitions.table.joins import comparable, joined, matched
from competitions.table.sheets import header, release, sheet
from toolkit.errors import InputError
from toolkit.reading.dates import ORDERS
from toolkit.reading.download import Download
from toolkit.reading.layout import plain
from toolkit.reading.room import footprint, memory

MOST_KEYS, MOST_KEY_CHOICES = 4, 8
MOST_JUDGED_ROWS, MOST_MEMORY = 50_000, 0.5
LEAST_TEST_COVER = 0.5
"""Of the share of training rows that a table covers. Below it, a model would lean on what the test rows lack."""


@dataclass
class Sides:
    """Joins one table after another, so that a key may come from an earlier one."""

    table: Description
    download: Download
    train: pa.Table
    test: pa.Table
    dates: dict[str, ColumnType] = field(default_factory=dict)
    joins: list[Join] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    """Each file that takes no part, and why."""

    def join_all(self) -> None:
        waiting = self._candidates()
        for given in self.table.joins or []:
            self._add(given)
        while self.table.joins is None and (join := self._next(waiting)):
            self._add(join)
            del waiting[join.file]
        earlier = {name: why for why, names in (self.table.unused or {}).items() for name in names}
        reasons = {file: earlier.get(file, "not joined") for file in waiting} | self.unused
        used = {join.file for join in self.joins}
        self.unused = {file: why for file, why in sorted(reasons.items()) if file not in used}
        release(self.download, *self.unused, *(waiting.get(file) for file in self.unused))

    def _next(self, waiting: dict[str, str]) -> Join | None:
        """Summaries come last: another table may yet bring the key that names a line."""
        summaries = []
        for join in filter(None, (self._find(*pair) for pair in waiting.items())):
            if not join.summarise:
                return join
            summaries.append(join)
        return next(iter(summaries), None)

    def _candidates(self) -> dict[str, str]:
        """Each other table, with the test rows' own copy of it if there is one."""
        named = filter(
            None, (self.table.train_file, self.table.labels_file, self.table.test_file, self.table.sample_file)
        )
        main = {files.path_of(self.download, file) for file in named}
        others = [file for file in files.tables_in(self.download) if self.download.root / file not in main]
        others = [file for file in others if not files.is_submission(file) and not files.is_prose(file)]
        twins = {first: second for first in others for second in others if files.are_twins(first, second)}
        self.unused |= {file: "may hold answers" for file in others if self._may_hold_answers(file)}
        return {file: twins.get(file, "") for file in others if file not in (*twins.values(), *self.unused)}

    def _header(self, file: str, spellings: list[str]) -> list[str]:
        """Of prose or an archive of pictures, none."""
        try:
            return header(self.download, file, spellings)
        except InputError:
            return []

    def _may_hold_answers(self, file: str) -> bool:
        if files.holds_test_answers(file) or files.LABELS.intersection(files.words(file)):
            return True
        return bool(set(self.table.targets) & set(self._header(file, self.table.targets)))

    def _add(self, join: Join) -> None:
        self._note_dates(join.file, join.keys)
        self.joins.append(join)
        self.train = joined(self.train, self.download, join, False, self.dates)
        self.test = joined(self.test, self.download, join, True, self.dates)

    def _note_dates(self, file: str, keys: dict[str, str]) -> None:
        side = sheet(self.download, file, list(keys.values()))
        for name, key in keys.items():
            if self.dates.get(name, "date") == "date" and name in self.train.column_names and key in side.column_names:
                parts = [rows[name] for rows in (self.train, self.test) if name in rows.column_names]
                declared = self.table.columns.get(name)
                kind, gaps = (declared, self.table.gaps.get(name)) if declared else type_of(name, [*parts, side[key]])
                self.dates |= {name: kind} if kind in ORDERS and not gaps else {}

    def _find(self, file: str, test_file: str) -> Join | None:
        if not (shared := self._shared(file)):
            return None
        if footprint(self.download.root / file) > memory() * MOST_MEMORY:
            self.unused[file] = "too large for this machine's memory"
            return None
        side = sheet(self.download, file, list(shared.values()))
        self._note_dates(file, shared)
        choices = {name: key for name, key in shared.items() if self._could_be_key(name, side[key])}
        if not (join := self._keyed(Join(file, choices, test_file), side)):
            return None
        train, test = _thinned(self.train, shared), _thinned(self.test, shared)
        lines = matched(train, self.download, join, False, self.dates)[1]
        test_lines = matched(test, self.download, join, True, self.dates)[1]
        if lines.max() < 0:
            return None
        if np.mean(test_lines >= 0) < LEAST_TEST_COVER * np.mean(lines >= 0):
            self.unused[file] = "lacks the test rows"
            return None
        others = {} if join.summarise else {name: key for name, key in shared.items() if name not in join.keys}
        found = np.flatnonzero(lines >= 0)
        ours, theirs = train.take(found), side.take(lines[found]) if others else side
        pairs = {key: comparable(name, ours[name], theirs[key], self.dates.get(name)) for name, key in others.items()}
        return replace(join, repeats=[key for key, (first, second) in pairs.items() if first.equals(second)])

    def _shared(self, file: str) -> dict[str, str]:
        """Columns by their names in the rows and in the table. The `id` of stores.csv is the rows' `store_id`."""
        in_test = set(self.test.column_names)
        ours = {plain(name): name for name in self.train.column_names if name and name in in_test}
        theirs, things = {plain(name): name for name in self._header(file, [])}, plain(files.stem(file))
        singulars = re.sub("ies$", "y", things), things.removesuffix("s"), things
        own = [name for one in singulars for name in (f"{one} id", f"{one}id") if name in ours and name not in theirs]
        if own and "id" in theirs:
            theirs[own[0]] = theirs.pop("id")
        return {ours[name]: key for name, key in theirs.items() if name in ours}

    def _could_be_key(self, name: str, cells: pa.ChunkedArray) -> bool:
        ours, theirs = (pa.chunked_array([pc.unique(part).drop_null()]) for part in (self.train[name], cells))
        ours, theirs = comparable(name, ours, theirs, self.dates.get(name))
        return bool(pc.any(pc.is_in(ours, theirs)).as_py())

    def _keyed(self, join: Join, side: pa.Table) -> Join | None:
        """On the fewest columns that name a line. Where none do, the lines are summarised."""
        names = [name for name in join.keys if [name] == self.table.keys]
        names = names or [name for name, key in join.keys.items() if not pa.types.is_floating(side[key].type)]
        names = (names or list(join.keys))[:MOST_KEY_CHOICES]
        for count in range(1, MOST_KEYS + 1):
            for chosen in combinations(names, count):
                cells = side.select([join.keys[name] for name in chosen]).drop_null()
                if cells.group_by(cells.column_names).aggregate([]).num_rows == len(cells):
                    return replace(join, keys={name: join.keys[name] for name in chosen})
        keys = {name: join.keys[name] for name in names[:MOST_KEYS]}
        return replace(join, keys=keys, summarise=True) if keys else None


def _thinned(rows: pa.Table, names: Iterable[str]) -> pa.Table:
    """Enough rows, from all through the file, to judge a join by."""
    return rows.select(list(names)).take(np.linspace(0, len(rows) - 1, min(len(rows), MOST_JUDGED_ROWS)).astype(int))
