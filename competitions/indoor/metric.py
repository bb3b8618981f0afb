"""The mean position error. A prediction has a line for each path and asked time, in that order."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from competitions.indoor.columns import FLOOR, TIME, X, Y
from competitions.indoor.traces import LONGEST_SECONDS
from toolkit.data import Data, Prediction
from toolkit.metrics.metric import Metric

METRES_PER_FLOOR = 15


def points(lines: pd.DataFrame) -> np.ndarray:
    """Positions as complex numbers: east is real, and north imaginary."""
    return lines[X].to_numpy() + 1j * lines[Y].to_numpy()


def floors(lines: pd.DataFrame) -> np.ndarray:
    """As they are submitted. A blend's may lie between two."""
    return np.rint(lines[FLOOR].to_numpy()).astype(int)


def at_waypoints(data: Data, prediction: Prediction) -> Prediction:
    """For each waypoint, the line of its path that is nearest in time."""
    wanted, given = (
        data.ids.get_indexer(lines.index) * 10.0 * LONGEST_SECONDS + lines[TIME].to_numpy()
        for lines in (data.labels, prediction)
    )
    return prediction.iloc[np.searchsorted((given[1:] + given[:-1]) / 2, wanted)]


def _mean(error: Callable[[np.ndarray, np.ndarray], np.ndarray], data: Data, prediction: Prediction) -> float:
    lines, truth = at_waypoints(data, prediction), data.labels
    return error(np.abs(points(lines) - points(truth)), np.abs(floors(lines) - floors(truth))).mean()


def _official(metres: np.ndarray, storeys: np.ndarray) -> np.ndarray:
    return metres + METRES_PER_FLOOR * storeys


def _distance(metres: np.ndarray, storeys: np.ndarray) -> np.ndarray:
    return metres


def _right_floor(metres: np.ndarray, storeys: np.ndarray) -> np.ndarray:
    return storeys == 0


POSITION_ERROR = Metric("mean_position_error", partial(_mean, _official), greater_is_better=False, perfect=0.0)
DISTANCE = Metric("distance", partial(_mean, _distance), greater_is_better=False, perfect=0.0)
FLOOR_ACCURACY = Metric("floor_accuracy", partial(_mean, _right_floor), perfect=1.0)
