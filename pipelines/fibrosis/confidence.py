"""Confidence, fitted to the metric on out-of-fold errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from competitions.fibrosis.columns import CONFIDENCE, FVC
from competitions.fibrosis.metric import LEAST_CONFIDENCE, at_scored_visits, laplace_scores
from toolkit.data import Data, Prediction
from toolkit.decisions import Decision
from toolkit.metrics.metric import Metric

SCALES = np.geomspace(1 / 4, 4, 281)


@dataclass
class ScaledConfidence(Decision):
    """Widens or narrows every Confidence by one factor. The models' own come from rows that they had seen."""

    def fit(self, data: Data, prediction: Prediction, metric: Metric) -> Self:
        visits, lines = at_scored_visits(data, data.align(prediction))
        scaled = SCALES[:, None] * lines[CONFIDENCE].to_numpy()
        self.scale_ = SCALES[
            laplace_scores(visits[FVC].to_numpy(), lines[FVC].to_numpy(), scaled).mean(axis=1).argmax()
        ]
        return self

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        scaled = prediction[CONFIDENCE].to_numpy() * getattr(self, "scale_", 1.0)
        return prediction.assign(**{CONFIDENCE: scaled.clip(LEAST_CONFIDENCE)})
