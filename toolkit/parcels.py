"""A job packed for another machine, which refuses it unless it would give the same result as this one."""

import io
import os
import pickle
import platform
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Self, TypeVar

import cloudpickle

from toolkit import processes
from toolkit.errors import InputError, listing
from toolkit.fingerprint import OWN_PACKAGES, code_versions
from toolkit.store import atomically
from toolkit.workers import FOLDER_VARIABLE

PYTHON = "{}.{}".format(*sys.version_info)
T = TypeVar("T")


@dataclass(frozen=True)
class Parcel:
    task: bytes
    python: str
    versions: Mapping[str, str]
    """Of all the code that the task may run, as the cache's keys count it."""
    paths: tuple[Path, ...]
    """Those that the task must be able to see."""
    cwd: Path

    @classmethod
    def of(cls, task: Callable[[], Any], paths: Iterable[Path] = ()) -> Self:
        (pickler := _NotingModules(file := io.BytesIO())).dump(task)
        modules = pickler.modules - {"__main__", None}
        versions = {name: version for module in modules for name, version in code_versions(module).items()}
        return cls(file.getvalue(), PYTHON, versions, tuple(paths), Path.cwd())

    def answer(self) -> bytes:
        """Run it here. The reply stays pickled, so that nothing on its way back needs to open it."""
        return processes.answer(self._run)

    def _run(self) -> Any:
        worker = f"The worker on {platform.node()}"
        if self.python != PYTHON:
            raise InputError(f"{worker} runs Python {PYTHON}, and this machine {self.python}. Use the same on both.")
        if others := [name for name, version in self.versions.items() if _differ(version, code_versions(name)[name])]:
            names = sorted({_shown(name) for name in others})
            raise InputError(f"{worker} has another version of {listing(names)}. Install the same there as here.")
        with suppress(OSError):
            os.chdir(self.cwd)  # for relative paths
        if unseen := [path for path in self.paths if not path.exists()]:
            raise InputError(f"{worker} cannot see {unseen[0]}. For media, mount DATA and OUT there, at these paths.")
        return pickle.loads(self.task)()


class _NotingModules(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[Any] = set()

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType | ModuleType):
            self.modules.add(obj.__name__ if isinstance(obj, ModuleType) else obj.__module__)
        return super().reducer_override(obj)


def _differ(ours: str, theirs: str) -> bool:
    """What one side lacks cannot give a wrong result, and a build for a GPU (2.9+cu128) is the same release."""
    return bool(ours and theirs) and ours.partition("+")[0] != theirs.partition("+")[0]


def _shown(module: str) -> str:
    package = module.partition(".")[0]
    return module if package in OWN_PACKAGES else package


def in_scratch(
    job: Callable[[Path, Path], T], files: Mapping[str, bytes], cache: Path | None
) -> tuple[T, dict[str, bytes]]:
    """Run a job in a copy of its folder, and give the files that it changed. With no cache, it gets the worker's."""
    home = Path(os.environ[FOLDER_VARIABLE])
    with tempfile.TemporaryDirectory(dir=home) as name:
        unpack(files, folder := Path(name))
        result = job(folder, cache or home / "cache")
        return result, {name: content for name, content in packed(folder).items() if files.get(name) != content}


def packed(folder: Path) -> dict[str, bytes]:
    """In the order in which they were written, as the last may mark the rest as whole."""
    files = sorted(filter(Path.is_file, folder.rglob("[!.]*")), key=lambda file: file.stat().st_mtime_ns)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def unpack(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        with atomically(folder / name) as partial:
            partial.write_bytes(content)
