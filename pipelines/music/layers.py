"""The report's tiny net for each tag. This imports torch."""

import torch
from torch import Tensor, nn


class SeparateNets(nn.Module):
    """From (rows, inputs) to (rows, one member, tags)."""

    def __init__(self, inputs: int, width: int, start: Tensor) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, len(start) * width)
        self.output, self.start = nn.Parameter(torch.randn(width, len(start)) / width), nn.Parameter(start)

    def forward(self, x: Tensor) -> Tensor:
        neurons = self.hidden(x).tanh().unflatten(1, self.output.shape)
        return (neurons * self.output).sum(dim=1, keepdim=True) + self.start
