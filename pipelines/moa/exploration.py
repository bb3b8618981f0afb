"""The course report's pictures of the data."""

import numpy as np
import pandas as pd

from competitions.moa.columns import CELLS, DOSE, GENES, HOURS, KIND
from toolkit.data import Data
from toolkit.reporting import plots
from toolkit.reporting.parts import Plot

CORRELATION_ROWS = 4000


def explore(train: Data, test: Data) -> list[Plot]:
    sides = {"train": train.rows, "test": test.rows}
    shares = {side: _category_shares(rows) for side, rows in sides.items()}
    samples = {name: {side: rows[name].to_numpy() for side, rows in sides.items()} for name in GENES[:3] + CELLS[:3]}
    return [
        Plot("Categories, train beside test", plots.grouped_bars(shares, "share of rows")),
        Plot("Feature densities, train beside test", plots.densities(samples)),
        Plot("Correlations", plots.correlation_maps(_correlations(train.rows))),
    ]


def _category_shares(rows: pd.DataFrame) -> dict[str, float]:
    counts = {name: rows[name].value_counts(normalize=True).sort_index() for name in (KIND, HOURS, DOSE)}
    return {
        f"{name} = {value:g}" if name == HOURS else f"{name} = {value}": share
        for name, shares in counts.items()
        for value, share in shares.items()
    }


def _correlations(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    readings = rows[GENES + CELLS].iloc[:: len(rows) // CORRELATION_ROWS + 1].fillna(0)
    with np.errstate(invalid="ignore", divide="ignore"):
        both, genes = np.corrcoef(readings.to_numpy().T, dtype=np.float32), len(GENES)
    return {"genes": both[:genes, :genes], "cells": both[genes:, genes:], "both": both}
