"""Learning from unlabelled rows, under the labels that the fold's own model gives them."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from toolkit.calibration.logits import chances_of, logits_of
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.fits import predict
from toolkit.labelling import uncertainty
from toolkit.models.base import layers
from toolkit.models.wrappers import Wrapper
from toolkit.subsets import thinned
from toolkit.unlabelled import TEST, unlabelled_rows


@dataclass
class PseudoLabels(Wrapper):
    """Fits `model`, predicts the unlabelled rows, and fits it afresh on both.

    Few libraries take a chance as a target. So each row is copied, and the copies share out its labels by chance.
    """

    unlabelled: str = TEST
    weight: PositiveFloat = 0.5
    """What an unlabelled row counts for, beside an average labelled one."""
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Of the unlabelled rows, the surest that are used."""
    temperature: PositiveFloat = 1.0
    """Below 1, chances are sharpened."""
    copies: PositiveInt = 4
    passes: PositiveInt = 1
    rows: PositiveInt = 100_000
    """The most unlabelled rows, drawn at random."""

    space: ClassVar = {"weight": {"low": 0.05, "high": 2.0, "log": True}}

    def fit(self, data: Data) -> Self:
        if data.task.kind == "custom":
            raise InputError("Pseudo-labels need classes, labels or numbers, one line for each row.")
        if not data.task.has_chances and (self.share < 1 or self.temperature != 1):
            raise InputError("`share` and `temperature` need chances, which a regression lacks. Leave them out.")
        seed = next((layer.seed for layer in layers(self.model) if hasattr(layer, "seed")), 0)
        pool, rng = unlabelled_rows(data, self.unlabelled), np.random.default_rng(seed)
        pool = thinned(pool, self.rows, seed)
        self.model_ = self.fresh()
        self.model_.fit(data)
        for _ in range(self.passes if len(pool) else 0):
            taught = self._taught(data, pool, predict(self.model_, pool).to_numpy(np.float64), rng)
            self.model_ = self.fresh()
            self.model_.fit(taught)
        return self

    def predict(self, data: Data) -> Prediction:
        return self.model_.predict(data)

    def _taught(self, data: Data, pool: Data, said: np.ndarray, rng: np.random.Generator) -> Data:
        if not data.task.has_chances:
            return _joined(data, pool, np.arange(len(pool)), said, self.weight)
        surest = np.argsort(uncertainty(pool, said), kind="stable")[: int(np.ceil(self.share * len(pool)))]
        exclusive = bool(data.task.classes)
        chances = chances_of(logits_of(said[surest], exclusive) / self.temperature, exclusive)
        drawn = _draws(chances, self.copies, exclusive, rng)
        labels = pd.Index(data.task.classes)[drawn] if exclusive else drawn
        return _joined(data, pool, np.repeat(surest, self.copies), labels, self.weight / self.copies)


def _draws(chances: np.ndarray, copies: int, exclusive: bool, rng: np.random.Generator) -> np.ndarray:
    """Each copy's class or labels, drawn at even steps: a row's share of each is its chance, to within one copy."""
    starts = rng.random((len(chances), 1, 1 if exclusive else chances.shape[1]))
    levels = (starts + np.arange(copies)[:, None] / copies) % 1
    if exclusive:
        return (levels >= chances.cumsum(axis=1)[:, None, :-1]).sum(axis=2).ravel()
    return (levels < chances[:, None]).reshape(-1, chances.shape[1]).astype(np.int8)


def _joined(data: Data, pool: Data, parents: np.ndarray, labels: np.ndarray | pd.Index, weight: float) -> Data:
    """The labelled rows, then these of the pool's. No inner split parts a row's copies, or trains on later rows."""
    count, w = len(parents), np.ones(len(data)) if data.w is None else data.w
    pairs = {
        "rows": (data.rows, pool.rows.iloc[parents]),
        "truth": (data.labels, pd.DataFrame(labels).set_axis(data.labels.columns, axis=1)),
        "groups": (pd.Series(data.units), pd.Series(len(data) + parents)),
        "weights": (pd.Series(w), pd.Series(weight * w.mean(), range(count))),
    }
    if data.time is not None:
        pairs["time"] = data.time, data.time.iloc[np.full(count, data.time.argmin())]
    if data.auxiliary is not None:  # unknown, so at their usual rates
        pairs["auxiliary"] = data.auxiliary, data.auxiliary.mean().to_frame().T.iloc[np.zeros(count, int)]
    if data.media is not None and pool.media is not None:
        pairs["media"] = data.media, pool.media.iloc[parents]
    parts = {name: pd.concat(pair, ignore_index=True) for name, pair in pairs.items()}
    return replace(data.unlabelled(), media=parts.pop("media", None), **parts)
