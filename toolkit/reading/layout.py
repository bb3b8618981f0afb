"""Finding a text table's header and separator. The expected columns say what to look for."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from toolkit.errors import InputError

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 30
WIDE = 200
"""A first line of so many different cells is no title, and the lines below it would be slow to weigh."""


class Layout(NamedTuple):
    separator: str
    names: list[str]
    lines: int
    """How many lines there are up to the end of the header."""


def plain(name: str) -> str:
    """A column name without the differences that typing brings."""
    return " ".join(name.strip().strip('"').replace("_", " ").split()).casefold()


def find_layout(head: str, expected: Sequence[str]) -> Layout:
    """The line with the most expected names or, failing that, the first that is as full as the lines below it."""
    wanted = {plain(name) for name in expected} - {""}
    for first in (line for separator in SEPARATORS for line in islice(_lines(head, separator), 1)):
        if len(first.names) >= WIDE and all(first.names[1:]) and len(set(first.names)) == len(first.names):
            return first._replace(names=spelt_as(first.names, expected))
    candidates = [list(_lines(head, separator)) for separator in SEPARATORS]
    if not any(candidates):
        raise InputError("the file is empty. Download it again.")
    lines = [line for lines in candidates for line in lines] if wanted else []
    named = max(lines, key=lambda line: _matches(line, wanted), default=None)
    if named and _matches(named, wanted)[0]:
        return named._replace(names=spelt_as(named.names, expected))
    return max((_first_full(lines) for lines in candidates if lines), key=_likeness_to_a_header)


def _likeness_to_a_header(line: Layout) -> tuple[bool, int, int]:
    """Cut at the wrong separator, a line shows bare numbers or the right separator in its cells."""
    is_tidy = not any(name.isdecimal() or set(name) & set(SEPARATORS) for name in line.names)
    return is_tidy and len(line.names) > 1, len(line.names), -line.lines


def _lines(head: str, separator: str) -> Iterator[Layout]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=separator != "\t")
    try:
        for cells, _ in zip(reader, range(MOST_TITLE_LINES), strict=False):
            if any(names := [cell.strip() for cell in cells]):
                yield Layout(separator, names, reader.line_num)
    except csv.Error:  # a cell too long to be a header's
        return


def _matches(line: Layout, wanted: set[str]) -> tuple[int, int]:
    return len(wanted.intersection(map(plain, line.names))), -line.lines


def _first_full(lines: list[Layout]) -> Layout:
    width = Counter(len(line.names) for line in reversed(lines)).most_common(1)[0][0]
    full = [line for line in lines if len(line.names) == width]
    first = next((line for line in full if all(line.names[1:]) or sum(map(bool, line.names)) > 1), full[0])
    below = full[full.index(first) + 1 :]
    return below[0] if below and _names_groups(first, below[0], below[1:]) else first


def _names_groups(upper: Layout, lower: Layout, rows: list[Layout]) -> bool:
    """Whether a header has two rows: a few names that span columns, and then each column's own, over the numbers."""
    names = set(lower.names) - {""}
    is_fuller = len(set(upper.names[1:]) - {""}) < len(set(lower.names[1:]) - {""})
    has_numbers = [any(re.match(r"[-+]?\.?\d", cell) for cell in line.names) for line in (lower, *rows)]
    return is_fuller and len(names) == sum(map(bool, lower.names)) and not has_numbers[0] and any(has_numbers)


def spelt_as(names: Sequence[str], expected: Collection[str]) -> list[str]:
    """The names, with each that differs only by typing from an expected one spelt as that is."""
    exact = set(expected)
    spellings = {plain(name): name for name in sorted(exact - set(names))}
    return [name if name in exact or not spellings else spellings.get(plain(name), name) for name in names]
