"""Nested CV: a model whose `fit` tunes."""

from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import PositiveInt

from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.engine import Engine
from toolkit.folds import make_folds
from toolkit.means import Combine, arithmetic_mean
from toolkit.metrics.catalogue import get_metric
from toolkit.metrics.metric import Metric
from toolkit.models.wrappers import Wrapper
from toolkit.tuning.settings import Sampler, default_space, parted


@dataclass
class Tuned(Wrapper):
    """Tunes on inner folds of its training rows, then fits the winner on them all. Its CV score is a nested one.

    Each fold's details hold `inner best`, the tuner's own optimistic score, and the `settings` that won.
    """

    metric: Metric | str
    search: dict[str, Any] | None = None
    """The space, if not the model's own."""
    trials: PositiveInt = 20
    inner_folds: PositiveInt = 3
    sampler: Sampler = "tpe"
    decision: Decision = field(default_factory=Decision)
    combine: Combine = arithmetic_mean
    search_seed: int = 0

    def fit(self, data: Data) -> Self:
        from toolkit.tuning.study import Tuner

        engine = Engine(data, make_folds(data, self.inner_folds, seed=self.search_seed), combine=self.combine)
        space = parted(self.search or default_space(self.model))[0]
        metric = get_metric(self.metric)
        tuner = Tuner(engine, self.fresh(), metric, space, self.decision, self.sampler, seed=self.search_seed)
        tuner.optimise(self.trials)
        if not tuner.ranking:
            raise RuntimeError(f"every trial failed; the first {tuner.study.trials[0].user_attrs.get('error')}")
        settings = tuner.settings(best := tuner.ranking[0])
        self.model_ = tuner.candidate(settings)[0]
        self.model_.fit(data)
        self.details_ = {"inner best": best.value, "settings": settings}
        return self

    def predict(self, data: Data) -> Prediction:
        return self.model_.predict(data)
