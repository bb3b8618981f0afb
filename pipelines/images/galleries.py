"""The pictures that are worth a look after a run."""

import numpy as np
import pandas as pd

from pipelines.solving import Solution
from toolkit.data import Data, Prediction
from toolkit.media.files import media_of
from toolkit.media.images import Reader
from toolkit.reporting.gallery import gallery
from toolkit.reporting.parts import Plot

SHOWN, READER = 8, Reader(160, "crop", slices=1)


def galleries(solution: Solution) -> list[Plot]:
    captions = {"Near-duplicates, which share a fold": _duplicates(solution.train)}
    if solution.cross_fitted is not None:
        captions["The largest errors, cross-fitted"] = _worst(solution.validated, solution.cross_fitted)
    paths = media_of(solution.train).iloc[:, 0]
    return [Plot(title, gallery(shown)) for title, texts in captions.items() if (shown := _pictures(paths, texts))]


def _pictures(paths: pd.Series, captions: dict[str, str]) -> list[tuple[str, np.ndarray]]:
    stacks = {name: READER.read(paths[name]) for name in captions}
    return [(f"{name}\n{captions[name]}", stack[0]) for name, stack in stacks.items() if stack is not None]


def _duplicates(train: Data) -> dict[str, str]:
    if (copies := train.tables.get("duplicates")) is None:
        return {}
    pairs, truth = copies.sort_values("set", kind="stable").groupby("set").head(2), train.perfect
    return {name: _in_words(train, truth[train.ids.get_loc(name)]) for name in pairs.index[:SHOWN]}


def _worst(data: Data, prediction: Prediction) -> dict[str, str]:
    truth, guess = data.perfect, data.align(prediction).to_numpy()
    errors = np.square(truth - guess).sum(axis=1) * media_of(data).iloc[:, 0].notna().to_numpy()
    return {
        data.ids[row]: f"true: {_in_words(data, truth[row])}\nours: {_in_words(data, guess[row])}"
        for row in np.argsort(-errors, kind="stable")[:SHOWN]
    }


def _in_words(data: Data, values: np.ndarray) -> str:
    names = np.array(data.task.columns)
    if data.task.kind == "regression":
        return ", ".join(f"{value:.3g}" for value in values)
    return str(names[values.argmax()]) if data.task.classes else ", ".join(names[values > 0.5]) or "none"
