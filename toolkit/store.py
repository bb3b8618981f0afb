"""What goes on disk: written whole or not at all, and marked with the version of its format."""

import json
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint

FORMAT = 1
SHARED_BYTES = 2 * 1024**3
DAMAGED = (OSError, EOFError, pickle.UnpicklingError, pa.ArrowException, json.JSONDecodeError, UnicodeDecodeError)
"""What reading a missing or damaged file raises. A cache rebuilds on these."""

T = TypeVar("T")
_cache: ContextVar[Path | None] = ContextVar("cache", default=None)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path, renamed to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **content}, indent=1, default=lambda value: value.tolist()) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    content = json.loads(path.read_bytes())
    check_format(path, content.pop("format", FORMAT))
    return content


def write_frame(path: Path, frame: pd.DataFrame, **notes: str) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=True, nthreads=1)
    table = table.replace_schema_metadata({**table.schema.metadata, "format": str(FORMAT), **notes})
    with atomically(path) as partial:
        parquet.write_table(table, partial, use_dictionary=False, write_statistics=False)


def read_frame(path: Path) -> pd.DataFrame:
    table = parquet.ParquetFile(path).read()
    check_format(path, int((table.schema.metadata or {}).get(b"format", FORMAT)))
    return table.to_pandas()


def check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}, from a later compkit. Upgrade compkit to open it.")


def write_object(path: Path, value: Any) -> None:
    with atomically(path) as partial, partial.open("wb") as file:
        cloudpickle.dump(value, file)


def read_object(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


@contextmanager
def caching_in(folder: Path) -> Iterator[None]:
    """Within this block, `cache_folder` and `shared` use `folder`."""
    token = _cache.set(folder)
    try:
        yield
    finally:
        _cache.reset(token)


def cache_folder() -> Path | None:
    """The cache of the run in progress, if there is one."""
    return _cache.get()


def shared(key: Any, build: Callable[[], T]) -> T:
    """Build something once for all the models and workers of a run. What was used longest ago makes room."""
    if (cache := cache_folder()) is None:
        return build()
    path = cache / "shared" / f"{fingerprint(key)}.pkl"
    with suppress(*DAMAGED):
        os.utime(path)
        return read_object(path)
    write_object(path, value := build())
    with suppress(FileNotFoundError):  # another worker is making room too
        _trim(path.parent, SHARED_BYTES)
    return value


def _trim(folder: Path, limit: int) -> None:
    for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
        if (limit := limit - path.stat().st_size) < 0:
            path.unlink()
