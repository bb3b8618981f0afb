"""How often `compare` calls two seeds of one model different, and finds a real gain: python benchmarks/comparing.py

The tables are generated. Every pair of seeds is compared, and each seed with the same model given one more column.
"""

from collections.abc import Callable
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import pandas as pd

from toolkit import Data, Folds, Metric, make_folds
from toolkit.comparison import compare

Model = Callable[[np.ndarray, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def steady(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A ridge, which only the folds can change."""
    return y.mean() + new @ np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ (y - y.mean()))


def bagged(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Little seed noise."""
    kept = rng.random(len(y)) < 0.9
    return steady(x[kept], y[kept], new, rng)


def lucky(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Much seed noise: some fits are far better than others, as with a net that may stall."""
    return steady(x, y, new, rng) * rng.normal(1, 0.25)


def boosted(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """LightGBM on samples of rows and columns. As in a run, all folds have one seed."""
    import lightgbm

    settings = {"num_leaves": 6, "learning_rate": 0.15, "feature_fraction": 0.7, "subsample": 0.7, "subsample_freq": 1}
    seed = rng.bit_generator.seed_seq.entropy[1]
    settings |= {"seed": seed, "max_bin": 31, "num_threads": 1, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(x, y), 40).predict(new)


MODELS = {model.__name__: model for model in (steady, bagged, lucky, boosted)}


def table(rows: int, design: str, rng: np.random.Generator) -> Data:
    """The last column explains about a fifth of what the others leave. A group's rows share most of their values."""
    groups = np.arange(rows) // 5
    draws = rng.normal(size=(rows, 9))
    if design == "groups":
        draws = 0.8 * rng.normal(size=(rows, 9))[groups] + 0.6 * draws
    x, noise = draws[:, :8], draws[:, 8]
    y = x[:, 0] + 0.7 * x[:, 1] + 0.5 * x[:, 2] * x[:, 3] + 0.6 * x[:, 7] + noise
    return Data.of(x, y, groups=groups if design == "groups" else None, time=groups if design == "time" else None)


def out_of_fold(model: Model, x: np.ndarray, y: np.ndarray, folds: Folds, seed: list[int]) -> np.ndarray:
    oof, rng = np.zeros(len(y)), np.random.default_rng(seed)
    for train, valid in folds:
        oof[valid] += model(x[train], y[train], x[valid], rng) / len(folds.repeats)
    return oof


def rmse_without(block: np.ndarray, data: Data, predictions: list[pd.DataFrame], metric: Metric) -> np.ndarray:
    """What `scores_without` gives for RMSE, in closed form, which makes thousands of comparisons cheap."""
    sums = np.array([np.bincount(block, (one.to_numpy() - data.y)[:, 0] ** 2) for one in predictions])
    return np.sqrt((sums.sum(axis=1, keepdims=True) - sums) / (len(block) - np.bincount(block)))


@patch("toolkit.comparison.scores_without", rmse_without)
def verdicts(
    model: Model, tables: int, seeds: int, rows: int, same_folds: bool = True, design: str = "plain"
) -> tuple[list[bool], list[bool]]:
    """Whether each pair of seeds was called different, and whether each real gain was found."""
    alarms, finds, repeats = [], [], 3 if design == "repeats" else 1
    for number in range(tables):
        data = table(rows, design, np.random.default_rng(1000 + number))
        x, y = data.rows.to_numpy(), data.y[:, 0]
        folds = [make_folds(data, repeats=repeats, seed=0 if same_folds else seed) for seed in range(seeds)]
        oofs = [out_of_fold(model, x[:, :-1], y, own, [number, seed]) for seed, own in enumerate(folds)]
        for a, b in combinations(range(seeds), 2):
            alarms.append(compare(data, oofs[a], oofs[b], "rmse", folds[a], folds[b]).better is not None)
        richer = out_of_fold(model, x, y, folds[1], [number, seeds])
        finds.append(compare(data, oofs[0], richer, "rmse", folds[0], folds[1]).better == "second")
    return alarms, finds


if __name__ == "__main__":
    for name, same_folds, design in product(MODELS, (True, False), ("plain", "groups", "repeats", "time")):
        is_void = name == "steady" if same_folds else design == "time"  # no seed changes a ridge, or forward folds
        if not is_void and (name != "boosted" or design in ("plain", "time")):
            alarms, finds = verdicts(MODELS[name], 100, 5, 1000, same_folds, design)
            case = f"{name}, {'same' if same_folds else 'other'} folds, {design}"
            print(f"{case:<36}{np.mean(alarms):6.1%} called different, {np.mean(finds):4.0%} of gains found")
