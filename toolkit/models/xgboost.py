"""XGBoost."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from toolkit.models.boosters import SHARED_SPACE, Booster
from toolkit.workers import cores

OBJECTIVES = {
    "binary": "binary:logistic",
    "classes": "multi:softprob",
    "squared": "reg:squarederror",
    "absolute": "reg:absoluteerror",
    "huber": "reg:pseudohubererror",
    "quantile": "reg:quantileerror",
    "poisson": "count:poisson",
}


@dataclass
class XGBoost(Booster):
    depth: PositiveInt = 6
    leaf_weight: float = 1.0

    space: ClassVar = {
        **SHARED_SPACE,
        "depth": {"low": 3, "high": 10},
        "leaf_weight": {"low": 0.5, "high": 50.0, "log": True},
        "row_share": {"low": 0.5, "high": 1.0},
    }

    def known_params(self) -> list[str]:
        import xgboost as xgb

        return [*xgb.XGBRegressor().get_params(), "alpha", "huber_slope", "tweedie_variance_power"]

    def _bin(self, xs: list[np.ndarray], weights: list[np.ndarray]) -> list[Any]:
        import xgboost as xgb

        kinds = ["q"] * len(self.codes_.numbers) + ["c"] * len(self.codes_.categorical)
        options: dict[str, Any] = {"feature_types": kinds, "enable_categorical": True, "nthread": cores()}
        return [xgb.DMatrix(x, weight=w, **options) for x, w in zip(xs, weights, strict=True)]

    def _train(self, tables: list[Any], ys: list[np.ndarray]) -> Any:
        import xgboost as xgb

        settings = {
            "objective": OBJECTIVES[self.objective_],
            "learning_rate": self.learning_rate,
            "max_depth": self.depth,
            "min_child_weight": self.leaf_weight,
            "subsample": self.row_share,
            "colsample_bytree": self.column_share,
            "reg_lambda": self.l2,
            "max_bin": self.bins,
            "seed": self.seed,
            "device": "cuda" if self.on_cuda else "cpu",
            "nthread": cores(),
            **({"num_class": self.classes_} if self.objective_ == "classes" else {}),
            **({"quantile_alpha": self.quantile} if self.objective_ == "quantile" else {}),
            **self.params,
        }
        for table, y in zip(tables, ys, strict=True):
            table.set_label(y)
        held = [(table, "held") for table in tables[1:]]
        stopping = [xgb.callback.EarlyStopping(rounds=self.patience, save_best=True)] if held and self.patience else []
        rounds = settings.pop("n_estimators", self.rounds)
        return xgb.train(settings, tables[0], rounds, evals=held, callbacks=stopping, verbose_eval=False)

    def _predict(self, booster: Any, x: np.ndarray) -> np.ndarray:
        return booster.inplace_predict(x)

    def _rounds(self, booster: Any) -> int:
        return booster.num_boosted_rounds()

    def _gains(self, booster: Any) -> np.ndarray:
        gains = booster.get_score(importance_type="total_gain")
        return np.array([gains.get(f"f{column}", 0.0) for column in range(len(self.codes_.names))])
