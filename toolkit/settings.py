"""Turning settings from YAML or a tuner into objects, with every name and type checked."""

import dataclasses
import sys
import typing
from collections.abc import Mapping
from contextlib import contextmanager
from importlib import import_module, util
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from pydantic import TypeAdapter, ValidationError

from toolkit.errors import InputError, unknown
from toolkit.extras import install_advice
from toolkit.fingerprint import fingerprint

T = TypeVar("T")


@contextmanager
def at(place: object) -> typing.Iterator[None]:
    """Say where an input error within this block comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def locate(path: str) -> Any:
    """The object at `package.module.Name`, `package.module:Name` or `some/file.py:Name`."""
    home, _, name = path.rpartition(":" if ":" in path else ".")
    try:
        module = _load_file(Path(home)) if home.endswith(".py") else import_module(home)
    except (ModuleNotFoundError, ValueError) as error:
        advice = install_advice(error) or "Check the spelling, or install the package."
        raise InputError(f"Cannot import {path!r}: {error}. {advice}") from None
    if not hasattr(module, name):
        raise unknown(f"name in {home}", name, (known for known in dir(module) if not known.startswith("_")))
    return getattr(module, name)


def _load_file(path: Path) -> Any:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    name = f"{path.stem}_{fingerprint(path.read_bytes())}"
    if name not in sys.modules:
        spec = util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = util.module_from_spec(spec)
        spec.loader.exec_module(module)
        cloudpickle.register_pickle_by_value(module)  # workers cannot import it by that name
    return sys.modules[name]


def find(what: str, name: str, catalogue: Mapping[str, str]) -> Any:
    """An object by its short name in the catalogue, or by import path."""
    if name not in catalogue and "." not in name:
        raise unknown(what, name, catalogue)
    return locate(catalogue.get(name, name))


def create(cls: type[T], settings: Mapping[str, Any]) -> T:
    """An instance of a dataclass. Settings that are not fields go to its `params`, if it has those."""
    if not dataclasses.is_dataclass(cls):
        try:
            return cls(**settings)
        except TypeError as error:
            raise InputError(f"{error}.") from None
    fields = {field.name: field for field in dataclasses.fields(cls)}
    own = {name: value for name, value in settings.items() if name in fields}
    if others := {name: value for name, value in settings.items() if name not in fields}:
        if "params" not in fields:
            raise unknown("setting", next(iter(others)), fields)
        own["params"] = {**own.get("params", {}), **others}
    for name, field in fields.items():
        if name not in own and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"The setting {name!r} is required.")
    hints = typing.get_type_hints(cls, include_extras=True)
    made: Any = cls(**{name: _checked(name, value, hints[name]) for name, value in own.items()})
    if others:
        known = [*fields, *made.known_params()]
        if strangers := [name for name in others if name not in known]:
            raise unknown("setting", strangers[0], known)
    return made


def _checked(name: str, value: Any, hint: Any) -> Any:
    first = value[0] if isinstance(value, list | tuple) and value else value
    if not isinstance(first, str | int | float | dict | list | tuple | None):
        return value  # already an object, such as an inner model
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if not isinstance(value, dict):
            raise InputError(f"{name} cannot be {value!r}. Give its settings as a mapping.")
        with at(name):
            return create(hint, value)
    try:
        return TypeAdapter(hint, config={"arbitrary_types_allowed": True}).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{name} cannot be {value!r}. {error.errors()[0]['msg']}.") from None


def changed(thing: T, settings: Mapping[str, Any]) -> T:
    """A copy with these settings. A wrapper passes on those it lacks, and `features.0.name` reaches into a list."""
    if not settings:
        return thing
    if not dataclasses.is_dataclass(thing):
        raise InputError(f"{type(thing).__name__} must be a dataclass for its settings to be changed or tuned.")
    values = {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}
    passed_on = {}
    for path, value in settings.items():
        name, _, rest = path.partition(".")
        if name not in values and "model" in values:
            passed_on[path] = value
        elif name in values and rest:
            values[name] = _changed_within(values[name], rest, value)
        else:
            values[path] = value
    if passed_on:
        values["model"] = changed(values["model"], passed_on)
    return create(type(thing), values)


def _changed_within(part: Any, path: str, value: Any) -> Any:
    if isinstance(part, dict):
        return {**part, path: value}
    if not isinstance(part, list | tuple):
        return changed(part, {path: value})
    position, _, rest = path.partition(".")
    if not position.isdecimal() or int(position) >= len(part):
        raise unknown("position", position, range(len(part)))
    return [changed(item, {rest: value}) if n == int(position) else item for n, item in enumerate(part)]


def current(thing: Any, path: str) -> Any:
    """The value that `changed` would replace, or None if it is left to a library."""
    name, _, rest = path.partition(".")
    if isinstance(thing, list | tuple):
        return current(thing[int(name)], rest)
    if isinstance(thing, dict):
        return thing.get(path)
    if name in {field.name for field in dataclasses.fields(thing)}:
        return current(getattr(thing, name), rest) if rest else getattr(thing, name)
    return current(thing.model, path) if hasattr(thing, "model") else getattr(thing, "params", {}).get(path)
