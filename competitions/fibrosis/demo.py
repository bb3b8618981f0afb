"""Generated patients in the official layout. Scarring, which only the CT shows, and smoking set the rate of decline."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from competitions.dicom_demo import write_series
from competitions.fibrosis import columns
from competitions.fibrosis.columns import AGE, FVC, HABITS, PATIENT, PERCENT, SEX, SEXES, SMOKING, WEEK, WEEKS
from toolkit.submissions import write_csv

SCHEDULE = np.array([0, 2, 4, 6, 12, 24, 36, 52])
SIDE, FIELD_MM, HEIGHT_MM = 64, 384, 280
LUNG_RADII_MM = np.array([115, 75, 52])
AIR, LUNG, SCAR, TISSUE, BONE, PADDING = -1000, -850, -520, 40, 600, -3024


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    patients = _patients(rows + max(rows // 8, 2), rng)
    visits = pd.concat([_visits(patient, rng) for _, patient in patients.iterrows()])
    in_train = visits[PATIENT].isin(patients[PATIENT][:rows])
    first = visits[~in_train].drop_duplicates(PATIENT)
    write_csv(folder / "train.csv", visits[in_train])
    write_csv(folder / "test.csv", first)
    ids = [f"{patient}_{week}" for week in WEEKS for patient in first[PATIENT]]
    write_csv(folder / "sample_submission.csv", pd.DataFrame({columns.KEY: ids, FVC: 2000, columns.CONFIDENCE: 100}))
    for number, (patient, capacity, scarring) in enumerate(patients[[PATIENT, FVC, "scarring"]].to_numpy()):
        scan = chest(int(rng.integers(8, 15)), (capacity / 3600) ** (1 / 3), scarring, rng)
        _write_scan(folder / ("train" if number < rows else "test") / patient, scan, quirk=number % 12)
    damaged = folder / "train" / patients[PATIENT][0] / "4.dcm"
    damaged.write_bytes(damaged.read_bytes()[:2000])


def _patients(count: int, rng: np.random.Generator) -> pd.DataFrame:
    male, age, scarring = rng.random(count) < 0.79, rng.normal(67, 7, count).round(), rng.beta(1.5, 2, count)
    typical, habit = np.where(male, 3700, 2300) - 20 * (age - 67), rng.choice(3, count, p=[0.62, 0.26, 0.12])
    patients = {
        PATIENT: [f"ID{number:05d}637202{rng.integers(10**11, 10**12)}" for number in range(7, 7 + count)],
        WEEK: rng.gamma(1.5, 11, count).astype(int).clip(max=75) - 4,
        FVC: typical * rng.normal(0.85 - 0.15 * scarring, 0.12).clip(0.45, 1.2),
        AGE: age.astype(int),
        SEX: np.where(male, *SEXES),
        SMOKING: np.array(HABITS)[habit],
    }
    rate = 2 - 18 * scarring + 4 * (habit == 2) + rng.normal(0, 1.5, count)
    return pd.DataFrame(patients).assign(typical=typical, scarring=scarring, rate=rate * np.sqrt(typical / 3400))


def _visits(patient: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Some leave early, and some are measured twice in the first week."""
    elapsed = SCHEDULE[: rng.choice([6, 7, 8], p=[0.05, 0.1, 0.85])]
    elapsed = np.r_[[0] * (rng.random() < 0.05), elapsed + rng.integers(0, 1 + elapsed // 8)].astype(int)
    capacity = (patient[FVC] + patient["rate"] * elapsed + rng.laplace(0, 45, len(elapsed))).round().clip(400)
    own = {WEEK: patient[WEEK] + elapsed, FVC: capacity.astype(int), PERCENT: 100 * capacity / patient["typical"]}
    return pd.DataFrame({name: own.get(name, patient.get(name)) for name in [PATIENT, *columns.FIRST_VISIT]})


def chest(slices: int, size: float, scarring: float, rng: np.random.Generator, side: int = SIDE) -> np.ndarray:
    """Hounsfield units of a chest on a table. Each lung is an ellipsoid of `size` times the usual radii."""
    along = (np.arange(side) + 0.5) / side * FIELD_MM - FIELD_MM / 2
    z, y, x = np.ix_((np.arange(slices) + 0.5) / slices * HEIGHT_MM - HEIGHT_MM / 2, along, along)
    up, back, across = LUNG_RADII_MM * size
    depth = 1 - np.sqrt((z / up) ** 2 + (y / back) ** 2 + ((np.abs(x) - across - 22) / across) ** 2)
    scarred = rng.random(depth.shape) < scarring * (1.3 - z / up / 2 - 1.5 * depth)  # at the base and the rim
    parts: list[tuple[np.ndarray, Any]] = [
        (np.hypot(x, y) > FIELD_MM / 2, PADDING),
        (np.hypot(x, y - 75) < 18, BONE),
        ((np.hypot(x, y + 15) < 9) & (z > 20), AIR),
        (depth > 0, np.where(scarred, SCAR, LUNG)),
        (np.hypot(x / 178, y / 122) < 1, TISSUE),
        ((np.abs(y - 140 + x**2 / 2000) < 4) & (np.abs(x) < 130), 200),
    ]
    clean = np.select([np.broadcast_to(where, depth.shape) for where, _ in parts], [hu for _, hu in parts], AIR)
    return np.where(clean == PADDING, PADDING, clean + rng.normal(0, 15, clean.shape)).astype(np.int16)


def _write_scan(folder: Path, scan: np.ndarray, quirk: int) -> None:
    spacing = (HEIGHT_MM / len(scan), FIELD_MM / SIDE, FIELD_MM / SIDE)
    stored = scan + 1024
    options: dict[str, Any] = {"RescaleSlope": 1, "RescaleIntercept": -1024, "WindowCenter": -500, "WindowWidth": -1500}
    match quirk:
        case 1:  # a border of soft-tissue grey
            stored, options["RescaleIntercept"] = np.pad(scan, [(0, 0), (20, 20), (12, 12)]), 0
        case 2:
            options["compression"] = "jpeg2000"
        case 3:
            options["RescaleIntercept"] = None
        case 4:
            options["ImagePositionPatient"] = None
        case 5:  # a prone patient, entered as supine
            options["ImageOrientationPatient"] = [-1, 0, 0, 0, -1, 0]
    write_series(folder, stored, spacing, modality="CT", **options)
