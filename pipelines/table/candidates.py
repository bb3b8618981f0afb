"""The models of the portfolio, and the order to try them in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from pipelines.config import ModelChoice
from pipelines.table import costs
from pipelines.table.boosters import SCOUT, Boosters
from pipelines.table.sizes import Size

LARGE_ROWS = 50_000


class Candidate(NamedTuple):
    name: str
    family: str
    share: float
    """How much of the time that is left it is worth."""
    sizes: Callable[[], list[Size]]
    """The largest first."""

    @property
    def needs_scout(self) -> bool:
        return self.family in ("trees", "catboost", "net")


@dataclass
class Catalogue(Boosters):
    def opening(self) -> dict[str, ModelChoice]:
        """What gives the first submission, whatever the budget."""
        if self.shape.has_many_outputs:
            return {"quick_process": self.process("tamed", most_rows=10_000)[-1].choice}
        return {SCOUT: self.scout().choice}

    def candidates(self) -> list[Candidate]:
        second = "tamed" if self.shape.has_many_outputs else "searched_tamed"
        known = [
            Candidate("process", "process", 0.3, partial(self.process, "tamed")),
            Candidate("process_2", "process", 0.3, partial(self.process, second, seed=1)),
            Candidate("wide", "wide", 0.2, self.wide),
            Candidate("searched", "trees", 0.5 if self.rows > LARGE_ROWS else 0.25, self.searched),
            Candidate("crossed", "trees", 0.4 if self.rows > LARGE_ROWS else 0.25, self.crossed),
            Candidate("lagged", "trees", 0.3, self.lagged),
            Candidate("counted", "trees", 0.3, self.counted),
            Candidate("shallow", "trees", 0.2, self.shallow),
            Candidate("forest", "forest", 0.2, self.forest),
            *[Candidate("bayes", "bayes", 0.2, self.bayes)] * (self.shape.kind != "regression"),
            *[Candidate("net", "net", 0.5, self.net)] * bool(find_spec("torch")),
            *[Candidate("catboost", "catboost", 0.6, self.catboost)] * bool(find_spec("catboost")),
        ]
        by_name = {candidate.name: candidate for candidate in known}
        return [by_name[name] for name in self._order().split() if name in by_name]

    def _order(self) -> str:
        """By expected gain per second."""
        shape, is_large = self.shape, self.rows > LARGE_ROWS
        if shape.is_series:
            return "lagged crossed shallow searched" if is_large else "wide searched crossed lagged shallow catboost"
        if shape.is_mostly_text:
            return "wide bayes shallow process net crossed forest"
        if shape.has_many_outputs:
            return "net wide crossed process" if is_large else "process forest net wide process_2 crossed"
        if shape.is_mostly_codes:
            return "wide crossed counted catboost searched net process"
        if is_large:
            return "searched crossed net shallow catboost wide process"
        return "process searched wide shallow crossed catboost net process_2 forest"

    def process(self, features: str, seed: int = 0, most_rows: int = 150_000) -> list[Size]:
        columns = self.columns(features) + self.shape.levels
        rows = next(self.samples(columns, most_rows))
        larger = [(60, 800, 3000), (45, 550, 2500)] if rows > 2000 else [(35, 700, 2500)] * seed
        plans = [
            {"steps": steps, "batch": batch, "cell_rows": cell_rows}
            for steps, batch, cell_rows in [*larger, (30, 400, 2000), (20, 300, 1200)]
        ]
        timed = [(costs.process(self.shape, rows, columns, **plan), plan) for plan in plans]
        return [self.sized(features, rows, cost, use="gaussian_process", seed=seed, **plan) for cost, plan in timed]

    def wide(self) -> list[Size]:
        columns = self.columns("plain")
        samples = self.samples(8 * (columns + 60) + int(10 * self.shape.characters))
        return [self.sized("plain", rows, costs.wide(self.shape, rows, columns), use="wide_linear") for rows in samples]

    def bayes(self) -> list[Size]:
        samples = self.samples(int(10 * self.shape.characters))
        return [self.sized("plain", rows, costs.bayes(self.shape, rows), use="text_nbsvm") for rows in samples]

    def forest(self) -> list[Size]:
        columns, rows = self.columns("encoded"), next(self.samples(1, 100_000))
        share = round(min(0.5, 2 / columns**0.5), 3)
        settings = {"max_features": share, "min_samples_leaf": 2 + rows // 10_000 + (self.shape.kind != "regression")}
        timed = [(costs.forest(self.shape, rows, columns * share, count), count) for count in (200, 100, 50)]
        return [self.sized("encoded", rows, cost, use="extra_trees", n_estimators=n, **settings) for cost, n in timed]

    def net(self) -> list[Size]:
        columns = self.columns("tamed")
        rows = next(self.samples(columns + self.shape.levels))
        batch = 128 if rows < 5000 else 256 if rows < LARGE_ROWS else 1024
        # Tables that take a booster many rounds have detail that takes a net many epochs.
        epochs = float(np.clip(self.rounds**0.6 * 3.5 * (5000 / max(rows, 5000)) ** 0.35, 5, 100))
        plans = [
            {"epochs": max(round(part * epochs), 3), "batch_size": batch, "width": width, "members": members}
            for part, width, members in [(1.0, 256, 8), (1.0, 192, 4), (0.7, 128, 4), (0.4, 96, 3)][rows < 5000 :]
        ]
        settings = {"use": "tabm", "learning_rate": 0.005, "waves": 3 if columns <= 100 else 0}
        settings |= {"dropout": 0.25, "input_dropout": 0.15} if columns > 100 else {}
        return [self.sized("tamed", rows, costs.net(self.shape, rows, columns, **p), **settings, **p) for p in plans]
