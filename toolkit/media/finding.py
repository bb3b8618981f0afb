"""From the names in a table to picture files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from toolkit.errors import InputError, listing
from toolkit.media.images import SUFFIXES

PICTURE = "picture"
"""The column of `Data.media` where a row has one picture."""


def pictures_in(folders: Sequence[Path], without: Sequence[Path | None] = ()) -> Iterator[str]:
    """The paths of all pictures under these folders, in order, with forward slashes."""
    for folder in folders:
        for place, inner, names in os.walk(folder, followlinks=True):
            inner[:] = sorted(name for name in inner if _is_shown(name) and Path(place, name) not in without)
            shown = (name for name in sorted(names) if _is_shown(name) and name.lower().endswith(SUFFIXES))
            yield from (f"{Path(place).as_posix()}/{name}" for name in shown)


def match_pictures(names: pd.Series, paths: Iterator[str]) -> pd.DataFrame:
    """Media for rows that name their file, with or without its folders and suffix. A gap where there is no file."""
    by_stem: dict[str, list[str]] = {}
    for path in paths:
        by_stem.setdefault(stem(path), []).append(path)

    def path_of(name: str) -> str | None:
        tail = "/" + name.replace("\\", "/").removeprefix("./").lstrip("/")
        found = [path for path in by_stem.get(stem(tail), []) if _bare(path).endswith(_bare(tail))]
        found = [path for path in found if path.endswith(tail)] or found
        if len(found) > 1:
            raise InputError(f"{name!r} could be {listing(found, 2)}. Give its folder and suffix, or remove one.")
        return found[0] if found else None

    return names.map(path_of, na_action="ignore").astype("str").to_frame(PICTURE)


def stem(path: str) -> str:
    return _bare(path).rpartition("/")[2]


def _bare(path: str) -> str:
    """Only a picture's suffix is dropped, since ids have dots too."""
    return path.rpartition(".")[0] if path.lower().endswith(SUFFIXES) else path


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "__MACOSX"))
