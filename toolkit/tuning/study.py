"""A study whose trials are runs of the fold loop: side by side, pruned early, and resumable."""

import time
from collections.abc import Callable, Iterator, Mapping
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
from toolkit.settings import at, changed, current
from toolkit.store import FORMAT, check_format
from toolkit.tuning import spaces
from toolkit.tuning.proposals import propose
from toolkit.tuning.pruning import can_win, forecast
from toolkit.tuning.settings import Sampler, default_space, parted
from toolkit.tuning.storage import open_storage
from toolkit.unlabelled import reads_test_rows

ENDED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
WAIT_SECONDS = 0.3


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
    storage: Path | str | None = field(default=None, repr=False)
    """An SQLite file's path, or a PostgreSQL URL. The same data, folds, model, space and metric resume a study."""
    name: str = "model"
    data_key: str = ""
    """Stands for the data in the study's name, where the data differs from machine to machine, as paths do."""

    def __post_init__(self) -> None:
        space = default_space(self.model, self.decision) if self.space is None else self.space
        if not space:
            raise InputError(f"{self.name} has no settings to tune. Give it a `space`.")
        if not self.engine.folds:
            raise InputError("This data allows no honest split, so nothing can be tuned on it.")
        with at(f"{self.name}.space"):
            self.distributions = spaces.distributions(space)
            self.candidate(next(spaces.grid(self.distributions)))  # a misspelt setting fails before it is stored
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        data = self.data_key or (self.engine.data, self.engine.test if reads_test_rows(self.model) else None)
        key = fingerprint(data, self.engine.folds, self.model, self.decision, self.metric, space)
        self.store = open_storage(self.storage)
        with self.store.session(), self.store.turn():
            self.study = self._open_study(f"{self.name}-{key[:8]}")
        self._open: dict[str, optuna.Trial] = {}
        self._fold_scores: dict[tuple[str, int], float] = {}

    def optimise(self, trials: int | None, on_trial: Callable[[FrozenTrial, Run], None] = lambda *_: None) -> None:
        """Go on until the study has this many trials in all, on all its machines, or until the engine's deadline."""
        self._late, self._open, total = False, {}, trials or np.inf
        with self.store.session():
            while True:
                for run in self.engine.run(self._models(total), self._promising):
                    if isinstance(run.error, ImportError):  # no fault of the trial's, so it stays open
                        raise run.error
                    self._late |= run.late
                    if not run.late:  # a late one stays open too, for the next call to run again
                        on_trial(self._close(self._open.pop(run.name), run), run)
                if not (self._in_time and any(trial.number < total for trial in self._running())):
                    return
                time.sleep(WAIT_SECONDS)  # another machine's last trial may win, or be left to this one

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

    @property
    def _in_time(self) -> bool:
        return self.engine.deadline.left > 0 and not self._late

    def _open_study(self, name: str) -> optuna.Study:
        direction: Any = "maximize" if self.metric.greater_is_better else "minimize"
        study = optuna.create_study(
            storage=self.store.backend(), study_name=name, direction=direction, load_if_exists=True
        )
        check_format(Path(name), study.user_attrs.get("format", FORMAT))
        study.set_user_attr("format", FORMAT)
        return study

    def _models(self, total: float) -> Iterator[tuple[str, Model]]:
        while self._in_time:
            with self.store.turn():
                trial = self._abandoned() or self._new(total)
            if trial is None:
                return
            self._open[name := f"{self.name}_{trial.number}"] = optuna.Trial(self.study, trial._trial_id)
            yield name, self.candidate(self.settings(trial))[0]

    def _running(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=[TrialState.RUNNING])

    def _abandoned(self) -> FrozenTrial | None:
        """A trial left open by a process that was stopped or crashed, now claimed by this one."""
        own = {trial.number for trial in self._open.values()}
        others = (trial for trial in self._running() if trial.number not in own)
        return next((trial for trial in others if self.store.claim(trial._trial_id)), None)

    def _new(self, total: float) -> FrozenTrial | None:
        space, count = self.distributions, len(self.study.get_trials(deepcopy=False))
        if count >= total:
            return None
        if not count:
            params = {name: now for name in space if spaces.holds(space[name], now := self._current(name))}
        elif not (params := propose(self.study, space, self.sampler, self.seed, hurry=total == np.inf) or {}):
            return None
        used = {name: space[name] for name in params}
        self.study.add_trial(create_trial(state=TrialState.RUNNING, params=params, distributions=used))
        return self._abandoned()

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
        closed = self._tell(trial, run)
        with self.store.turn():  # or another machine, having seen it open, might claim it now
            self.store.release(closed._trial_id)
        return closed

    def _tell(self, trial: optuna.Trial, run: Run) -> FrozenTrial:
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
