"""Greedy blending of 100 models by log loss, beside AutoGluon's selector."""

import numpy as np
import psutil
from scipy.special import expit, logit

import toolkit as tk
from benchmarks.measuring import UnmeasuredError
from benchmarks.parts import LABELS, ROWS, one_target, rare_labels
from benchmarks.racing import Bench, Race, close
from toolkit.ensembling import Selector

MODELS, LOSS = 100, tk.get_metric("logloss")
ROUNDS = 10
"""For both sides, which left to themselves would stop at different points."""


def _models(y: np.ndarray, logits: np.ndarray) -> tuple[tk.Data, dict[str, np.ndarray]]:
    if (needed := (MODELS + 10) * logits.nbytes) > psutil.virtual_memory().available:
        raise UnmeasuredError(f"skipped: its inputs need {needed / 1e9:.0f} GB of memory")
    rng = np.random.default_rng(1)
    widths = rng.uniform(2, 3, MODELS).astype(np.float32)
    models = (expit(logits + width * (rng.random(logits.shape, np.float32) - 0.5)) for width in widths)
    return tk.Data.of(np.empty((len(y), 0)), y), {str(number): model for number, model in enumerate(models)}


def _race(y: np.ndarray, logits: np.ndarray) -> Race:
    data, models = _models(y, logits)

    def ours() -> dict[str, float]:
        frames = {name: data.align(model) for name, model in models.items()}
        return Selector(data, [np.arange(len(y))], frames, LOSS, tk.arithmetic_mean).select([0], ROUNDS)

    def peer() -> dict[str, float]:
        """It has no multilabel task, so every cell is a row of a binary one."""
        from autogluon.core.metrics import log_loss
        from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

        selector = EnsembleSelection(ROUNDS, "binary", log_loss)
        selector.fit([model.ravel() for model in models.values()], y.ravel())
        return dict(zip(models, selector.weights_, strict=True))

    def loss(weights: dict[str, float]) -> float:
        return LOSS(data, sum(models[name] * float(weight) for name, weight in weights.items() if weight))

    return Race(
        f"{MODELS} models, {len(y):,} rows of {y.shape[1]}, {ROUNDS} rounds",
        ours,
        {"AutoGluon": peer},
        lambda ours, theirs: close(loss(ours), loss(theirs), 1e-5),  # it rounds scores, and breaks ties at random
    )


def blending(bench: Bench) -> Race:
    return _race(*rare_labels(bench.count(ROWS), np.random.default_rng(0)))


def blending_table(bench: Bench) -> Race:
    """One binary target."""
    y, chances = one_target(bench.count(100_000))
    return _race(y[:, None], logit(chances[:, None]).astype(np.float32))


def cross_fitted_blend(bench: Bench) -> Race:
    """What a run does: one selection for the test set, and one for each of five folds."""
    data, models = _models(*rare_labels(bench.count(ROWS), np.random.default_rng(0)))
    folds, inputs = tk.make_folds(data), f"{MODELS} models, {len(data):,} rows of {LABELS}"
    return Race(inputs, lambda: tk.blend(data, folds, models, LOSS).weights)
