"""A one-stage head. Each cell says how near an object's centre it is, what that object is, and where its sides are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d
from torch.nn.utils.rnn import pad_sequence

SPREAD, LEAST_SPREAD = 1 / 6, 0.5
"""The deviation of the bell around a centre: as a share of its box's side, and at least this many cells."""
LEAST_HEAT = 0.05
CENTRE_WEIGHT, BOX_WEIGHT = 4.0, 2.0
START_CHANCE = 0.02
OFF_PEAK, VOTERS = 0.5, 8


class Targets(NamedTuple):
    """One picture's true boxes."""

    corners: Tensor
    classes: Tensor


class Found(NamedTuple):
    """A batch's boxes, each with its picture's position."""

    pictures: Tensor
    corners: Tensor
    classes: Tensor
    scores: Tensor


def convolution(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding="same", bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Cells(NamedTuple):
    """What a head makes of each cell, as (pictures, rows, columns, ...). Corners are in cells."""

    centres: Tensor
    """The logit of the box's worth: how central the cell is, and how well the box fits."""
    corners: Tensor
    classes: Tensor
    """The logit of each class, given that there is an object."""


class CentreHead(nn.Module):
    """Sides are learnt as logarithms, so one map serves boxes of two cells and of fifty."""

    def __init__(self, width: int, depth: int, classes: int) -> None:
        super().__init__()
        last = nn.Conv2d(width, 5 + classes, 1)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([math.log(START_CHANCE), *[1.0] * 4, *[-math.log(classes)] * classes]))
        self.layers = nn.Sequential(*(convolution(width, width) for _ in range(depth)), last)

    def forward(self, features: Tensor) -> Cells:
        hidden = self.layers[:-1](features)
        with torch.autocast(features.device.type, enabled=False):  # short floats would round corners by pixels
            outputs = self.layers[-1](hidden.float()).permute(0, 2, 3, 1)
        places = torch.stack(torch.meshgrid(*_cell_centres(outputs), indexing="xy"), -1)
        reaches = outputs[..., 1:5].clamp(max=8).exp()
        corners = torch.cat([places - reaches[..., :2], places + reaches[..., 2:]], -1)
        return Cells(outputs[..., 0], corners, outputs[..., 5:])


def centre_loss(cells: Cells, targets: Sequence[Targets]) -> Tensor:
    """The cells near a true centre answer for its box. Each box counts once, however many cells it covers."""
    true_corners, true_classes = (_padded(parts, cells.centres.device) for parts in zip(*targets, strict=True))
    bells = _bells(true_corners, *_cell_centres(cells.centres))
    (heat, owner), masses = bells.max(dim=1), bells.sum(dim=(2, 3))
    picture, row, column = near = torch.where(heat > LEAST_HEAT)
    fit = _generalised_iou(cells.corners[near], true_corners[picture, owner[near]])
    # Where boxes of several classes share a centre, the cell holds each of them.
    presence, classes = bells[picture, :, row, column] / heat[near][:, None], cells.classes[near]
    wanted = torch.zeros_like(classes).scatter_reduce(1, true_classes[picture], presence, "amax")
    misses = BOX_WEIGHT * (1 - fit) + binary_cross_entropy_with_logits(classes, wanted, reduction="none").sum(-1)
    shares = heat[near] / (mass := masses[picture, owner[near]])
    worth = heat.index_put(near, heat[near].sqrt() * fit.detach().clamp(min=0))
    # The few cells of a small box would be drowned by the many of a large one.
    boost = torch.ones_like(heat).index_put(near, (masses[masses > 0].mean() / mass).clamp(min=1).sqrt())
    centre_losses = (boost * _focal_loss(cells.centres, worth)).sum() / worth.sum().clamp(min=len(targets))
    return CENTRE_WEIGHT * centre_losses + (shares * misses).sum() / shares.sum().clamp(min=1)


def candidates(cells: Cells, least: float, most: int) -> Found:
    """Each picture's highest peaks and, at a discount, the best of its other cells.

    Those vote on the peaks' boxes, and find an object that is half hidden by another and so has no peak of its own.
    """
    scores = (cells.centres.sigmoid()[..., None] * cells.classes.sigmoid()).permute(0, 3, 1, 2)
    is_peak = scores == max_pool2d(scores, 3, 1, 1)
    kinds = ((scores * is_peak, most), (scores * ~is_peak * OFF_PEAK, VOTERS * most))
    tops = [kind.flatten(1).topk(min(count, scores[0].numel())) for kind, count in kinds]
    best, places = (torch.cat(parts, dim=1) for parts in zip(*tops, strict=True))
    picture, rank = torch.where(best > least)
    label, row, column = torch.unravel_index(places[picture, rank], scores.shape[1:])
    return Found(picture, cells.corners[picture, row, column], label, best[picture, rank])


def _cell_centres(maps: Tensor) -> tuple[Tensor, Tensor]:
    return torch.arange(maps.shape[2], device=maps.device) + 0.5, torch.arange(maps.shape[1], device=maps.device) + 0.5


def _padded(parts: Sequence[Tensor], device: torch.device) -> Tensor:
    """Filled up with boxes of no size, of which every picture has at least one."""
    return pad_sequence([torch.cat([part, part.new_zeros(1, *part.shape[1:])]) for part in parts], True).to(device)


def _bells(corners: Tensor, xs: Tensor, ys: Tensor) -> Tensor:
    """(pictures, boxes, rows, columns). Each is 1 at the cell nearest its box's centre, or 0 for a box of no size."""
    profiles = []
    for cells, near, far in ((ys, corners[..., 1:2], corners[..., 3:4]), (xs, corners[..., :1], corners[..., 2:3])):
        distances = ((cells - (near + far) / 2) / ((far - near) * SPREAD).clamp(min=LEAST_SPREAD)).square()
        profiles.append(((distances.amin(-1, keepdim=True) - distances) / 2).exp() * (far > near))
    return profiles[0][..., :, None] * profiles[1][..., None, :]


def _focal_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Quality focal loss: cross-entropy against a soft target, faded where the output is already close."""
    losses = binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return losses * (logits.sigmoid() - wanted).square()


def _generalised_iou(first: Tensor, second: Tensor) -> Tensor:
    """torchvision has this too, but importing it takes longer than training a head on cached maps."""
    lows, highs = torch.minimum(first, second), torch.maximum(first, second)
    shared, hull = (lows[:, 2:] - highs[:, :2]).clamp(min=0).prod(-1), (highs[:, 2:] - lows[:, :2]).prod(-1)
    union = (first[:, 2:] - first[:, :2]).prod(-1) + (second[:, 2:] - second[:, :2]).prod(-1) - shared
    return shared / union - (hull - union) / hull
