"""Models that add something to another model."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pydantic import PositiveInt

from toolkit.data import Data, Prediction
from toolkit.features.step import Step, fit_steps, transform_rows
from toolkit.fingerprint import fingerprint
from toolkit.means import Combine, arithmetic_mean
from toolkit.models.base import layers
from toolkit.models.estimators import as_model
from toolkit.settings import changed
from toolkit.store import shared
from toolkit.unlabelled import with_unlabelled_featured


@dataclass
class Wrapper:
    model: Any

    def __post_init__(self) -> None:
        self.model = as_model(self.model)

    def fresh(self) -> Any:
        return copy.deepcopy(self.model)


@dataclass
class Featured(Wrapper):
    """A model behind feature steps that are fitted on its training rows. Models with equal steps share the work."""

    features: list[Step]

    def fit(self, data: Data) -> Self:
        self.key_ = fingerprint(self.features, data)
        self.steps_, featured = shared(self.key_, lambda: fit_steps(self.features, data))
        self.model_ = self.fresh()
        self.model_.fit(with_unlabelled_featured(self.model, data, featured, partial(transform_rows, self.steps_)))
        self.details_ = {name: value for step in self.steps_ for name, value in getattr(step, "details_", {}).items()}
        return self

    def predict(self, data: Data) -> Prediction:
        rows = shared((self.key_, data), lambda: transform_rows(self.steps_, data.rows))
        return self.model_.predict(data.with_rows(rows))


@dataclass
class Seeds(Wrapper):
    """The mean of several seeds. A model with no randomness is trained once."""

    seeds: PositiveInt = 3
    combine: Combine = arithmetic_mean

    def fit(self, data: Data) -> Self:
        seeded = next((layer for layer in layers(self.model) if hasattr(layer, "seed")), None)
        extra = range(1, self.seeds) if seeded and getattr(seeded, "is_random", True) else ()
        others = [changed(self.fresh(), {"seed": seeded.seed + 1000 * number}) for number in extra if seeded]
        self.models_ = [self.fresh(), *others]
        for model in self.models_:
            model.fit(data)
        self.model_ = self.models_[0]
        return self

    def predict(self, data: Data) -> Prediction:
        return self.combine([model.predict(data) for model in self.models_], [1.0] * len(self.models_))
