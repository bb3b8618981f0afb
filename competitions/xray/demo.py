"""Drawn chests with planted findings, as DICOM of many sizes and kinds, and what three readers made of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from competitions.dicom_demo import write_dicom
from competitions.xray.columns import ANSWER, CLASS, CLASSES, KEY, NAME, NORMAL, READER
from toolkit.boxes.frames import CORNERS

NORMAL_SHARE, INVERTED_SHARE, JPEG2000_SHARE, MISSED_SHARE = 0.45, 0.3, 0.4, 0.12
READER_ERROR = 0.05
"""Of a box's side."""


class Finding(NamedTuple):
    """Places and radii are shares of the picture. Most may lie in either lung."""

    centre: tuple[float, float]
    wander: tuple[float, float]
    radii: tuple[float, float]
    density: float
    mottle: float = 0.0
    either_side: bool = True


FINDINGS = {
    "Aortic enlargement": Finding((0.56, 0.29), (0.01, 0.02), (0.08, 0.075), 0.3, either_side=False),
    "Cardiomegaly": Finding((0.54, 0.65), (0.01, 0.02), (0.25, 0.12), 0.25, either_side=False),
    "Consolidation": Finding((0.29, 0.45), (0.03, 0.1), (0.09, 0.11), 0.22, mottle=0.14),
    "Nodule/Mass": Finding((0.29, 0.45), (0.06, 0.18), (0.04, 0.04), 0.4),
    "Pleural effusion": Finding((0.25, 0.75), (0.02, 0.02), (0.12, 0.06), 0.35),
    "Pneumothorax": Finding((0.27, 0.25), (0.02, 0.02), (0.08, 0.1), -0.2),
}


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    marks = []
    for name in _names(rows, rng):
        findings = _write_chest(folder / "train" / f"{name}.dicom", rng)
        readers = [8, 9, 10] if findings else rng.choice(17, 3, replace=False) + 1
        for reader in readers:
            seen = _marks(findings, rng, thorough=reader == readers[0])
            marks += [(name, label, CLASSES.index(label), f"R{reader}", *corners) for label, corners in seen]
    table = pd.DataFrame(marks, columns=[KEY, NAME, CLASS, READER, *CORNERS])
    table.sample(frac=1, random_state=rng).to_csv(folder / "train.csv", index=False)
    for name in (test := _names(max(rows // 5, 2), rng)):
        _write_chest(folder / "test" / f"{name}.dicom", rng)
    pd.DataFrame({KEY: test, ANSWER: "14 1 0 0 1 1"}).to_csv(folder / "sample_submission.csv", index=False)


def _names(count: int, rng: np.random.Generator) -> list[str]:
    return [rng.bytes(16).hex() for _ in range(count)]


def _marks(findings: dict[str, np.ndarray], rng: np.random.Generator, thorough: bool) -> list[tuple[str, np.ndarray]]:
    """One reader's rows: boxes a little off, now and then one missed, and no corners for no finding."""
    seen = [
        (label, np.rint(corners + rng.normal(0, READER_ERROR, 4) * np.tile(corners[2:] - corners[:2], 2)).clip(0))
        for label, corners in findings.items()
        if thorough or rng.random() > MISSED_SHARE
    ]
    return seen or [(NORMAL, np.full(4, np.nan))]


def _write_chest(path: Path, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Gives the corners of each planted finding."""
    size = rng.integers((240, 280), (320, 380))
    zoom, shift = rng.uniform(0.9, 1.05), rng.uniform(-0.03, 0.03, 2)
    x, y = np.meshgrid(*((np.linspace(-0.5, 0.5, n) - s) / zoom + 0.5 for n, s in zip(size, shift, strict=True)))
    shown, findings = _healthy(x, y, rng), {}
    for label in rng.choice(list(FINDINGS), rng.integers(1, 4) * (rng.random() > NORMAL_SHARE), replace=False):
        kind = FINDINGS[label]
        centre, radii = kind.centre + rng.uniform(-1, 1, 2) * kind.wander, kind.radii * rng.uniform(0.85, 1.2, 2)
        if kind.either_side and rng.random() < 0.5:
            centre[0] = 1 - centre[0]
        shown += _blob(x, y, centre, radii) * (kind.density + kind.mottle * np.sin(130 * x) * np.sin(130 * y))
        findings[str(label)] = (
            ((np.array([centre - radii, centre + radii]) - 0.5) * zoom + 0.5 + shift) * size
        ).ravel()
    _write(path, (shown * rng.uniform(0.85, 1.1) + rng.normal(0, 0.015, shown.shape)).clip(0, 1), rng)
    return findings


def _healthy(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    lungs = sum(_blob(x, y, (side, 0.48), (0.17, 0.35)) for side in (0.29, 0.71))
    ribs = np.sin(rng.uniform(50, 60) * (y - 0.9 * (x - 0.5) ** 2)).clip(0)
    heart = _blob(x, y, (0.55, 0.65), (0.12, 0.1))
    return 0.05 + 0.55 * _blob(x, y, (0.5, 0.6), (0.48, 0.62)) + lungs * (1 - heart) * (0.06 * ribs - 0.35)


def _blob(x: np.ndarray, y: np.ndarray, centre: ArrayLike, radii: ArrayLike) -> np.ndarray:
    """1 within an ellipse and 0 outside it, with a soft edge."""
    (across, down), (wide, high) = np.asarray(centre), np.asarray(radii)
    return (0.5 + 6 * (1 - np.hypot((x - across) / wide, (y - down) / high))).clip(0, 1)


def _write(path: Path, shown: np.ndarray, rng: np.random.Generator) -> None:
    """The picture fills the middle half of the stored range, so that the window matters."""
    bits = int(rng.choice([10, 12, 14, 16]))
    write_dicom(
        path,
        np.rint((0.25 + shown / 2) * (2**bits - 1)).astype(np.uint16),
        bits=bits,
        monochrome1=rng.random() < INVERTED_SHARE,
        compression="jpeg2000" if rng.random() < JPEG2000_SHARE else "none",
        WindowCenter=2 ** (bits - 1),
        WindowWidth=2 ** (bits - 1),
    )
