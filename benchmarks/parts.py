"""The toolkit's parts beside their peers, on generated data of MoA's size.

python benchmarks/parts.py
"""

import time
from collections.abc import Callable

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from sklearn import metrics
from sklearn.preprocessing import QuantileTransformer
from statsmodels.stats.outliers_influence import variance_inflation_factor

import toolkit as tk

ROWS, COLUMNS, LABELS = 23_814, 872, 206


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    rng = np.random.default_rng(0)
    x, chances = rng.normal(size=(ROWS, COLUMNS)).astype(np.float32), rng.beta(0.05, 14, (ROWS, LABELS))
    y, many = (rng.random(chances.shape) < chances).astype(np.int8), rng.random(1_000_000)
    data, outcomes = tk.Data.of(x, y), (rng.random(len(many)) < many).astype(int)
    folds, score, thresholds = tk.make_folds, tk.score, tk.LabelThresholds()
    quantiles, inflation, f1 = tk.QuantileScale(), tk.VarianceInflation(), tk.get_metric("f1_weighted")
    races = {
        "multilabel folds, iterative-stratification": (
            lambda: folds(data),
            lambda: list(MultilabelStratifiedKFold(5).split(x, y)),
        ),
        "column log loss, scikit-learn": (
            lambda: score("logloss", y, chances),
            lambda: metrics.log_loss(y.ravel(), chances.ravel()),
        ),
        "label thresholds, precision-recall curves": (
            lambda: thresholds.fit(data, data.align(chances), f1),
            lambda: [metrics.precision_recall_curve(*label) for label in zip(y.T, chances.T, strict=True)],
        ),
        "quantile scaling, scikit-learn": (
            lambda: quantiles.fit_transform(data),
            lambda: QuantileTransformer(n_quantiles=100, output_distribution="normal").fit_transform(x),
        ),
        "all inflation factors, statsmodels for one": (
            lambda: inflation.fit(data),
            lambda: variance_inflation_factor(x, 0),
        ),
        "AUC of a million rows, scikit-learn": (
            lambda: score("auc", outcomes, many),
            lambda: metrics.roc_auc_score(outcomes, many),
        ),
    }
    for name, (ours, peer) in races.items():
        print(f"{name}: {seconds(ours):.2f} s against {seconds(peer):.2f} s")


if __name__ == "__main__":
    main()
