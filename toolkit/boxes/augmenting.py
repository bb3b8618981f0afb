"""Random windows on a picture, in which its boxes move with its pixels."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageEnhance

from toolkit.boxes.overlap import area

Flip = Literal["flip", "vflip"]
Change = Literal["flip", "vflip", "turn", "rotate", "zoom", "shift", "colour"]
"""`turn` is by quarters, and `rotate` by a few degrees. `colour` is brightness, contrast and saturation."""

MOST_DEGREES, MOST_ZOOM, MOST_SHIFT, MOST_COLOUR = 15, 1.35, 0.12, 1.3
LEAST_VISIBLE = 0.35
SHARE_ON_BOXES = 0.75


class Example(NamedTuple):
    image: Image.Image
    corners: np.ndarray
    classes: np.ndarray


def augmented(example: Example, side: int, changes: Collection[Change], rng: np.random.Generator) -> Example:
    """A square window. Where the picture is larger, most windows hold a box, and the rest lie anywhere."""
    linear, centre = _linear_part(changes, rng), _centre(example, side, rng)
    if "shift" in changes:
        centre = centre + rng.uniform(-MOST_SHIFT, MOST_SHIFT, 2) * side
    image, corners, classes = warped(example, side, linear, side / 2 - linear @ centre)
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color) * ("colour" in changes):
        image = enhancer(image).enhance(MOST_COLOUR ** rng.uniform(-1, 1))
    return Example(image, corners, classes)


def warped(example: Example, side: int, linear: np.ndarray, offset: np.ndarray) -> Example:
    """Each point p goes to `linear @ p + offset`. Boxes are cut to the window, and dropped if mostly outside it."""
    inverse = np.linalg.inv(linear)
    back = np.column_stack([inverse, -inverse @ offset]).ravel().tolist()
    image = example.image.transform((side, side), Image.Transform.AFFINE, back, Image.Resampling.BILINEAR)
    near, far = example.corners[:, :2], example.corners[:, 2:]
    centres = (near + far) / 2 @ linear.T + offset
    # The ellipse inside a box is what turns. Turning its corners would swell the box of anything round.
    reaches = np.sqrt(((far - near) / 2) ** 2 @ (linear**2).T)
    whole = np.hstack([centres - reaches, centres + reaches])
    visible = whole.clip(0, side)
    kept = area(visible) > LEAST_VISIBLE * area(whole)
    return Example(image, visible[kept], example.classes[kept])


def flipped(shares: np.ndarray, flip: str) -> np.ndarray:
    """Corners given as shares of their picture, once it is mirrored. An empty `flip` leaves them."""
    if not flip:
        return shares
    across = flip == "flip"
    return np.where([across, not across] * 2, 1 - shares[:, [2, 3, 0, 1]], shares)


def _linear_part(changes: Collection[Change], rng: np.random.Generator) -> np.ndarray:
    mirror = [rng.choice([-1, 1]) if name in changes else 1 for name in ("flip", "vflip")]
    degrees = 90 * rng.integers(4) * ("turn" in changes) + rng.uniform(-1, 1) * MOST_DEGREES * ("rotate" in changes)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]]) * mirror * MOST_ZOOM ** (rng.uniform(-1, 1) * ("zoom" in changes))


def _centre(example: Example, side: int, rng: np.random.Generator) -> np.ndarray:
    size = np.array(example.image.size)
    point = rng.uniform(0, size)
    if len(example.corners) and rng.random() < SHARE_ON_BOXES:
        point = rng.choice(example.corners).reshape(2, 2).mean(axis=0) + rng.uniform(-0.4, 0.4, 2) * side
    margin = np.minimum(side, size) / 2
    return np.rint(point.clip(margin, size - margin) - side / 2) + side / 2  # whole pixels, so that nothing blurs
