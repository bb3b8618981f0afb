"""How often things happen, against the chance that they were given."""

from typing import Literal

import numpy as np
import pandas as pd

from toolkit.data import Data, Prediction
from toolkit.errors import InputError

Spacing = Literal["uniform", "quantile"]
BINS = 10


def chances_in(data: Data, prediction: Prediction | np.ndarray) -> np.ndarray:
    """A row for each of the data's, and a column for each class or label."""
    if not data.task.has_chances:
        raise InputError(f"This needs the chances of classes or labels, but the task is {data.task.kind}.")
    chances = data.align(prediction).to_numpy(np.float64)
    if chances.shape != (len(data), len(data.task.columns)) or not np.isfinite(chances).all():
        raise InputError("The prediction needs a number for every row and every class or label. Check its ids.")
    return chances


def cell_weights(data: Data, cells: int) -> np.ndarray:
    """The rows' weights, once for each of their cells."""
    return np.ones(cells) if data.w is None else np.repeat(data.w, cells // len(data))


def reliability(
    data: Data, prediction: Prediction | np.ndarray, bins: int = BINS, spacing: Spacing = "uniform"
) -> pd.DataFrame:
    """For each bin that is not empty: its `low` and `high`, mean `chance`, `observed` rate, `count` and `share`.

    The chance is the positive class's for two classes, the likeliest class's for more, and every cell's for labels.
    """
    if bins < 1 or spacing not in ("uniform", "quantile"):
        raise InputError("Give 1 or more bins, and a spacing of 'uniform' or 'quantile'.")
    chance, happened = _claims(data, chances_in(data, prediction))
    levels, w = np.linspace(0, 1, bins + 1), cell_weights(data, len(chance))
    edges = levels if spacing == "uniform" else np.percentile(chance, 100 * levels)
    place = np.searchsorted(edges[1:-1], chance)
    count, weight, said, seen = (np.bincount(place, part, bins) for part in (None, w, w * chance, w * happened))
    table = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "chance": said, "observed": seen, "count": count})
    table[["chance", "observed"]] = table[["chance", "observed"]].div(weight, axis=0)
    return table.assign(share=weight / weight.sum())[weight > 0].reset_index(drop=True)


def _claims(data: Data, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not data.task.classes:
        return chances.ravel(), data.y.ravel()
    if len(data.task.classes) == 2:
        return chances[:, 1], data.y
    return chances.max(axis=1), chances.argmax(axis=1) == data.y


def expected_calibration_error(
    data: Data, prediction: Prediction | np.ndarray, bins: int = BINS, spacing: Spacing = "uniform"
) -> float:
    """The mean gap between chance and observed rate, with each bin counted by its share."""
    table = reliability(data, prediction, bins, spacing)
    return float((table["chance"] - table["observed"]).abs() @ table["share"])


def maximum_calibration_error(
    data: Data, prediction: Prediction | np.ndarray, bins: int = BINS, spacing: Spacing = "uniform"
) -> float:
    """The widest gap of any bin."""
    table = reliability(data, prediction, bins, spacing)
    return float((table["chance"] - table["observed"]).abs().max())
