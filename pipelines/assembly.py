"""From a config to the objects that it names."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import util
from typing import Any

from competitions.base import Competition
from pipelines.base import Pipeline
from pipelines.config import Choice, Config, ModelChoice
from pipelines.presets import presets
from toolkit.calibration.choosing import check_calibration
from toolkit.data import Data
from toolkit.decisions import DECISIONS, Decision, for_metric
from toolkit.errors import InputError, unknown
from toolkit.features.catalogue import STEPS
from toolkit.features.scaling import Transform
from toolkit.features.step import Step
from toolkit.means import MEANS, Combine
from toolkit.metrics.catalogue import get_metric
from toolkit.metrics.metric import Metric, Takes
from toolkit.models.base import Model
from toolkit.models.catalogue import MODELS
from toolkit.models.classics import CLASSICS
from toolkit.models.estimators import Estimator
from toolkit.models.targets import Rescaled
from toolkit.models.wrappers import Featured, Seeds
from toolkit.settings import at, changed, create, find, locate
from toolkit.stacking import check_stackable
from toolkit.tuning.nested import Tuned
from toolkit.tuning.settings import default_space


@dataclass(frozen=True)
class Assembly:
    config: Config

    def check(self) -> None:
        """Build everything once, so that a slip in the config shows before any work is done."""
        _ = self.competition, self.pipeline, self.metric, self.blend_metric, self.decision, self.models, self.stacker
        check_calibration(self.config.calibration)
        for_metric(self.decision, self.metric)
        plans_more = type(self.pipeline).plan is not Pipeline.plan
        if not (self.models or plans_more):
            raise InputError("models is missing. Add it, as in `models: {first: lightgbm}`.")
        for name in [*self.config.blend.models, *filter(None, [self.config.tune.model])]:
            if name not in self.models and not plans_more:
                raise unknown("model", name, self.models)
        for claim in self.config.claims:
            with at("claims"):
                self.named_metric(Choice(use=claim.metric) if claim.metric else None)

    def check_suits(self, train: Data) -> None:
        """Refuse now what the stages after training would."""
        check_calibration(self.config.calibration, train.task)
        with at("decision"):
            if isinstance(self.decision, Decision):
                self.decision.check_suits(train, self.metric)
        with at("blend"):
            if self.blend_metric:
                self.blend_metric.check(train.task)
            if self.config.blend.stack:
                check_stackable(train.task)

    @cached_property
    def competition(self) -> Competition:
        name = self.config.competition
        if "." not in name and name not in presets():
            raise unknown("competition", name, presets())
        with at("data"):
            return create(
                locate(name if "." in name else f"competitions.{name}.competition:COMPETITION"), self.config.data
            )

    @cached_property
    def pipeline(self) -> Pipeline:
        settings, home = dict(self.config.pipeline), f"pipelines.{self.config.competition}"
        built_in = "." not in self.config.competition and util.find_spec(home)
        path = settings.pop("use", f"{home}.pipeline:PIPELINE" if built_in else "pipelines.base:Pipeline")
        with at("pipeline"):
            return create(locate(path), settings)

    @cached_property
    def metric(self) -> Metric:
        with at("metric"):
            return self.named_metric(self.config.metric)

    @cached_property
    def blend_metric(self) -> Metric | None:
        with at("blend.metric"):
            return self.named_metric(self.config.blend.metric) if self.config.blend.metric else None

    @cached_property
    def decision(self) -> Decision:
        choice = self.config.decision
        with at("decision"):
            return create(find("decision", choice.use, DECISIONS | self.pipeline.decisions), choice.settings)

    @property
    def blend_mean(self) -> Combine:
        return MEANS[self.config.blend.mean] if self.config.blend.mean else self.pipeline.combine

    @cached_property
    def models(self) -> dict[str, Model]:
        models = {}
        for name, choice in self.config.models.items():
            with at(f"models.{name}"):
                models[name] = self.model(choice)
        return models

    @cached_property
    def stacker(self) -> Model | None:
        with at("blend.stack"):
            return self._unwrapped(self.config.blend.stack) if self.config.blend.stack else None

    def named_metric(self, choice: Choice | None) -> Metric:
        """With no choice, the competition's."""
        if choice is None:
            return get_metric(self.competition.metric)
        if choice.use not in self.pipeline.metrics and ("." not in choice.use or "@" in choice.use):
            return get_metric(choice.use, **choice.settings)
        found = find("metric", choice.use, self.pipeline.metrics)
        if isinstance(found, Metric):
            return found
        own = create(_OwnMetric, choice.settings)
        return Metric.of(found, own.greater_is_better, own.takes)

    def model(self, choice: ModelChoice) -> Model:
        model = changed(self.pipeline.wrap(self._unwrapped(choice)), choice.tuned or {})
        if not choice.nested:
            return model
        tune, space = self.config.tune, self.space(choice, model)
        options = tune.inner_folds, tune.sampler, self.decision, self.pipeline.combine, self.config.seed
        return Tuned(model, self.metric, space, choice.nested, *options)

    def space(self, choice: ModelChoice, model: Model) -> dict[str, Any]:
        space = default_space(model, self.decision) | choice.space
        return {name: entry for name, entry in space.items() if entry is not None}

    def steps(self, choice: ModelChoice) -> list[Choice]:
        if not isinstance(choice.features, str):
            return choice.features
        lists = {name: list[Choice]() for name in self.pipeline.feature_lists} | self.config.features
        if choice.features not in lists:
            raise unknown("list of features", choice.features, lists)
        return lists[choice.features]

    def _unwrapped(self, choice: ModelChoice) -> Model:
        settings = choice.settings | ({"model": self._unwrapped(choice.model)} if choice.model else {})
        catalogue = dict.fromkeys(CLASSICS, "") | MODELS | self.pipeline.models
        found = find("model", choice.use, catalogue) if catalogue.get(choice.use) != "" else None
        if found is None or _is_estimator(found):
            model: Model = self._seeded(Estimator, {"estimator": found or choice.use, **settings})
        else:
            model = self._seeded(found, settings)
        if choice.seeds > 1:
            model = Seeds(model, choice.seeds, self.pipeline.combine)
        first = [Choice.model_validate({"use": "sample", "rows": choice.train_rows})] if choice.train_rows else []
        steps = [self._step(step) for step in (*first, *self.steps(choice))]
        model = Featured(model, steps) if steps else model
        return Rescaled(model, choice.target_scale) if choice.target_scale else model

    def _step(self, choice: Choice) -> Step:
        found = find("feature step", choice.use, STEPS | self.pipeline.steps)
        with at(choice.use):
            if isinstance(found, type) and issubclass(found, Step):
                return self._seeded(found, choice.settings)
            if not hasattr(found, "fit_transform"):
                raise InputError("this is neither a Step nor a scikit-learn transformer.")
            return self._seeded(Transform, {"transformer": found, **choice.settings})

    def _seeded(self, cls: Any, settings: Mapping[str, Any]) -> Any:
        has_seed = dataclasses.is_dataclass(cls) and "seed" in cls.__dataclass_fields__
        return create(cls, {"seed": self.config.seed, **settings} if has_seed else settings)


def _is_estimator(found: Any) -> bool:
    """Scikit-learn's style has `fit(x, y)`, and ours `fit(data)`."""
    if not (hasattr(found, "fit") and hasattr(found, "predict")):
        raise InputError(f"{getattr(found, '__name__', found)} is not a model: it needs `fit` and `predict`.")
    return hasattr(found, "get_params") or "y" in inspect.signature(found.fit).parameters


@dataclass
class _OwnMetric:
    greater_is_better: bool
    takes: Takes = "rows"
