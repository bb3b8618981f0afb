"""Detection nets on a timm backbone. Each takes uint8 pictures, and has a `loss` and a `detect` in their pixels."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from toolkit.errors import InputError
from toolkit.neural.backbones import create_backbone
from toolkit.neural.centres import Cells, CentreHead, Found, Targets, candidates, centre_loss, convolution
from toolkit.neural.pictures import Normalise

ANCHOR_CELLS, ANCHOR_SHAPES, REGION_CELLS = (2, 4, 7), (0.5, 1.0, 2.0), 7


def stages_between(backbone: str, size: int, finest: int, coarsest: int) -> list[int]:
    """A backbone's last stage at each stride from `finest` to `coarsest`, or its nearest."""
    listed = create_backbone(backbone, size, features_only=True).feature_info.info
    stages = {stage["reduction"]: number for number, stage in enumerate(listed)}
    deepest = max((stride for stride in stages if stride <= coarsest), default=min(stages))
    return [stages[stride] for stride in sorted(stages) if min(finest, deepest) <= stride <= deepest]


class Levels(nn.Module):
    """The maps of some of a backbone's stages, by timm's numbers. Deeper stages are cut off."""

    def __init__(self, backbone: str, size: int, stages: Sequence[int]) -> None:
        super().__init__()
        try:
            self.body = create_backbone(backbone, size, features_only=True, out_indices=list(stages))
            self.strides, self.channels = self.body.feature_info.reduction(), self.body.feature_info.channels()
        except (IndexError, AssertionError):
            raise InputError(f"{backbone} does not have all of the stages {list(stages)}. Choose others.") from None
        facts = self.body.pretrained_cfg
        self.fixed_size, self.normalise = size if facts.get("fixed_input_size") else 0, Normalise(facts)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Pixels are (pictures, 3, height, width), from 0 to 255. They are padded so that the maps line up."""
        height, width = pixels.shape[2:]
        high, wide = (self.fixed_size or side + -side % max(self.strides) for side in (height, width))
        padded = functional.pad(pixels, (0, wide - width, 0, high - height))
        maps = self.body(self.normalise(padded).contiguous(memory_format=torch.channels_last))
        channels_last = getattr(self.body, "output_fmt", "NCHW") == "NHWC"
        return [level.permute(0, 3, 1, 2) if channels_last else level for level in maps]


class OneStage(nn.Module):
    """The levels are summed from the coarsest down into one map, which a centre head reads."""

    def __init__(self, levels: Levels, stride: int, width: int, depth: int, classes: int) -> None:
        super().__init__()
        self.levels, self.head = levels, CentreHead(width, depth, classes)
        self.entries = nn.ModuleList(convolution(channels, width, 1) for channels in reversed(levels.channels))
        self.blends = nn.ModuleList(convolution(width, width) for _ in levels.channels[1:])
        self.enlargement = max(round(levels.strides[0] / stride), 1)
        self.cell = levels.strides[0] / self.enlargement

    def forward(self, pixels: Tensor) -> Cells:
        merged, *finer = (entry(level) for entry, level in zip(self.entries, self.levels(pixels)[::-1], strict=True))
        for blend, level in zip(self.blends, finer, strict=True):
            merged = level + functional.interpolate(blend(merged), level.shape[2:])
        if self.enlargement > 1:
            merged = functional.interpolate(merged, scale_factor=self.enlargement, mode="bilinear")
        return self.head(merged)

    def loss(self, pixels: Tensor, targets: Sequence[Targets]) -> Tensor:
        return centre_loss(self(pixels), [Targets(corners / self.cell, classes) for corners, classes in targets])

    def detect(self, pixels: Tensor, least: float, most: int) -> Found:
        found = candidates(self(pixels), least, most)
        return found._replace(corners=found.corners * self.cell)


class TwoStage(nn.Module):
    """torchvision's Faster R-CNN, with a feature pyramid on the levels."""

    def __init__(self, levels: Levels, width: int, hidden: int, regions: int, classes: int) -> None:
        super().__init__()
        self.levels, names = levels, [str(stride) for stride in levels.strides]
        sizes = tuple(tuple(cells * stride for cells in ANCHOR_CELLS) for stride in levels.strides)
        self.net = FasterRCNN(
            _Pyramid(levels, names, width),
            image_mean=[0.0] * 3,  # the levels do the scaling
            image_std=[1.0] * 3,
            size_divisible=levels.fixed_size or levels.strides[-1],
            rpn_anchor_generator=AnchorGenerator(sizes, (ANCHOR_SHAPES,) * len(sizes)),
            rpn_pre_nms_top_n_train=16 * regions,
            rpn_post_nms_top_n_train=4 * regions,
            rpn_pre_nms_top_n_test=16 * regions,
            rpn_post_nms_top_n_test=2 * regions,
            box_roi_pool=MultiScaleRoIAlign(names, REGION_CELLS, sampling_ratio=2),
            box_head=TwoMLPHead(width * REGION_CELLS**2, hidden),
            box_predictor=FastRCNNPredictor(hidden, classes + 1),
            box_batch_size_per_image=regions,
        )
        for part in (self.net.backbone, self.net.rpn.head, self.net.roi_heads.box_predictor):
            part.register_forward_hook(_in_full_precision)

    def loss(self, pixels: Tensor, targets: Sequence[Targets]) -> Tensor:
        place = pixels.device
        wanted = [{"boxes": corners.to(place), "labels": classes.to(place) + 1} for corners, classes in targets]
        return torch.stack(list(self.net(self._as_given(pixels), wanted).values())).sum()

    def detect(self, pixels: Tensor, least: float, most: int) -> Found:
        self.net.roi_heads.score_thresh, self.net.roi_heads.detections_per_img = least, most
        outputs = self.net(self._as_given(pixels))
        pictures = torch.repeat_interleave(torch.tensor([len(output["scores"]) for output in outputs]))
        corners, labels, scores = (torch.cat([own[part] for own in outputs]) for part in ("boxes", "labels", "scores"))
        return Found(pictures, corners, labels - 1, scores)

    def _as_given(self, pixels: Tensor) -> list[Tensor]:
        """torchvision resizes whatever it is given, unless that is the size it wants already."""
        self.net.transform.min_size, self.net.transform.max_size = (min(pixels.shape[2:]),), math.inf
        return list(pixels.float())


class _Pyramid(nn.Module):
    def __init__(self, levels: Levels, names: list[str], width: int) -> None:
        super().__init__()
        self.levels, self.names, self.out_channels = levels, names, width
        self.merge = FeaturePyramidNetwork(levels.channels, width, norm_layer=nn.BatchNorm2d)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        return self.merge(dict(zip(self.names, self.levels(pixels), strict=True)))


def _in_full_precision(module: Any, inputs: Any, outputs: Any) -> Any:
    """torchvision makes anchors and boxes in its inputs' type, and short floats would round them by pixels."""
    if isinstance(outputs, dict):
        return {name: part.float() for name, part in outputs.items()}
    return outputs.float() if isinstance(outputs, Tensor) else [_in_full_precision(module, inputs, o) for o in outputs]
