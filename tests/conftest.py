import os

os.environ["OMP_NUM_THREADS"] = "1"  # tests run two at a time
os.environ["HF_HUB_OFFLINE"] = "1"  # and download nothing

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from toolkit import Data

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def make_table():
    """Makes a learnable table of a given kind, with gaps, a category, and awkward column names."""

    def make(kind="binary", rows=300, seed=0, **per_row):
        rng = np.random.default_rng(seed)
        x = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b [m², net]", "名前"])
        x["colour"] = rng.choice(["red", "green", "None"], rows)
        first, second = x["a"] + (x["colour"] == "red"), x["b [m², net]"] - x["a"] / 2
        first, second = (signal + rng.normal(0, 0.3, rows) for signal in (first, second))
        x.loc[rng.random(rows) < 0.05, "名前"] = np.nan
        y = {
            "binary": np.where(first > 0.3, "yes", "no"),
            "multiclass": np.array([1, 3, 6])[np.digitize(first, [-0.3, 0.8])],
            "multilabel": pd.DataFrame({"p": first > 0.5, "q": second > 0, "never": False}).astype(int),
            "regression": 100 + 10 * first,
            "multioutput": pd.DataFrame({"p": first, "q": 5 * second}),
        }[kind]
        return Data.of(x.set_axis([f"{n:05d}" for n in range(rows)]), y, **per_row)

    return make
