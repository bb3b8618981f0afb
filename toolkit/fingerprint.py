"""Content keys: equal for the same data, settings, source code and library versions, and different otherwise."""

import ast
import dataclasses
import dis
import gc
import hashlib
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from importlib import metadata, util
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from toolkit import HOMES

DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "yaml": "pyyaml",
    "gdcm": "python-gdcm",
    "PIL": "pillow",
    "mordred": "mordredcommunity",
}
OWN_PACKAGES = {"toolkit", "competitions", "pipelines"}
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
"""A package from anywhere else, as an editable install is, counts by its source."""
MANY_COLUMNS = 100
_parsing = threading.Lock()
_being_described: ContextVar[tuple[Any, ...]] = ContextVar("being_described", default=())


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
        case pd.DataFrame() if value.shape[1] > MANY_COLUMNS:
            yield from _pieces([value.index, value.columns])
            yield from _wide_cells(value)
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
        case ModuleType():
            yield code_fingerprint(value.__name__)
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


def _wide_cells(frame: pd.DataFrame) -> Iterator[Any]:
    """Plain columns go a block at a time, since pandas takes longer to hand over a column than hashing it does."""
    kinds, dtypes = pd.factorize(frame.dtypes.to_numpy())
    yield from _pieces(kinds)
    for kind, dtype in enumerate(dtypes):
        places = np.flatnonzero(kinds == kind)
        for start in range(0, len(places), MANY_COLUMNS):
            block = frame.iloc[:, places[start : start + MANY_COLUMNS]]
            is_plain = isinstance(dtype, np.dtype)
            yield from _pieces(block.to_numpy().T if is_plain else [column.array for _, column in block.items()])


def _definition(definition: Any) -> Iterator[Any]:
    module, name = definition.__module__ or "", definition.__qualname__
    yield f"{module}.{name}"
    if module not in ("", "__main__") and "<" not in name:
        yield code_fingerprint(module)
    elif definition not in (enclosing := _being_described.get()):
        token = _being_described.set((*enclosing, definition))
        try:
            yield from _pieces(
                _class_parts(definition) if isinstance(definition, type) else _function_parts(definition)
            )
        finally:
            _being_described.reset(token)


def _class_parts(cls: type) -> list[Any]:
    """A class from a notebook, a script or a function has no source file to stand for it."""
    members = {
        name: getattr(member, "fget", None) or getattr(member, "__func__", None) or getattr(member, "func", member)
        for name, member in vars(cls).items()
        if name in ("__init__", "__post_init__", "__call__") or not name.startswith(("__", "_abc_"))
    }
    return [cls.__bases__, members]


def _function_parts(function: FunctionType) -> list[Any]:
    """Its code, and the values from outside that the code uses."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    texts = [
        (code.co_code, code.co_names, [c for c in code.co_consts if not isinstance(c, CodeType)]) for code in codes
    ]
    loads = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    used = {name: function.__globals__[name] for name in loads & function.__globals__.keys()}
    held = [cell.cell_contents for cell in function.__closure__ or ()]
    return [texts, used, held, function.__defaults__, function.__kwdefaults__]


def forget_sources() -> None:
    """Read source files afresh, since a notebook may have edited and reloaded them."""
    code_fingerprint.cache_clear()
    _inspect.cache_clear()


@cache
def code_fingerprint(module: str) -> str:
    """A key for a module's source and all that it imports, lazily or not. Libraries count by version."""
    return fingerprint(code_versions(module))


def code_versions(module: str) -> dict[str, str]:
    """For a module and each that it imports: a hash of its source, a library's version, or nothing."""
    versions, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in versions:
            versions[name], imported = _inspect(name)
            waiting += imported
    return versions


@cache
def _inspect(module: str) -> tuple[str, list[str]]:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package == "__main__":
        return "", []
    home = source_file(package)
    is_library = package not in OWN_PACKAGES and (home is None or _is_installed(home))
    if is_library:
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(DISTRIBUTIONS.get(package, package)), []
    if (path := source_file(module)) is None:
        return "", []
    source = path.read_bytes()
    parent = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return hashlib.sha256(source).hexdigest(), [] if is_library else list(imports_in(source, parent))


def _is_installed(home: Path) -> bool:
    """In a folder of libraries, or beside its own metadata, as an editable package is not."""
    package = home.parent if home.name == "__init__.py" else home
    return not LIBRARY_FOLDERS.isdisjoint(home.parts) or any(package.parent.glob("*.dist-info/RECORD"))


def source_file(module: str) -> Path | None:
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


def imports_in(source: bytes, parent: str) -> Iterator[str]:
    for node in _statements(_parsed(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = util.resolve_name("." * node.level + (node.module or ""), parent)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names if source_file(f"{base}.{alias.name}"))
            if base == "toolkit":  # its names are imported lazily, so its source does not show where they are
                yield from (f"toolkit.{HOMES[alias.name]}" for alias in node.names if alias.name in HOMES)


def _parsed(source: bytes) -> ast.AST:
    """Python 3.11 fails if a collection lets another thread parse meanwhile. Without one it is faster, too."""
    with _parsing:
        was_on = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source)
        finally:
            if was_on:
                gc.enable()


def _statements(block: ast.AST) -> Iterator[ast.AST]:
    """At any depth. Expressions are most of a tree, and hold no imports."""
    for part in ("body", "orelse", "finalbody", "handlers", "cases"):
        for node in getattr(block, part, ()):
            yield node
            yield from _statements(node)
