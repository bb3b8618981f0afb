"""What LightGBM, XGBoost and CatBoost share: their settings, early stopping and several targets."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from toolkit.data import Data, Prediction
from toolkit.folds import Split, make_folds
from toolkit.hardware import has_cuda
from toolkit.models.matrices import Codes, importances

Loss = Literal["squared", "absolute", "huber", "quantile", "poisson"]
STOPPING_PARTS = 8


@dataclass
class Booster:
    """One booster for a classification, or else one for each label or target, all on rows that are binned once."""

    rounds: PositiveInt = 300
    learning_rate: PositiveFloat = 0.05
    row_share: PositiveFloat = 1.0
    column_share: PositiveFloat = 1.0
    l2: float = 1.0
    bins: PositiveInt = 254
    loss: Loss = "squared"
    quantile: float = 0.5
    patience: PositiveInt | None = None
    """Stop after this many rounds without gain on an eighth of the training rows, held out for that."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    seed: int = 0
    params: dict[str, Any] = field(default_factory=dict)
    """Any of the library's own settings."""

    @property
    def is_random(self) -> bool:
        return bool(self.row_share < 1 or self.column_share < 1 or self.patience or self.params)

    @property
    def on_cuda(self) -> bool:
        return self.device == "cuda" or (self.device == "auto" and has_cuda())

    def fit(self, data: Data) -> Self:
        self.codes_ = Codes(data.rows)
        self.classes_ = len(data.task.classes)
        self.objective_ = self.loss if data.task.kind == "regression" else "classes" if self.classes_ > 2 else "binary"
        inner = make_folds(data, STOPPING_PARTS, holdout=True, seed=self.seed).splits if self.patience else ()
        parts: Split | list[slice] = inner[0] if inner else [slice(None)]
        x, w = self.codes_(data.rows), np.ones(len(data)) if data.w is None else data.w
        tables = self._bin([x[part] for part in parts], [w[part] for part in parts])
        self.boosters_ = [
            self._train(tables, [y[part] for part in parts]) if self._varies(y[parts[0]]) else float(y[parts[0]][0])
            for y in data.y.reshape(len(data), -1).T
        ]
        gains = [self._gains(booster) for booster in self.boosters_ if not isinstance(booster, float)]
        self.details_: dict[str, Any] = (
            {"importances": importances(self.codes_.names, np.sum(gains, axis=0))} if gains else {}
        )
        if inner and (stopped := [self._rounds(one) for one in self.boosters_ if not isinstance(one, float)]):
            self.details_["rounds"] = float(np.median(stopped))
        return self

    def predict(self, data: Data) -> Prediction:
        x = self.codes_(data.rows)
        columns = [self._constant(b, len(x)) if isinstance(b, float) else self._predict(b, x) for b in self.boosters_]
        return data.align(np.column_stack(columns))

    @staticmethod
    def _varies(y: np.ndarray) -> bool:
        return bool(y.min() < y.max())

    def _constant(self, value: float, rows: int) -> np.ndarray:
        return np.tile(np.eye(self.classes_)[int(value)] if self.objective_ == "classes" else value, (rows, 1))

    def _bin(self, xs: list[np.ndarray], weights: list[np.ndarray]) -> list[Any]:
        """The library's tables for the training rows and, with patience, the held-out ones."""
        raise NotImplementedError

    def _train(self, tables: list[Any], ys: list[np.ndarray]) -> Any:
        raise NotImplementedError

    def _predict(self, booster: Any, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _rounds(self, booster: Any) -> int:
        """How many it kept, when it stopped early."""
        raise NotImplementedError

    def _gains(self, booster: Any) -> np.ndarray:
        raise NotImplementedError


SHARED_SPACE = {
    "learning_rate": {"low": 0.015, "high": 0.2, "log": True},
    "column_share": {"low": 0.15, "high": 1.0},
    "l2": {"low": 0.1, "high": 100.0, "log": True},
}
