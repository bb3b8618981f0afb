"""A cost-benefit matrix. Every cell is given by name, so that it cannot be read the wrong way round."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import FiniteFloat

from toolkit.data import Task
from toolkit.errors import InputError, unknown

EXAMPLE = "`true_positive: 99, false_positive: -1`, or `gains: {actual sick: {predicted well: -50}}`"


@dataclass
class Gains:
    """What each outcome earns. A loss is negative, and an outcome that is left out earns 0."""

    true_positive: FiniteFloat = 0.0
    false_negative: FiniteFloat = 0.0
    false_positive: FiniteFloat = 0.0
    true_negative: FiniteFloat = 0.0
    gains: Any = field(default_factory=dict)
    """By the classes' names, for any number of them: `{"actual sick": {"predicted well": -50}}`."""

    def __post_init__(self) -> None:
        lines = list(self.gains.values()) if isinstance(self.gains, dict) else [None]
        if not all(isinstance(line, dict) and all(map(_is_amount, line.values())) for line in lines):
            raise InputError(f"Each gain must be a number, under the names of its outcome. Write {EXAMPLE}.")
        if bool(self.gains) == self._of_two().any():
            raise InputError(f"Profit needs its gains, in one of two ways: {EXAMPLE}.")

    def matrix(self, task: Task) -> np.ndarray:
        """(actual, predicted), in the order of the task's classes."""
        if not self.gains:
            if len(task.classes) != 2:
                raise InputError("Positives and negatives need two classes. Give `gains` by the classes' names.")
            return self._of_two()
        matrix = np.zeros((len(task.classes),) * 2)
        for actual, line in self.gains.items():
            for predicted, gain in line.items():
                matrix[_position(task, "actual", actual), _position(task, "predicted", predicted)] = gain
        return matrix

    def _of_two(self) -> np.ndarray:
        return np.array([[self.true_negative, self.false_positive], [self.false_negative, self.true_positive]], float)


def _is_amount(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and bool(np.isfinite(value))


def _position(task: Task, side: str, name: Any) -> int:
    if name not in (names := [f"{side} {label}" for label in task.classes]):
        raise unknown("outcome in gains", name, names)
    return names.index(name)
