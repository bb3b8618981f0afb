"""Embedding JPEGs, beside the bare backbone.

Ours reads, decodes, resizes, normalises, embeds and caches. The bare backbone is timm's own, on one batch that is
already in memory, with the same short floats, layout and workers. The warm-up starts those and loads the weights.
"""

import itertools
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.racing import Bench, Race
from toolkit.media.embeddings import Embedding, embed
from toolkit.media.finding import pictures_in
from toolkit.store import caching_in
from toolkit.workers import Workers

COUNT, SIZE = 1000, 224
workers = cache(Workers)


def write_pictures(folder: Path) -> None:
    """Detail at several scales, which makes files about as large as photos are."""
    rng = np.random.default_rng(0)
    for number in range(50):
        layers = [Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8)) for side in (4, 32, 256)]
        pixels = np.mean([layer.resize((512, 512)) for layer in layers], axis=0)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.jpg", quality=90)


@cache
def _net(name: str) -> Any:
    import timm
    import torch

    return timm.create_model(name, pretrained=True, num_classes=0).to(memory_format=torch.channels_last)


def _forward(name: str, count: int) -> None:
    import torch

    from toolkit.neural import frozen, loop

    x = torch.randn(frozen.batch_size(), 3, SIZE, SIZE, device=loop.device()).to(memory_format=torch.channels_last)
    loop.infer(net := _net(name), count, lambda rows: net(x[: len(rows)]).cpu(), len(x), half=True)


def _race(name: str, bench: Bench) -> Race:
    """The pictures are repeated to make up the count."""
    found = pictures_in([bench.opened(write_pictures).root])
    paths = list(itertools.islice(itertools.cycle(found), bench.count(COUNT, 64)))

    def ours() -> None:
        with caching_in(bench.folder()):
            embed(paths, Embedding(name, SIZE), workers())

    def bare() -> None:
        for job in [workers().submit(_forward, name, len(paths) // workers().count) for _ in range(workers().count)]:
            job.result()

    return Race(f"{len(paths):,} pictures", ours, {"timm, with no decoding": bare}, None)


def resnet(bench: Bench) -> Race:
    return _race("resnet18.a1_in1k", bench)


def efficientnet(bench: Bench) -> Race:
    return _race("efficientnet_b0.ra_in1k", bench)
