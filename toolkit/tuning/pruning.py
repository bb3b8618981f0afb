"""Whether a trial can still beat the best, going by its first folds."""

import numpy as np

DOUBT = 0.5
"""How many standard errors a trial may be behind, and go on."""
FIRST_NOISE = 0.4
"""Until two trials have finished, a fold's noise is taken to be this share of the spread between folds."""


def forecast(gains: dict[int, float], finished: np.ndarray) -> tuple[float, float]:
    """A trial's mean over all folds, and the standard error of that, from its gains on some.

    `finished` holds the finished trials' gains, by trial and fold. They show which folds are easy.
    """
    trials, folds = finished.shape
    within = finished - finished.mean(axis=1, keepdims=True)
    ease = within.mean(axis=0)
    freedom = (trials - 1) * (folds - 1)
    noise = np.sqrt(np.square(within - ease).sum() / freedom) if freedom else FIRST_NOISE * ease.std()
    mean = np.mean([gain - ease[fold] for fold, gain in gains.items()])
    return float(mean), float(noise * np.sqrt(1 / len(gains) - 1 / folds))


def can_win(gains: dict[int, float], finished: np.ndarray) -> bool:
    mean, error = forecast(gains, finished)
    return not mean + DOUBT * error < finished.mean(axis=1).max()  # a fold with no score is no reason to stop
