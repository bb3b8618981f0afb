"""Drawn fruit in three conditions, with the quirks of a real folder: mixed sizes and formats, and repeated shots."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from competitions.picture_demo import backdrop, disc, shade, smaller_copy
from toolkit.submissions import write_csv

SKINS = {"healthy": (90, 170, 60), "ripe": (150, 110, 90), "spotted": (110, 150, 55)}
COPY_EVERY, PNG_EVERY = 15, 7


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + max(rows // 4, 1)
    table = pd.DataFrame({"id": [f"{number:05d}" for number in range(total)], "label": rng.choice([*SKINS], total)})
    for number, name in enumerate(table["id"]):
        if number % COPY_EVERY != 1:
            image = _fruit(table.at[number, "label"], rng)
        else:
            image, table.at[number, "label"] = smaller_copy(image), table.at[number - 1, "label"]
        (side := folder / ("train" if number < rows else "test")).mkdir(exist_ok=True)
        image.save(side / f"{name}.{'jpg' if number % PNG_EVERY else 'png'}")
    write_csv(folder / "train.csv", table[:rows])
    write_csv(folder / "sample_submission.csv", table[rows:].assign(label="healthy"))


def _fruit(condition: str, rng: np.random.Generator) -> Image.Image:
    image = backdrop(rng)
    draw, centre = ImageDraw.Draw(image), image.size * rng.uniform(0.4, 0.6, 2)
    radius = min(image.size) * rng.uniform(0.28, 0.42)
    disc(draw, centre, radius, shade(SKINS[condition], 12, rng))
    for _ in range(rng.poisson(12 if condition == "spotted" else 1.5)):
        disc(draw, centre + rng.uniform(-0.6, 0.6, 2) * radius, radius * rng.uniform(0.04, 0.12), (70, 45, 20))
    return image
