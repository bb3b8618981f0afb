"""Arithmetic pairs and group statistics, made in bulk and kept when they help."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from toolkit.data import Data
from toolkit.features.kinds import Kinds
from toolkit.features.statistics import GroupStatistics
from toolkit.features.step import Composed, Step, fit_steps, numbers_of, transform_rows, with_columns
from toolkit.folds import make_folds
from toolkit.models.lightgbm import LightGBM
from toolkit.subsets import thinned

OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
ROWS_LOOKED_AT, HELD_PARTS, LEAST_GROUPS = 12_000, 3, 7
MOST_PAIRED, MOST_GROUPINGS, MOST_GROUPED = 10, 3, 6


@dataclass
class Arithmetic(Step):
    """Adds a column for each [left, sign, right], where the sign is +, -, * or /."""

    pairs: list[tuple[str, str, str]]

    def transform(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = list(dict.fromkeys(name for left, _, right in self.pairs for name in (left, right)))
        columns = dict(zip(names, numbers_of(rows, names).T, strict=True))
        with np.errstate(all="ignore"):
            values = np.column_stack([OPERATIONS[sign](columns[a], columns[b]) for a, sign, b in self.pairs])
        return with_columns(rows, np.where(np.isfinite(values), values, np.nan), [" ".join(p) for p in self.pairs])


@dataclass
class SearchFeatures(Composed):
    """Makes pairs and group statistics of the columns that a quick booster uses most, and offers it them all.

    The `keep` that it takes up most are added, unless they fail to improve on an inner holdout.
    """

    keep: PositiveInt = 12
    seed: int = 0

    def choose(self, data: Data) -> list[Step]:
        data, kept = thinned(data, ROWS_LOOKED_AT, self.seed), list[Step]()
        for train, valid in make_folds(data, HELD_PARTS, holdout=True, seed=self.seed):
            known, held = data.take(train), data.take(valid)
            plain_error, uses = self._trial([], known, held)
            pairs, statistics = _candidates(data, uses)
            _, uses = self._trial(_steps(pairs, statistics), known, held, column_share=0.2)
            best = set(uses.drop(data.rows.columns, errors="ignore").nlargest(self.keep).index)
            pairs = [pair for pair in pairs if " ".join(pair) in best]
            steps = _steps(pairs, [step for step in statistics if _name(step) in best])
            kept = steps if self._trial(steps, known, held)[0] < plain_error else []
        self.details_ = {"features found": sorted(best) if kept else []}
        return kept

    def _trial(self, steps: list[Step], known: Data, held: Data, column_share: float = 0.6) -> tuple[float, pd.Series]:
        """A quick booster's held-out error behind these steps, and how much it uses each column."""
        steps, featured = fit_steps(steps, known)
        rounds, rate = (100, 0.12) if len(known) > 2000 else (60, 0.1)
        model = LightGBM(rounds, rate, column_share=column_share, bins=63, leaves=12, seed=self.seed).fit(featured)
        errors = model.predict(held.with_rows(transform_rows(steps, held.rows))).to_numpy() - held.perfect
        return float(np.square(errors).mean()), pd.Series(model.details_.get("importances", {}), dtype=float)


def _candidates(data: Data, uses: pd.Series) -> tuple[list[tuple[str, str, str]], list[GroupStatistics]]:
    kinds, ranked = Kinds.of(data.rows), uses.sort_values(ascending=False, kind="stable").index
    numbers = [name for name in ranked if name in kinds.numbers and kinds.levels.get(name, 3) > 2]
    groupings = [name for name in ranked if kinds.levels.get(name, 0) >= LEAST_GROUPS and name not in kinds.texts]
    pairs = [(left, sign, right) for left, right in combinations(numbers[:MOST_PAIRED], 2) for sign in OPERATIONS]
    statistics = [
        GroupStatistics([by], [name], [statistic])
        for by in groupings[:MOST_GROUPINGS]
        for name in numbers[:MOST_GROUPED]
        for statistic in ("mean", "difference")
        if name != by
    ]
    return pairs, statistics


def _steps(pairs: list[tuple[str, str, str]], statistics: list[GroupStatistics]) -> list[Step]:
    return [*([Arithmetic(pairs)] if pairs else []), *statistics]


def _name(step: GroupStatistics) -> str:
    return f"{step.statistics[0]} {step.columns[0]} by {step.by[0]}"
