"""Pictures as columns of numbers from a frozen backbone, which any table model can learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict, PositiveInt, with_config

from toolkit.data import Data
from toolkit.features.step import with_columns
from toolkit.fingerprint import fingerprint
from toolkit.media.files import map_files, media_of
from toolkit.media.images import Framing, Reader
from toolkit.models.weights import needed_weights, weights_folder, weights_stamp
from toolkit.workers import Workers

CHUNK_PICTURES = 128


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Embedding:
    backbone: str
    size: PositiveInt = 224
    framing: Framing = "squash"
    flip: bool = False
    """Average with the mirror image, for twice the time."""
    slices: PositiveInt | None = None
    """How many slices of a stack are averaged. None takes all."""
    media: str | None = None
    """The column of `Data.media`, if not the first."""

    @property
    def fingerprint(self) -> str:
        return fingerprint(Embedding, astuple(self), weights_stamp(self.backbone))

    def needed_files(self) -> dict[str, Path]:
        return needed_weights(self.backbone)

    def __call__(self, paths: list[Any]) -> np.ndarray:
        from toolkit.neural.frozen import frozen_features, resized

        reader = Reader(self.size, self.framing, self.slices)
        stacks = (reader.read(path, resized) for path in paths)
        return frozen_features(self.backbone, self.size, stacks, len(paths), self.flip)


def embed(paths: Sequence[Any] | pd.Series, embedding: Embedding, workers: Workers | None = None) -> np.ndarray:
    """A float32 row for each picture or stack, which is NaN for one that is absent or unreadable."""
    weights_folder(embedding.backbone)  # downloaded here and once, or refused before any work is done
    return map_files(embedding, paths, workers or Workers(0), max(CHUNK_PICTURES // (embedding.slices or 1), 1))


def with_embeddings(data: Data, embeddings: Mapping[str, Embedding], workers: Workers | None = None) -> Data:
    """The data with the columns `NAME_0`, `NAME_1`... for each embedding."""
    rows = data.rows
    for name, embedding in embeddings.items():
        paths = media_of(data, [embedding.media] if embedding.media else []).iloc[:, 0]
        values = embed(paths, embedding, workers)
        rows = with_columns(rows, values, [f"{name}_{number}" for number in range(values.shape[1])])
    return data.with_rows(rows)
