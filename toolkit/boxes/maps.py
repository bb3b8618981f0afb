"""A frozen backbone's feature maps, computed once for each picture, outside the folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import ConfigDict, Field, PositiveInt, with_config

from toolkit.boxes.augmenting import Flip
from toolkit.boxes.pictures import SIZES, paths_of, picture_at
from toolkit.data import Data
from toolkit.errors import InputError
from toolkit.features.step import with_columns
from toolkit.media.decoding import Decoded, decode_once
from toolkit.models.weights import needed_weights, weights_stamp
from toolkit.workers import Workers

POOLED = "pooled"


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Maps:
    backbone: str
    size: PositiveInt = 224
    """Pictures are stretched to a square of this side."""
    stages: Annotated[tuple[int, ...], Field(min_length=1)] = (-1,)
    """By timm's numbers, which for a transformer count its blocks. They are joined on the grid of the finest."""
    flips: tuple[Flip, ...] = ()
    """Mirrored pictures to encode as well. Each costs as much again."""
    columns: bool = False
    """Give table models each channel's mean and maximum too, as the columns `NAME_0`, `NAME_1`..."""
    media: str | None = None
    """The column of `Data.media`, if not the first."""

    def needed_files(self) -> dict[str, Path]:
        return needed_weights(self.backbone)


def with_maps(data: Data, wanted: Mapping[str, Maps], workers: Workers) -> Data:
    """Adds a media column for each name and each of its flips, whose files hold float16 (rows, columns, channels)."""
    for name, maps in wanted.items():
        cases = decode_once(paths_of(data, maps.media), partial(_encode, maps, weights_stamp(maps.backbone)), workers)
        files = cases.files.reindex(columns=["", *maps.flips]).rename(columns=partial(view_column, name))
        tables = {SIZES: cases.facts.reindex(columns=["width", "height"]), **data.tables}
        data = replace(data, media=pd.concat([data.media, files], axis=1), tables=tables)
        if maps.columns and POOLED in cases.files:
            found = cases.files[POOLED].dropna()
            values = pd.DataFrame(np.stack([np.load(file) for file in found]), found.index).reindex(data.ids)
            data = data.with_rows(with_columns(data.rows, values.to_numpy(), [f"{name}_{n}" for n in values]))
    return data


def view_column(name: str, flip: str) -> str:
    return f"{name} {flip}".strip()


def _encode(maps: Maps, weights: str, path: Path) -> Decoded:
    from toolkit.neural.detecting import mirrored, stacked
    from toolkit.neural.heads import joined

    if (image := picture_at(path)) is None:
        return Decoded()
    square, flips = image.resize((maps.size, maps.size), Image.Resampling.BICUBIC), ["", *maps.flips]
    cells = joined(_levels(maps, weights)(stacked([mirrored(square, flip) for flip in flips])))
    arrays = dict(zip(flips, cells.half().cpu().numpy(), strict=True))
    if maps.columns:
        arrays[POOLED] = np.hstack([pool((1, 2)).mean(0).cpu().numpy() for pool in (cells.mean, cells.amax)])
    return Decoded(arrays, {"width": image.width, "height": image.height})


@lru_cache(maxsize=1)
def _levels(maps: Maps, weights: str) -> Any:
    from toolkit.neural import loop
    from toolkit.neural.detectors import Levels

    with loop.seeded(0):  # every worker must make the same untrained net
        levels = Levels(maps.backbone, maps.size, sorted(maps.stages))
    if maps.size % (cell := max(levels.strides)):
        raise InputError(f"{maps.backbone} has a cell for each {cell} pixels. Make `size` a multiple of that.")
    return levels.to(loop.device(), loop.half_type()).eval().requires_grad_(False)
