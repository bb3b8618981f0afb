"""Work on many files: spread over the workers in chunks, each of which is computed once."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.errors import InputError, unknown
from toolkit.fingerprint import fingerprint
from toolkit.store import atomically, cache_folder
from toolkit.workers import Workers

LEAST_CHUNKS = 4


def media_of(data: Data, columns: Sequence[str] = ()) -> pd.DataFrame:
    """These columns of paths, or all."""
    if data.media is None:
        raise InputError("This data has no pictures. Put their paths in `Data.media`, or use a table model.")
    if strangers := [name for name in columns if name not in data.media.columns]:
        raise unknown("kind of media", strangers[0], data.media.columns)
    return data.media[list(columns)] if columns else data.media


def file_stamp(path: Any) -> str:
    """Changes when the file does, without reading it. Empty for an absent file."""
    with suppress(OSError, TypeError):
        facts = Path(path).stat()
        return f"{path} {facts.st_size} {facts.st_mtime_ns} {os.access(path, os.R_OK)}"
    return ""


def map_files(
    job: Callable[[list[Any]], np.ndarray], paths: Sequence[Any] | pd.Series, workers: Workers, chunk: int
) -> np.ndarray:
    """What `job` gives for the paths, a row for each. It is handed at most `chunk` at a time.

    The chunks do not depend on the number of workers, and so neither do the last bits of the result.
    """
    count = min(max(-(-len(paths) // chunk), LEAST_CHUNKS), len(paths))
    chunks = [part.tolist() for part in np.array_split(np.asarray(paths, object), count)]
    cache, key = cache_folder(), fingerprint(job)
    places = [cache and cache / "files" / f"{fingerprint(key, [*map(file_stamp, part)])}.npy" for part in chunks]
    found = [load_array(place) for place in places]
    jobs = {n: workers.submit(_run, job, chunks[n], places[n]) for n, part in enumerate(found) if part is None}
    return np.concatenate([jobs[n].result() if part is None else part for n, part in enumerate(found)])


def load_array(place: Path | None) -> np.ndarray | None:
    """A cached array, or None if it is missing or damaged."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(place) if place else None
    return None


def save_array(place: Path | None, values: np.ndarray) -> np.ndarray:
    if place:
        with atomically(place) as partial:
            np.save(partial, values)
    return values


def _run(job: Callable[[list[Any]], np.ndarray], paths: list[Any], place: Path | None) -> np.ndarray:
    return save_array(place, job(paths))
