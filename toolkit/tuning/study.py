"""A study whose trials are runs of the fold loop: side by side, pruned early, and resumable."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState, create_trial

from toolkit.decisions import Decision, after, cross_fit
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.metrics.metric import Metric
from toolkit.models.base import Model
from toolkit.runs import PRUNED, Run
from toolkit.settings import changed, current
from toolkit.store import FORMAT
from toolkit.tuning import spaces
from toolkit.tuning.proposals import propose
from toolkit.tuning.pruning import can_win, forecast
from toolkit.tuning.settings import Sampler, default_space, parted

ENDED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)


@dataclass
class Tuner:
    """Tunes `model`, its feature steps (`features.0.smoothing`) and its decision (`decision.shrink`)."""

    engine: Engine
    model: Model
    metric: Metric
    space: Mapping[str, Any] | None = None
    decision: Decision = field(default_factory=Decision)
    sampler: Sampler = "tpe"
    prune: bool = True
    seed: int = 0
    storage: Path | None = None
    """An SQLite file. The same data, folds, model, space and metric resume the same study in it."""
    name: str = "model"

    def __post_init__(self) -> None:
        space = default_space(self.model, self.decision) if self.space is None else self.space
        self.distributions = spaces.distributions(space)
        if not self.distributions:
            raise InputError(f"{self.name} has no settings to tune. Give it a `space`.")
        if not self.engine.folds:
            raise InputError("This data allows no honest split, so nothing can be tuned on it.")
        self.candidate(next(spaces.grid(self.distributions)))  # a misspelt setting fails here, before it is stored
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        key = fingerprint(self.engine.data, self.engine.folds, self.model, self.decision, self.metric, space)
        self.study = optuna.create_study(
            storage=f"sqlite:///{self.storage.resolve()}" if self.storage else None,
            study_name=f"{self.name}-{key[:8]}",
            direction="maximize" if self.metric.greater_is_better else "minimize",
            load_if_exists=True,
        )
        self.study.set_user_attr("format", FORMAT)
        self._open: dict[str, optuna.Trial] = {}
        self._fold_scores: dict[tuple[str, int], float] = {}

    def optimise(self, trials: int | None, on_trial: Callable[[FrozenTrial, Run], None] = lambda *_: None) -> None:
        """Go on until the study has this many trials in all, or until the engine's deadline."""
        self._late = False
        for run in self.engine.run(self._models(trials), self._promising):
            trial = self._open.pop(run.name)
            self._late |= run.late
            # A trial that ran out of time, or whose worker died, stays open for the next call to run again.
            if not (run.late or isinstance(run.error, BrokenExecutor)):
                on_trial(self._close(trial, run), run)

    @property
    def ranking(self) -> list[FrozenTrial]:
        """The completed trials, best first."""
        completed = self.study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        return sorted(completed, key=lambda trial: -self.metric.sign * trial.values[0])

    @staticmethod
    def settings(trial: FrozenTrial | optuna.Trial) -> dict[str, Any]:
        """The first trial is the model as it was given, even where that lies outside the space."""
        return dict(trial.params) if trial.number else {}

    def candidate(self, settings: Mapping[str, Any]) -> tuple[Model, Decision]:
        of_model, of_decision = parted(settings)
        return changed(self.model, of_model), changed(self.decision, of_decision)

    def _models(self, total: int | None) -> Iterator[tuple[str, Model]]:
        for trial in self._trials(total):
            self._open[name := f"{self.name}_{trial.number}"] = optuna.Trial(self.study, trial._trial_id)
            yield name, self.candidate(self.settings(trial))[0]

    def _trials(self, total: int | None) -> Iterator[FrozenTrial]:
        yield from self.study.get_trials(states=[TrialState.RUNNING])  # left open by a call that was stopped
        space, deadline = self.distributions, self.engine.deadline
        while (count := len(self.study.get_trials(deepcopy=False))) < (total or np.inf) and deadline.left > 0:
            if self._late:
                return
            if not count:
                params = {name: now for name in space if spaces.holds(space[name], now := self._current(name))}
            elif not (params := propose(self.study, space, self.sampler, self.seed, hurry=total is None) or {}):
                return
            used = {name: space[name] for name in params}
            self.study.add_trial(create_trial(state=TrialState.RUNNING, params=params, distributions=used))
            yield self.study.get_trials(deepcopy=False)[-1]

    def _current(self, name: str) -> Any:
        of_model, of_decision = parted({name: None})
        return current(self.model, name) if of_model else current(self.decision, next(iter(of_decision)))

    def _gains(self, run: Run) -> dict[int, float]:
        """By fold, the score, negated where less is better."""
        metric = after(self.decision, self.metric)
        for fold in run.fits:
            if (run.name, fold) not in self._fold_scores:
                self._fold_scores[run.name, fold] = run.fold_score(metric, fold)
        return {fold: metric.sign * self._fold_scores[run.name, fold] for fold in sorted(run.fits)}

    def _finished_gains(self) -> np.ndarray:
        return self.metric.sign * np.array([trial.user_attrs["folds"] for trial in self.ranking])

    def _promising(self, run: Run) -> bool:
        if not (self.prune and self._open[run.name].number and self.ranking):
            return True
        return can_win(self._gains(run), self._finished_gains())

    def _close(self, trial: optuna.Trial, run: Run) -> FrozenTrial:
        gains = self._gains(run)
        trial.set_user_attr("folds", [self.metric.sign * gain for gain in gains.values()])
        trial.set_user_attr("seconds", min((fit.seconds for fit in run.fits.values()), default=0))
        if run.finished:
            decision = self.candidate(self.settings(trial))[1]
            answers = cross_fit(decision, run.data, run.folds, run.oof, self.metric)
            return self.study.tell(trial, self.metric(run.data.take(run.folds.validated), answers))
        if run.stopped == PRUNED:
            trial.report(self.metric.sign * forecast(gains, self._finished_gains())[0], len(gains))
            return self.study.tell(trial, state=TrialState.PRUNED)
        trial.set_user_attr("error", run.stopped)
        return self.study.tell(trial, state=TrialState.FAIL)
