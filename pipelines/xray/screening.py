"""Class 14 is a question about the whole picture. Classifiers answer it, and detectors learn the findings alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat

from competitions.xray.columns import NORMAL
from competitions.xray.competition import OVERLAP, normal_boxes
from toolkit.boxes.frames import LABEL, SCORE
from toolkit.boxes.fusion import fuse
from toolkit.data import Data, Prediction, Task
from toolkit.decisions import Decision
from toolkit.metrics.metric import Metric
from toolkit.models.wrappers import Wrapper

IS_NORMAL = Task("classification", ("normal",), (False, True))


def is_normal(data: Data) -> np.ndarray:
    return data.ids.isin(data.labels.index[data.labels[LABEL] == NORMAL])


@dataclass
class NormalOrNot(Wrapper):
    """Any classifier, whose probability becomes the score of a class 14 box."""

    def fit(self, data: Data) -> Self:
        truth = pd.DataFrame({"normal": is_normal(data)}, data.ids)
        self.model_ = self.fresh()
        self.model_.fit(replace(data, task=IS_NORMAL, truth=truth, strata=None))
        return self

    def predict(self, data: Data) -> Prediction:
        return normal_boxes(data.ids, self.model_.predict(replace(data, task=IS_NORMAL)).to_numpy()[:, 1].clip(0, 1))


@dataclass
class FindingsOnly(Wrapper):
    """A detector, to which a normal picture is one with no boxes."""

    def fit(self, data: Data) -> Self:
        self.model_ = self.fresh()
        self.model_.fit(replace(data, truth=data.labels[data.labels[LABEL] != NORMAL]))
        return self

    def predict(self, data: Data) -> Prediction:
        return self.model_.predict(data)


def fuse_by_role(predictions: Sequence[Prediction], weights: Sequence[float]) -> Prediction:
    """Detectors are weighed against detectors and classifiers against classifiers, so neither dilutes the other."""
    fused = []
    for normal in (False, True):
        parts = [prediction[(prediction[LABEL] == NORMAL) == normal] for prediction in predictions]
        speaking = [number for number, part in enumerate(parts) if len(part)] or [0]
        fused.append(fuse([parts[number] for number in speaking], np.take(weights, speaking).tolist(), OVERLAP))
    return pd.concat(fused)


@dataclass
class Screen(Decision):
    """Gives each picture one class 14 box, and weakens the findings of those that the classifiers think normal."""

    power: NonNegativeFloat = 0.25
    """A finding's score is multiplied by the chance that its picture is abnormal, to this power."""
    detector_share: Annotated[float, Field(ge=0, le=1)] = 0.5
    """How much of class 14's score comes from the lack of a strong finding. With no classifier, all of it does."""

    def decide(self, data: Data, prediction: Prediction) -> Prediction:
        findings = prediction[prediction[LABEL] != NORMAL]
        classified, quiet = normal_scores(data, prediction), 1 - _highest(data, findings).fillna(0)
        share = self.detector_share if len(findings) else 0
        normal = (classified ** (1 - share) * quiet**share).where(classified.notna(), quiet)
        abnormal = (1 - classified.fillna(0)).to_numpy()[data.ids.get_indexer(findings.index)]
        weakened = findings.assign(score=findings[SCORE] * abnormal**self.power)
        return data.align(pd.concat([weakened, normal_boxes(data.ids, normal.to_numpy())]))


def normal_scores(data: Data, prediction: Prediction) -> pd.Series:
    """Each picture's class 14 score, or a gap."""
    return _highest(data, prediction[prediction[LABEL] == NORMAL])


def _highest(data: Data, boxes: Prediction) -> pd.Series:
    return boxes[SCORE].groupby(level=0).max().reindex(data.ids)


def _accuracy(data: Data, prediction: Prediction) -> float:
    return np.mean((normal_scores(data, prediction) > 0.5) == is_normal(data))


NORMAL_ACCURACY = Metric("accuracy, normal or not", _accuracy, perfect=1.0)
