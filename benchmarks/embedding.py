"""Time embedding 1,000 JPEGs, beside the bare backbone: python benchmarks/embedding.py [BACKBONE [FOLDER]]

Ours reads, decodes, resizes, normalises, embeds and caches. The bare backbone is timm's own, on one batch that is
already in memory, with the same short floats, layout and workers. Imports and loading weights are timed for neither.
With no folder, it writes JPEGs of 512 x 512. A folder's pictures are repeated to make up the count.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from toolkit.media.embeddings import Embedding, embed
from toolkit.media.finding import pictures_in
from toolkit.store import caching_in
from toolkit.workers import Workers

COUNT, SIZE, REPEATS = 1000, 224, 2


def write_pictures(folder: Path) -> None:
    """Detail at several scales, which makes files about as large as photos are."""
    rng = np.random.default_rng(0)
    for number in range(50):
        layers = [Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8)) for side in (4, 32, 256)]
        pixels = np.mean([layer.resize((512, 512)) for layer in layers], axis=0)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.jpg", quality=90)


def _forward(name: str, count: int) -> float:
    import timm
    import torch

    from toolkit.neural import frozen, loop

    size = {"img_size": SIZE} if timm.get_pretrained_cfg(name).fixed_input_size else {}
    net = timm.create_model(name, pretrained=True, num_classes=0, **size).to(memory_format=torch.channels_last)
    x = torch.randn(frozen.batch_size(), 3, SIZE, SIZE, device=loop.device()).to(memory_format=torch.channels_last)
    start = time.perf_counter()
    loop.infer(net, count, lambda rows: net(x[: len(rows)]).cpu(), len(x), half=True)
    return time.perf_counter() - start


def bare(name: str, paths: list[str], workers: Workers) -> float:
    jobs = [workers.submit(_forward, name, len(paths) // workers.count) for _ in range(workers.count)]
    return max(job.result() for job in jobs)


def ours(name: str, paths: list[str], workers: Workers) -> float:
    with tempfile.TemporaryDirectory() as cold, caching_in(Path(cold)):
        start = time.perf_counter()
        embed(paths, Embedding(name, SIZE), workers)
        return time.perf_counter() - start


def compare(name: str, folder: Path) -> None:
    paths = list(itertools.islice(itertools.cycle(pictures_in([folder])), COUNT))
    with Workers() as workers:
        for way in (ours, bare):
            way(name, paths[:64], workers)
        rounds = [[way(name, paths, workers) for way in (bare, ours)] for _ in range(REPEATS)]
    alone, whole = COUNT / np.min(rounds, axis=0)
    print(f"{name}: bare {alone:.0f} pictures a second, ours {whole:.0f}, which is {whole / alone:.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) < 3:
            write_pictures(Path(scratch))
        compare(sys.argv[1] if len(sys.argv) > 1 else "resnet18.a1_in1k", Path((sys.argv[2:] or [scratch])[0]))
