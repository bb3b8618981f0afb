"""Drawn vines in the download's layout. The nearest fruit shows the disease, and the others may not."""

import string
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from competitions.passionfruit.columns import BOX, CLASS, CLASSES, HEADER, KEY
from competitions.picture_demo import disc, shade

SIDE = 512
BROWNSPOT, HEALTHY, WOODINESS = CLASSES
FRUIT_COUNTS = {1: 0.7, 2: 0.22, 3: 0.08}
SHOWN_ON_OTHERS = 0.5


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    train = _write_photos(folder / "Train_Images", rows, rng)
    test = _write_photos(folder / "Test_Images", max(rows // 4, 2), rng)[[KEY]].drop_duplicates()
    slips = [train.iloc[:1], train.iloc[1:2].assign(width=0.5)]  # the real file has a repeated row, and slivers
    pd.concat([train, *slips]).sort_values(KEY, kind="stable").to_csv(folder / "Train.csv", index=False)
    test.to_csv(folder / "Test.csv", index=False)
    test.reindex(columns=HEADER).to_csv(folder / "Sample_submission.csv", index=False)


def _write_photos(folder: Path, count: int, rng: np.random.Generator) -> pd.DataFrame:
    folder.mkdir(parents=True)
    lines = []
    for disease in rng.permutation(np.resize(CLASSES, count)):
        name = "ID_" + "".join(rng.choice(list(string.ascii_uppercase + string.digits), 8))
        photo, boxes = _photo(disease, rng)
        photo.save(folder / f"{name}.jpg", quality=85)
        lines += [(name, disease, *box) for box in boxes]
    return pd.DataFrame(lines, columns=[KEY, CLASS, *BOX])


def _photo(disease: str, rng: np.random.Generator) -> tuple[Image.Image, list[np.ndarray]]:
    foliage = rng.normal((55, 85, 45), 8, (20, 20, 3)) + rng.normal(0, 20, (20, 20, 1))
    photo = Image.fromarray(foliage.clip(0, 255).astype(np.uint8)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    draw, boxes = ImageDraw.Draw(photo), []
    for _ in range(8):
        draw.regular_polygon((*rng.uniform(0, SIDE, 2), 60), 3, rng.uniform(0, 120), shade((70, 130, 60), 15, rng))
    for number in reversed(range(rng.choice(list(FRUIT_COUNTS), p=list(FRUIT_COUNTS.values())))):
        size = (rng.uniform(70, 140) if number else rng.uniform(130, 300)) * rng.uniform(0.85, 1.1, 2)
        boxes.append(np.round(2 * np.r_[rng.uniform(0, SIDE - size), size]) / 2)
        _fruit(draw, boxes[-1], disease if not number or rng.random() < SHOWN_ON_OTHERS else HEALTHY, rng)
    return photo, boxes


def _fruit(draw: ImageDraw.ImageDraw, box: np.ndarray, disease: str, rng: np.random.Generator) -> None:
    near, size = box[:2], box[2:]
    skin = shade((190, 200, 110) if disease == WOODINESS else (140, 200, 140), 10, rng)
    draw.ellipse([*near, *near + size], skin, (40, 70, 40), 2)
    marks = {BROWNSPOT: ((120, 60, 25), 0.06), WOODINESS: ((235, 225, 185), 0.09)}
    if disease in marks:
        colour, radius = marks[disease]
        for place in rng.uniform(0.22, 0.78, (rng.integers(5, 14), 2)):
            disc(draw, near + place * size, radius * size.min(), shade(colour, 8, rng))
