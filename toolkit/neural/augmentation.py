"""Random changes to a whole batch at once, on its device. All the slices of a row change alike."""

import math
from collections.abc import Collection, Iterator
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

FLIP_AXES = {"flip": -1, "vflip": -2}
MOST_TURN, MOST_ZOOM, MOST_SHIFT, MOST_COLOUR = math.radians(15), 0.2, 0.1, 0.2


def augmented(x: Tensor, changes: Collection[str]) -> Tensor:
    """`x` is (rows, ..., channels, height, width), from 0 to 255."""
    for name, axis in FLIP_AXES.items():
        if name in changes:
            x = torch.where(_each_row(x, 1.0) < 0, x.flip(axis), x)
    with torch.autocast(x.device.type, enabled=False):  # a short float cannot tell one pixel's place from the next
        if {"rotate", "zoom", "shift"} & set(changes):
            x = _warped(x.float(), changes)
        return _recoloured(x.float()) if "colour" in changes else x


def flipped(x: Tensor, flips: Collection[str]) -> Iterator[Tensor]:
    """The batch itself, and under every combination of these flips."""
    for chosen in product(*([[], [FLIP_AXES[name]]] for name in flips)):
        yield x.flip(axes) if (axes := [axis for one in chosen for axis in one]) else x


def _each_row(x: Tensor, most: float) -> Tensor:
    """A number from -most to most for each row, in a shape that spreads over the row."""
    return (torch.rand(len(x), *[1] * (x.ndim - 1), device=x.device) * 2 - 1) * most


def _warped(x: Tensor, changes: Collection[str]) -> Tensor:
    limits = ("rotate", MOST_TURN), ("zoom", MOST_ZOOM), ("shift", 2 * MOST_SHIFT), ("shift", 2 * MOST_SHIFT)
    turn, zoom, across, down = (_each_row(x, most * (name in changes)).flatten() for name, most in limits)
    cos, sin = turn.cos() * zoom.exp(), turn.sin() * zoom.exp()
    planes = x.flatten(1, -3)
    affine = torch.stack([cos, -sin, across, sin, cos, down], dim=1).view(-1, 2, 3)
    grid = functional.affine_grid(affine, list(planes.shape), align_corners=False)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False).reshape(x.shape)


def _recoloured(x: Tensor) -> Tensor:
    """Saturation, contrast and brightness. Hue stays, since it is often what tells classes apart."""
    grey = x.mean(dim=-3, keepdim=True)
    x = torch.lerp(grey, x, 1 + _each_row(x, MOST_COLOUR))
    x = torch.lerp(grey.mean(dim=(-2, -1), keepdim=True), x, 1 + _each_row(x, MOST_COLOUR))
    return x.mul_(1 + _each_row(x, MOST_COLOUR)).clamp_(0, 255)
