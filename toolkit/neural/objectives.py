"""How a net's outputs meet each kind of table task: their start, their loss and their meaning."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from toolkit.data import Data


class Objective:
    """Outputs are (rows, members, columns): the task's own columns, then any auxiliary labels."""

    def __init__(self, data: Data, smoothing: float = 0.0, auxiliary_weight: float = 0.0) -> None:
        self.kind, self.columns = data.task.kind, len(data.task.columns)
        self.smoothing, self.auxiliary_weight = smoothing, auxiliary_weight
        regresses = self.kind == "regression"
        self.mean = data.perfect.mean(axis=0) if regresses else np.zeros(1, np.float32)
        self.spread = data.perfect.std(axis=0) + 1e-12 if regresses else np.ones(1, np.float32)

    def targets(self, data: Data) -> Tensor:
        """What the outputs should be. Auxiliary labels that the training rows never have are left out."""
        blocks = [(data.perfect - self.mean) / self.spread]
        if self.auxiliary_weight and data.auxiliary is not None:
            extra = data.auxiliary.to_numpy(np.float32)
            blocks.append(extra[:, extra.any(axis=0)])
        return torch.from_numpy(np.hstack(blocks, dtype=np.float32))

    def start(self, targets: Tensor) -> Tensor:
        """The outputs of the best constant."""
        rates = (targets.sum(dim=0) + 0.5) / (len(targets) + 1)
        start = rates.logit()
        if self.kind != "multilabel":
            start[: self.columns] = rates[: self.columns].log() if self.kind == "classification" else 0
        return start

    def loss(self, outputs: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
        """Each member answers for itself, as in TabM."""
        outputs, targets, own = outputs.float(), targets[:, None].expand_as(outputs), self.columns
        mine, wanted = outputs[..., :own], targets[..., :own]
        if self.kind == "classification":
            losses = -(torch.lerp(wanted, wanted.new_tensor(1 / own), self.smoothing) * mine.log_softmax(-1)).sum(-1)
        else:
            losses = (mine - wanted).square().sum(-1) if self.kind == "regression" else self._binary(mine, wanted)
        if outputs.shape[-1] > own:
            losses = losses + self.auxiliary_weight * self._binary(outputs[..., own:], targets[..., own:])
        return (losses if weights is None else losses * weights[:, None]).mean()

    def _binary(self, outputs: Tensor, targets: Tensor) -> Tensor:
        smoothed = targets * (1 - self.smoothing) + self.smoothing / 2
        return functional.binary_cross_entropy_with_logits(outputs, smoothed, reduction="none").sum(-1)

    def prediction(self, outputs: Tensor) -> np.ndarray:
        mine = outputs[..., : self.columns].float()
        if self.kind != "regression":
            mine = mine.softmax(-1) if self.kind == "classification" else mine.sigmoid()
        return mine.mean(dim=1).cpu().numpy() * self.spread + self.mean
