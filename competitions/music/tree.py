"""The tree of tags: each has a category, and each category a class."""

from pathlib import Path

import pandas as pd

from toolkit.errors import InputError
from toolkit.reading.tables import read_table

TREE, CATEGORY, CLASS = "tags", "category", "class"
CLASSES = {"genres": "Genres", "instruments": "Instruments", "mood": "Moods"}


def official_tree() -> pd.DataFrame:
    """By tag, in the official order. Each line of tags.txt is a category and its tags."""
    lines = map(str.split, Path(__file__).with_name("tags.txt").read_text(encoding="utf-8").splitlines())
    rows = [(CLASSES[category.split("-")[0]], tag, category) for category, *tags in lines for tag in tags]
    return pd.DataFrame(sorted(rows), columns=[CLASS, "tag", CATEGORY]).set_index("tag")[[CATEGORY, CLASS]]


def read_tree(path: Path, tags: list[str]) -> pd.DataFrame:
    """The supplement, which has a column for each tag. Of its two rows, the categories are the more varied."""
    tree = read_table(path, text=tags)[tags].T
    if tree.shape[1] != 2 or tree.isna().any(axis=None):
        raise InputError(f"{path.name} must give each tag a category and a class, in two rows. Download it again.")
    return tree[tree.nunique().sort_values(ascending=False, kind="stable").index].set_axis([CATEGORY, CLASS], axis=1)
