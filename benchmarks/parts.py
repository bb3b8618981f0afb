"""Folds, scores, thresholds and feature steps, on a table of MoA's shape."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.preprocessing import QuantileTransformer

import toolkit as tk
from benchmarks.racing import Bench, Race, close
from competitions.moa.competition import Moa
from toolkit.calibration.choosing import CalibratedIfBetter
from toolkit.features.selection import inverse_correlation

ROWS, COLUMNS, LABELS, FOLDS = 23_814, 872, 206, 5


def rare_labels(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and their true logits: about one label to a row, some far rarer than others."""
    logits = 2 * rng.standard_normal((rows, LABELS), np.float32) + np.linspace(-6, -9, LABELS, dtype=np.float32)
    return (rng.random(logits.shape, np.float32) < expit(logits)).astype(np.int8), logits


def one_target(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes and their true chances."""
    rng = np.random.default_rng(0)
    chances = rng.random(rows)
    return (rng.random(rows) < chances).astype(int), chances


@lru_cache(maxsize=2)
def table(bench: Bench) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Numbers, labels and chances. A download has no chances, so its are the base rates, moved towards its labels."""
    rng = np.random.default_rng(0)
    if bench.download:
        data = bench.train(Moa())
        y = data.y.astype(np.int8)
        logits = logit(y.mean(axis=0).clip(1e-4)) + 3 * y + rng.normal(size=y.shape)
        return data.rows.select_dtypes("number").to_numpy(np.float32), y, expit(logits).astype(np.float32)
    y, logits = rare_labels(bench.count(ROWS), rng)
    x = rng.standard_normal((len(y), min(COLUMNS, len(y) * 3 // 4)), np.float32)
    x += rng.standard_normal((len(y), 1), np.float32)
    return x, y, expit(logits)


def _sized(values: np.ndarray | pd.DataFrame, unit: str) -> str:
    return f"{len(values):,} rows of {values.shape[1]} {unit}"


def _labelled(y: np.ndarray) -> tk.Data:
    return tk.Data.of(np.empty((len(y), 0)), y, "multilabel")


def folds(bench: Bench) -> Race:
    x, y, _ = table(bench)

    def peer() -> list[np.ndarray]:
        from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

        return [valid for _, valid in MultilabelStratifiedKFold(FOLDS).split(x, y)]

    def imbalance(parts: list[np.ndarray]) -> float:
        """How far a fold's count of a label is from its share, on average."""
        return np.abs([y[part].sum(axis=0) - y.sum(axis=0) / FOLDS for part in parts]).mean()

    return Race(
        _sized(y, "labels"),
        lambda: [valid for _, valid in tk.make_folds(_labelled(y), FOLDS)],
        {"iterative-stratification": peer},
        lambda ours, theirs: imbalance(ours) <= 1.05 * imbalance(theirs),
    )


def log_loss(bench: Bench) -> Race:
    _, y, chances = table(bench)
    peers = {"scikit-learn": lambda: metrics.log_loss(y.ravel(), chances.ravel())}
    return Race(_sized(y, "labels"), lambda: tk.score("logloss", y, chances), peers)


def thresholds(bench: Bench) -> Race:
    _, y, chances = table(bench)
    y, chances = (values[:, y.any(axis=0)] for values in (y, chances))
    data, f1 = _labelled(y), tk.get_metric("f1_weighted")

    def best_f1s() -> list[float]:
        curves = (metrics.precision_recall_curve(*label) for label in zip(y.T, chances.T, strict=True))
        return [np.max(2 * precision * recall / (precision + recall).clip(1e-30)) for precision, recall, _ in curves]

    return Race(
        _sized(y, "labels"),
        lambda: tk.LabelThresholds(shrink=0).fit(data, data.align(chances), f1).thresholds_,
        {"scikit-learn": best_f1s},
        lambda ours, theirs: close(metrics.f1_score(y, chances > ours, average=None), theirs),
    )


def quantiles(bench: Bench) -> Race:
    """Every 100th row is compared. The two place ties differently, so one cell in 100 may differ."""
    x, y, _ = table(bench)
    data, peer = tk.Data.of(x, y), QuantileTransformer(n_quantiles=100, output_distribution="normal", subsample=None)
    return Race(
        _sized(x, "columns"),
        lambda: tk.QuantileScale().fit_transform(data).rows[::100].to_numpy(),
        {"scikit-learn": lambda: peer.fit_transform(x)[::100]},
        lambda ours, theirs: np.mean(np.abs(ours - theirs) < 1e-3) > 0.99,
    )


def inflation(bench: Bench) -> Race:
    x, y, _ = table(bench)
    data = tk.Data.of(x, y)

    def peer() -> float:
        from statsmodels.stats.outliers_influence import variance_inflation_factor

        return variance_inflation_factor(np.column_stack([x, np.ones(len(x))]), 0)

    return Race(
        _sized(x, "columns"),
        lambda: tk.VarianceInflation().fit(data),
        {"statsmodels, for one column": peer},
        lambda _, theirs: close(inverse_correlation(x)[0, 0], theirs, 1e-4),
    )


def auc(bench: Bench) -> Race:
    y, chances = one_target(bench.count(1_000_000))
    peers = {"scikit-learn": partial(metrics.roc_auc_score, y, chances)}
    return Race(f"{len(y):,} rows", lambda: tk.score("auc", y, chances), peers)


def _calibrating(data: tk.Data, chances: np.ndarray) -> Race:
    """`calibration: auto`, cross-fitted and then fitted, on chances so overconfident that it applies."""
    parts, loss = tk.make_folds(data), tk.get_metric("logloss")
    overconfident = data.align(chances**2 / (chances**2 + (1 - chances) ** 2))

    def ours() -> None:
        tk.cross_fit(decision := CalibratedIfBetter(), data, parts, overconfident, loss)
        decision.fit(data, overconfident, loss)

    return Race(_sized(overconfident, "chances"), ours)


def calibration(bench: Bench) -> Race:
    _, y, chances = table(bench)
    return _calibrating(_labelled(y), chances)


def calibration_table(bench: Bench) -> Race:
    y, chances = one_target(bench.count(3_000_000))
    return _calibrating(tk.Data.of(np.empty((len(y), 0)), y), chances)
