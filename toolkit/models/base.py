"""What a model is."""

from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from toolkit.data import Data, Prediction


@runtime_checkable
class Model(Protocol):
    """Anything with `fit` and `predict`. It may also have:

    - `seed`, with `is_random = False` where the seed changes nothing;
    - `space`, the settings that are worth tuning;
    - `details_`, a JSON-ready dict of what fitting found, such as `importances`;
    - `model`, if it wraps another, and `model_`, its fitted copy where that is not `model` itself.
    """

    def fit(self, data: Data) -> Any: ...

    def predict(self, data: Data) -> Prediction: ...


def layers(model: Any) -> list[Any]:
    """A model and those that it wraps, outermost first."""
    inner = getattr(model, "model_", None) or getattr(model, "model", None)
    return [model, *layers(inner)] if isinstance(inner, Model) else [model]


def details_of(model: Model) -> dict[str, Any]:
    return {name: value for layer in layers(model) for name, value in getattr(layer, "details_", {}).items()}


@dataclass
class Constant:
    """The class shares, label rates or target means of the training rows: the score to beat."""

    def fit(self, data: Data) -> Self:
        self.mean_ = data.mean_truth
        return self

    def predict(self, data: Data) -> Prediction:
        return data.align(np.tile(self.mean_, (len(data), 1)))
