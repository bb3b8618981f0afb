"""CatBoost."""

import inspect
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from toolkit.models.boosters import SHARED_SPACE, Booster
from toolkit.workers import cores

OBJECTIVES = {
    "binary": "Logloss",
    "classes": "MultiClass",
    "squared": "RMSE",
    "absolute": "MAE",
    "huber": "Huber:delta=1",
    "quantile": "Quantile:alpha={quantile}",
    "poisson": "Poisson",
}
OUTPUTS = {"binary": "Probability", "classes": "Probability", "poisson": "Exponent"}


@dataclass
class CatBoost(Booster):
    depth: PositiveInt = 6
    one_hot: PositiveInt | None = None
    """A category of up to this many levels is split one level at a time."""

    space: ClassVar = {**SHARED_SPACE, "depth": {"low": 4, "high": 8}}

    @property
    def is_random(self) -> bool:
        return True

    def known_params(self) -> list[str]:
        from catboost import CatBoostClassifier

        return list(inspect.signature(CatBoostClassifier).parameters)

    def _frame(self, x: np.ndarray) -> pd.DataFrame:
        """CatBoost wants its categories as integers, with no gaps."""
        categories = self.codes_.categorical
        return pd.DataFrame(x).fillna(dict.fromkeys(categories, -1)).astype(dict.fromkeys(categories, np.int32))

    def _bin(self, xs: list[np.ndarray], weights: list[np.ndarray]) -> list[Any]:
        return [(self._frame(x), w) for x, w in zip(xs, weights, strict=True)]

    def _train(self, tables: list[Any], ys: list[np.ndarray]) -> Any:
        import catboost
        from catboost.core import _process_synonyms

        settings = {
            "loss_function": OBJECTIVES[self.objective_].format(quantile=self.quantile),
            "iterations": self.rounds,
            "learning_rate": self.learning_rate,
            "depth": self.depth,
            "l2_leaf_reg": self.l2,
            "border_count": self.bins,
            "random_seed": self.seed,
            "thread_count": cores(),
            "allow_writing_files": False,
            "logging_level": "Silent",
            **({"one_hot_max_size": self.one_hot} if self.one_hot else {}),
            **({"task_type": "GPU"} if self.on_cuda else {"rsm": self.column_share}),
            **({"bootstrap_type": "Bernoulli", "subsample": self.row_share} if self.row_share < 1 else {}),
            **({"classes_count": self.classes_} if self.objective_ == "classes" else {}),
        }
        _process_synonyms(own := dict(self.params))  # so that an alias replaces our setting, and does not clash
        pairs = zip(tables, ys, strict=True)
        train, *held = (catboost.Pool(x, y, self.codes_.categorical, weight=w) for (x, w), y in pairs)
        return catboost.CatBoost(settings | own).fit(train, eval_set=held or None, early_stopping_rounds=self.patience)

    def _predict(self, booster: Any, x: np.ndarray) -> np.ndarray:
        values = booster.predict(self._frame(x), OUTPUTS.get(self.objective_, "RawFormulaVal"), thread_count=cores())
        return values[:, 1] if self.objective_ == "binary" else values

    def _rounds(self, booster: Any) -> int:
        return booster.tree_count_

    def _gains(self, booster: Any) -> np.ndarray:
        return np.nan_to_num(booster.get_feature_importance(thread_count=cores()))
