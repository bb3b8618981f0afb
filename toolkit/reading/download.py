"""A competition's files, from a folder or a zip."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from toolkit.errors import InputError, listing
from toolkit.fingerprint import fingerprint
from toolkit.reading.sources import BROKEN_ZIP, members_of
from toolkit.settings import at

PACKINGS = ("", ".gz", ".zip")


@dataclass(frozen=True)
class Download:
    root: Path
    name: str
    """What the user called it, for messages."""
    ignore: Path | None = None
    """An output folder, which may lie inside."""

    @classmethod
    def open(cls, path: str | Path, out: Path) -> Self:
        """A zip is unpacked into `out`, once. A lone folder or zip at the top is looked into."""
        root, cache = Path(path).expanduser(), out / "cache" / "download"
        if not root.exists():
            raise InputError(f"{path} does not exist. Give the folder or zip of the competition's download.")
        while True:
            if root.is_file():
                root, cache = _unpacked(root, cache), cache.with_name(f"{cache.name}-inner")
            entries = list(_entries(root, out))
            if len(entries) != 1 or not (entries[0].is_dir() or entries[0].suffix.lower() == ".zip"):
                break
            root = entries[0]
        return cls(root.resolve(), str(path), out.resolve())

    def find(self, *patterns: str) -> Path | None:
        """The file or folder that the first of these names or patterns to match stands for, in any letter case."""
        entries = list(_entries(self.root, self.ignore))
        for pattern in (pattern.casefold() + packing for pattern in patterns for packing in PACKINGS):
            found = [entry for entry in entries if fnmatchcase(entry.name.casefold(), pattern)]
            if len(found) > 1:
                raise InputError(f"{self.name} has {listing(f.name for f in found)}. Keep only one of them.")
            if found:
                return found[0]
        return None

    def path(self, *patterns: str) -> Path:
        if found := self.find(*patterns):
            return found
        present = listing((entry.name for entry in _entries(self.root, self.ignore)), 8) or "nothing"
        raise InputError(f"{self.name} has no {patterns[0]}; it holds {present}. Add that file from the download.")

    def files(self, depth: int) -> list[Path]:
        """The files at the top and in folders, down to this many levels."""
        level = [self.root]
        found: list[Path] = []
        for _ in range(depth + 1):
            entries = [entry for folder in level for entry in _entries(folder, self.ignore)]
            found += filter(Path.is_file, entries)
            level = list(filter(Path.is_dir, entries))
        return found

    @cached_property
    def held(self) -> dict[Any, Any]:
        """Where a competition keeps what it has parsed, for a later stage that would parse it again."""
        return {}

    @cached_property
    def fingerprint(self) -> str:
        """Files at the top count by content, and those in folders by `stamp`."""
        digests = {}
        for file in filter(Path.is_file, _entries(self.root, self.ignore)):
            with file.open("rb") as content:
                digests[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
        return fingerprint(digests, self.stamp)

    @cached_property
    def stamp(self) -> str:
        """Files in folders may be hundreds of gigabytes of media, so they count by name, size, time and access."""
        digest, waiting = hashlib.sha256(), [entry for entry in _entries(self.root, self.ignore) if entry.is_dir()]
        while waiting:
            if (entry := waiting.pop()).is_dir():
                waiting += _entries(entry, self.ignore)
            elif entry.exists():
                facts, is_readable = entry.stat(), os.access(entry, os.R_OK)
                digest.update(os.fsencode(f"{entry}\0{facts.st_size}\0{facts.st_mtime_ns}\0{is_readable}\0"))
        return digest.hexdigest()


def _entries(folder: Path, ignore: Path | None) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith((".", "__MACOSX")) and not (ignore and entry.absolute() == ignore.absolute()):
            yield entry


def _unpacked(path: Path, cache: Path) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            with at(path):
                members = members_of(archive)
            folder = cache / fingerprint([(member.filename, member.CRC, member.file_size) for member in members])
            if not folder.exists():
                _make_room(path, members, cache)
                archive.extractall(partial := cache / "partial")
                partial.mkdir(exist_ok=True)
                partial.rename(folder)
            return folder
    except BROKEN_ZIP as error:
        raise InputError(f"{path} is not a whole zip ({error}). Download it again, or give its folder.") from None
    except RuntimeError as error:  # a password, or a rare compression
        raise InputError(f"{path} cannot be unpacked ({str(error)[:80]}). Unpack it, and give its folder.") from None


def _make_room(path: Path, members: list[zipfile.ZipInfo], cache: Path) -> None:
    shutil.rmtree(cache, ignore_errors=True)  # an earlier download, or half of this one
    cache.mkdir(parents=True)
    if (needed := sum(member.file_size for member in members)) > shutil.disk_usage(cache).free:
        raise InputError(f"{path} unpacks to {needed / 1e9:.1f} GB, more than {cache} has free. Choose another OUT.")
