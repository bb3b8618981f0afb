"""A fitted object, saved for another machine: a pickle of its structure, with all that would not travel kept outside.

Boosters and tensors go in their native formats. A class from a user's file is named rather than compiled in, and so
loads on another Python. An object that reads a file when it predicts says so with a method `needed_files`, which maps
the attribute that names the file or folder to its path. Once loaded, the attribute names the copy.
"""

import copyreg
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from types import CodeType, FunctionType
from typing import IO, Any, NamedTuple

import cloudpickle

from toolkit.fingerprint import fingerprint
from toolkit.natives import FORMATS, library_of
from toolkit.settings import locate

STRUCTURE, TENSORS = "structure.pkl", "tensors.pt"
HUB_CACHE = f"{os.sep}models--"


@dataclass
class Needs:
    """What must be there for a saved object to load."""

    modules: set[str] = field(default_factory=set)
    files: dict[str, Path] = field(default_factory=dict)
    """The places under the root that these files and folders must be copied to."""
    same_python: bool = False
    """A lambda or a nested function can be saved only as bytecode."""

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(self.modules | other.modules, self.files | other.files, self.same_python or other.same_python)


def write_portable(value: Any, folder: Path, own_files: Mapping[str, Path] = {}) -> Needs:
    """`own_files` are the sources of the modules that `locate` loaded from files, by module name."""
    folder.mkdir(parents=True)
    with (folder / STRUCTURE).open("wb") as file:
        (writer := _Writer(file, folder, own_files)).dump(value)
    if writer.tensors:
        sys.modules["torch"].save(writer.tensors, folder / TENSORS)
    return writer.needs


def read_portable(folder: Path, root: Path) -> Any:
    with (folder / STRUCTURE).open("rb") as file:
        return _Reader(file, folder, root).load()


class _Carried(NamedTuple):
    place: str


class _Writer(cloudpickle.Pickler):
    def __init__(self, file: IO[bytes], folder: Path, own_files: Mapping[str, Path]) -> None:
        super().__init__(file)
        self.folder, self.own_files, self.needs = folder, own_files, Needs()
        self.tensors: list[Any] = []
        self.outside: dict[int, tuple[Any, tuple]] = {}
        self.private = {HUB_CACHE, *map(str, own_files.values())}
        """Parts of paths on this machine, which libraries note and never use again."""

    def persistent_id(self, thing: Any) -> tuple | None:
        if type(thing) is str:
            is_private = os.sep in thing and any(part in thing for part in self.private)
            return ("text", Path(thing).name) if is_private else None
        if isinstance(thing, _Carried):
            return "file", thing.place
        if isinstance(thing, type | FunctionType):
            return self._own_name(thing)
        if id(thing) not in self.outside and (reference := self._natively(thing)):
            self.outside[id(thing)] = thing, reference  # held, so that its id is not used again
        return self.outside.get(id(thing), (None, None))[1]

    def reducer_override(self, thing: Any) -> Any:
        self.needs.same_python |= isinstance(thing, CodeType)
        self.needs.modules.add(str((thing if isinstance(thing, type | FunctionType) else type(thing)).__module__))
        if hasattr(type(thing), "needed_files"):
            moved = {name: self._carry(Path(path)) for name, path in thing.needed_files().items()}
            return copyreg.__newobj__, (type(thing),), vars(thing) | moved  # type: ignore[attr-defined]
        if isinstance(name := getattr(thing, "__dict__", {}).get("backbone"), str):
            folder = Path(name).expanduser()
            self.private |= {str(folder.absolute()), str(folder.resolve())} if folder.is_dir() else set()
        return super().reducer_override(thing)

    def _own_name(self, definition: Any) -> tuple | None:
        if not (source := self.own_files.get(definition.__module__)):
            return None
        self.needs.files[place := f"own/{definition.__module__}/{source.name}"] = source
        return None if "<" in definition.__qualname__ else ("own", place, definition.__qualname__)

    def _natively(self, thing: Any) -> tuple | None:
        if (torch := sys.modules.get("torch")) and isinstance(thing, torch.Tensor):
            self.needs.modules.add("torch")
            self.tensors.append(thing)
            return "tensor", len(self.tensors) - 1
        if (form := FORMATS.get(library_of(type(thing)))) and form.holds(thing):
            form.write(thing, self.folder / (name := f"booster-{len(self.outside)}{form.suffix}"))
            return "booster", type(thing), name
        return None

    def _carry(self, path: Path) -> _Carried:
        source = path.expanduser().absolute()
        self.needs.files[place := f"files/{fingerprint(source)}{source.suffix * source.is_file()}"] = source
        return _Carried(place)


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], folder: Path, root: Path) -> None:
        super().__init__(file)
        self.folder, self.root = folder, root
        self.boosters: dict[str, Any] = {}

    @cached_property
    def tensors(self) -> list[Any]:
        import torch

        return torch.load(self.folder / TENSORS, "cpu", weights_only=True)

    def persistent_load(self, reference: Any) -> Any:
        match reference:
            case "text", text:
                return text
            case "file", place:
                return str(self.root / place)
            case "own", place, name:
                outer, *inner = name.split(".")
                return reduce(getattr, inner, locate(f"{self.root / place}:{outer}"))
            case "tensor", number:
                return self.tensors[number]
            case "booster", kind, name:
                if name not in self.boosters:
                    self.boosters[name] = FORMATS[library_of(kind)].read(kind, self.folder / name)
                return self.boosters[name]
        raise pickle.UnpicklingError(f"unknown reference {reference!r}")
