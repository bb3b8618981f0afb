"""Boosters in their libraries' own formats, which other versions of those libraries read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Format(NamedTuple):
    suffix: str
    holds: Callable[[Any], bool]
    """Whether one of the library's objects is a fitted booster."""
    write: Callable[[Any, Path], Any]
    read: Callable[[type, Path], Any]
    """From the booster's class and its file."""


FORMATS = {
    "lightgbm": Format(
        ".txt",
        lambda thing: type(thing).__name__ == "Booster",
        lambda booster, path: path.write_bytes(booster.model_to_string().encode()),
        lambda kind, path: kind(model_str=path.read_bytes().decode()),
    ),
    "xgboost": Format(
        ".ubj",
        lambda thing: type(thing).__name__ == "Booster",
        lambda booster, path: path.write_bytes(booster.save_raw("ubj")),
        lambda kind, path: kind(model_file=bytearray(path.read_bytes())),
    ),
    "catboost": Format(
        ".cbm",
        lambda thing: hasattr(thing, "load_model") and thing.is_fitted(),
        lambda booster, path: booster.save_model(str(path)),
        lambda kind, path: kind().load_model(str(path)),
    ),
}


def library_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]
