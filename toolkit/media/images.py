"""Picture files and stacks of slices, as uint8 arrays of one size."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from toolkit.fingerprint import fingerprint
from toolkit.media.files import file_stamp, load_array, save_array
from toolkit.store import cache_folder

Framing = Literal["squash", "crop", "pad"]
"""How a picture becomes square: stretched, cut to its centre, or bordered with black."""
Resize = Callable[[Image.Image, int], np.ndarray]

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".avif", ".jfif")
UNREADABLE = (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError)
"""What decoding a missing or damaged file raises."""


def open_picture(path: str | Path, at_least: int | None = None) -> Image.Image:
    """An upright RGB picture. With `at_least`, a large JPEG is decoded at a fraction of its size and of the cost."""
    with Image.open(path) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):  # 16 bits or more, which converting would clip to white
        values = np.nan_to_num(np.asarray(image, np.float32))
        return Image.fromarray(((values - values.min()) * 255 / (np.ptp(values) or 1)).astype(np.uint8)).convert("RGB")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")


def resized(image: Image.Image, size: int) -> np.ndarray:
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))


def squared(image: Image.Image, size: int, framing: Framing = "squash", resize: Resize = resized) -> np.ndarray:
    if framing != "squash":
        side = min(image.size) if framing == "crop" else max(image.size)
        left, top = (image.width - side) // 2, (image.height - side) // 2
        image = image.crop((left, top, left + side, top + side))  # black, where it reaches beyond the picture
    return resize(image, size)


def read_picture(path: str | Path, size: int, framing: Framing = "squash") -> np.ndarray:
    """(size, size, 3). Raises one of `UNREADABLE`."""
    return squared(open_picture(path, size), size, framing)


@dataclass(frozen=True)
class Reader:
    """Reads a picture, or a `.npy` stack of uint8 slices, as (slices, size, size, channels)."""

    size: int = 224
    framing: Framing = "squash"
    slices: int | None = None
    """Take this many, evenly spaced and repeated where there are too few. None takes all."""
    grey: bool = False

    def read(self, path: Any, resize: Resize = resized) -> np.ndarray | None:
        """None for a file that is absent or unreadable."""
        if pd.isna(path):
            return None
        with suppress(*UNREADABLE):
            images = self._slices(path) if str(path).endswith(".npy") else [open_picture(path, self.size)]
            mode = "L" if self.grey else "RGB"
            arrays = [squared(_in(mode, image), self.size, self.framing, resize) for image in images]
            return np.stack(arrays).reshape(len(arrays), self.size, self.size, -1)
        return None

    def read_cached(self, path: Any) -> np.ndarray | None:
        """As `read`, but decoded once for all the epochs, folds and models of a run."""
        if (cache := cache_folder()) is None:
            return self.read(path)
        saved = cache / "pictures" / f"{fingerprint(self, file_stamp(path))}.npy"
        if (stack := load_array(saved)) is None and (stack := self.read(path)) is not None:
            save_array(saved, stack)
        return stack

    def batch(self, paths: Sequence[Sequence[Any]] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a table of paths: (rows, columns, slices, size, size, channels), and which slices are really there."""
        stacks = [[self.read_cached(path) for path in row] for row in paths]
        depth = max((len(stack) for row in stacks for stack in row if stack is not None), default=self.slices or 1)
        present = np.zeros((len(stacks), len(stacks[0]), depth), bool)
        pixels = np.zeros((*present.shape, self.size, self.size, 1 if self.grey else 3), np.uint8)
        for row, column in np.ndindex(present.shape[:2]):
            if (stack := stacks[row][column]) is not None:
                pixels[row, column, : len(stack)], present[row, column, : len(stack)] = stack, True
        return pixels, present

    def _slices(self, path: Any) -> list[Image.Image]:
        stack = np.load(path, mmap_mode="r")
        if stack.dtype != np.uint8 or stack.ndim not in (3, 4) or not len(stack):
            raise ValueError("not a uint8 array of (slices, height, width) or (slices, height, width, 3)")
        count = self.slices or len(stack)
        return [Image.fromarray(stack[int((n + 0.5) * len(stack) / count)]) for n in range(count)]


def _in(mode: str, image: Image.Image) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)
