"""Generated buildings in the official layout. Damage depends on nested regions, materials, age and their interplay."""

from pathlib import Path

import numpy as np
import pandas as pd

from competitions.earthquake.columns import FEATURES, KEY, LETTERS, MATERIALS, REGIONS, TARGET, USES
from toolkit.submissions import write_csv

GRADE_SHARES = (0.0964, 0.5689)
MOST_REGIONS = (31, 1428, 12568)
UNKNOWN_AGE = 995


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + rows // 3
    regions, shaking, wealth = _regions(total, rng)
    buildings, frailty = _buildings(wealth, rng)
    damage = shaking + frailty + 0.35 * shaking * frailty + rng.logistic(0, 0.55, total)
    ids = pd.DataFrame({KEY: rng.permutation(3 * total)[:total]})
    values = ids.join(regions.join(buildings)[FEATURES])
    grades = ids.assign(**{TARGET: 1 + np.searchsorted(np.quantile(damage, np.cumsum(GRADE_SHARES)), damage)})
    write_csv(folder / "train_values.csv", values[:rows])
    write_csv(folder / "train_labels.csv", grades[:rows])
    write_csv(folder / "test_values.csv", values[rows:])
    write_csv(folder / "submission_format.csv", grades[rows:].assign(**{TARGET: 1}))


def _regions(total: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Ids in no geographic order, and villages so uneven in size that some appear only among the test rows."""
    counts = [min(most, max(total // rows, 4)) for most, rows in zip(MOST_REGIONS, (200, 100, 20), strict=True)]
    sizes = rng.lognormal(0, 1, counts[2])
    village = rng.choice(counts[2], total, p=sizes / sizes.sum())
    town = rng.integers(counts[1], size=counts[2])[village]
    levels = [rng.integers(counts[0], size=counts[1])[town], town, village]

    def effect(*spreads: float) -> np.ndarray:
        parts = [
            rng.normal(0, spread, count)[level] for spread, count, level in zip(spreads, counts, levels, strict=True)
        ]
        return np.sum(parts, axis=0)

    return pd.DataFrame(dict(zip(REGIONS, levels, strict=True))), effect(0.8, 0.6, 0.5), effect(0.5, 0.5, 0.3)


def _buildings(wealth: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    total = len(wealth)
    quality = wealth + rng.normal(size=total)
    floors = (2 + rng.normal(0, 0.7, total)).round().clip(1, 9)
    age = (rng.gamma(1.6, 13 * np.exp(-0.25 * quality)) / 5).round().clip(max=40) * 5
    columns = {
        "count_floors_pre_eq": floors,
        "age": np.where(rng.random(total) < 0.005, UNKNOWN_AGE, age),
        "area_percentage": rng.lognormal(1.95 + 0.1 * quality, 0.42).round().clip(1, 100),
        "height_percentage": (1 + 2 * floors + rng.normal(size=total)).round().clip(2, 32),
        "count_families": rng.binomial(9, 0.11, total),
    }
    frailty = 0.3 * np.log1p(age) + 0.25 * (floors > 2) - 0.2 * quality
    for name, rate, effect in zip(MATERIALS, rng.uniform(-4, 0.5, 11), rng.normal(0, 0.4, 11), strict=True):
        columns[name] = rng.logistic(rate - 2 * effect * quality) > 0
        frailty += effect * columns[name]
    use = np.where(rng.random(total) < 0.11, rng.geometric(0.55, total).clip(max=len(USES)), 0)
    columns |= {"has_secondary_use": use > 0, **{name: use == number for number, name in enumerate(USES, 1)}}
    buildings = pd.DataFrame(columns).astype(int)
    for name, letters in LETTERS.items():
        choice = (rng.geometric(1 / (1.15 + 0.3 * np.exp(quality / 2))) - 1).clip(max=len(letters) - 1)
        buildings[name] = np.array(list(letters))[choice]
        frailty += rng.normal(0, 0.15, len(letters))[choice]
    return buildings, frailty - frailty.mean()
