"""LightGBM."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt

from toolkit.models.boosters import SHARED_SPACE, Booster
from toolkit.workers import cores

OBJECTIVES = {"squared": "l2", "absolute": "l1", "classes": "multiclass"}


@dataclass
class LightGBM(Booster):
    leaves: PositiveInt = 31
    leaf_rows: PositiveInt = 20
    extra_trees: bool = False
    one_hot: PositiveInt = 4
    """A category of up to this many levels is split one level at a time."""

    space: ClassVar = {
        **SHARED_SPACE,
        "leaves": {"low": 4, "high": 128, "log": True},
        "leaf_rows": {"low": 5, "high": 200, "log": True},
        "row_share": {"low": 0.5, "high": 1.0},
    }

    @property
    def is_random(self) -> bool:
        return self.extra_trees or super().is_random

    def known_params(self) -> list[str]:
        from lightgbm.basic import _ConfigAliases

        return [alias for aliases in _ConfigAliases._get_all_param_aliases().values() for alias in aliases]

    def _settings(self) -> dict[str, Any]:
        from lightgbm.basic import _ConfigAliases

        settings = {
            "objective": OBJECTIVES.get(self.objective_, self.objective_),
            "num_class": self.classes_ if self.objective_ == "classes" else 1,
            "alpha": self.quantile if self.objective_ == "quantile" else 0.9,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.leaf_rows,
            "bagging_fraction": self.row_share,
            "bagging_freq": int(self.row_share < 1),
            "feature_fraction": self.column_share,
            "lambda_l2": self.l2,
            "max_bin": self.bins,
            "extra_trees": self.extra_trees,
            "max_cat_to_onehot": self.one_hot,
            "seed": self.seed,
            "device_type": "cuda" if self.device == "cuda" or (self.on_cuda and _built_for_cuda()) else "cpu",
            "num_threads": cores(),
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }
        # LightGBM prefers a main name to an alias, so ours must make way for the user's.
        aliased = {name for name in settings if _ConfigAliases.get(name) & self.params.keys()}
        return {name: value for name, value in settings.items() if name not in aliased} | self.params

    def _bin(self, xs: list[np.ndarray], weights: list[np.ndarray]) -> list[Any]:
        import lightgbm as lgb

        tables: list[lgb.Dataset] = []
        for x, w in zip(xs, weights, strict=True):
            options: dict[str, Any] = {"categorical_feature": self.codes_.categorical, "params": self._settings()}
            reference = tables[0] if tables else None
            tables.append(lgb.Dataset(x, np.zeros(len(x)), reference, w, free_raw_data=False, **options).construct())
        return tables

    def _train(self, tables: list[Any], ys: list[np.ndarray]) -> Any:
        import lightgbm as lgb

        train, *held = (table.set_label(y) for table, y in zip(tables, ys, strict=True))
        stopping: list[Any] = [lgb.early_stopping(self.patience, verbose=False)] if held and self.patience else []
        return lgb.train(self._settings(), train, self.rounds, held, callbacks=stopping)

    def _predict(self, booster: Any, x: np.ndarray) -> np.ndarray:
        return booster.predict(x, num_threads=cores())

    def _rounds(self, booster: Any) -> int:
        return booster.best_iteration or self.rounds

    def _gains(self, booster: Any) -> np.ndarray:
        return booster.feature_importance("gain")


@cache
def _built_for_cuda() -> bool:
    """The usual wheel is not, and only trying tells."""
    import lightgbm as lgb

    try:
        lgb.train({"device_type": "cuda", "verbosity": -1}, lgb.Dataset(np.eye(50), np.arange(50)), 1)
    except lgb.basic.LightGBMError:
        return False
    return True
