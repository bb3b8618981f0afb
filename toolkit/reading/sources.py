"""A table file's content, however it is packed."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from toolkit.errors import InputError
from toolkit.reading.cells import is_number

HEAD_BYTES = 1 << 20
PACKINGS = (".gz", ".bz2", ".zst", ".zip")
BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError)
PARQUET_MARK = b"PAR1"


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A path may lead into a zip, as `data.zip/train.csv`. A zip itself stands for its largest file."""
    try:
        if not (zipped := _zip_of(path)):
            with pa.input_stream(path) as stream:
                yield stream
        else:
            with zipfile.ZipFile(zipped) as archive, archive.open(_member(archive, path.relative_to(zipped))) as stream:
                yield stream
    except InputError:
        raise
    except BROKEN_ZIP as error:
        raise InputError(f"this is not a whole zip ({error}). Download it again.") from None
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"cannot be read ({error}). Check the path, or download it again.") from None


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    for member in archive.infolist():
        if (name := PurePosixPath(member.filename.replace("\\", "/"))).is_absolute() or ".." in name.parts:
            raise InputError(f"this holds {member.filename!r}, a path that climbs out of it. Download it again.")
    return archive.infolist()


def names_in(path: Path) -> list[str]:
    """Of a zip's files."""
    with opened(path), zipfile.ZipFile(path) as archive:
        return [member.filename for member in archive.infolist() if not member.is_dir()]


def _zip_of(path: Path) -> Path | None:
    return next((part for part in (path, *path.parents) if part.suffix.lower() == ".zip" and part.is_file()), None)


def _member(archive: zipfile.ZipFile, within: Path) -> zipfile.ZipInfo:
    members = members_of(archive)
    return archive.getinfo(within.as_posix()) if within.name else max(members, key=lambda member: member.file_size)


def content_of(path: Path) -> pa.Buffer:
    """A plain file is mapped, not copied into memory."""
    with opened(path) as stream:
        if path.suffix.lower() in PACKINGS or _zip_of(path):
            return pa.py_buffer(stream.read())
        with pa.memory_map(str(path)) as mapped:
            return mapped.read_buffer()


def start_of(path: Path) -> bytes:
    with opened(path) as stream:
        return stream.read(HEAD_BYTES)


def whole_lines(start: bytes) -> str:
    try:
        return (start if len(start) < HEAD_BYTES else start[: start.rfind(b"\n") + 1]).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as CSV UTF-8.") from None


def unpacked_size(path: Path, start: bytes) -> int:
    """For a compressed stream, an estimate from how well its start compresses."""
    if zipped := _zip_of(path):
        with zipfile.ZipFile(zipped) as archive:
            return _member(archive, path.relative_to(zipped)).file_size
    return int(path.stat().st_size * (len(start) / len(zlib.compress(start)) if path.suffix.lower() in PACKINGS else 1))


@contextmanager
def parquet_file(path: Path) -> Iterator[parquet.ParquetFile]:
    try:
        yield parquet.ParquetFile(pa.BufferReader(content_of(path)))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"this is not a whole Parquet file ({str(error)[:80]}). Download it again.") from None


def parquet_names(file: parquet.ParquetFile) -> list[str]:
    """An index that pandas saved has no name, as in a CSV."""
    return ["" if name.startswith("__index_level_") else name for name in file.schema_arrow.names]


def as_plain_type(name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet's many types as the few that text gives, and timestamps."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_plain_type(name, cells.cast(kind.value_type))
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_timestamp(kind):
        return pc.local_timestamp(cells) if kind.tz else cells
    if pa.types.is_duration(kind):
        return pc.divide(cells, pa.scalar(1, pa.duration("s")))
    if pa.types.is_decimal(kind) or pa.types.is_float16(kind):
        return cells.cast(pa.float64())
    if pa.types.is_nested(kind):
        raise InputError(f"{name} holds lists or records. Give each of their values a column of its own.")
    return cells if is_number(cells) else cells.cast(pa.large_string())
