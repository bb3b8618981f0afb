"""No training photo mixes classes. So one model finds the fruit, and another names the disease of the whole photo."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from toolkit.boxes.frames import LABEL, SCORE, corners_of
from toolkit.boxes.pictures import paths_of, true_sizes
from toolkit.data import Data, Prediction
from toolkit.models.estimators import Estimator
from toolkit.models.wrappers import Wrapper

SPREAD = 0.25
"""The deviation of the bell that weighs a fruit's cells, as a share of its box's side."""
FOCUS = 4
"""A found box weighs as its score to this power, so that the many doubtful ones count for little."""
LEAST_CHANCE = 1e-3


@dataclass
class Diagnosed(Wrapper):
    """Each box of the inner detector gets every class, scored by a logistic regression on the photo's evidence."""

    maps: str = "maps"
    C: PositiveFloat = 0.1

    def fit(self, data: Data) -> Self:
        self.model_ = self.fresh()
        self.model_.fit(replace(data, truth=data.labels.assign(label="fruit")))
        evidence = self._evidence(data, data.labels.assign(score=1.0))
        diseases = data.labels[LABEL].groupby(level=0).agg(lambda labels: labels.mode().iloc[0])
        photos = Data.of(evidence, diseases[evidence.index], "classification")
        self.task_, self.classifier_ = photos.task, Estimator("logistic", params={"C": self.C}).fit(photos)
        return self

    def predict(self, data: Data) -> Prediction:
        if (fruit := self.model_.predict(data)).empty:
            return fruit
        chances = self.classifier_.predict(Data(self._evidence(data, fruit), self.task_)).reindex(fruit.index)
        named = (
            fruit.assign(label=label, score=fruit[SCORE] * own.to_numpy())[own.to_numpy() > LEAST_CHANCE]
            for label, own in chances.items()
        )
        return data.align(pd.concat(named))

    def _evidence(self, data: Data, boxes: pd.DataFrame) -> pd.DataFrame:
        """A row for each photo that has boxes and could be read."""
        files = paths_of(data, self.maps).dropna()
        shares, weights = (
            corners_of(boxes) / np.tile(true_sizes(data, boxes.index), 2),
            boxes[SCORE].to_numpy() ** FOCUS,
        )
        lines = {name: own for name, own in boxes.groupby(level=0).indices.items() if name in files.index}
        rows = [pooled(np.load(files[name]), shares[own], weights[own]) for name, own in lines.items()]
        return pd.DataFrame(np.stack(rows), list(lines)).rename(columns=str)


def pooled(cells: np.ndarray, shares: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each channel's mean and spread over the fruit, where large ones count most, and its mean over the photo."""
    places = (np.arange(len(cells)) + 0.5) / len(cells)
    centres, sides = (shares[:, :2] + shares[:, 2:]) / 2, np.maximum(shares[:, 2:] - shares[:, :2], 1 / len(cells))
    across, down = np.exp(-0.5 * ((places - centres.T[..., None]) / (SPREAD * sides.T[..., None])) ** 2)
    cover = ((down.T * weights) @ across).astype(np.float32).ravel() + 1e-20
    values = cells.reshape(len(cover), -1).astype(np.float32)
    mean, square = (cover / cover.sum() @ power for power in (values, values**2))
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0)), values.mean(axis=0)])
