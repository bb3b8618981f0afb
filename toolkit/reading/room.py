"""Refusing tables that cannot fit in memory, before any is read."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from toolkit.errors import InputError
from toolkit.reading.layout import SEPARATORS
from toolkit.reading.sources import PARQUET_MARK, parquet_file, start_of, unpacked_size
from toolkit.settings import at

CELL_BYTES, COPIES = 8, 2
"""Beside the file's own text, each cell is held as it was parsed, and again in the rows."""
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory() -> int:
    """The machine's, or its container's share."""
    limits = [psutil.virtual_memory().total]
    for file in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limits)


def footprint(path: Path) -> int:
    """The bytes that reading a table takes, estimated from its size and its first lines."""
    with at(path.name):
        if (start := start_of(path)).startswith(PARQUET_MARK):
            with parquet_file(path) as file:
                return file.metadata.num_rows * file.metadata.num_columns * CELL_BYTES * COPIES
    cells = max(start.count(separator.encode()) for separator in SEPARATORS) + start.count(b"\n")
    return int(unpacked_size(path, start) * (1 + max(cells * CELL_BYTES / max(len(start), 1), 1) * COPIES))


def check_room(paths: Sequence[Path]) -> None:
    if (needed := sum(map(footprint, paths))) > (room := memory()):
        raise InputError(
            f"Reading {', '.join(path.name for path in paths)} needs about {needed / 1e9:,.1f} GB of memory, and this "
            f"machine has {room / 1e9:,.1f} GB. Keep fewer rows or columns, or use a larger machine."
        )
