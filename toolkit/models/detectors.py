"""Object detectors that fine-tune a timm backbone. Their truth and predictions are box frames."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field
from functools import lru_cache, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from PIL import Image
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from toolkit.boxes.augmenting import Change, Example, Flip, augmented
from toolkit.boxes.frames import LABEL, box_frame, strongest
from toolkit.boxes.fusion import fuse
from toolkit.boxes.pictures import boxes_by_row, paths_of, picture_at, placed, true_size, with_longer_side
from toolkit.boxes.suppression import merge_repeats
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.models.training import Training
from toolkit.models.weights import weights_stamp

HELD_PIXELS, BATCH_PIXELS = 2**27, 2**20
"""How many decoded pixels a fit keeps at hand, and how many a net is given at a time when it predicts."""


@dataclass
class BoxModel(Training):
    """What all detectors share: which of the boxes that they find are kept."""

    batch_size: PositiveInt = 8
    overlap: PositiveFloat = 0.5
    """Of two boxes of one label with an IoU above this, the weaker is merged into the stronger."""
    least_score: NonNegativeFloat = 0.01
    most_boxes: PositiveInt = 100
    """For each picture."""
    test_flips: list[Flip] = field(default_factory=list)

    space: ClassVar = {
        "learning_rate": {"low": 2e-4, "high": 1e-2, "log": True},
        "weight_decay": {"low": 1e-3, "high": 0.5, "log": True},
        "overlap": {"low": 0.3, "high": 0.7},
    }

    def _learn_labels(self, data: Data) -> None:
        self.labels_ = sorted(data.labels[LABEL].unique())
        if not self.labels_:
            raise InputError("A fold has no box to learn from. Give more labelled pictures.")

    def _merged(self, views: Sequence[pd.DataFrame], sizes: np.ndarray) -> pd.DataFrame:
        """One set of boxes in pixels, from those of each flip as shares. Both are by position in `sizes`."""
        kept = [merge_repeats(placed(boxes, sizes[boxes.index]), self.overlap) for boxes in views]
        boxes = strongest(fuse(kept, overlap=self.overlap) if len(kept) > 1 else kept[0], self.most_boxes)
        return boxes.sort_index(kind="stable")


@dataclass
class PictureDetector(BoxModel):
    backbone: str = "resnet18.a1_in1k"
    size: PositiveInt = 512
    """The longer side at which the net sees a picture."""
    crop: PositiveInt | None = None
    """Train on random windows of this side, most of which hold a box, rather than on whole pictures."""
    windows: PositiveInt = 1
    """How many times an epoch shows each picture."""
    stride: PositiveInt = 8
    """Pixels between the cells of the finest map. Make it less than half the side of a small box."""
    deepest: PositiveInt = 32
    """The stride of the backbone's last stage in use. Small objects do not need the deep ones."""
    width: PositiveInt = 64
    augment: list[Change] = field(default_factory=lambda: ["flip", "zoom", "shift", "colour"])
    media: str | None = None
    """The column of `Data.media`, if not the first."""
    learning_rate: PositiveFloat = 1e-3
    clip: NonNegativeFloat = 10.0

    @property
    def fingerprint(self) -> str:
        return fingerprint(type(self), astuple(self), weights_stamp(self.backbone))

    def network(self, levels: Any) -> Any:
        raise NotImplementedError

    def fit(self, data: Data) -> Self:
        from toolkit.neural import detecting, loop
        from toolkit.neural.detectors import Levels, stages_between

        self._learn_labels(data)
        example_at, side = self._examples(data), self.crop or self.size
        if not any(len(example_at(row).corners) for row in range(len(data))):
            raise InputError("None of the pictures with boxes can be read. Check the files, or download them again.")

        def loss_of(positions: Any) -> Any:
            rng, rows = detecting.drawn_generator(), (positions % len(data)).tolist()
            return detecting.loss_on(self.net_, [augmented(example_at(row), side, self.augment, rng) for row in rows])

        with loop.seeded(self.seed):
            stages = stages_between(self.backbone, self.size, self.stride, self.deepest)
            levels = Levels(self.backbone, self.size, stages)
            if levels.fixed_size and side != self.size:
                raise InputError(f"{self.backbone} takes pictures of one size only. Leave `crop` out.")
            self.net_ = self.network(levels)
            losses = loop.train(self.net_, len(data) * self.windows, loss_of, self, loop.checkpoint_for(self, data))
        self.details_ = {"losses": losses}
        return self

    def predict(self, data: Data) -> Prediction:
        """A picture that cannot be read has no boxes."""
        paths, sizes = paths_of(data, self.media), np.zeros((len(data), 2))

        def image_at(row: int) -> Image.Image | None:
            if image := picture_at(paths.iloc[row]):
                sizes[row] = true_size(data, row, image)
            return image

        boxes = self._find(image_at, sizes)
        return boxes.set_axis(data.ids[boxes.index])

    def detect(self, pictures: Sequence[np.ndarray]) -> Prediction:
        """The boxes in uint8 RGB arrays, such as a video's frames, under their positions in the sequence."""
        sizes = np.array([picture.shape[1::-1] for picture in pictures]).reshape(-1, 2)
        return self._find(lambda row: Image.fromarray(pictures[row]).convert("RGB"), sizes)

    def _examples(self, data: Data) -> Callable[[int], Example]:
        paths, boxes = paths_of(data, self.media), boxes_by_row(data, self.labels_)

        @lru_cache(HELD_PIXELS // self.size**2)
        def example_at(row: int) -> Example:
            corners, classes = boxes[row]
            if (image := picture_at(paths.iloc[row])) is None:
                return Example(Image.new("RGB", (1, 1)), corners[:0], classes[:0])
            seen = with_longer_side(image, self.size)
            return Example(seen, corners * np.tile(np.divide(seen.size, true_size(data, row, image)), 2), classes)

        return example_at

    def _find(self, image_at: Callable[[int], Image.Image | None], sizes: np.ndarray) -> pd.DataFrame:
        from toolkit.neural import loop

        at_a_time = max(BATCH_PIXELS // self.size**2, 1)
        found = loop.infer(
            self.net_, len(sizes), partial(self._batch, image_at, sizes), at_a_time, self.mixed_precision
        )
        return pd.concat(found)

    def _batch(self, image_at: Callable[[int], Image.Image | None], sizes: np.ndarray, positions: Any) -> pd.DataFrame:
        from toolkit.neural.detecting import as_shares, mirrored, stacked

        images = {row: with_longer_side(image, self.size) for row in positions.tolist() if (image := image_at(row))}
        rows, extents, views = np.array(list(images), int), np.array([image.size for image in images.values()]), []
        if not images:
            return box_frame(rows, [], scores=[])
        for flip in ["", *self.test_flips]:
            pixels = stacked([mirrored(image, flip) for image in images.values()])
            found = self.net_.detect(pixels, self.least_score, self.most_boxes)
            views.append(as_shares(found, extents, self.labels_, flip))
        boxes = self._merged(views, sizes[rows])
        return boxes.set_axis(rows[boxes.index])


@dataclass
class Detector(PictureDetector):
    """One stage and no anchors: a map of centres, classes and sides."""

    depth: NonNegativeInt = 2
    """Convolutions in the head."""

    def network(self, levels: Any) -> Any:
        from toolkit.neural.detectors import OneStage

        return OneStage(levels, self.stride, self.width, self.depth, len(self.labels_))


@dataclass
class FasterRcnn(PictureDetector):
    """torchvision's Faster R-CNN. Only its backbone is pretrained."""

    hidden: PositiveInt = 256
    regions: PositiveInt = 64
    """How many proposals of each picture the second stage learns from. It judges twice as many when it predicts."""

    def network(self, levels: Any) -> Any:
        from toolkit.neural.detectors import TwoStage

        return TwoStage(levels, self.width, self.hidden, self.regions, len(self.labels_))
