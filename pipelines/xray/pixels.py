"""From DICOM to small pictures, and from those to the columns that the classical baselines learn from."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import PositiveFloat, PositiveInt

from competitions.xray.columns import DICOM
from toolkit.boxes.pictures import SIZES, paths_of
from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.selection import Selection
from toolkit.features.step import with_columns
from toolkit.media.decoding import Decoded, decode_once
from toolkit.media.dicom import as_bytes, read_picture
from toolkit.media.files import map_files
from toolkit.media.finding import PICTURE
from toolkit.media.images import Reader
from toolkit.models.estimators import Estimator
from toolkit.workers import Workers

SKIPPED = "skipped"
CHUNK_PICTURES = 256


def decoded(data: Data, side: int, workers: Workers) -> Data:
    """Each X-ray as a square picture, and its original size, in which its boxes stay."""
    cases = decode_once(paths_of(data, DICOM), partial(_shrunk, side), workers)
    if PICTURE not in cases.files:
        raise InputError(f"No X-ray could be decoded. {cases.skipped.max()} Download them again.")
    tables = {SIZES: cases.facts, SKIPPED: cases.skipped.to_frame(SKIPPED)}
    return replace(data, media=cases.files, tables={**data.tables, **tables})


def _shrunk(side: int, path: Path) -> Decoded:
    image = Image.fromarray(as_bytes(read_picture(path)))
    square = image.resize((side, side), Image.Resampling.BILINEAR, reducing_gap=2)
    return Decoded({PICTURE: np.asarray(square)[None]}, {"width": image.width, "height": image.height})


def with_pixels(data: Data, side: int, workers: Workers) -> Data:
    values = map_files(partial(_flattened, side), paths_of(data), workers, CHUNK_PICTURES)
    return data.with_rows(with_columns(data.rows, values, [f"pixel_{number}" for number in range(side**2)]))


def _flattened(side: int, paths: list[Any]) -> np.ndarray:
    stacks = map(Reader(side, grey=True).read, paths)
    return np.array([np.full(side**2, np.nan) if s is None else s.ravel() / 255 for s in stacks], np.float32)


@dataclass
class Coefficients(Selection):
    """Keeps the columns to which a penalised linear model gives the most weight."""

    penalty: Literal["lasso", "ridge"] = "lasso"
    alpha: PositiveFloat = 0.01
    keep: PositiveInt = 20

    def unwanted(self, data: Data) -> list[str]:
        linear = Estimator(self.penalty, params={"alpha": self.alpha}).fit(data)
        weights = pd.Series(linear.details_["importances"]).reindex(data.rows.columns, fill_value=0)
        return list(weights.sort_values(ascending=False, kind="stable").index[self.keep :])
