"""timm's networks, by hub name or from a folder."""

import json
from pathlib import Path
from typing import Any

import timm
from safetensors import SafetensorError

from toolkit.errors import InputError, unknown
from toolkit.models.weights import CONFIG, UNTRAINED, weights_folder


def create_backbone(name: str, size: int | None = None, **timm_options: Any) -> Any:
    """A net with its pretrained weights. Only `untrained:ARCH` gives random ones.

    `size` is the side of the pictures that it will see, which transformers need to know. The rest goes to
    `timm.create_model`, as `num_classes=0` or `features_only=True` do.
    """
    if (folder := weights_folder(name)) is None:
        source = architecture = name.removeprefix(UNTRAINED)
    else:
        source, architecture = f"local-dir:{folder}", _architecture(folder / CONFIG)
    if not timm.is_model(architecture):
        raise unknown("architecture", architecture, timm.list_models())
    if size and getattr(timm.get_pretrained_cfg(architecture), "fixed_input_size", False):
        timm_options = {"img_size": size, **timm_options}
    try:
        return timm.create_model(source, pretrained=folder is not None, **timm_options)
    except SafetensorError as error:
        raise InputError(f"The weights in {folder} are damaged ({error}). Delete them and fetch them again.") from None


def _architecture(config: Path) -> str:
    try:
        return json.loads(config.read_bytes())["architecture"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{config} names no `architecture`. Give the weights of a timm model.") from None


def feature_width(backbone: Any) -> int:
    """How many numbers a backbone made with `num_classes=0` gives for a picture."""
    return getattr(backbone, "head_hidden_size", backbone.num_features)


def freeze_lower(backbone: Any, share: float) -> None:
    """Freezes this share of a backbone's blocks, from the input up."""
    groups = timm.models.group_parameters(backbone, backbone.group_matcher(coarse=False), return_values=True)
    for level in sorted(groups)[: round(share * len(groups))]:
        for parameter in groups[level]:
            parameter.requires_grad = False
