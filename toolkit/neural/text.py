"""The layers of the text nets."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from toolkit.neural.tables import Dropout


class Convolution(nn.Module):
    """From (rows, places) word numbers, where 0 is padding, to (rows, width)."""

    def __init__(self, words: int, embedding: int, filters: int, window: int, dropout: float) -> None:
        super().__init__()
        self.window, self.width = window, filters
        self.embed = nn.Embedding(words, embedding, padding_idx=0)
        self.embed.weight.data.mul_(0.05)  # a word that is seldom seen should stay near to saying nothing
        self.dropout = Dropout(dropout)
        self.convolve = nn.Conv2d(embedding, filters, (1, window))
        self.dense = nn.Sequential(nn.Linear(filters, filters), nn.ReLU())

    def forward(self, codes: Tensor) -> Tensor:
        # Every text ends in a whole window of padding, so that more of it changes no maximum.
        line = self.dropout(self.embed(functional.pad(codes, (self.window - 1, self.window))))
        found = self.convolve(line[:, None].permute(0, 3, 1, 2))  # channels last, which CPUs convolve fastest
        return self.dense(functional.max_pool2d(found, found.shape[2:]).flatten(1).relu())


class Headed(nn.Module):
    """A body and an output layer that starts at the base rates. Outputs are (rows, one member, columns)."""

    def __init__(self, body: Any, dropout: float, start: Tensor) -> None:
        super().__init__()
        self.body, self.dropout = body, Dropout(dropout)
        self.head, self.start = nn.Linear(body.width, len(start), bias=False), nn.Parameter(start)

    def forward(self, batch: Any) -> Tensor:
        return (self.head(self.dropout(self.body(batch))).float() + self.start)[:, None]
