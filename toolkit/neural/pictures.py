"""Nets for pictures and stacks of slices. Each encoder maps (rows, channels, ...) of 0 to 255 to (rows, width)."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from toolkit.neural import loop
from toolkit.neural.tables import Dropout

MID_GREY = {"mean": (0.5,), "std": (0.25,)}
ATTENTION_WIDTH, TABLE_WIDTH, TYPICAL_MOMENTUM = 64, 32, 0.1


def as_planes(pixels: np.ndarray) -> Tensor:
    """(..., height, width, channels) as (..., channels, height, width) on the device, still laid out as before."""
    return torch.from_numpy(pixels).to(loop.device()).movedim(-1, -3)


class Normalise(nn.Module):
    """Scales pixels as a backbone saw them in pretraining. A grey picture is repeated for each of its channels."""

    mean: Tensor
    scale: Tensor

    def __init__(self, facts: Mapping[str, Any] = MID_GREY) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor(facts["mean"]))
        self.register_buffer("scale", 1 / (255 * torch.tensor(facts["std"])))

    def forward(self, x: Tensor) -> Tensor:
        # Spelt out for a whole line of pixels: a CPU is several times slower at spreading three numbers over it.
        mean, scale = (values.repeat(x.shape[-1], 1).T[:, None] for values in (self.mean, self.scale))
        return (x.to(mean.dtype) - mean).mul_(scale)


def small_cnn(inputs: int, channels: Sequence[int]) -> nn.Module:
    """Convolve, normalise and halve for each of `channels`. The output keeps a coarse idea of where things are."""
    layers: list[nn.Module] = [Normalise()]
    for before, after in pairwise([inputs, *channels]):
        layers += [nn.Conv2d(before, after, 3, padding=1, bias=False), nn.MaxPool2d(2, ceil_mode=True)]
        layers += [nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(2), nn.Flatten())


def _convolve_3d(inputs: int, outputs: int, kernel: Any, stride: Any) -> nn.Sequential:
    padding: Any = tuple(np.broadcast_to(kernel, 3) // 2)
    return nn.Sequential(nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm3d(outputs))


class Block3d(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        first, second = _convolve_3d(inputs, outputs, 3, stride), _convolve_3d(outputs, outputs, 3, 1)
        self.branch = nn.Sequential(first, nn.ReLU(inplace=True), second)
        self.shortcut = nn.Identity() if (inputs, stride) == (outputs, 1) else _convolve_3d(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.shortcut(x) + self.branch(x)).relu()


def resnet_3d(inputs: int, channels: Sequence[int], blocks: int) -> nn.Module:
    """Four stages of one block make a ResNet-10. The stem spares the slices, of which there are far fewer than rows."""
    stem = _convolve_3d(inputs, channels[0], (3, 5, 5), (1, 2, 2)), nn.MaxPool3d((1, 2, 2), ceil_mode=True), nn.ReLU()
    stages = [
        Block3d(after if number else before, after, 2 if stage and not number else 1)
        for stage, (before, after) in enumerate(pairwise([channels[0], *channels]))
        for number in range(blocks)
    ]
    return nn.Sequential(Normalise(), *stem, *stages, nn.AdaptiveAvgPool3d(1), nn.Flatten())


class Slices(nn.Module):
    """Encodes each slice that is present, and pools them. Attention is gated, as in multiple-instance learning."""

    def __init__(self, encoder: nn.Module, width: int, pooling: str) -> None:
        super().__init__()
        self.encoder, self.pooling = encoder.to(memory_format=torch.channels_last), pooling
        self.gate, self.score = nn.Linear(width, 2 * ATTENTION_WIDTH), nn.Linear(ATTENTION_WIDTH, 1, bias=False)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        found = self.encoder(x[present].contiguous(memory_format=torch.channels_last)).float()
        present = present.flatten(1)
        if present.shape[1] == 1:
            return found
        features = found.new_zeros(*present.shape, found.shape[1]).index_put((present,), found)
        if self.pooling == "max":
            return features.masked_fill(~present[..., None], -torch.inf).amax(dim=1)
        scores = self._scores(features) if self.pooling == "attention" else torch.zeros_like(features[..., 0])
        return (scores.masked_fill(~present, -torch.inf).softmax(dim=1)[..., None] * features).sum(dim=1)

    def _scores(self, features: Tensor) -> Tensor:
        content, gate = self.gate(features).chunk(2, dim=-1)
        return self.score(content.tanh() * gate.sigmoid())[..., 0].float()


class Volume(nn.Module):
    """Hands a 3D encoder each row whole, with its media columns, such as the series of an MRI, as channels."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        volume = x.transpose(2, 3).flatten(1, 2)
        with torch.autocast("cpu", enabled=False):  # there, 3D convolutions in bfloat16 can give infinite gradients
            return self.encoder(volume.contiguous(memory_format=torch.channels_last_3d)).float()


class PictureNet(nn.Module):
    """Picture features, joined by a dense branch on the table's columns, under a head that starts at the base rates."""

    typical: Tensor

    def __init__(self, body: nn.Module, width: int, columns: int, hidden: int, dropout: float, start: Tensor) -> None:
        super().__init__()
        self.body, self.start = body, nn.Parameter(start)
        self.register_buffer("typical", torch.zeros(width))
        self.table = nn.Sequential(nn.Linear(columns, TABLE_WIDTH), nn.SiLU()) if columns else nn.Identity()
        joined = width + TABLE_WIDTH * bool(columns)
        dense = [nn.Linear(joined, hidden), nn.SiLU()] if hidden else []
        self.head = nn.Sequential(*dense, Dropout(dropout), nn.Linear(hidden or joined, len(start), bias=False))

    def train(self, mode: bool = True) -> Self:
        """Frozen layers keep their pretrained statistics too."""
        super().train(mode)
        for module in self.modules():
            if (learnt := [parameter.requires_grad for parameter in module.parameters()]) and not any(learnt):
                module.eval()
        return self

    def forward(self, x: Tensor, present: Tensor, table: Tensor) -> Tensor:
        """`x` is (rows, media columns, slices, channels, height, width). A row with no picture is a typical one."""
        features, seen = self.typical.repeat(len(x), 1), present.flatten(1).any(dim=1)
        if seen.any():
            found = self.body(x, present) if seen.all() else self.body(x[seen], present[seen])
            features = features.index_put((seen,), found)
            if self.training:
                self.typical.lerp_(found.detach().mean(dim=0), TYPICAL_MOMENTUM)
        joined = torch.cat([features, self.table(table).float()], dim=1)
        return (self.head(joined).float() + self.start)[:, None]
