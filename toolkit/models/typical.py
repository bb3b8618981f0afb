"""The score for a detector to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from toolkit.boxes.frames import CORNERS, LABEL, box_frame
from toolkit.data import Data, Prediction


@dataclass
class TypicalBoxes:
    """Each label's median box in every picture, scored by the share of pictures that have the label."""

    def fit(self, data: Data) -> Self:
        truth = data.labels
        self.corners_ = truth.groupby(LABEL)[CORNERS].median()
        self.shares_ = truth.index.to_series().groupby(truth[LABEL].to_numpy()).nunique() / len(data)
        return self

    def predict(self, data: Data) -> Prediction:
        each = np.tile(np.arange(len(self.corners_)), len(data))
        corners = self.corners_.iloc[each]
        return box_frame(data.ids.repeat(len(self.corners_)), corners, corners.index, self.shares_[corners.index])
