"""The ranker's net. It is scikit-learn's, since torch cannot share a process with LightGBM on macOS."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LAYERS, BATCH, PARTS, SAMPLE, ROWS_AT_ONCE = (128, 64), 1024, 10, 30_000, 2048
AVERAGED = 0.4
"""The weights are the mean over this last share of the training, which does what a falling learning rate would."""


@dataclass
class Perceptron:
    epochs: int
    seed: int = 0

    def fit(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        from sklearn.neural_network import MLPClassifier

        rng = np.random.default_rng(self.seed)
        self._learn_scales(x[rng.permutation(len(x))[:SAMPLE]])
        inputs, weights, count = self._inputs(x), weights.astype(np.float32), min(PARTS, len(x))
        options = {"learning_rate_init": 2e-3, "alpha": 0.05, "shuffle": False, "random_state": self.seed}
        net, snapshots = MLPClassifier(LAYERS, batch_size=min(BATCH, len(x) // count), **options), []
        for _ in range(self.epochs):
            for rows in np.array_split(rng.permutation(len(x)), count):
                net.partial_fit(inputs[rows], y[rows], classes=[False, True], sample_weight=weights[rows])
                snapshots.append([array.copy() for array in (*net.coefs_, *net.intercepts_)])
        late = snapshots[int((1 - AVERAGED) * len(snapshots)) :]
        means = [np.mean(arrays, axis=0) for arrays in zip(*late, strict=True)]
        net.coefs_, net.intercepts_ = means[: len(net.coefs_)], means[len(net.coefs_) :]
        self.net_ = net
        return self

    def chances(self, x: np.ndarray) -> np.ndarray:
        parts = np.array_split(x, len(x) // ROWS_AT_ONCE + 1)
        return np.concatenate([self.net_.predict_proba(self._inputs(part))[:, 1] for part in parts])

    def _learn_scales(self, sample: np.ndarray) -> None:
        """Retrieval scores span many powers of ten, so each is made logarithmic beyond its small values."""
        sizes = (column[column > 0] for column in np.abs(sample.T))
        self.knees_ = np.array([np.quantile(own, 0.2) if len(own) else 1 for own in sizes], np.float32)
        squashed = self._squashed(sample)
        self.mean_, self.spread_ = squashed.mean(axis=0), np.maximum(squashed.std(axis=0), 0.01)

    def _squashed(self, x: np.ndarray) -> np.ndarray:
        scaled = np.where(np.isnan(x), 0, x).astype(np.float32, copy=False) / self.knees_
        return np.copysign(np.log(1 + np.abs(scaled)), scaled)  # log1p takes three times as long

    def _inputs(self, x: np.ndarray) -> np.ndarray:
        return (self._squashed(x) - self.mean_) / self.spread_
