"""Finding the categories and crosses that tell of the target, and encoding those."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat

from toolkit.data import Data
from toolkit.features.encoding import Columns, CountEncode, Cross, TargetEncode
from toolkit.features.keys import Hashes
from toolkit.features.kinds import Kinds
from toolkit.features.selection import Drop
from toolkit.features.step import Composed, Step
from toolkit.subsets import thinned

ROWS_LOOKED_AT, MOST_TESTED, MOST_PAIRED, MOST_TRIPLED = 50_000, 200, 12, 8
EVIDENCE, BINS, FEW_LEVELS, MOST_LEVELS, MOST_ADDED = 3.5, 16, 6, 32, 240


class Evidence:
    """Tests of whether rows that share a value share their target too, beyond what is explained already."""

    def __init__(self, data: Data, kinds: Kinds) -> None:
        data = thinned(data, ROWS_LOOKED_AT)
        self.kinds, self.rows, self.hashes = kinds, data.rows, Hashes(data.rows)
        y = data.perfect[:, 1:] if len(data.task.classes) == 2 else data.perfect
        y = y - y.mean(axis=0)
        self.y = (y @ np.linalg.eigh(y.T @ y)[1][:, -3:]).T.astype(np.float64)  # many labels, by their main directions

    def codes(self) -> list[str]:
        """The numbers that are really categories: their exact value tells more than their size does."""
        many = [name for name in self.kinds.discrete if self.kinds.levels[name] > BINS][:MOST_TESTED]
        return [name for name in many if _z(self._numbers([name]), _beyond(self._bins(name), self.y)) > EVIDENCE]

    def crosses(self, codes: list[str], most: int, strict: bool = False) -> list[list[str]]:
        """The pairs and then the triples that tell, best first. If `strict`, they must tell more than their parts."""
        if not most:
            return []
        few = [name for name in self.kinds.discrete if self.kinds.levels[name] <= MOST_LEVELS and name not in codes]
        singles = {name: self._numbers([name]) for name in [*self.kinds.categories, *codes, *few][:MOST_TESTED]}
        best = sorted(singles, key=lambda name: -_z(singles[name], self.y))[:MOST_PAIRED]
        levels: dict[tuple[str, ...], int] = {(name,): singles[name].max() + 1 for name in best}
        rest = self.y
        for name in best * 2 if strict else ():
            rest = _beyond(singles[name], rest, smoothing=30)
        found = {}
        for cross in (*combinations(best, 2), *combinations(best[:MOST_TRIPLED], 3)):
            numbers = self._numbers(list(cross))
            levels[cross] = numbers.max() + 1
            if levels[cross] > 1.05 * max(levels[part] for part in combinations(cross, len(cross) - 1)):
                found[cross] = _z(numbers, rest)
        telling = [cross for cross in found if found[cross] > EVIDENCE]
        return [list(cross) for cross in sorted(telling, key=lambda cross: (len(cross), -found[cross]))[:most]]

    def _numbers(self, columns: list[str]) -> np.ndarray:
        return pd.factorize(self.hashes.crossed(columns))[0]

    def _bins(self, name: str) -> np.ndarray:
        return (self.rows[name].rank(pct=True).fillna(1.5) * BINS).to_numpy(int)


def _beyond(numbers: np.ndarray, y: np.ndarray, smoothing: float = 1e-9) -> np.ndarray:
    """What is left of each target once its mean under each number is taken away."""
    counts = np.bincount(numbers) + smoothing
    return np.array([target - (np.bincount(numbers, target) / counts)[numbers] for target in y])


def _z(numbers: np.ndarray, y: np.ndarray) -> float:
    """The products of the targets of rows that share a number, in standard errors. By chance they come to zero."""
    counts, excess, variance = np.bincount(numbers), 0.0, 0.0
    for target in y:
        squares, fourths = np.bincount(numbers, target**2), np.bincount(numbers, np.square(target**2))
        excess += ((np.bincount(numbers, target) ** 2 - squares) / counts).sum()
        variance += 2 * ((squares**2 - fourths) / counts**2).sum()
    return excess / np.sqrt(variance) if variance > 0 else 0.0


@dataclass
class EncodeCategories(Composed):
    """Encodes categories, numbers that are really categories, and the crosses that tell.

    Free text and categories of very many levels are then dropped, so that any model can take what is left.
    """

    crosses: NonNegativeInt = 0
    """At most this many."""
    encoding: Literal["means", "counts", "none"] = "means"
    """Mean targets and counts; counts alone; or plain categories however many their levels, as CatBoost likes."""
    smoothing: PositiveFloat = 5.0
    inner_folds: int = 5
    seed: int = 0

    def choose(self, data: Data) -> list[Step]:
        kinds = Kinds.of(data.rows)
        evidence, strings = Evidence(data, kinds), kinds.categories + kinds.texts
        codes = evidence.codes()
        repeating = [name for name in strings if FEW_LEVELS < kinds.levels[name] < 0.98 * kinds.rows]
        named = {" & ".join(cross): cross for cross in evidence.crosses(codes, self.crosses)}
        crosses = {name: cross for name, cross in named.items() if name not in data.rows}
        self.details_ = {"numbers as categories": codes, "crosses": list(crosses)}
        keys: Columns = [*([name] for name in repeating + codes), *crosses.values()]
        targets = 1 if len(data.task.classes) == 2 else len(data.task.columns)
        unwieldy = Drop([name for name in strings if kinds.levels[name] > MOST_LEVELS or name in kinds.texts])
        means = TargetEncode(keys[: MOST_ADDED // targets], self.smoothing, False, self.inner_folds, self.seed)
        ways: dict[str, list[Any]] = {
            "means": [CountEncode(keys[: len(keys) - len(crosses) // 2]), means, unwieldy],
            "counts": [CountEncode(keys), unwieldy],
            "none": [Cross(keys), Drop(kinds.texts)],
        }
        return [step for step in ways[self.encoding] if step.columns]
