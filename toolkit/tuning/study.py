"""A study whose trials are runs of the fold loop: side by side, pruned early, and resumable."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from toolkit.decisions import Decision, after, cross_fit
from toolkit.engine import Engine
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.metrics.metric import Metric
from toolkit.models.base import Model
from toolkit.runs import OUT_OF_TIME, PRUNED, Run
from toolkit.settings import changed, current
from toolkit.store import FORMAT
from toolkit.tuning import spaces
from toolkit.tuning.settings import Sampler, default_space, parted

ENDED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
RANDOM_TRIALS = 5
MOST_REDRAWS = 200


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
        self.study.sampler = self._sampler()
        self._open: dict[str, optuna.Trial] = {}
        self._fold_scores: dict[tuple[str, int], float] = {}

    def optimise(self, trials: int | None, on_trial: Callable[[FrozenTrial, Run], None] = lambda *_: None) -> None:
        """Go on until the study has this many trials in all, or until the engine's deadline."""
        for run in self.engine.run(self._models(trials), self._promising):
            trial = self._open.pop(run.name)
            if run.stopped != OUT_OF_TIME or run.finished:  # otherwise it stays open, for the next call to finish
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

    def _sampler(self) -> optuna.samplers.BaseSampler:
        # A resumed study with the same seed would draw its old trials again.
        seed = int(np.random.SeedSequence([self.seed, len(self.study.trials)]).generate_state(1)[0])
        if self.sampler == "tpe":
            return optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
        return optuna.samplers.RandomSampler(seed)

    def _models(self, trials: int | None) -> Iterator[tuple[str, Model]]:
        for trial in self._trials(trials):
            self._open[name := f"{self.name}_{trial.number}"] = trial
            yield name, self.candidate(self.settings(trial))[0]

    def _trials(self, total: int | None) -> Iterator[optuna.Trial]:
        for crashed in self.study.get_trials(states=[TrialState.RUNNING]):
            yield self._filled(optuna.Trial(self.study, crashed._trial_id))
        grid, most = spaces.grid(self.distributions), spaces.size(self.distributions)
        while self.engine.deadline.left > 0:
            tried = self.study.get_trials(deepcopy=False, states=[*ENDED, TrialState.RUNNING])
            seen = [trial.params for trial in tried if len(trial.params) == len(self.distributions)]
            if len(tried) >= (total or np.inf) or len(seen) >= most:
                return
            if tried and (self.sampler == "grid" or np.isfinite(most)):
                draws = grid if self.sampler == "grid" else self._draws(tried)
                if (untried := next((params for params in draws if params not in seen), None)) is None:
                    return
                self.study.enqueue_trial(untried)
            yield self._filled(self.study.ask())

    def _draws(self, tried: list[FrozenTrial]) -> Iterator[dict[str, Any]]:
        """In a space of few settings a sampler repeats itself, so its draws are looked at before they become trials."""
        scratch = optuna.create_study(direction=self.study.direction, sampler=self.study.sampler)
        scratch.add_trials([trial for trial in tried if trial.state in ENDED])
        for draw in range(MOST_REDRAWS):
            yield scratch.ask(self.distributions).params
            scratch.sampler = optuna.samplers.RandomSampler(self.seed + draw)

    def _filled(self, trial: optuna.Trial) -> optuna.Trial:
        for name, distribution in self.distributions.items():
            if trial.number:
                trial._suggest(name, distribution)
            elif spaces.holds(distribution, value := self._current(name)) and name not in trial.params:
                self.study._storage.set_trial_param(
                    trial._trial_id, name, distribution.to_internal_repr(value), distribution
                )
        return trial

    def _current(self, name: str) -> Any:
        of_model, of_decision = parted({name: None})
        return current(self.model, name) if of_model else current(self.decision, next(iter(of_decision)))

    def _scores(self, run: Run) -> dict[int, float]:
        metric = after(self.decision, self.metric)
        for fold in run.fits:
            if (run.name, fold) not in self._fold_scores:
                self._fold_scores[run.name, fold] = run.fold_score(metric, fold)
        return {fold: self._fold_scores[run.name, fold] for fold in sorted(run.fits)}

    def _promising(self, run: Run) -> bool:
        """Against the best trial on the same folds, which takes the folds' own difficulty out of the comparison."""
        if not (self.prune and self._open[run.name].number and (ranking := self.ranking)):
            return True
        scores, best = self._scores(run), np.array(ranking[0].user_attrs["folds"])
        lead = self.metric.sign * np.mean([score - best[fold] for fold, score in scores.items()])
        # What the folds still to come could make up, going by how much the folds differ.
        room = 0.5 * best.std() * np.sqrt(1 / len(scores) - 1 / len(best))
        return not lead < -room

    def _close(self, trial: optuna.Trial, run: Run) -> FrozenTrial:
        scores = list(self._scores(run).values())
        trial.set_user_attr("folds", scores)
        if run.finished:
            decision = self.candidate(self.settings(trial))[1]
            answers = cross_fit(decision, run.data, run.folds, run.oof, self.metric)
            return self.study.tell(trial, self.metric(run.data.take(run.folds.validated), answers))
        if run.stopped == PRUNED:
            trial.report(float(np.mean(scores)), len(scores))
            return self.study.tell(trial, state=TrialState.PRUNED)
        trial.set_user_attr("error", run.stopped)
        return self.study.tell(trial, state=TrialState.FAIL)
