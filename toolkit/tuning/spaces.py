"""Search spaces: for each setting, a list of choices or `{low, high, log, step}`."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from toolkit.errors import InputError
from toolkit.settings import at, create

GRID_POINTS = 3


@dataclass
class Range:
    """Whole numbers if both ends are."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None


def distributions(space: Mapping[str, Any]) -> dict[str, BaseDistribution]:
    found = {}
    for name, entry in space.items():
        with at(f"the space for {name}"):
            found[name] = _distribution(entry)
    return found


def _distribution(entry: Any) -> BaseDistribution:
    if not isinstance(entry, Mapping | list | tuple):
        raise InputError("give a list of choices, or {low: ..., high: ...}.")
    try:
        if not isinstance(entry, Mapping):
            return CategoricalDistribution(entry)
        span = create(Range, entry)
        if isinstance(span.low, int) and isinstance(span.high, int):
            return IntDistribution(span.low, span.high, span.log, int(span.step or 1))
        return FloatDistribution(span.low, span.high, span.log, span.step)
    except ValueError as error:
        raise InputError(str(error)) from None


def holds(distribution: BaseDistribution, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return isinstance(value, int | float) and distribution._contains(value)


def position(space: Mapping[str, Any], settings: Mapping[str, Any]) -> list[float]:
    """Where these settings lie, with each range from 0 to 1 and each choice one-hot."""
    place: list[float] = []
    for name, span in space.items():
        if isinstance(span, CategoricalDistribution):
            place += [choice == settings[name] for choice in span.choices]
        else:
            low, high, value = (math.log(x) if span.log else x for x in (span.low, span.high, settings[name]))
            place.append((value - low) / (high - low or 1))
    return place


def grid(space: Mapping[str, BaseDistribution]) -> Iterator[dict[str, Any]]:
    """Every choice and step, and three points of a plain range."""
    return (dict(zip(space, values, strict=True)) for values in itertools.product(*map(_points, space.values())))


def _points(distribution: Any) -> list[Any]:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    low, high, step, whole = (
        distribution.low,
        distribution.high,
        distribution.step,
        isinstance(distribution, IntDistribution),
    )
    if step and (not whole or step > 1):
        return np.arange(low, high + step / 2, step).clip(max=high).astype(type(low)).tolist()
    points = (np.geomspace if distribution.log else np.linspace)(low, high, GRID_POINTS)
    return list(dict.fromkeys((points.round().astype(int) if whole else points).tolist()))
