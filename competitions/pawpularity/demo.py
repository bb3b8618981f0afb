"""Drawn pets in the official layout. The flags say little, some photos repeat, and the test ones are noise."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter

from competitions.pawpularity.columns import FLAGS, HIGHEST, KEY, LOWEST, TARGET
from competitions.picture_demo import backdrop, disc, shade, smaller_copy
from toolkit.submissions import write_csv

FLAG_RATES = [0.03, 0.8, 0.9, 0.85, 0.02, 0.07, 0.13, 0.05, 0.17, 0.17, 0.06, 0.07]
DARK_FUR, GOLDEN_FUR = np.array([60, 55, 60]), np.array([235, 180, 100])
TEST_ROWS, COPY_EVERY = 8, 25


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + TEST_ROWS
    table = pd.DataFrame((rng.random((total, len(FLAGS))) < FLAG_RATES).astype(int), columns=FLAGS)
    table.insert(0, KEY, sorted(rng.bytes(16).hex() for _ in range(total)))
    looks = rng.random((total, 2))
    for side in ("train", "test"):
        (folder / side).mkdir()
    for row, name in enumerate(table[KEY][:rows]):
        if row % COPY_EVERY != 1:
            photo = _pet(looks[row, 0], looks[row, 1], table.iloc[row], rng)
        else:
            photo, looks[row] = smaller_copy(photo), looks[row - 1]
        photo.save(folder / "train" / f"{name}.jpg")
    for name in table[KEY][rows:]:
        Image.fromarray(rng.integers(0, 256, (128, 128, 3), np.uint8)).save(folder / "test" / f"{name}.jpg")
    appeal = np.exp(2.55 + looks @ [1.3, 0.6] - 0.1 * table["Blur"] + rng.normal(0, 0.25, total))
    write_csv(folder / "train.csv", table.assign(**{TARGET: appeal.round().clip(LOWEST, HIGHEST).astype(int)})[:rows])
    write_csv(folder / "test.csv", table[rows:])
    write_csv(folder / "sample_submission.csv", table.loc[rows:, [KEY]].assign(**{TARGET: 50.0}))


def _pet(golden: float, eyes: float, flags: pd.Series, rng: np.random.Generator) -> Image.Image:
    """Golden fur and large eyes are what appeals."""
    image = backdrop(rng)
    draw, centre = ImageDraw.Draw(image), image.size * rng.uniform(0.3, 0.7, 2)
    radius = min(image.size) * rng.uniform(0.22, 0.3) * (1.2 if flags["Near"] else 1)
    fur = shade(DARK_FUR + golden * (GOLDEN_FUR - DARK_FUR), 6, rng)
    disc(draw, centre, radius, fur)
    disc(draw, centre + radius * np.array([0, 0.35]), 0.12 * radius, (150, 70, 80))
    for side in (-1, 1):
        disc(draw, centre + radius * np.array([0.7 * side, -0.8]), 0.35 * radius, fur)
        for share, colour in ((1.0, (250, 250, 245)), (0.6, (20, 20, 20))):
            disc(draw, centre + radius * np.array([0.4 * side, -0.15]), (0.1 + 0.2 * eyes) * radius * share, colour)
    return image.filter(ImageFilter.GaussianBlur(3)) if flags["Blur"] else image
