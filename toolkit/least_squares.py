"""Blend weights from the products of the models' errors: quick for any number of models, and steady on few rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.metrics.metric import Metric

SHRINK = 20.0
"""Towards equal weights. It counts for less the more rows there are."""
STEPS, MOST_CELLS = 50, 400_000


def errors_of(data: Data, predictions: np.ndarray, metric: Metric) -> np.ndarray:
    """From (models, rows, columns) to errors whose squares follow the metric, near the models' middle prediction."""
    truth = data.perfect
    if metric.name == "rmsle":
        truth, predictions = np.log1p(truth), np.log1p(predictions.clip(0))
    errors, middle = predictions - truth, np.median(predictions, axis=0)
    if data.task.kind != "regression":
        worth = 1 / ((middle if data.task.classes else middle * (1 - middle)) + 0.02)
    elif metric.name == "mae":
        worth = 1 / ((miss := np.abs(errors).mean(axis=0)) + 0.1 * miss.mean() + 1e-30)
    else:
        worth = 1 / (truth.var(axis=0) + 1e-30) if metric.name == "r2" else np.ones(1)
    return errors * np.sqrt(worth * (1 if data.w is None else data.w[:, None]))


def lightest_mixture(products: np.ndarray, rows: int) -> np.ndarray:
    """Shares of the models, by greedy selection with replacement on the sums of their errors' products."""
    products = products + np.eye(len(products)) * SHRINK * np.diag(products).min() / max(rows, 1)
    counts = np.zeros(len(products))
    for _ in range(STEPS):
        counts[np.argmin(2 * products @ counts + np.diag(products))] += 1
    return counts / STEPS


class LeastSquares:
    """`places` are each part's positions among the rows."""

    def __init__(
        self, data: Data, places: list[np.ndarray], predictions: Mapping[str, Prediction], metric: Metric
    ) -> None:
        if data.task.kind == "custom":
            raise InputError("blend.method: least_squares needs one line of predictions for each row. Use greedy.")
        self.names, self.rows, self.products = list(predictions), np.array([len(part) for part in places]), []
        values = [prediction.to_numpy() for prediction in predictions.values()]
        for part in places:
            part = part[:: len(part) * values[0].shape[1] // MOST_CELLS + 1]
            errors = errors_of(data.take(part), np.array([one[part] for one in values], np.float64), metric)
            self.products.append((flat := errors.reshape(len(values), -1)) @ flat.T / len(part))

    def select(self, parts: Sequence[int]) -> dict[str, float]:
        """Equal weights where there is nothing to learn from."""
        if not parts:
            return dict.fromkeys(self.names, 1 / len(self.names))
        products = np.sum([self.rows[part] * self.products[part] for part in parts], axis=0)
        shares = lightest_mixture(products, self.rows[list(parts)].sum())
        return {name: float(share) for name, share in zip(self.names, shares, strict=True) if share}
