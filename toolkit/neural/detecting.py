"""Between detection nets and box frames: batches of windows in, boxes out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

from toolkit.boxes.augmenting import Example, flipped
from toolkit.boxes.frames import box_frame
from toolkit.neural.centres import Found, Targets
from toolkit.neural.loop import device


def drawn_generator() -> np.random.Generator:
    """Seeded from torch's generator, which is the one that a checkpoint restores."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def stacked(images: Sequence[Image.Image]) -> Tensor:
    """(pictures, 3, height, width), with each in the top left corner."""
    pixels = np.zeros((len(images), max(i.height for i in images), max(i.width for i in images), 3), np.uint8)
    for place, image in zip(pixels, images, strict=True):
        place[: image.height, : image.width] = np.asarray(image)
    return torch.from_numpy(pixels).to(device()).permute(0, 3, 1, 2)


def targets_of(corners: np.ndarray, classes: np.ndarray) -> Targets:
    return Targets(torch.tensor(corners, dtype=torch.float32), torch.tensor(classes))


def loss_on(net: Any, examples: Sequence[Example]) -> Tensor:
    return net.loss(stacked([e.image for e in examples]), [targets_of(e.corners, e.classes) for e in examples])


def as_shares(found: Found, extents: np.ndarray, labels: Sequence[str], flip: str = "") -> pd.DataFrame:
    """A box frame by position in the batch, as shares of each picture's extent, and turned back after a flip."""
    pictures, corners, classes, scores = (part.cpu().numpy() for part in found)
    shares = corners / np.tile(extents, 2)[pictures]
    return box_frame(pictures, flipped(shares, flip), np.asarray(labels)[classes], scores)


def mirrored(image: Image.Image, flip: str) -> Image.Image:
    turns: dict[str, Any] = {"flip": Image.Transpose.FLIP_LEFT_RIGHT, "vflip": Image.Transpose.FLIP_TOP_BOTTOM}
    return image.transpose(turns[flip]) if flip else image
