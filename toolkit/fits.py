"""One model on one split: the work that a worker does, and the folder that it leaves."""

import copy
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolkit import store
from toolkit.data import Data, Prediction
from toolkit.folds import Split
from toolkit.means import Combine
from toolkit.models.base import Model, details_of

MODEL = "model.pkl"


@dataclass(frozen=True)
class Fit:
    """A finished split. The fitted model stays on disk until it is asked for."""

    folder: Path
    valid: Prediction | None
    test: Prediction | None
    seconds: float
    details: dict[str, Any]

    def model(self) -> Model:
        return read_model(self.folder)


def read_model(folder: Path) -> Model:
    return store.read_object(folder / MODEL)


def read_fit(folder: Path, test_key: str | None) -> Fit | None:
    """The fit in this folder, unless part of it is missing or damaged."""
    with suppress(*store.DAMAGED, KeyError):
        record = store.read_json(folder / "fit.json")
        store.verify(folder / MODEL)
        valid = store.read_frame(folder / "valid.parquet") if record["validated"] else None
        test = store.read_frame(folder / f"test-{test_key}.parquet") if test_key else None
        return Fit(folder, valid, test, record["seconds"], record["details"])
    return None


def fit_split(
    model: Model, tables: Callable[[], tuple[Data, Data | None]], split: Split, folder: Path, cache: Path
) -> Fit:
    """Fit and predict. A model that is already in the folder only predicts the test rows."""
    data, test = tables()
    with store.caching_in(store.cache_folder() or cache):  # an inner loop shares the outer one's work
        fit, fitted = _saved(folder) or _train(copy.deepcopy(model), data, split, folder)
        if test is None:
            return fit
        store.write_frame(folder / f"test-{test.fingerprint}.parquet", prediction := predict(fitted, test))
        return Fit(folder, fit.valid, prediction, fit.seconds, fit.details)


def predict(model: Model, data: Data) -> Prediction:
    """The one inference path: the model sees no more than a test set has."""
    prediction = data.align(model.predict(data.unlabelled()))
    if data.task.kind != "custom" and (len(prediction) != len(data) or prediction.isna().to_numpy().any()):
        raise ValueError("the model left some rows without a prediction")
    return prediction


def mean_of(predictions: Sequence[Prediction], combine: Combine) -> Prediction:
    """One model's prediction, from those of its fits."""
    return predictions[0] if len(predictions) == 1 else combine(predictions, [1.0] * len(predictions))


def _saved(folder: Path) -> tuple[Fit, Model] | None:
    with suppress(*store.DAMAGED):
        if fit := read_fit(folder, None):
            return fit, fit.model()
    return None


def _train(model: Model, data: Data, split: Split, folder: Path) -> tuple[Fit, Model]:
    start = time.monotonic()
    model.fit(data.take(split.train))
    valid = predict(model, data.take(split.valid)) if len(split.valid) else None
    fit = Fit(folder, valid, None, time.monotonic() - start, details_of(model))
    store.write_object(folder / MODEL, model)
    if valid is not None:
        store.write_frame(folder / "valid.parquet", valid)
    record = {"validated": valid is not None, "seconds": fit.seconds, "details": fit.details}
    store.write_json(folder / "fit.json", record)
    return fit, model
