"""Generated brains in the official layout. Methylated tumours have more oedema and a fainter rim, unlike real ones."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from competitions.dicom_demo import AXES, Plane, write_series
from competitions.mgmt.columns import FAULTY, KEY, SERIES, TARGET
from toolkit.submissions import write_csv

SIDE, FIELD_MM = 32, 220
RADII_MM = np.array([62, 85, 68])
PLANES: tuple[Plane, ...] = ("axial", "axial", "axial", "coronal", "sagittal")
CONTRASTS = {  # of fluid, oedema, the rim and the core, beside brain at 1
    "FLAIR": (0.3, 1.8, 1.5, 1.2),
    "T1w": (0.3, 0.8, 0.8, 0.5),
    "T1wCE": (0.3, 0.8, 2.0, 0.5),
    "T2w": (2.2, 1.7, 1.3, 2.0),
}


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, tested = np.random.default_rng(seed), max(rows // 8, 2)
    numbers = rng.permutation(np.setdiff1d(np.arange(2 * rows + 800), np.array(FAULTY, int)))[: rows + tested]
    ids, methylated = [f"{number:05d}" for number in numbers], np.arange(len(numbers)) % 2
    labels = pd.DataFrame({KEY: [*ids[:rows], *FAULTY], TARGET: [*methylated[:rows], 1, 0, 0]})
    write_csv(folder / "train_labels.csv", labels.sort_values(KEY))
    write_csv(folder / "sample_submission.csv", pd.DataFrame({KEY: sorted(ids[rows:]), TARGET: 0.5}))
    for number, case in enumerate(ids):
        write_case(folder / ("train" if number < rows else "test") / case, bool(methylated[number]), rng)
    for case in FAULTY:
        write_series(folder / "train" / case / "FLAIR", np.zeros((2, SIDE, SIDE), np.uint16), (5, 1, 1), modality="MR")
    (folder / "train" / ids[0] / "T2w" / "Image-99.dcm").write_bytes(b"")


def write_case(folder: Path, methylated: bool, rng: np.random.Generator) -> None:
    """The series differ in plane, slice count, numbering and brightness, and the brain is off centre."""
    centre, tumour = rng.normal(0, 8, 3), rng.uniform(-0.3, 0.3, 3) * RADII_MM
    oedema, rim = rng.normal(30 + 10 * methylated, 4), rng.normal(1 - 0.3 * methylated, 0.15)
    for series in SERIES:
        plane, shape = PLANES[rng.integers(len(PLANES))], np.full(3, SIDE)
        count = shape[AXES[plane][0]] = rng.integers(9, 13)
        contrast = np.multiply(CONTRASTS[series], (1, 1, rim if series == "T1wCE" else 1, 1))
        brain = _brain(shape, centre, tumour, oedema, contrast) * rng.normal(1, 0.06, shape) * rng.uniform(300, 1200)
        numbers = rng.integers(1, 30) + np.arange(count)[:: rng.choice([-1, 1])]
        options: dict[str, Any] = {"plane": plane, "name": "Image-{}.dcm", "numbers": numbers, "modality": "MR"}
        write_series(folder / series, brain.astype(np.uint16), FIELD_MM / shape, **options)


def _brain(
    shape: np.ndarray, centre: np.ndarray, tumour: np.ndarray, oedema: float, contrast: np.ndarray
) -> np.ndarray:
    place = (np.moveaxis(np.indices(tuple(shape)), 0, -1) + 0.5) / shape * FIELD_MM - FIELD_MM / 2 - centre
    from_tumour = np.linalg.norm(place - tumour, axis=-1)
    ventricles = np.linalg.norm((np.abs(place) - (0, 0, 12)) / (14, 32, 7), axis=-1) < 1
    parts = [from_tumour < 12, from_tumour < 22, from_tumour < oedema, ventricles]
    return np.select(parts, list(contrast[::-1]), 1) * (np.linalg.norm(place / RADII_MM, axis=-1) < 1)
