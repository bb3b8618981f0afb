"""A centre head on cached feature maps, and the changes that can be made to such maps without the backbone."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from toolkit.boxes.augmenting import flipped
from toolkit.neural.centres import Cells, CentreHead, Found, Targets, candidates, centre_loss, convolution
from toolkit.neural.loop import device

AXES = {"": [], "flip": [2], "vflip": [1]}


class MapHead(nn.Module):
    """Takes maps of (pictures, rows, columns, channels). Corners are shares of the picture."""

    def __init__(self, channels: int, width: int, depth: int, enlarge: int, dropout: float, classes: int) -> None:
        super().__init__()
        self.dropout, self.head = nn.Dropout2d(dropout), CentreHead(width, depth, classes)
        self.entry = convolution(channels, width, 1)
        self.finer = nn.Upsample(scale_factor=enlarge, mode="bilinear") if enlarge > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Cells:
        return self.head(self.finer(self.entry(self.dropout(maps.permute(0, 3, 1, 2)))))

    def loss(self, maps: Tensor, targets: Sequence[Targets]) -> Tensor:
        side = (cells := self(maps)).centres.shape[-1]
        return centre_loss(cells, [Targets(shares * side, classes) for shares, classes in targets])

    def detect(self, views: Mapping[str, Tensor], flips: Sequence[str], least: float, most: int) -> Found:
        """From the mean, cell by cell, over the maps of each flipped picture and over these flips of those maps."""
        seen = [
            _mirrored(_mirrored(self(maps.flip(AXES[flip])), flip), encoded_flip)
            for encoded_flip, maps in views.items()
            for flip in ["", *flips]
        ]
        cells = Cells(*(torch.stack(parts).mean(dim=0) for parts in zip(*seen, strict=True)))
        found = candidates(cells, least, most)
        return found._replace(corners=found.corners / cells.centres.shape[-1])


def _mirrored(cells: Cells, flip: str) -> Cells:
    centres, corners, classes = (part.flip(AXES[flip]) for part in cells)
    if flip:
        moved = torch.tensor([flip == "flip", flip == "vflip"] * 2, device=corners.device)
        corners = torch.where(moved, centres.shape[-1] - corners[..., [2, 3, 0, 1]], corners)
    return Cells(centres, corners, classes)


def joined(levels: Sequence[Tensor]) -> Tensor:
    """A backbone's maps as one, on the finest grid. Each cell of each is standardised, so that none outweighs."""
    grid = max(level.shape[2:] for level in levels)
    resized = (functional.interpolate(level.float(), grid, mode="bilinear").permute(0, 2, 3, 1) for level in levels)
    return torch.cat([functional.layer_norm(level, level.shape[-1:]) for level in resized], dim=-1)


def stacked_maps(maps: Sequence[np.ndarray]) -> Tensor:
    """In the type that the first layer will want: converting large maps twice costs as much as that layer."""
    kind = device().type
    wanted = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    return torch.from_numpy(np.stack(maps)).to(device(), wanted)


def rearranged(
    cells: np.ndarray, shares: np.ndarray, changes: Collection[str], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A map's cells mirrored or turned at random, with its boxes. What each cell holds stays as it was."""
    for name, axis in (("flip", 1), ("vflip", 0)):
        if name in changes and rng.random() < 0.5:
            cells, shares = np.flip(cells, axis), flipped(shares, name)
    for _ in range(rng.integers(4) if "turn" in changes else 0):
        cells, shares = np.rot90(cells), flipped(shares[:, [1, 0, 3, 2]], "vflip")
    return cells, shares
