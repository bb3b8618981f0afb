"""Running a frozen backbone over a stream of pictures."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
import torch
from torch import nn

from toolkit.models.weights import weights_stamp
from toolkit.neural import loop
from toolkit.neural.backbones import create_backbone, feature_width
from toolkit.neural.pictures import Normalise, as_planes


def frozen_features(name: str, size: int, stacks: Iterable[np.ndarray | None], count: int, flip: bool) -> np.ndarray:
    """The mean features of each of `count` stacks, or NaN for None. Only one batch of pixels is held at a time."""
    net, width = _frozen(name, size, weights_stamp(name))
    sums, totals = np.zeros((count, width), np.float32), np.zeros((count, 1), np.float32)
    slices = ((row, picture) for row, stack in enumerate(stacks) if stack is not None for picture in stack)
    with loop.inferring(net):
        while batch := list(islice(slices, batch_size())):
            rows, pictures = map(list, zip(*batch, strict=True))
            x = as_planes(np.stack(pictures))
            features = (net(x).float() + net(x.flip(-1))) / 2 if flip else net(x).float()
            np.add.at(sums, rows, features.cpu().numpy())
            np.add.at(totals, rows, 1)
    return sums / np.where(totals, totals, np.nan)


def batch_size() -> int:
    return 64 if loop.device().type == "cuda" else 8


@lru_cache(maxsize=1)
def _frozen(name: str, size: int, stamp: str) -> tuple[nn.Module, int]:
    with loop.seeded(0):  # every worker must make the same untrained net
        backbone = create_backbone(name, size, num_classes=0).eval()
    net = nn.Sequential(Normalise(backbone.pretrained_cfg), backbone)
    return net.to(loop.half_type() or torch.float32, memory_format=torch.channels_last), feature_width(backbone)
