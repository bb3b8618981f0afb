"""Decode each case once, in the workers, into the cache. Only paths and a few numbers come back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.media.dicom import Unreadable
from toolkit.media.files import file_stamp, save_array
from toolkit.store import DAMAGED, cache_folder, read_json, write_json
from toolkit.subsets import spans
from toolkit.workers import Workers

CASES_PER_JOB = 8


@dataclass
class Decoded:
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Each is saved as a .npy file."""
    facts: Mapping[str, float] = field(default_factory=dict)
    skipped: Sequence[str] = ()
    """A sentence for each file that was left out."""


@dataclass
class Cases:
    """What `decode_once` found, under the ids that it was given. A case that gave nothing has gaps."""

    files: pd.DataFrame
    facts: pd.DataFrame
    skipped: pd.Series
    """For each case, its sentences on a line each."""


def decode_once(
    sources: pd.Series, decode: Callable[[Path], Decoded], workers: Workers, cache: Path | None = None
) -> Cases:
    """Apply `decode` to each file, folder or pattern, unless the same function has met the same files before.

    A missing source is passed over, and one that raises `Unreadable` is named in `skipped`.
    """
    if (cache := cache or cache_folder()) is None:
        raise InputError("Decoded scans need a folder. Pass cache=, or call this within toolkit.store.caching_in.")
    folder, paths = cache.resolve() / "scans" / fingerprint(decode), [Path(path) for path in sources.dropna()]
    batches = (paths[at] for at in spans(len(paths), CASES_PER_JOB))
    jobs = [workers.submit(_decode_batch, batch, decode, folder) for batch in batches]
    records, ids = [record for job in jobs for record in job.result()], sources.dropna().index
    files = [{name: str(folder / file) for name, file in record["files"].items()} for record in records]
    return Cases(
        pd.DataFrame(files, ids, dtype="str").reindex(sources.index),
        pd.DataFrame([record["facts"] for record in records], ids, dtype=float).reindex(sources.index),
        pd.Series(["\n".join(record["skipped"]) for record in records], ids, "str").reindex(sources.index).fillna(""),
    )


def skipped_note(*skipped: pd.Series, limit: int = 5) -> list[str]:
    """One note for the end of a run, if any file was left out."""
    sentences = [line for part in skipped for lines in part for line in lines.splitlines()]
    rest = [f"And {len(sentences) - limit:,} more."] if len(sentences) > limit else []
    return [" ".join(["Skipped, and their cases predicted without them:", *sentences[:limit], *rest])] * bool(sentences)


def _decode_batch(sources: list[Path], decode: Callable[[Path], Decoded], folder: Path) -> list[dict[str, Any]]:
    return [_decode_case(source, decode, folder) for source in sources]


def _decode_case(source: Path, decode: Callable[[Path], Decoded], folder: Path) -> dict[str, Any]:
    key = _stamp(source)
    with suppress(*DAMAGED, ValueError):
        record = read_json(folder / f"{key}.json")
        for file in record["files"].values():
            np.lib.format.open_memmap(folder / file, "r")  # fails if it is absent or cut short
        return record
    try:
        decoded = decode(source)
    except Unreadable as error:
        decoded = Decoded(skipped=[str(error)])
    files = {name: f"{key}-{name}.npy" for name in decoded.arrays}
    for name, array in decoded.arrays.items():
        save_array(folder / files[name], array)
    record = {"files": files, "facts": dict(decoded.facts), "skipped": list(dict.fromkeys(decoded.skipped))}
    if files or decoded.facts:  # a case that gave nothing is tried again, as the fault may have passed
        write_json(folder / f"{key}.json", record)
    return record


def _stamp(source: Path) -> str:
    """Scans are too large to hash, so they count by name, size and time."""
    files = source.rglob("*") if source.is_dir() else [source] if source.exists() else source.parent.glob(source.name)
    return fingerprint(str(source), "\0".join(file_stamp(file) for file in sorted(files) if file.is_file()))
