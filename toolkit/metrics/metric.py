"""A named score with a direction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from toolkit.data import Data, Prediction, Task
from toolkit.errors import InputError

Takes = Literal["rows", "labels", "numbers"]


@dataclass(frozen=True)
class Metric:
    """`score` sees the rows, so weights, groups and truth of any shape need no special case."""

    name: str
    score: Callable[[Data, Prediction], float]
    greater_is_better: bool = True
    kinds: tuple[str, ...] = ()
    """The kinds of task that it suits. Empty for any."""
    of_confusion: Callable[[np.ndarray], np.ndarray] | None = None
    """The same score from confusion matrices, which lets thresholds be found by an exact sweep."""
    perfect: float | None = None
    """The best score there can be, which no interval passes."""
    by_rank: bool = False
    """Whether only the order within each column counts, so that no calibration can help."""
    check_settings: Callable[[Task], object] | None = None
    """Refuses a task that its settings do not fit, before any model is trained for it."""

    @classmethod
    def of(cls, function: Callable[..., float], greater_is_better: bool, takes: Takes = "rows") -> Self:
        """Your own function: `(data, prediction)` for rows, or scikit-learn's `(y_true, y_pred)` for the others."""
        score = function if takes == "rows" else partial(_in_sklearn_style, function, takes)
        return cls(getattr(function, "__name__", "custom"), score, greater_is_better)

    def __call__(self, data: Data, prediction: Prediction | np.ndarray) -> float:
        self.check(data.task)
        return float(self.score(data, data.align(prediction)))

    @property
    def sign(self) -> int:
        """Multiplying a score by this makes greater better."""
        return 1 if self.greater_is_better else -1

    def check(self, task: Task) -> None:
        kind = "binary" if len(task.classes) == 2 else task.kind
        if self.kinds and kind not in self.kinds and task.kind not in self.kinds:
            raise InputError(f"The metric {self.name!r} is for {' or '.join(self.kinds)}, but this task is {kind}.")
        if self.check_settings:
            self.check_settings(task)


def hard_labels(task: Task, prediction: Prediction) -> np.ndarray:
    """The most probable class as it is spelt in the truth, 0 or 1 for each label, or the nearest whole number."""
    values = prediction.to_numpy()
    if task.classes:
        return np.asarray(task.classes)[values.argmax(axis=1)]
    return (values > 0.5).astype(np.int8) if task.kind == "multilabel" else np.rint(values).astype(np.int64)


def _in_sklearn_style(function: Callable[..., float], takes: Takes, data: Data, prediction: Prediction) -> float:
    guess = hard_labels(data.task, prediction) if takes == "labels" else prediction.to_numpy()
    if takes == "numbers" and len(data.task.classes) == 2:
        guess = guess[:, 1]
    truth = data.labels.to_numpy()
    weights: dict[str, Any] = {} if data.w is None else {"sample_weight": data.w}
    return function(*(a[:, 0] if a.shape[1:] == (1,) else a for a in (truth, guess)), **weights)
