"""The portfolio's boosters. A quick scout stops early, and so tells the others how many rounds they need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipelines.table import costs
from pipelines.table.sizes import Size, Sizer
from toolkit.runs import Run
from toolkit.settings import current

SCOUT, SCOUT_RATE, SCOUT_CELLS = "lightgbm", 0.15, 3_000_000
RATES, HASTY_RATE = (0.02, 0.035, 0.06, 0.1, 0.16), 0.25
LEAST_ROUNDS, MOST_ROUNDS, ONE_HOT = 15, 6000, 33


@dataclass
class Boosters(Sizer):
    """Each method gives one booster's sizes, the largest first."""

    def __post_init__(self) -> None:
        self.rounds = 100 if self.shape.is_series else round(0.5 * self.rows**0.5) + 1
        """What a booster needs at the scout's rate: a guess, until the scout has told."""
        self.leaves = 20 if self.rows < 15_000 else 40 if self.rows < 150_000 else 100

    def scout(self) -> Size:
        settings: dict[str, Any] = {"column_share": 0.5, "leaves": self.leaves, "bins": 63}
        if self.shape.is_series:
            settings |= {"rounds": 30, "learning_rate": HASTY_RATE, "leaves": 20, **self._loss(always=True)}
            return self._lightgbm("encoded", min(self.rows, 30_000), **settings)
        rows = min(self.rows, max(SCOUT_CELLS // (self.columns("encoded") + 15) // self.shape.outputs, 2000))
        settings |= {"rounds": int(np.clip(600 / self.shape.outputs, 40, 300)), "learning_rate": SCOUT_RATE}
        return self._lightgbm("encoded", rows, patience=15, leaf_rows=10, **settings, **self._loss())

    def learn_from(self, scout: Run) -> None:
        """More rows than the scout had bear more rounds, and so does a scout that was cut short."""
        if rounds := scout.detail("rounds"):
            planned, typical = self.scout().choice, max(float(np.median(rounds)), LEAST_ROUNDS)
            typical *= 1.5 if typical > 0.9 * planned.settings.get("rounds", MOST_ROUNDS) else 1
            typical *= (current(scout.model, "learning_rate") or SCOUT_RATE) / SCOUT_RATE
            self.rounds = round(typical * (self.rows / (planned.train_rows or self.rows)) ** 0.4)

    def searched(self) -> list[Size]:
        settings = {"leaves": self.leaves, "column_share": 0.5, "row_share": 0.8, **self._loss(always=True)}
        if self.shape.is_series:
            return self._ladder("encoded", 1.0, leaf_rows=self._series_leaf, bins=63, **settings)
        settings["leaf_rows"] = 10 + self.rows // 10_000
        richer = self._ladder("searched", 1.3, **settings)[:4]
        # Short of time, the search is worth less than the rounds that it would cost.
        return richer + [one for one in self._ladder("encoded", 1.3, **settings) if one.seconds < richer[-1].seconds]

    def lagged(self) -> list[Size]:
        """From the series' own past alone. With few dates to learn from, other columns mostly name the date."""
        settings = {"leaves": min(self.leaves, 40), "leaf_rows": self._series_leaf, "column_share": 0.5, "bins": 63}
        return self._ladder("lagged", 0.7, **settings, **self._loss())[2:]

    def crossed(self) -> list[Size]:
        shape, settings = self.shape, {"leaves": self.leaves * 3 // 2, "bins": 63, **self._loss()}
        if shape.is_mostly_codes:
            return self._ladder("crossed", 1.8, **settings | {"leaves": 30, "leaf_rows": 40, "column_share": 0.15})
        settings |= {"extra_trees": True, "leaf_rows": 30 if shape.is_series else 5, "column_share": 0.5}
        if shape.is_series or shape.has_many_outputs:
            return self._ladder("encoded", 1.0 if shape.is_series else 2.0, **settings)
        if shape.is_skewed and shape.metric in ("rmse", "mse", "r2"):
            return self._ladder("crossed", 3.0, **settings, loss="poisson")
        return self._ladder("crossed", 2.0, **settings)

    def counted(self) -> list[Size]:
        """With no mean targets to lean on, it needs deep trees and many, and errs unlike the others."""
        return self._ladder("counted", 6.0, leaves=100, leaf_rows=5, column_share=0.3, **self._loss())[2:]

    def shallow(self) -> list[Size]:
        settings = {"leaves": max(self.leaves // 4, 6), "leaf_rows": 5, "column_share": 0.35, "row_share": 0.8}
        return self._ladder("encoded", 3.0, **settings, **self._loss())

    def catboost(self) -> list[Size]:
        is_coded, columns = self.shape.is_mostly_codes, self.columns("encoded")
        rows, share = next(self.samples(columns)), round(float(np.clip(20 / columns, 0.1, 1)), 2)
        settings = {"column_share": share, "l2": 3, "bins": 128, "one_hot": 2 if is_coded else ONE_HOT, **self._loss()}
        sizes = []
        for rate in RATES[1:]:
            rounds = min(int(3 * self.rounds * SCOUT_RATE / rate) + 30, MOST_ROUNDS)
            seconds = costs.catboost(self.shape, rows, columns * share + 35 * self.shape.codes * is_coded, rounds)
            choice = {"use": "catboost", "rounds": rounds, "learning_rate": rate, **settings}
            sizes.append(self.sized("native" if is_coded else "encoded", rows, seconds, **choice))
        return sizes

    @property
    def _series_leaf(self) -> int:
        return int(np.clip(self.rows / 200, 5, 100))

    def _loss(self, always: bool = False) -> dict[str, Any]:
        """Squared errors learn a median well enough, and faster, so only some boosters get the absolute ones."""
        if (quantile := self.shape.quantile) not in (None, 0.5):
            return {"loss": "quantile", "quantile": quantile}
        return {"loss": "absolute"} if quantile and (always or self.shape.is_series) else {}

    def _ladder(self, features: str, length: float, **settings: Any) -> list[Size]:
        """`length` is how many times further than the scout this kind of tree must go."""
        sizes = []
        for rate, rows in self._rungs(features):
            rounds = int(length * self.rounds * SCOUT_RATE / rate * (rows / self.rows) ** 0.4) + 1
            if rounds <= MOST_ROUNDS or rate == HASTY_RATE:
                sizes.append(self._lightgbm(features, rows, rounds=rounds, learning_rate=rate, **settings))
        return sizes

    def _rungs(self, features: str) -> Iterator[tuple[float, int]]:
        """Faster learning first, and then fewer rows."""
        samples = list(self.samples(self.columns(features)))
        yield from ((rate, samples[0]) for rate in (*RATES, HASTY_RATE))
        yield from ((RATES[-1], rows) for rows in samples[1:])
        yield from ((HASTY_RATE, rows) for rows in samples[1:][-1:])

    def _lightgbm(self, features: str, rows: int, **settings: Any) -> Size:
        seen = self.columns(features) * settings["column_share"]
        seconds = costs.trees(self.shape, rows, seen, settings["rounds"], settings["leaves"])
        seconds *= 2 if settings.get("loss") in ("absolute", "quantile") else 1
        seconds += costs.binning(rows, self.columns(features))
        return self.sized(features, rows, seconds, use="lightgbm", one_hot=ONE_HOT, **settings)
