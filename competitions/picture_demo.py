"""Drawing the pictures of demo data."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

Colour = tuple[int, ...]


def backdrop(rng: np.random.Generator) -> Image.Image:
    """Soft blotches, so that no two pictures look alike, on a canvas of any shape."""
    blotches = rng.normal(0, 22, (16, 16, 1)) + rng.normal(125, 6, (16, 16, 3))
    width, height = rng.integers(160, 280, 2).tolist()
    return Image.fromarray(blotches.clip(0, 255).astype(np.uint8)).resize((width, height))


def shade(colour: Sequence[float] | np.ndarray, spread: float, rng: np.random.Generator) -> Colour:
    return tuple(rng.normal(colour, spread).clip(0, 255).astype(int).tolist())


def disc(draw: ImageDraw.ImageDraw, centre: np.ndarray, radius: float, colour: Colour) -> None:
    draw.circle(centre.tolist(), radius, colour)


def smaller_copy(image: Image.Image) -> Image.Image:
    """The same photo as a second upload would have it."""
    return image.crop((2, 2, image.width, image.height)).resize((image.width * 3 // 4, image.height * 3 // 4))
