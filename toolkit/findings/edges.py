"""Tuned values at the edge of their range."""

from collections.abc import Mapping
from typing import Any

from toolkit.findings.finding import Finding

EDGE = 0.02
"""Of the range, on its own scale."""
LEAST_VALUES = 4
"""Of fewer, the best is at an edge more often than not."""


def at_the_edge(model: str, settings: Mapping[str, Any], space: Mapping[str, Any]) -> list[Finding]:
    """`space` is as a config gives it."""
    edges = {name: edge for name in settings if name in space and (edge := _edge(name, settings[name], space[name]))}
    if not edges:
        return []
    title = f"{model} was tuned to the edge of its range"
    step = f"The best value may lie beyond. Widen the range under models.{model}.space, and tune again."
    return [Finding("edge", "warning", title, " ".join(edges.values()), step, list(edges))]


def _edge(name: str, value: Any, entry: Any) -> str:
    from toolkit.tuning.spaces import distributions, position

    ends = [entry["low"], entry["high"]] if isinstance(entry, Mapping) else list(entry)
    if not all(type(number) in (int, float) for number in [value, *ends]):
        return ""
    low, high = min(ends), max(ends)
    if not low <= value <= high or _count(entry, low, high) < LEAST_VALUES:
        return ""
    scale = entry if isinstance(entry, Mapping) else {"low": low, "high": high}
    (place,), reach = position(distributions({name: scale}), {name: value}), EDGE * isinstance(entry, Mapping)
    # Nothing lies below none, below one of something, or above a whole share.
    at_low, at_high = place <= reach and low != 0 and not (low == 1 and type(low) is int), place >= 1 - reach
    if at_low or (
        at_high and not (high == 1 and any(word in name for word in ("share", "fraction", "ratio", "sample")))
    ):
        return f"{name} is {value:.4g}, at the {'bottom' if at_low else 'top'} of {low:g} to {high:g}."
    return ""


def _count(entry: Any, low: float, high: float) -> float:
    if not isinstance(entry, Mapping):
        return len(set(entry))
    step = entry.get("step") or isinstance(low + high, int)
    return (high - low) / step + 1 if step else float("inf")
