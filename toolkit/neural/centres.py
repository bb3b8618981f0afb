"""A one-stage head. Each cell says how near an object's centre it is, what that object is, and where its sides are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

SPREAD, LEAST_SPREAD = 1 / 6, 0.5
"""The deviation of the bell around a centre: as a share of its box's side, and at least this many cells."""
LEAST_HEAT = 0.05
HEAT_WEIGHT, BOX_WEIGHT = 4.0, 2.0
START_CHANCE = 0.02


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


class CentreHead(nn.Module):
    """Sides are learnt as logarithms, so one map serves boxes of two cells and of fifty. Corners are in cells."""

    def __init__(self, width: int, depth: int, classes: int) -> None:
        super().__init__()
        last = nn.Conv2d(width, 5 + classes, 1)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([math.log(START_CHANCE), *[1.0] * 4, *[-math.log(classes)] * classes]))
        self.layers = nn.Sequential(*(convolution(width, width) for _ in range(depth)), last)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each cell: the logit of a centre, four corners, and the logit of each class given a centre."""
        hidden = self.layers[:-1](features)
        with torch.autocast(features.device.type, enabled=False):  # short floats would round corners by pixels
            outputs = self.layers[-1](hidden.float()).permute(0, 2, 3, 1)
        xs, ys = _cell_centres(outputs)
        cells, reaches = torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1), outputs[..., 1:5].clamp(max=8).exp()
        return outputs[..., 0], torch.cat([cells - reaches[..., :2], cells + reaches[..., 2:]], -1), outputs[..., 5:]

    def loss(self, features: Tensor, targets: Sequence[Targets]) -> Tensor:
        centres, corners, classes = self(features)
        true_corners, true_classes = (_padded(parts, features.device) for parts in zip(*targets, strict=True))
        bells = _bells(true_corners, *_cell_centres(centres))
        heat, owner = bells.max(dim=1)
        loss = HEAT_WEIGHT * _focal_loss(centres, heat).sum() / heat.sum().clamp(min=len(targets))
        picture, row, column = near = torch.where(heat > LEAST_HEAT)
        box = owner[near]
        # Each box counts once, however many cells it covers.
        shares = heat[near] / bells.sum(dim=(2, 3))[picture, box]
        # Where boxes of several classes share a centre, the cell holds each of them.
        presence = bells[picture, :, row, column] / heat[near][:, None]
        wanted = torch.zeros_like(classes[near]).scatter_reduce(1, true_classes[picture], presence, "amax")
        misses = BOX_WEIGHT * (1 - _generalised_iou(corners[near], true_corners[picture, box]))
        misses += functional.binary_cross_entropy_with_logits(classes[near], wanted, reduction="none").sum(-1)
        return loss + (shares * misses).sum() / shares.sum().clamp(min=1)

    def detect(self, features: Tensor, least: float, most: int) -> Found:
        """Each picture's highest peaks. A peak's box is the mean of its neighbours', by how central they seem."""
        centres, corners, classes = self(features)
        heat = centres.sigmoid()[:, None]
        scores = heat * classes.sigmoid().permute(0, 3, 1, 2)
        peaks = scores * (scores == functional.max_pool2d(scores, 3, 1, 1))
        best, places = peaks.flatten(1).topk(min(most, peaks[0].numel()))
        picture, rank = torch.where(best > least)
        label, row, column = torch.unravel_index(places[picture, rank], peaks.shape[1:])
        votes = heat.square() * functional.pad(corners, (0, 1), value=1.0).permute(0, 3, 1, 2)
        pooled = functional.avg_pool2d(votes, 3, 1, 1)[picture, :, row, column]
        return Found(picture, pooled[:, :4] / pooled[:, 4:], label, best[picture, rank])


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
    losses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return losses * (logits.sigmoid() - wanted).square()


def _generalised_iou(first: Tensor, second: Tensor) -> Tensor:
    """torchvision has this too, but importing it takes longer than training a head on cached maps."""
    lows, highs = torch.minimum(first, second), torch.maximum(first, second)
    shared, hull = (lows[:, 2:] - highs[:, :2]).clamp(min=0).prod(-1), (highs[:, 2:] - lows[:, :2]).prod(-1)
    union = (first[:, 2:] - first[:, :2]).prod(-1) + (second[:, 2:] - second[:, :2]).prod(-1) - shared
    return shared / union - (hull - union) / hull
