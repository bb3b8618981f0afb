"""What goes on disk: written whole or not at all, and marked with the version of its format."""

import json
import os
import pickle
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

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
CHECKSUM_MARK, CHECKSUM_BYTES, BLOCK = b"crc:", 8, 1 << 20

T = TypeVar("T")
_cache: ContextVar[Path | None] = ContextVar("cache", default=None)


class Damaged(OSError):
    """Takes the path of a file that is there, but is not what was written."""

    def __str__(self) -> str:
        return f"{self.args[0]} is damaged"


class WriteError(OSError):
    """As when the disk is full. It ends a run, since every other model would meet it too."""

    def __str__(self) -> str:
        return f"Cannot write {self.filename}: {self.strerror}"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary path, renamed to `path` if the block succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")  # machines that share a folder may share a pid
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        if isinstance(error, FileNotFoundError | Damaged):  # of something that the block reads
            raise
        cause = os.strerror(error.errno) if error.errno else f"the disk may be full ({error})"
        raise WriteError(error.errno, cause, str(path)) from error
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomically(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **content}, indent=1, default=lambda value: value.tolist()) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    with _decoding(path):
        content = json.loads(path.read_bytes())
        check_format(path, content.pop("format"))
    return content


def write_frame(path: Path, frame: pd.DataFrame, **notes: str) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=True, nthreads=1)
    table = table.replace_schema_metadata({**table.schema.metadata, "format": str(FORMAT), **notes})
    with atomically(path) as partial:
        parquet.write_table(table, partial, use_dictionary=False, write_statistics=False, write_page_checksum=True)


def read_frame(path: Path) -> pd.DataFrame:
    with _decoding(path):
        table = parquet.ParquetFile(path, page_checksum_verification=True).read()
        check_format(path, int((table.schema.metadata or {}).get(b"format", FORMAT)))
        return table.to_pandas()


def check_format(path: Path, version: int) -> None:
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}, from a later compkit. Upgrade compkit to open it.")


def write_object(path: Path, value: Any) -> None:
    """A pickle, and then its checksum."""
    with atomically(path) as partial, partial.open("w+b") as file:
        cloudpickle.dump(value, file)
        file.write(_checksum(file, file.tell()))


def read_object(path: Path) -> Any:
    with path.open("rb") as file:
        _verify(file, path)
        file.seek(0)
        return pickle.load(file)


def verify(path: Path) -> None:
    """Raise what `read_object` would for a missing or damaged file, without loading it."""
    with path.open("rb") as file:
        _verify(file, path)


def _verify(file: BinaryIO, path: Path) -> None:
    size = max(file.seek(0, os.SEEK_END) - CHECKSUM_BYTES, 0)
    if _checksum(file, size) != file.read():
        raise Damaged(path)


def _checksum(file: BinaryIO, size: int) -> bytes:
    """Of the first `size` bytes, after which the file is left."""
    crc = file.seek(0)
    for start in range(0, size, BLOCK):
        crc = zlib.crc32(file.read(min(BLOCK, size - start)), crc)
    return CHECKSUM_MARK + crc.to_bytes(4)


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    """A decoder may raise nearly anything at bytes that it did not write."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise Damaged(path) from error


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
