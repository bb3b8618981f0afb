"""The models of the portfolio, each at several sizes, and the order to try them in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from pipelines.config import ModelChoice
from pipelines.table import costs
from pipelines.table.features import MOST_CROSSES, columns_kept
from pipelines.table.shape import Shape
from toolkit.runs import Run
from toolkit.settings import current

SCOUT, SCOUT_RATE = "lightgbm", 0.15
RATES = (0.02, 0.035, 0.06, 0.1, 0.16, 0.25)
LEAST_ROUNDS, MOST_ROUNDS, MOST_CELLS, LEAST_ROWS = 15, 6000, 120_000_000, 2000
ONE_HOT = {"one_hot": 33}


class Size(NamedTuple):
    choice: ModelChoice
    seconds: float
    """For one fold."""


class Candidate(NamedTuple):
    name: str
    family: str
    share: float
    """How much of the time that is left it is worth."""
    sizes: Callable[[], list[Size]]
    """The largest first."""

    @property
    def needs_rounds(self) -> bool:
        """Whether it is sized by what the scout finds."""
        return self.family in ("trees", "catboost", "net")


@dataclass
class Catalogue:
    shape: Shape
    folds: int

    def __post_init__(self) -> None:
        self.rows = self.shape.rows * (1 if self.shape.has_time else 1 - 1 / max(self.folds, 2))
        """In a training fold."""
        self.rounds = 100 if self.shape.is_series else round(0.5 * self.rows**0.5)
        """What a booster needs at the scout's rate: a guess, until the scout has told."""

    def learn_from(self, scout: Run) -> None:
        """More rows than the scout had bear more rounds, and so does a scout that was cut short."""
        if rounds := scout.detail("rounds"):
            settings = self.scout().choice
            typical, rate = (
                max(float(np.median(rounds)), LEAST_ROUNDS),
                current(scout.model, "learning_rate") or SCOUT_RATE,
            )
            was_cut = typical > 0.9 * settings.settings["rounds"]
            more_rows = (self.rows / min(settings.train_rows or self.rows, self.rows)) ** 0.4
            self.rounds = round(typical * rate / SCOUT_RATE * (1.5 if was_cut else 1) * more_rows)

    def candidates(self) -> list[Candidate]:
        """In order of expected gain per second."""
        shape, is_large = self.shape, self.rows > 50_000
        second = "tamed" if shape.has_many_outputs else "searched_tamed"
        found = {
            "process": Candidate("process", "process", 0.3, lambda: self._process("tamed")),
            "wide": Candidate("wide", "wide", 0.2, self._wide),
            "searched": Candidate("searched", "trees", 0.5 if is_large else 0.3, self._searched),
            "crossed": Candidate("crossed", "trees", 0.45 if shape.is_mostly_codes else 0.3, self._crossed),
            "shallow": Candidate("shallow", "trees", 0.2, self._shallow),
            "bayes": Candidate("bayes", "bayes", 0.2, self._bayes),
            "process_2": Candidate("process_2", "process", 0.25, lambda: self._process(second, seed=1)),
            "forest": Candidate("forest", "forest", 0.15, self._forest),
            "net": Candidate("net", "net", 0.5, self._net),
            "catboost": Candidate("catboost", "catboost", 0.6, self._catboost),
        }
        if shape.is_series:
            order = (
                "searched crossed wide shallow catboost" if self.rows < 20_000 else "searched crossed shallow catboost"
            )
        elif shape.is_mostly_text:
            order = "wide bayes shallow process net crossed forest"
        elif shape.is_mostly_codes:
            order = "wide crossed searched net catboost shallow forest"
        elif shape.has_many_outputs:
            order = "net wide crossed process" if is_large else "process forest net wide process_2 crossed"
        elif is_large:
            order = "searched crossed net shallow catboost wide process"
        else:
            order = "process searched wide shallow crossed net catboost process_2 forest"
        absent = {
            "net": not find_spec("torch"),
            "catboost": not find_spec("catboost"),
            "bayes": shape.kind == "regression",
        }
        return [found[name] for name in order.split() if not absent.get(name)]

    def scout(self) -> Size:
        """A quick booster that stops early, and so tells the others how many rounds they need."""
        rounds = int(np.clip(600 / self.shape.outputs, 40, 300))
        settings = {"learning_rate": SCOUT_RATE, "column_share": 0.5, "leaves": self._leaves, "bins": 63, **ONE_HOT}
        if self.shape.is_series:
            return self._boosted("encoded", 30_000, rounds=30, **settings | {"learning_rate": 0.25}, **self._loss)
        rows = max(3e6 / (columns_kept(self.shape) + 15) / self.shape.outputs, LEAST_ROWS)
        return self._boosted("encoded", rows, rounds=rounds, patience=15, leaf_rows=10, **settings)

    def opening(self) -> dict[str, ModelChoice]:
        """What gives the first submission, whatever the budget."""
        if self.shape.has_many_outputs and self.rows <= 20_000:
            return {"quick_process": self._process("tamed")[-1].choice}
        return {SCOUT: self.scout().choice}

    @property
    def _leaves(self) -> int:
        return 20 if self.rows < 15_000 else 40 if self.rows < 150_000 else 100

    @property
    def _loss(self) -> dict[str, Any]:
        quantile = self.shape.quantile
        return (
            {}
            if quantile is None
            else {"loss": "absolute"}
            if quantile == 0.5
            else {"loss": "quantile", "quantile": quantile}
        )

    def _sized(self, seconds: float, features: str, rows: float, **settings: Any) -> Size:
        """On the scale that suits the metric: a quantile, unlike a mean, is the same on any scale."""
        shape = self.shape
        if shape.is_series:
            power = 2 if shape.quantile is None else 1
            settings = {"use": "forecast", "power": power, "most_rows": int(rows), "model": settings}
        elif rows < self.rows:
            settings["train_rows"] = int(rows)
        if shape.metric == "rmsle" or (shape.is_skewed and shape.quantile and not shape.is_series):
            settings["target_scale"] = "log1p"
        handled = self.rows if shape.is_series else min(rows, self.rows)
        seconds += costs.features(shape, handled, columns_kept(shape), self._crosses(features))
        if features.startswith("searched"):
            seconds += costs.search(shape, handled, columns_kept(shape))
        return Size(ModelChoice.model_validate({**settings, "features": features}), seconds)

    def _crosses(self, features: str) -> int:
        return 0 if features != "crossed" else MOST_CROSSES if self.shape.is_mostly_codes else MOST_CROSSES // 3

    def _samples(self, width: int, most: float = np.inf) -> Iterator[float]:
        """All the rows that memory allows, and then fewer and fewer."""
        rows = min(self.rows, MOST_CELLS / width, most)
        yield rows if rows < self.rows else self.shape.rows
        while (rows := rows / 2) >= 10 * LEAST_ROWS:
            yield rows

    def _boosted(self, features: str, rows: float, **settings: Any) -> Size:
        columns = columns_kept(self.shape) + 1.5 * self._crosses(features) + 16 * self.shape.has_time
        fitted, seen = min(rows, self.rows), columns * settings["column_share"]
        seconds = costs.trees(self.shape, fitted, seen, settings["rounds"], settings["leaves"])
        return self._sized(seconds * (2 if "loss" in settings else 1), features, rows, use="lightgbm", **settings)

    def _boosters(self, features: str, length: float, **settings: Any) -> list[Size]:
        """`length` is how many times further than the scout this kind of tree must go."""
        first, *fewer = self._samples(columns_kept(self.shape) + 2 * self._crosses(features) + 20)
        ladder = [(rate, first, 1.0) for rate in RATES[:-1]] + [
            (RATES[-2], rows, (rows / first) ** 0.5) for rows in fewer
        ]
        ladder.append((RATES[-1], ladder[-1][1], ladder[-1][2]))
        steps = [(rate, rows, int(part * length * self.rounds * SCOUT_RATE / rate) + 1) for rate, rows, part in ladder]
        return [
            self._boosted(features, rows, rounds=rounds, learning_rate=rate, **ONE_HOT, **settings)
            for rate, rows, rounds in steps
            if rounds <= MOST_ROUNDS or rate == RATES[-1]
        ]

    def _searched(self) -> list[Size]:
        settings = {"leaves": self._leaves, "leaf_rows": 10 + int(self.rows) // 10_000, "row_share": 0.8}
        if self.shape.is_series:
            return self._boosters(
                "encoded", 1.3, column_share=0.5, bins=63, **settings | {"leaf_rows": 100}, **self._loss
            )
        return self._boosters("searched", 1.3, column_share=0.5, **settings, **self._loss)

    def _crossed(self) -> list[Size]:
        is_series, is_coded = self.shape.is_series, self.shape.is_mostly_codes
        settings = {
            "leaves": self._leaves * 3 // 2,
            "leaf_rows": 30 if is_series else 5,
            "extra_trees": True,
            "bins": 63,
        }
        settings |= {"column_share": 0.25 if is_coded else 0.5} | (
            self._loss if is_series or self.shape.quantile != 0.5 else {}
        )
        if self.shape.is_skewed and self.shape.metric in ("rmse", "mse", "r2") and not is_series:
            settings["loss"] = "poisson"
        features = "encoded" if is_series or self.shape.has_many_outputs else "crossed"
        return self._boosters(features, 3.0 if is_coded or settings.get("loss") == "poisson" else 2.0, **settings)

    def _shallow(self) -> list[Size]:
        settings = {"leaves": max(self._leaves // 4, 6), "leaf_rows": 5, "column_share": 0.35, "row_share": 0.8}
        loss = self._loss if self.shape.is_series or self.shape.quantile != 0.5 else {}
        return self._boosters("encoded", 3.0, **settings, **loss)

    def _catboost(self) -> list[Size]:
        sizes, columns = [], columns_kept(self.shape) + 16 * self.shape.has_time
        rows, share = next(self._samples(columns + 20)), min(1.0, max(20 / columns, 0.1))
        for rate in RATES[1:-1]:
            rounds = min(int(3 * self.rounds * SCOUT_RATE / rate) + 30, MOST_ROUNDS)
            seconds = costs.catboost(self.shape, min(rows, self.rows), columns * share, rounds)
            settings = {"rounds": rounds, "learning_rate": rate, "column_share": round(share, 2), "l2": 3, **self._loss}
            sizes.append(
                self._sized(seconds, "encoded", rows, use="catboost", one_hot_max_size=33, bins=128, **settings)
            )
        return sizes

    def _process(self, features: str, seed: int = 0) -> list[Size]:
        columns, sizes = columns_kept(self.shape) + self.shape.levels, []
        ladder = [(60, 800, 3000), (45, 550, 2500)] if self.rows > 2000 else [(35, 700, 2500)] * seed
        for steps, batch, cell_rows in [*ladder, (30, 400, 2000), (20, 300, 1200)]:
            rows = next(self._samples(columns, 150_000))
            seconds = costs.process(self.shape, min(rows, self.rows), columns, steps, batch, cell_rows)
            settings = {"steps": steps, "batch": batch, "cell_rows": cell_rows, "seed": seed}
            sizes.append(self._sized(seconds, features, rows, use="gaussian_process", **settings))
        return sizes

    def _wide(self) -> list[Size]:
        columns = columns_kept(self.shape)
        samples = self._samples(8 * (columns + 60) + int(10 * self.shape.characters))
        return [
            self._sized(costs.wide(self.shape, min(rows, self.rows), columns), "plain", rows, use="wide_linear")
            for rows in samples
        ]

    def _bayes(self) -> list[Size]:
        rows = next(self._samples(int(10 * self.shape.characters) + 1))
        seconds = min(rows, self.rows) * self.shape.characters * 4e-7 * self.shape.outputs
        return [self._sized(seconds, "plain", rows, use="text_nbsvm")]

    def _forest(self) -> list[Size]:
        columns, rows = columns_kept(self.shape), next(self._samples(1, 100_000))
        share, leaf = (
            round(min(0.5, 2 / columns**0.5), 3),
            2 + int(min(rows, self.rows)) // 10_000 + (self.shape.kind != "regression"),
        )
        return [
            self._sized(
                costs.forest(self.shape, min(rows, self.rows), columns * share, count),
                "encoded",
                rows,
                use="extra_trees",
                n_estimators=count,
                max_features=share,
                min_samples_leaf=leaf,
            )
            for count in (200, 100, 50)
        ]

    def _net(self) -> list[Size]:
        columns, sizes = columns_kept(self.shape), []
        rows = next(self._samples(columns + self.shape.levels + 20))
        fitted = min(rows, self.rows)
        batch = 128 if fitted < 5000 else 256 if fitted < 50_000 else 1024
        # Tables that take a booster many rounds have detail that takes a net many epochs.
        full = float(np.clip(self.rounds**0.6 * 3.5 * (5000 / max(fitted, 5000)) ** 0.35, 5, 100))
        for part, width, members in [(1.0, 256, 8), (1.0, 192, 4), (0.7, 128, 4), (0.4, 96, 3)]:
            settings = {"epochs": max(round(part * full), 3), "batch_size": batch, "width": width, "members": members}
            seconds = costs.net(self.shape, fitted, columns, *settings.values())
            waves = 3 if columns <= 100 else 0
            sizes.append(self._sized(seconds, "tamed", rows, use="tabm", learning_rate=0.006, waves=waves, **settings))
        return sizes
