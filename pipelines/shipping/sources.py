"""The code that a bundle carries, and the libraries that it leaves to the machine."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

import cloudpickle

from toolkit.fingerprint import LIBRARY_FOLDERS, OWN_PACKAGES, imports_in, source_file

PACKAGES = {*OWN_PACKAGES, "configs"}
SUFFIXES = {".py", ".txt", ".yaml", ".html"}
PLUG_INS = {"pydicom": ["pylibjpeg", "pylibjpeg-openjpeg", "python-gdcm"]}
"""Loaded only for the files that need them, which a hidden test set may be the first to have."""


def own_files() -> dict[str, Path]:
    """The files that configs have named, as in `mine.py:Net`, by module."""
    return {name: Path(str(sys.modules[name].__file__)) for name in cloudpickle.list_registry_pickle_by_value()}


def code_for(modules: Iterable[str], own: Iterable[Path]) -> dict[str, Path]:
    """Our packages, and those of the user's modules that these modules and files reach, by their places."""
    homes = [Path(str(import_module(name).__file__)).parent for name in PACKAGES]
    files = {file.relative_to(home.parent).as_posix(): file for home in homes for file in home.rglob("[!.]*")}
    code = {place: file for place, file in files.items() if file.suffix in SUFFIXES}
    waiting = [*modules, *(name for file in own for name in _imported(file, ""))]
    while waiting:
        module = waiting.pop()
        if (file := _users_source(module)) and (place := _place(module, file)) not in code:
            code[place] = file
            waiting += [module.rpartition(".")[0], *_imported(file, _package(place))]
    return code


def libraries_of(code: Mapping[str, Path], modules: Iterable[str], loaded: set[str] | None = None) -> dict[str, str]:
    """The version of each library that the code imports or that holds one of `modules`.

    Given the names of all the modules that a prediction `loaded`, only what it used counts.
    """
    used = {place: file for place, file in code.items() if loaded is None or _is_among(place, loaded)}
    names = {name for place, file in used.items() if file.suffix == ".py" for name in _imported(file, _package(place))}
    packages = {name.partition(".")[0] for name in [*(names if loaded is None else names & loaded), *modules]}
    foreign = [package for package in packages - PACKAGES if not _users_source(package)]
    found = {name for package in foreign for name in _distributions().get(package, ())}
    found |= {more for name in found for more in PLUG_INS.get(name, ()) if any(metadata.distributions(name=more))}
    return {name: metadata.version(name) for name in sorted(found, key=str.lower)}


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _is_among(place: str, loaded: set[str]) -> bool:
    """A user's code always counts, since a file that a config names is loaded without an import."""
    module = place.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return module in loaded or place.partition("/")[0] not in PACKAGES


def _users_source(module: str) -> Path | None:
    package = module.partition(".")[0]
    if not package.isidentifier() or package in {*PACKAGES, *sys.stdlib_module_names, "__main__"}:
        return None
    with suppress(ValueError):  # a module that a compiled library made up has no source to look for
        return file if (file := source_file(module)) and LIBRARY_FOLDERS.isdisjoint(file.parts) else None
    return None


def _place(module: str, file: Path) -> str:
    return module.replace(".", "/") + ("/__init__.py" if file.name == "__init__.py" else ".py")


def _package(place: str) -> str:
    return place.rpartition("/")[0].replace("/", ".")


def _imported(file: Path, package: str) -> list[str]:
    return _imported_by(file.read_bytes(), package)


@cache
def _imported_by(source: bytes, package: str) -> list[str]:
    return list(imports_in(source, package))
