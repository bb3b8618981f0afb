"""Any scikit-learn-style estimator as a model."""

import inspect
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from toolkit.calibration.logits import shares
from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError
from toolkit.models.base import Model
from toolkit.models.classics import CLASSICS
from toolkit.models.matrices import Codes, Dense, importances
from toolkit.settings import locate
from toolkit.workers import cores

EXACT_SOLVERS = {"auto", "lbfgs", "newton-cg", "newton-cholesky", "cholesky", "svd", "lsqr", "sparse_cg"}
LEAST_PROBABILITY = 1e-4


def as_model(model: Any) -> Model:
    """Scikit-learn estimators, which are known by `get_params`, and short names get wrapped."""
    return Estimator(model) if isinstance(model, str | type) or hasattr(model, "get_params") else model


@dataclass
class Estimator:
    """`estimator` is a short name, an import path, a class or an instance."""

    estimator: Any
    inputs: Literal["auto", "standardised", "one_hot", "codes", "frame"] = "auto"
    """By default trees get category codes, pipelines the frame itself, and all else standardised numbers."""
    seed: int = 0
    params: dict[str, Any] = field(default_factory=dict)

    @property
    def space(self) -> dict[str, Any]:
        return CLASSICS[self.estimator].space if self._is_classic else {}

    @property
    def is_random(self) -> bool:
        def draws(params: dict[str, Any]) -> bool:
            exact = params.get("solver") in EXACT_SOLVERS and "hidden_layer_sizes" not in params
            exact |= params.get("selection") == "cyclic" or (
                "kernel" in params and params.get("probability") is not True
            )
            return not exact and any(name.endswith("random_state") for name in params)

        return any(draws(form.get_params() | self.params) for form in self._forms() if hasattr(form, "get_params"))

    def known_params(self) -> list[str]:
        return [name for form in self._forms() for name in _parameters(form)]

    def fit(self, data: Data) -> Self:
        estimator = self._for_task(data.task)
        self.encode_ = self._encoder(estimator, data.rows)
        self.classifies_ = _classifies(estimator)
        x, y = self._matrix(data.rows), data.y if self.classifies_ else data.perfect
        # A classifier's own multilabel mode drops labels that the fold lacks, so each label gets a copy.
        whole = y.ndim == 1 or (y.shape[1] > 1 and not self.classifies_ and _takes_many_targets(estimator))
        self.fitted_ = [self._fit_one(estimator, x, column, data.w) for column in ([y] if whole else y.T)]
        self.details_ = self._details()
        return self

    def predict(self, data: Data) -> Prediction:
        x, task = self._matrix(data.rows), data.task
        if self.classifies_:
            columns = [_probabilities(fitted, x, len(task.classes) or 2) for fitted in self.fitted_]
            return data.align(columns[0] if task.classes else np.column_stack([both[:, 1] for both in columns]))
        values = np.column_stack([fitted.predict(x) for fitted in self.fitted_])
        if task.kind != "regression" and not (self._is_classic and CLASSICS[self.estimator].regresses_labels):
            values = values.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return data.align(shares(values) if task.classes else values)

    @property
    def _is_classic(self) -> bool:
        return isinstance(self.estimator, str) and self.estimator in CLASSICS

    def _forms(self) -> list[Any]:
        if self._is_classic:
            return [locate(f"sklearn.{path}")() for path in CLASSICS[self.estimator][:2] if path]
        found = locate(self.estimator) if isinstance(self.estimator, str) else self.estimator
        return [found(**self._accepted(found)) if isinstance(found, type) else found]

    def _accepted(self, estimator: Any) -> dict[str, Any]:
        known = _parameters(estimator)
        return {name: value for name, value in self.params.items() if name in known}

    def _for_task(self, task: Task) -> Any:
        from sklearn.base import clone

        classic = CLASSICS[self.estimator] if self._is_classic else None
        regress = task.kind == "regression" or (task.kind == "multilabel" and classic and classic.regresses_labels)
        estimator = clone(self._forms()[-1 if regress else 0], safe=False)
        if task.kind == "regression" and _classifies(estimator):
            raise InputError(f"{type(estimator).__name__} is a classifier, but this task is a regression.")
        if not hasattr(estimator, "set_params"):
            return estimator
        params = estimator.get_params()
        seeds = {name: self.seed for name in params if name.endswith("random_state") and params[name] is None}
        threads = {"n_jobs": cores()} if classic and classic.regresses_labels and "n_jobs" in params else {}
        return estimator.set_params(**(classic.defaults if classic else {}) | seeds | threads | self.params)

    def _encoder(self, estimator: Any, rows: pd.DataFrame) -> Codes | Dense | None:
        inputs = self.inputs
        if inputs == "auto":
            is_tree = "max_depth" in _parameters(estimator)
            inputs = "frame" if hasattr(estimator, "steps") else "codes" if is_tree else "standardised"
        if inputs == "frame":
            return None
        takes_gaps = hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().input_tags.allow_nan
        self.fills_gaps_ = not takes_gaps
        return Codes(rows) if inputs == "codes" else Dense(rows, standardise=inputs == "standardised")

    def _matrix(self, rows: pd.DataFrame) -> Any:
        if self.encode_ is None:
            return rows
        x = self.encode_(rows)
        return np.nan_to_num(x, copy=False, nan=-1e9) if self.fills_gaps_ else x

    def _fit_one(self, estimator: Any, x: Any, y: np.ndarray, w: np.ndarray | None) -> Any:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier
        from sklearn.exceptions import ConvergenceWarning

        seen = None
        if self.classifies_:
            seen, y = np.unique(y.astype(int), return_inverse=True)  # some libraries refuse a gap in the classes
        fitted = DummyClassifier() if seen is not None and len(seen) == 1 else clone(estimator, safe=False)
        weighted = w is not None and "sample_weight" in inspect.signature(fitted.fit).parameters
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.fit(x, y, **({"sample_weight": w} if weighted else {}))
        return fitted if seen is None else (fitted, seen)

    def _details(self) -> dict[str, Any]:
        estimators = [fitted[0] if self.classifies_ else fitted for fitted in self.fitted_]
        found = [getattr(one, "feature_importances_", getattr(one, "coef_", None)) for one in estimators]
        sizes = [np.abs(np.atleast_2d(values)).sum(axis=0) for values in found if values is not None]
        if self.encode_ is None or not sizes:
            return {}
        return {"importances": importances(self.encode_.names, np.nan_to_num(np.sum(sizes, axis=0)))}


def _parameters(estimator: Any) -> list[str]:
    if isinstance(estimator, type):
        return list(inspect.signature(estimator).parameters)
    return list(estimator.get_params()) if hasattr(estimator, "get_params") else _parameters(type(estimator))


def _classifies(estimator: Any) -> bool:
    if hasattr(estimator, "__sklearn_tags__"):
        return estimator.__sklearn_tags__().estimator_type == "classifier"
    return hasattr(estimator, "predict_proba")


def _takes_many_targets(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().target_tags.multi_output


def _probabilities(fitted: tuple[Any, np.ndarray], x: Any, classes: int) -> np.ndarray:
    """A column for every class, seen in the fold or not. Margins become probabilities by softmax."""
    from scipy.special import softmax

    estimator, seen = fitted
    if hasattr(estimator, "predict_proba"):
        chances = estimator.predict_proba(x)
    elif hasattr(estimator, "decision_function"):
        margins = estimator.decision_function(x)
        chances = softmax(margins if margins.ndim == 2 else np.column_stack([-margins, margins]), axis=1)
    else:
        chances = np.eye(len(seen))[estimator.predict(x)]
    probabilities = np.zeros((len(chances), classes))
    probabilities[:, seen] = chances
    return probabilities
