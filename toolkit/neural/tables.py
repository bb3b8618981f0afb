"""Bodies of nets for tables. Each maps (rows, inputs) to (rows, members, width); most have one member."""

import math

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout whose mask comes from random bytes, eight to a draw. On a CPU, torch's own costs more than the layers."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.cut = round(share * 256)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.cut:
            return x
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device).random_(-(2**63), None)
        kept = words.view(torch.uint8)[: x.numel()].view(x.shape) >= self.cut
        return x * kept.to(x.dtype).mul_(256 / (256 - self.cut))


def _layer(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width, bias=False), nn.BatchNorm1d(width), nn.SiLU(), Dropout(dropout))


def dense(inputs: int, width: int, depth: int, dropout: float) -> nn.Module:
    layers = [_layer(width if level else inputs, width, dropout) for level in range(depth)]
    return nn.Sequential(*layers, nn.Unflatten(1, (1, width)))


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


def residual(inputs: int, width: int, depth: int, dropout: float) -> nn.Module:
    blocks = [Residual(_layer(width, width, dropout), nn.Linear(width, width)) for _ in range(depth)]
    closing = nn.BatchNorm1d(width), nn.SiLU(), Dropout(dropout), nn.Unflatten(1, (1, width))
    return nn.Sequential(nn.Linear(inputs, width), *blocks, *closing)


class Convolutional(nn.Module):
    """A dense layer learns to lay the columns out as channels along a short line, which is then convolved."""

    def __init__(self, inputs: int, width: int, depth: int, dropout: float, length: int) -> None:
        super().__init__()
        self.length, channels = length, max(width // 4, 1)
        self.lay_out = _layer(inputs, channels * length, dropout)
        blocks = [
            Residual(nn.Conv2d(channels, channels, (1, 3), padding=(0, 1)), nn.BatchNorm2d(channels), nn.SiLU())
            for _ in range(depth)
        ]
        self.blocks = nn.Sequential(*blocks, nn.AdaptiveAvgPool2d((1, 4)))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        # As an image one pixel high with its channels last, which is the layout that CPUs convolve fastest.
        line = self.lay_out(x).view(len(x), 1, self.length, -1).permute(0, 3, 1, 2)
        return self.dropout(self.blocks(line).permute(0, 2, 3, 1).reshape(len(x), 1, -1))


class PeriodicEmbedding(nn.Module):
    """Adds learnt waves of each of the first `numbers` inputs, which let a net split a number as a tree can."""

    def __init__(self, numbers: int, waves: int) -> None:
        super().__init__()
        self.frequency = nn.Parameter(torch.randn(waves, numbers) * 0.5)
        self.phase = nn.Parameter(torch.rand(waves, numbers) * 2 * math.pi)

    def forward(self, x: Tensor) -> Tensor:
        angles = torch.addcmul(self.phase, x[:, None, : self.phase.shape[1]], self.frequency)
        return torch.cat([x, angles.cos().flatten(1)], dim=1)


class MemberLayer(nn.Module):
    """One weight matrix for all members, each of which has its own scales before it and biases after it."""

    def __init__(self, inputs: int, width: int, members: int, dropout: float, first: bool) -> None:
        super().__init__()
        signs = torch.randint(2, (members, inputs)) * 2.0 - 1
        self.scale = nn.Parameter(signs if first else torch.ones(members, inputs))
        self.linear = nn.Linear(inputs, width, bias=False)
        self.bias = nn.Parameter(torch.zeros(members, width))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.linear(x * self.scale.to(x.dtype))
        return self.dropout(nn.functional.silu(hidden + self.bias.to(hidden.dtype)))


def batch_ensemble(
    inputs: int, numbers: int, waves: int, width: int, depth: int, dropout: float, members: int
) -> nn.Module:
    """As in TabM: many nets that share their weight matrices, trained as one."""
    embedded = inputs + numbers * waves
    layers = [MemberLayer(width if n else embedded, width, members, dropout, first=not n) for n in range(depth)]
    return nn.Sequential(PeriodicEmbedding(numbers, waves), nn.Unflatten(1, (1, embedded)), *layers)


class TableNet(nn.Module):
    """A body and an output layer that starts at the base rates, so that rare labels need not learn theirs."""

    def __init__(self, body: nn.Module, inputs: int, input_dropout: float, start: Tensor) -> None:
        super().__init__()
        width = body.eval()(torch.zeros(1, inputs)).shape[-1]
        self.body = nn.Sequential(Dropout(input_dropout), body)
        self.head = nn.Linear(width, len(start), bias=False)
        self.start = nn.Parameter(start)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x)).float() + self.start
