"""A graph-attention net in plain torch. A batch is one graph, with the molecules as its disconnected parts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.features.chemistry import ATOM_FEATURES, ATOM_LEVELS, BOND_LEVELS, Graph
from toolkit.neural.tables import Dropout, dense


class Batch(NamedTuple):
    atoms: Tensor
    edges: Tensor
    owners: Tensor
    """The molecule of each atom."""
    numbers: Tensor
    """A row of descriptors for each molecule."""


def batch_of(graphs: Sequence[Graph], numbers: np.ndarray, positions: Tensor, device: torch.device) -> Batch:
    chosen = [graphs[position] for position in positions.tolist()]
    sizes = np.array([len(graph.atoms) for graph in chosen])
    edges = np.vstack([graph.edges for graph in chosen], dtype=np.int64)
    edges[:, :2] += np.repeat(sizes.cumsum() - sizes, [len(graph.edges) for graph in chosen])[:, None]
    atoms = np.vstack([graph.atoms for graph in chosen], dtype=np.int64)
    parts = atoms, edges.T.copy(), np.repeat(np.arange(len(chosen)), sizes), numbers[positions.numpy()]
    return Batch(*(torch.from_numpy(part).to(device) for part in parts))


def sum_by(values: Tensor, index: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add(0, index, values)


def softmax_by(scores: Tensor, index: Tensor, count: int) -> Tensor:
    """Over the rows that share an index, for each column."""
    highest = scores.new_full((count, scores.shape[1]), -torch.inf)
    highest.scatter_reduce_(0, index[:, None].expand_as(scores), scores.detach(), "amax")
    weights = (scores - highest.index_select(0, index)).exp()
    return weights / sum_by(weights, index, count).index_select(0, index)


class Attention(nn.Module):
    """Each head of each atom takes a weighted mean of its neighbours and itself, as seen through their bonds."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.message = nn.Linear(width, width, bias=False)
        self.scores = nn.Linear(width, 2 * heads)
        self.bond_scale = nn.Parameter(torch.ones(BOND_LEVELS, width) + torch.randn(BOND_LEVELS, width) / 2)
        self.bond_score = nn.Parameter(torch.zeros(BOND_LEVELS, heads))
        self.update = nn.Sequential(nn.Linear(width, width, bias=False), nn.BatchNorm1d(width), nn.ReLU())

    def forward(self, atoms: Tensor, edges: Tensor) -> Tensor:
        source, target, kind = edges
        sending, receiving = self.scores(atoms).float().chunk(2, dim=1)
        scores = sending.index_select(0, source) + receiving.index_select(0, target)
        scores = functional.leaky_relu(scores + self.bond_score.index_select(0, kind), 0.2)
        messages = self.message(atoms).index_select(0, source) * self.bond_scale.index_select(0, kind)
        weighted = messages.unflatten(1, (self.heads, -1)) * softmax_by(scores, target, len(atoms))[..., None]
        return atoms + self.update(sum_by(weighted.flatten(1), target, len(atoms)))


class GraphNet(nn.Module):
    """Attention over atoms, pooled by sum and by mean, beside a dense branch on descriptors."""

    def __init__(self, numbers: int, width: int, depth: int, heads: int, dropout: float, start: Tensor) -> None:
        super().__init__()
        self.embed = nn.Linear(ATOM_FEATURES * ATOM_LEVELS, width)
        self.layers = nn.ModuleList(Attention(width, heads) for _ in range(depth))
        self.describe = nn.Sequential(nn.Linear(numbers, 2 * width), nn.SiLU())
        self.join = nn.Sequential(
            nn.BatchNorm1d(4 * width), Dropout(dropout / 2), dense(4 * width, 4 * width, 1, dropout)
        )
        self.head = nn.Linear(4 * width, len(start), bias=False)
        self.start = nn.Parameter(start)

    def forward(self, batch: Batch) -> Tensor:
        atoms = self.embed(functional.one_hot(batch.atoms, ATOM_LEVELS).flatten(1).float()).float()
        for layer in self.layers:
            atoms = layer(atoms, batch.edges)
        sums = sum_by(atoms, batch.owners, len(batch.numbers))
        means = sums / batch.owners.bincount()[:, None]
        joined = torch.cat([sums, means, self.describe(batch.numbers)], dim=1)
        return self.head(self.join(joined)).float() + self.start
