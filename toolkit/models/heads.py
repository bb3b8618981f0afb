"""The fast detector: a small head that learns from a frozen backbone's cached maps."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from toolkit.boxes.augmenting import Flip, flipped
from toolkit.boxes.frames import box_frame
from toolkit.boxes.maps import view_column
from toolkit.boxes.pictures import boxes_by_row, paths_of, true_sizes
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.models.detectors import BoxModel

PREDICT_ROWS = 16


@dataclass
class FrozenDetector(BoxModel):
    """Each flip that was encoded is a further training picture, and is averaged at test time.

    `augment` and `test_flips` move the cells of a map, and so cost no run of the backbone.
    """

    maps: str = "maps"
    """The name that `with_maps` was given."""
    width: PositiveInt = 64
    depth: NonNegativeInt = 2
    enlarge: PositiveInt = 1
    """How many times finer than the maps the head's cells are."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The share of the maps' channels that each training picture goes without."""
    augment: list[Literal["flip", "vflip", "turn"]] = field(default_factory=lambda: ["flip"])
    learning_rate: PositiveFloat = 5e-3

    space: ClassVar = BoxModel.space | {"dropout": {"low": 0.0, "high": 0.5}}

    def fit(self, data: Data) -> Self:
        from toolkit.neural import loop
        from toolkit.neural.detecting import drawn_generator, targets_of
        from toolkit.neural.heads import MapHead, rearranged, stacked_maps

        self._learn_labels(data)
        data = self._encoded(data)
        if not len(data):
            raise InputError("None of a fold's pictures can be read. Check the files, or download them again.")
        views, boxes, sizes = self._views(data), boxes_by_row(data, self.labels_), true_sizes(data, data.ids)

        def example(row: int, rng: np.random.Generator) -> tuple[np.ndarray, Any]:
            flip, (corners, classes) = rng.choice(list(views)), boxes[row]
            shares = flipped(corners / np.tile(sizes[row], 2), flip)
            cells, shares = rearranged(np.load(views[flip][row]), shares, self.augment, rng)
            return cells, targets_of(shares, classes)

        def loss_of(positions: Any) -> Any:
            rng = drawn_generator()
            cells, targets = zip(*(example(row, rng) for row in positions.tolist()), strict=True)
            return self.net_.loss(stacked_maps(cells), targets)

        with loop.seeded(self.seed):
            channels = np.load(views[""][0]).shape[-1]
            self.net_ = MapHead(channels, self.width, self.depth, self.enlarge, self.dropout, len(self.labels_))
            self.details_ = {"losses": loop.train(self.net_, len(data), loss_of, self)}
        return self

    def predict(self, data: Data) -> Prediction:
        from toolkit.neural import loop

        if not len(data := self._encoded(data)):
            return box_frame(data.ids, [], scores=[])
        batch = partial(self._batch, self._views(data), true_sizes(data, data.ids))
        boxes = pd.concat(loop.infer(self.net_, len(data), batch, PREDICT_ROWS, self.mixed_precision))
        return boxes.set_axis(data.ids[boxes.index])

    def _batch(self, views: dict[str, np.ndarray], sizes: np.ndarray, positions: Any) -> pd.DataFrame:
        from toolkit.neural.detecting import as_shares
        from toolkit.neural.heads import stacked_maps

        rows = positions.numpy()
        maps = {flip: stacked_maps([np.load(file) for file in files[rows]]) for flip, files in views.items()}
        found = self.net_.detect(maps, self.test_flips, self.least_score, self.most_boxes)
        boxes = self._merged([as_shares(found, np.ones((len(rows), 2)), self.labels_)], sizes[rows])
        return boxes.set_axis(rows[boxes.index])

    def _encoded(self, data: Data) -> Data:
        """The rows whose pictures could be read."""
        return data.take(paths_of(data, self.maps).notna().to_numpy())

    def _views(self, data: Data) -> dict[str, np.ndarray]:
        columns = {flip: view_column(self.maps, flip) for flip in ["", *get_args(Flip)]}
        known = [] if data.media is None else data.media.columns
        return {flip: paths_of(data, column).to_numpy() for flip, column in columns.items() if column in known}
