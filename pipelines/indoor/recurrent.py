"""A recurrent net over a path's scans and the moves between them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pipelines.indoor.fingerprints import Scans, unit_rows
from pipelines.indoor.locating import Locator, Survey
from pipelines.indoor.tracks import Track
from pipelines.indoor.walks import Walk
from toolkit.models.nets import Net, Share
from toolkit.models.training import Training

MOVE_METRES = 3.0


@dataclass
class Recurrent(Training, Locator):
    """A two-way GRU that gives each scan a position and a floor. It trains on a window of scans around each."""

    epochs: PositiveInt = 12
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-2
    mixed_precision: bool = False
    width: PositiveInt = 64
    window: PositiveInt = 8
    dropout: Share = 0.2
    input_dropout: Share = 0.3

    space: ClassVar[dict[str, Any]] = Net.space

    def learn(self, survey: Survey) -> None:
        import torch
        from torch.nn import functional

        from pipelines.indoor.gru import PathNet
        from toolkit.neural import loop

        self.floors_, storeys = np.unique(survey.places.floors, return_inverse=True)
        self.middle_, self.spread_ = survey.places.points.mean(), survey.places.points.std() + 1
        spots, strengths = (survey.places.points - self.middle_) / self.spread_, unit_rows(survey.strengths)
        moves = np.concatenate([self._moves(*path) for path in zip(survey.walks, survey.scans, strict=True)])
        first, beyond = (np.searchsorted(survey.paths, survey.paths, side)[:, None] for side in ("left", "right"))
        windows = (np.arange(len(spots))[:, None] + np.arange(self.window) - self.window // 2).clip(first, beyond - 1)

        def loss_of(batch: torch.Tensor) -> torch.Tensor:
            rows = windows[batch.numpy()]
            is_new = np.diff(rows, prepend=-1) > 0  # at a path's ends, a window repeats a scan
            where, which = self.net_.run(strengths[rows.ravel()], moves[rows] * is_new)
            floor_loss = functional.cross_entropy(which.mT, torch.from_numpy(storeys[rows]).to(which.device))
            return (where - torch.from_numpy(spots[rows]).to(where)).abs().mean() + 0.2 * floor_loss

        with loop.seeded(self.seed):
            self.net_ = PathNet(strengths.shape[1], self.width, len(self.floors_), self.input_dropout, self.dropout)
            loop.train(self.net_, len(windows), loss_of, self)

    def locate(self, walk: Walk, scans: Scans) -> Track:
        from toolkit.neural import loop

        with loop.inferring(self.net_):
            where, which = self.net_.run(unit_rows(scans.strengths), self._moves(walk, scans)[None])
        floor = self.floors_[int(which[0].log_softmax(-1).sum(0).argmax())]
        return Track(floor, scans.times, where[0].cpu().numpy() * self.spread_ + self.middle_)

    def _moves(self, walk: Walk, scans: Scans) -> np.ndarray:
        walked = self.reckoning_.walked(walk.steps, scans.times)
        return np.diff(walked, prepend=walked[:1]) / MOVE_METRES
