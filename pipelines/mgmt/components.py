"""Principal components of each series' pixels."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from competitions.mgmt.columns import SeriesName
from toolkit.data import Data, Prediction
from toolkit.models.wrappers import Wrapper
from toolkit.store import shared

THUMBNAILS = "thumbnails"


class Basis:
    """One series' components. They come from the cases' inner products, since there are far more pixels than cases."""

    def __init__(self, paths: pd.Series, count: int) -> None:
        pixels = _pixels(paths)
        self.mean = pixels.mean(axis=0)
        pixels -= self.mean
        variances, mixes = (part[..., ::-1] for part in np.linalg.eigh((pixels @ pixels.T).astype(float)))
        count = min(count, int((variances > variances[0] * 1e-5).sum()))
        axes = (mixes[:, :count] / np.sqrt(variances[:count])).astype(np.float32).T @ pixels
        self.axes = axes.astype(np.float16)  # they are saved with every fold of every model
        self.scale = np.sqrt(variances[0] / len(pixels))

    def __call__(self, paths: pd.Series) -> np.ndarray:
        """In units of the first component's spread, so that the series count alike. An absent series is the mean."""
        scores = np.zeros((len(paths), len(self.axes)), np.float32)
        if paths.notna().any():
            scores[paths.notna()] = (_pixels(paths) - self.mean) @ self.axes.T.astype(np.float32) / self.scale
        return scores


def _pixels(paths: pd.Series) -> np.ndarray:
    return np.stack([np.load(path).ravel() for path in paths.dropna()], dtype=np.float32)


@dataclass
class Components(Wrapper):
    """A table model on the components of all the series side by side. Its own `features` act on those."""

    components: PositiveInt = 100
    media: list[SeriesName] = field(default_factory=list)
    """The series to use, if not all."""

    def fit(self, data: Data) -> Self:
        paths = data.tables[THUMBNAILS].loc[data.ids, self.media or slice(None)]
        usable = {name: column for name, column in paths.items() if column.count() > 1}
        self.bases_ = shared(
            (Basis, self.components, paths), lambda: {name: Basis(usable[name], self.components) for name in usable}
        )
        self.model_ = self.fresh()
        self.model_.fit(self._projected(data))
        return self

    def predict(self, data: Data) -> Prediction:
        return self.model_.predict(self._projected(data))

    def _projected(self, data: Data) -> Data:
        paths = data.tables[THUMBNAILS].loc[data.ids]
        scores = [
            pd.DataFrame(basis(paths[name]), data.ids).add_prefix(f"{name}_pc") for name, basis in self.bases_.items()
        ]
        return data.with_rows(pd.concat(scores, axis=1))
