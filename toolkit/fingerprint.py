"""Content keys: equal for the same data, settings, source code and library versions, and different otherwise."""

import ast
import dataclasses
import hashlib
import sys
from collections.abc import Iterator, Mapping
from functools import cache, partial
from importlib import metadata, util
from pathlib import Path, PurePath
from types import FunctionType, MethodType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from toolkit import HOMES

DISTRIBUTIONS = {"sklearn": "scikit-learn", "skimage": "scikit-image", "yaml": "pyyaml", "PIL": "pillow"}
OWN_PACKAGES = {"toolkit", "competitions", "pipelines"}


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece.encode(errors="surrogatepass") if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()[:20]


def _pieces(value: Any) -> Iterator[Any]:
    match value:
        case None | bool() | int() | float() | str() | bytes() | PurePath() | np.generic():
            yield repr(value)
        case np.ndarray() if value.dtype != object:
            yield f"{value.dtype}{value.shape}"
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        case pd.DataFrame():
            yield from _pieces([value.index, value.columns, *(column.array for _, column in value.items())])
        case pd.Series():
            yield from _pieces([value.index, value.array])
        case pd.Index():
            yield from _pieces(value.array if value.nlevels == 1 else value.to_frame(index=False))
        case pd.Categorical():
            yield from _pieces([value.categories, value.codes])
        case pd.api.extensions.ExtensionArray():
            yield from _pieces(value.to_numpy())
        case np.ndarray():
            cells = value.ravel().tolist()
            yield repr(cells) if pd.api.types.infer_dtype(cells) == "string" else cloudpickle.dumps(cells)
        case Mapping():
            yield from _pieces(sorted(value.items(), key=lambda item: str(item[0])))
        case set() | frozenset():
            yield from _pieces(sorted(value, key=str))
        case list() | tuple():
            yield f"[{len(value)}"
            for item in value:
                yield from _pieces(item)
        case partial():
            yield from _pieces([value.func, value.args, value.keywords])
        case MethodType():
            yield from _pieces([value.__func__, value.__self__])
        case type() | FunctionType():
            yield from _definition(value)
        case _ if isinstance(getattr(value, "fingerprint", None), str):
            yield value.fingerprint
        case _ if dataclasses.is_dataclass(value):
            yield from _pieces([type(value), [getattr(value, field.name) for field in dataclasses.fields(value)]])
        case _ if hasattr(value, "get_params"):
            yield from _pieces([type(value), value.get_params(deep=False)])
        case _:
            yield from _pieces(type(value))
            yield cloudpickle.dumps(value)


def _definition(definition: type | FunctionType) -> Iterator[Any]:
    module, name = definition.__module__, definition.__qualname__
    yield f"{module}.{name}"
    # Code from a notebook, a script or inside a function can depend on values that no source file shows.
    yield cloudpickle.dumps(definition) if module == "__main__" or "<" in name else code_fingerprint(module)


@cache
def code_fingerprint(module: str) -> str:
    """A key for a module's source and all that it imports, lazily or not. Libraries count by version."""
    versions, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in versions:
            versions[name], imported = _inspect(name)
            waiting += imported
    return fingerprint(versions)


@cache
def _inspect(module: str) -> tuple[str, list[str]]:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return "", []
    if package not in OWN_PACKAGES:
        try:
            return metadata.version(DISTRIBUTIONS.get(package, package)), []
        except metadata.PackageNotFoundError:
            pass
    if (path := _source_file(module)) is None:
        return "", []
    source = path.read_bytes()
    is_library = package not in OWN_PACKAGES and "site-packages" in path.parts
    parent = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return hashlib.sha256(source).hexdigest(), [] if is_library else list(_imports(source, parent))


def _source_file(module: str) -> Path | None:
    """Where a module's source is, found without importing it."""
    package, *inside = module.split(".")
    spec = getattr(sys.modules.get(package), "__spec__", None) or util.find_spec(package)
    if spec is None:
        return None
    places = [Path(folder, *inside) for folder in spec.submodule_search_locations or ()]
    candidates = [file for place in places for file in (place / "__init__.py", place.with_suffix(".py"))]
    if not places and not inside and spec.origin:
        candidates = [Path(spec.origin)]
    return next((file for file in candidates if file.suffix == ".py" and file.is_file()), None)


def _imports(source: bytes, parent: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = util.resolve_name("." * node.level + (node.module or ""), parent)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names if _source_file(f"{base}.{alias.name}"))
            if base == "toolkit":  # its names are imported lazily, so its source does not show where they are
                yield from (f"toolkit.{HOMES[alias.name]}" for alias in node.names if alias.name in HOMES)
