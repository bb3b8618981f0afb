"""The recurrent model's net. Only workers import it."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn


class PathNet(nn.Module):
    def __init__(self, transmitters: int, width: int, floors: int, input_dropout: float, dropout: float) -> None:
        super().__init__()
        self.embed, self.fade = nn.EmbeddingBag(transmitters, width, mode="sum"), nn.Dropout(input_dropout)
        nn.init.normal_(self.embed.weight, std=0.05)
        self.settle = nn.Sequential(nn.LayerNorm(width), nn.SiLU(), nn.Dropout(dropout))
        self.gru = nn.GRU(width + 2, width, batch_first=True, bidirectional=True)
        self.head = nn.Linear(3 * width, 2 + floors)

    def run(self, strengths: sparse.csr_array, moves: np.ndarray) -> tuple[Tensor, Tensor]:
        """Complex positions and floor logits. `moves` is paths by scans, and `strengths` has a row for each."""
        parts = strengths.indices, strengths.indptr[:-1], strengths.data, moves.astype(np.complex64)
        heard, starts, values, shifts = (torch.from_numpy(part).to(self.head.weight.device) for part in parts)
        scans = self.settle(self.embed(heard, starts, self.fade(values))).unflatten(0, moves.shape)
        states = self.gru(torch.cat([scans, torch.view_as_real(shifts)], -1))[0]
        outputs = self.head(torch.cat([scans, states], -1)).float()
        return torch.complex(outputs[..., 0], outputs[..., 1]), outputs[..., 2:]
