"""From a column's cells to numbers or tidy text."""

from contextlib import suppress
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from toolkit.errors import InputError

Cells: TypeAlias = pa.Array | pa.ChunkedArray

FIRST_CELLS = 50
GAPS = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"])
USUAL_GAPS = pa.array(["", "NA", "N/A", "NaN", "nan", "NULL", "null", "None", "?"])
NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
WORD = "[a-dghj-mo-su-xz]"
"""A letter that no number has."""
DECIMAL_COMMA = r"^[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?$"
THOUSANDS_COMMA = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
THOUSANDS_SPACE = r"^-?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$"
THOUSANDS_POINT = r"^[-+]?[1-9]\d{0,2}(\.\d{3})+$"
SIGNS = {"\u2212": "-", r"^\+": ""}
DRESSINGS = {"^true$": "1", "^false$": "0", r"^(-?)\p{Sc} ?(-?\d)": r"\1\2", r"(\d) ?\p{Sc}$": r"\1"}


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def is_number(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed. Only an empty cell is missing: `NA` and `None` can be labels."""
    if pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(cells.cast(pa.large_string()), r"\.0+$", "")
        if pc.all(pc.ends_with(cells, " 00:00:00")).as_py():
            cells = pc.utf8_slice_codeunits(cells, 0, len("2000-01-01"))
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def without_gaps(cells: Cells) -> Cells:
    """Trimmed and in lower case, with the usual words for a gap as missing."""
    tidy = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    return pc.if_else(pc.is_in(tidy, GAPS), None, tidy)


def as_numbers(name: str, cells: pa.ChunkedArray, separator: str, required: bool) -> pa.ChunkedArray | None:
    """The cells as numbers. If some are not, that is None or, where numbers are `required`, an error."""
    if not is_text(cells):
        return cells.cast(pa.float64()) if pa.types.is_null(cells.type) else cells
    if not required and pc.any(pc.match_substring_regex(without_gaps(cells[:FIRST_CELLS]), WORD)).as_py():
        return None
    if (numbers := cast_or_none(cells, pa.int64(), pa.float64())) is not None:
        return numbers
    distinct = pc.unique(cells)
    tidy = _with_decimal_points(name, _tidied(distinct, expected=required), separator)
    if len(strangers := distinct.filter(pc.invert(pc.match_substring_regex(tidy, NUMBER)))):
        if not required:
            return None
        row = pc.index(cells, strangers[0]).as_py() + 1
        raise InputError(f"{name} must hold numbers, but row {row} has {strangers[0].as_py()[:40]!r}. Mend that cell.")
    whole = _all(tidy, r"^-?\d{1,18}$")
    return tidy.cast(pa.int64() if whole else pa.float64()).take(pc.index_in(cells, distinct))


def cast_or_none(cells: Cells, *kinds: pa.DataType) -> Cells | None:
    """Text that needs no tidying beyond its gaps, as the first of these types to fit. That is most, and is quick."""
    if not is_text(cells):
        return None
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            for part in (cells[:FIRST_CELLS], cells):
                converted = pc.if_else(pc.is_in(part, USUAL_GAPS), None, part).cast(kind)
            return converted
    return None


def non_numbers(distinct: pa.Array) -> pa.Array:
    """The cells that are neither numbers, gaps, nor true or false."""
    tidy = _with_decimal_points("", _tidied(distinct, expected=True), ",")
    return distinct.filter(pc.invert(pc.match_substring_regex(tidy, NUMBER)))


def _tidied(cells: pa.Array, expected: bool) -> pa.Array:
    """Where numbers are `expected`, true and false are too, as are money and a column of percentages."""
    tidy = without_gaps(pc.utf8_normalize(cells, "NFKC") if expected else cells)
    for pattern, replacement in (SIGNS | DRESSINGS if expected else SIGNS).items():
        tidy = pc.replace_substring_regex(tidy, pattern, replacement)
    if not expected:
        return tidy
    tidy = pc.utf8_rtrim(tidy, "% ") if _all(tidy, r"\d ?%$") else tidy
    return pc.if_else(pc.match_substring_regex(tidy, THOUSANDS_SPACE), pc.replace_substring(tidy, " ", ""), tidy)


def shows_decimal_commas(cells: pa.ChunkedArray) -> bool:
    first = without_gaps(as_text(cells[:FIRST_CELLS]))
    return _all(first, DECIMAL_COMMA, r"^-?\d+$") and not _all(first, THOUSANDS_COMMA, NUMBER)


def without_thousands_points(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """For a file whose decimals follow commas, where 1.234 is a whole number."""
    are_whole = is_text(cells) and _all(without_gaps(cells), THOUSANDS_POINT, r"^-?\d{1,3}$")
    return pc.replace_substring(cells, ".", "") if are_whole else cells


def _all(cells: Cells, *patterns: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, "|".join(patterns))).as_py())


def _with_decimal_points(name: str, cells: pa.Array, separator: str) -> pa.Array:
    """The whole column decides what its commas mean: 1,5 shows a decimal comma, and 1,234.5 a thousands one."""
    if not len(with_commas := cells.filter(pc.match_substring(cells, ","))):
        return cells
    decimal = _all(cells, DECIMAL_COMMA, THOUSANDS_POINT, r"^-?\d+$")
    thousands = _all(cells, THOUSANDS_COMMA, NUMBER)
    if decimal and thousands and separator != ",":
        raise InputError(
            f"{name} has {with_commas[0].as_py()!r}, whose comma may part decimals or thousands. "
            "Save the file with decimal points and no thousands separator."
        )
    if thousands:
        return pc.replace_substring(cells, ",", "")
    return pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".") if decimal else cells
