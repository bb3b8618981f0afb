"""Which settings to try next. None is ever proposed twice."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from toolkit.tuning import spaces
from toolkit.tuning.settings import Sampler

RANDOM_TRIALS, GUIDED_DRAWS, MOST_DRAWS = 5, 6, 500
RACED = 4
"""Against the clock, TPE makes this many proposals and the quickest one runs."""


def propose(
    study: optuna.Study, space: Mapping[str, BaseDistribution], sampler: Sampler, seed: int, hurry: bool
) -> dict[str, Any] | None:
    """None once the space is exhausted."""
    trials = study.get_trials(deepcopy=False)
    tried = [trial.params for trial in trials]
    draws = spaces.grid(space) if sampler == "grid" else _draws(study, dict(space), sampler, seed)
    untried = list(islice((draw for draw in draws if draw not in tried), RACED if hurry and sampler == "tpe" else 1))
    return _quickest(untried, trials, space) if untried else None


def _draws(study: optuna.Study, space: dict[str, BaseDistribution], sampler: Sampler, seed: int) -> Iterator[dict]:
    """Drawn on a copy of the study, so that a draw can be looked at before it becomes a trial."""
    trials = study.get_trials(deepcopy=False)
    # The count of trials is part of the seed, or a resumed study would draw its old trials again.
    seed = int(np.random.SeedSequence([seed, len(trials)]).generate_state(1)[0])
    guided = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed, multivariate=True)
    random = optuna.samplers.RandomSampler(seed)
    copy = optuna.create_study(direction=study.direction)
    copy.add_trials([trial for trial in trials if trial.state.is_finished()])
    for draw in range(MOST_DRAWS):
        copy.sampler = guided if sampler == "tpe" and draw < GUIDED_DRAWS else random
        yield copy.ask(space).params


def _quickest(draws: list[dict], trials: list[FrozenTrial], space: Mapping[str, BaseDistribution]) -> dict[str, Any]:
    """By a ridge regression of the log of a fold's seconds on the settings."""
    timed = [trial for trial in trials if trial.user_attrs.get("seconds") and len(trial.params) == len(space)]
    if len(draws) == 1 or len(timed) < RANDOM_TRIALS:
        return draws[0]
    x, new = (np.array([spaces.position(space, p) for p in side]) for side in ([t.params for t in timed], draws))
    x, y = x - x.mean(axis=0), np.log([trial.user_attrs["seconds"] for trial in timed])
    slopes = np.linalg.solve(x.T @ x + 0.1 * np.eye(x.shape[1]), x.T @ y)
    return draws[int(np.argmin(new @ slopes))]
