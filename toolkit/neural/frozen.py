"""Running a frozen backbone over a stream of pictures."""

import copy
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from timm.layers import BatchNormAct2d, Conv2dSame
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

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
            rows, pictures = zip(*batch, strict=True)
            x = as_planes(np.stack(pictures))
            features = (net(x).float() + net(x.flip(-1))) / 2 if flip else net(x).float()
            for row, values in zip(rows, features.cpu().numpy(), strict=True):
                sums[row] += values
                totals[row] += 1
    return sums / np.where(totals, totals, np.nan)


def resized(image: Image, size: int) -> np.ndarray:
    """Pillow's bilinear resizing, which torch does six times as fast."""
    planes = torch.from_numpy(np.array(image))[None].movedim(-1, 1)
    return nn.functional.interpolate(planes, size, mode="bilinear", antialias=True)[0].movedim(0, -1).numpy()


def batch_size() -> int:
    return 64 if loop.device().type == "cuda" else 16


def folded(backbone: Any, size: int) -> nn.Module:
    """The same function, with each batch norm made part of the convolution before it. That repays decoding."""
    fast, probe = copy.deepcopy(backbone), torch.linspace(-2, 2, 3 * size * size).view(1, 3, size, size)
    pairs = [
        (module, convolution, name, norm)
        for module in fast.modules()
        for (_, convolution), (name, norm) in pairwise(module.named_children())
        if type(convolution) in (nn.Conv2d, Conv2dSame) and type(norm) in (nn.BatchNorm2d, BatchNormAct2d)
        if convolution.out_channels == norm.num_features
    ]
    for module, convolution, name, norm in pairs:
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        convolution.weight, convolution.bias = fuse_conv_bn_weights(convolution.weight, convolution.bias, *statistics)
        setattr(module, name, getattr(norm, "act", nn.Identity()))
    with torch.no_grad():  # layers that are declared side by side need not run so
        return fast if pairs and torch.allclose(fast(probe), backbone(probe), rtol=1e-3, atol=1e-3) else backbone


@lru_cache(maxsize=1)
def _frozen(name: str, size: int, stamp: str) -> tuple[nn.Module, int]:
    with loop.seeded(0):  # every worker must make the same untrained net
        backbone = create_backbone(name, size, num_classes=0).eval()
    net = nn.Sequential(Normalise(backbone.pretrained_cfg), folded(backbone, size))
    return net.to(loop.half_type() or torch.float32).to(memory_format=torch.channels_last), feature_width(backbone)
