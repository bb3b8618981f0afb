"""The modified Laplace log likelihood. A prediction has a line for each patient and week, in that order."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from competitions.fibrosis.columns import CONFIDENCE, FVC, SCORED, WEEK, WEEKS
from toolkit.data import Data, Prediction
from toolkit.metrics import scores
from toolkit.metrics.metric import Metric

LEAST_CONFIDENCE, LARGEST_ERROR = 70.0, 1000.0


def laplace_scores(true: np.ndarray, guess: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    spread, error = np.maximum(confidence, LEAST_CONFIDENCE), np.minimum(np.abs(true - guess), LARGEST_ERROR)
    return -np.sqrt(2) * error / spread - np.log(np.sqrt(2) * spread)


def at_scored_visits(data: Data, prediction: Prediction) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scored visits, and the prediction's line for each."""
    visits = data.labels[data.labels[SCORED]]
    return visits, prediction.iloc[data.ids.get_indexer(visits.index) * len(WEEKS) + visits[WEEK].to_numpy() - WEEKS[0]]


def _laplace(data: Data, prediction: Prediction) -> float:
    visits, lines = at_scored_visits(data, prediction)
    return laplace_scores(visits[FVC].to_numpy(), lines[FVC].to_numpy(), lines[CONFIDENCE].to_numpy()).mean()


def _on_capacity(score: Callable[..., float], data: Data, prediction: Prediction) -> float:
    return score(*(lines[[FVC]].to_numpy() for lines in at_scored_visits(data, prediction)), None)


LAPLACE = Metric("laplace_log_likelihood", _laplace, perfect=-float(np.log(np.sqrt(2) * LEAST_CONFIDENCE)))
R2 = Metric("r2", partial(_on_capacity, scores.r2), perfect=1.0)
MAE = Metric("mae", partial(_on_capacity, scores.mae), greater_is_better=False, perfect=0.0)
MSE = Metric("mse", partial(_on_capacity, scores.mse), greater_is_better=False, perfect=0.0)
