"""Downloads that have a folder for each case."""

from pathlib import Path

import pandas as pd

from toolkit.errors import listing


def case_folders(root: Path | None, names: pd.Index, inside: str = "") -> pd.Series:
    """The path of `root/NAME/inside` for each name, with a gap where there is no such folder."""
    present = {entry.name: entry / inside for entry in root.iterdir()} if root and root.is_dir() else {}
    found = (present.get(name) for name in names)
    return pd.Series([str(path) if path and path.is_dir() else None for path in found], names, "str")


def absence_note(paths: pd.Series, what: str) -> list[str]:
    """A sentence on the cases that have no path, if there are any."""
    absent = paths.index[paths.isna()]
    if len(absent) == len(paths):
        return [f"There is no {what}."]
    return [f"{len(absent):,} of {len(paths):,} cases have no {what}: {listing(absent)}."] if len(absent) else []
