"""The course report's first try: a net that regresses one box."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from toolkit.boxes.frames import CORNERS, LABEL, box_frame, corners_of
from toolkit.boxes.overlap import area
from toolkit.data import Data, Prediction, Task
from toolkit.models.wrappers import Wrapper


@dataclass
class OneBox(Wrapper):
    """Any regressor of many targets, which learns the corners and the one-hot class of each photo's largest fruit."""

    def fit(self, data: Data) -> Self:
        by_size = data.labels.iloc[np.argsort(-area(corners_of(data.labels)), kind="stable")]
        largest = by_size[~by_size.index.duplicated()]
        photos = data.take(data.ids.isin(largest.index))
        truth = photos.align(largest[CORNERS].join(pd.get_dummies(largest[LABEL], dtype=float)))
        self.task_, self.model_ = Task("regression", tuple(truth.columns)), self.fresh()
        self.model_.fit(replace(photos, task=self.task_, truth=truth))
        return self

    def predict(self, data: Data) -> Prediction:
        outputs = self.model_.predict(replace(data, task=self.task_))
        corners, classes = corners_of(outputs).reshape(-1, 2, 2), outputs.drop(columns=CORNERS)
        return box_frame(data.ids, np.sort(corners, axis=1), classes.idxmax(axis=1), classes.max(axis=1).clip(0, 1))


def swapped(boxes: Prediction) -> Prediction:
    """What is scored if x is written where the submission wants y."""
    return boxes.rename(columns={"x_min": "y_min", "y_min": "x_min", "x_max": "y_max", "y_max": "x_max"})
