"""Steps that take strings apart."""

import re
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.features.kinds import Kinds
from toolkit.features.step import Step, matching, with_columns
from toolkit.features.words import texts_of
from toolkit.models.matrices import require_columns

MARKS = "/_-|:;,.@#+ "
LETTERS_THEN_DIGITS = r"^(\D*)(\d+)(.*)$"
LEAST_LEVELS, MOST_PARTS, USUAL, VALUES_LOOKED_AT = 12, 4, 0.8, 2000
COUNTED = {"length": r".", "words": r"\S+", "capitals": r"\p{Lu}", "digits": r"\d", "marks": r"[^\pL\pN\s]"}


@dataclass
class SplitStrings(Step):
    """Adds the parts of strings that share a structure, such as `F/226/S`, `C85` or `Smith, Mr. John`."""

    columns: list[str] = field(default_factory=list)

    def fit(self, data: Data) -> Self:
        kinds = Kinds.of(data.rows)
        varied = [name for name in kinds.categories + kinds.texts if kinds.levels[name] >= LEAST_LEVELS]
        self.plans_: dict[str, tuple[str, dict[int, bool]]] = {}
        for name in matching(data.rows, self.columns) if self.columns else varied:
            values = data.rows[name].dropna().drop_duplicates().astype("str")
            values = values.iloc[:: len(values) // VALUES_LOOKED_AT + 1]
            if pattern := _pattern(values, is_text=name in kinds.texts):
                self.plans_[name] = pattern, _telling(values.str.extract(pattern))
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        require_columns(rows, list(self.plans_))
        made = {}
        for name, (pattern, are_numbers) in self.plans_.items():
            codes, values = pd.factorize(rows[name], use_na_sentinel=False)
            parts = pd.Series(values).astype("str").str.extract(pattern)
            for position, is_number in are_numbers.items():
                part = parts[position].str.strip()
                part = pd.to_numeric(part, errors="coerce").astype(np.float64) if is_number else part
                made[f"{name} part {position + 1}"] = part.array.take(codes)
        if not made:
            return rows
        return pd.concat([rows.drop(columns=list(made), errors="ignore"), pd.DataFrame(made, rows.index)], axis=1)


def _pattern(values: pd.Series, is_text: bool) -> str:
    """With a group for each part. Punctuation that most values have comes first, then spaces, then digits."""
    marks = "".join(mark for mark in MARKS if values.str.contains(mark, regex=False).mean() >= USUAL)
    if cuts := re.escape(marks.strip() or marks * (not is_text)):
        return f"^([^{cuts}]*)" + f"(?:[{cuts}]+([^{cuts}]*))?" * (MOST_PARTS - 1)
    return LETTERS_THEN_DIGITS if not is_text and values.str.match(LETTERS_THEN_DIGITS).mean() >= USUAL else ""


def _telling(parts: pd.DataFrame) -> dict[int, bool]:
    """The parts that are numbers or that repeat, and whether each is a number."""
    kept = {}
    for position, part in parts.items():
        known = part.dropna().str.strip()
        is_number = bool(pd.to_numeric(known, errors="coerce").notna().mean() >= 0.95)
        if known.nunique() > 1 and (is_number or known.nunique() <= USUAL * len(known)):
            kept[position] = is_number
    return kept


@dataclass
class TextCounts(Step):
    """Adds how many characters, words, capitals, digits and marks each free text has."""

    columns: list[str] = field(default_factory=list)

    def fit(self, data: Data) -> Self:
        self.columns_ = matching(data.rows, self.columns) if self.columns else Kinds.of(data.rows).texts
        return self

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        import pyarrow as pa
        import pyarrow.compute as pc

        counts = {
            f"{name} {what}": pc.count_substring_regex(pa.array(texts_of(rows, [name])), pattern)
            for name in self.columns_
            for what, pattern in COUNTED.items()
        }
        return with_columns(rows, np.column_stack(list(counts.values())), list(counts)) if counts else rows
