"""The kinds of chart, each from plain values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from toolkit.reporting import svg
from toolkit.reporting.svg import BLUE, GREY, INK, LINE, ORANGE, WIDTH, Chart, Scale

Curve = tuple[Any, Any]
"""The x and the y values."""
AXIS_ROOM, MOST_POINTS, MOST_WRITTEN, DENSITY_BINS = 38, 250, 12, 24


def bars(values: Mapping[Any, float], label: str, most: int = 20) -> Chart:
    """The largest values, from the top down."""
    return grouped_bars(
        {label: {name: values[name] for name in sorted(values, key=lambda n: -values[n])[:most]}}, label
    )


def grouped_bars(shares: Mapping[str, Mapping[Any, float]], label: str) -> Chart:
    """For each category, in the order given, a bar for each sample."""
    categories = list(dict.fromkeys(name for sample in shares.values() for name in sample))
    table = np.nan_to_num(
        [[sample.get(name, 0.0) for name in categories] for sample in shares.values()], posinf=0, neginf=0
    )
    left, thick = svg.room_for(map(svg.short, categories)), 14 if len(shares) == 1 else 10
    key, pitch = svg.legend(list(shares), left), thick * len(shares) + 6
    x = Scale.over([table, 0, int(not table.any())], left, WIDTH - svg.room_for(map(svg.number, table.flat)), margin=0)
    bottom = key.height + pitch * len(categories)
    parts = [
        key.body,
        svg.x_axis(x, key.height, bottom, label, whole=not (table % 1).any() and table.max(initial=0) > 1),
    ]
    parts += [svg.text(left - 8, key.height + (n + 0.5) * pitch, svg.short(c), "end") for n, c in enumerate(categories)]
    for (sample, row), value in np.ndenumerate(table):
        top, (start, end) = key.height + row * pitch + 3 + sample * thick, sorted(x([0, value]))
        parts.append(svg.rect(start, top, end - start, thick - 1, svg.colour(sample), rx=2))
        parts.append(svg.text(end + 4, top + thick / 2 - 1, svg.number(value), "start", font_size=10, fill=GREY))
    return Chart("".join(parts), bottom + AXIS_ROOM)


def intervals(spans: Mapping[str, Sequence[float]], points: Mapping[str, Sequence[float]], label: str) -> Chart:
    """For each name, a (low, middle, high) bar, with a dot for each of its points."""
    left, bottom = svg.room_for(map(svg.short, spans)), 26.0 * len(spans)
    x = Scale.over([*spans.values(), *points.values()], left, WIDTH - 20)
    parts = [svg.x_axis(x, 0, bottom, label)]
    for row, (name, (low, middle, high)) in enumerate(spans.items()):
        y, dots = 26 * row + 13, [point for point in points.get(name, ()) if np.isfinite(point)]
        parts.append(svg.text(left - 8, y, svg.short(name), "end"))
        if np.isfinite([low, high]).all():
            parts.append(svg.rect(x(low), y - 6, x(high) - x(low), 12, BLUE, opacity=0.2, rx=3))
        parts.append(svg.spots(x(dots), [y] * len(dots), BLUE, 6, 0.7))
        parts += [svg.path(x([middle] * 2), [y - 9, y + 9], ORANGE, 2.5)] if np.isfinite(middle) else []
    return Chart("".join(parts), bottom + AXIS_ROOM)


def _plane(
    curves: Mapping[str, Curve],
    labels: tuple[str, str],
    guide: Curve | None,
    draw: Callable[[np.ndarray, np.ndarray, str], str],
    marks: Mapping[str, tuple[float, float]] = {},
) -> Chart:
    points = [np.array(curve, float).reshape(2, -1) for curve in curves.values()]
    points = [own[:, np.isfinite(own).all(axis=0)] for own in points]
    xs, ys = zip(*points, guide or ((), ()), strict=True)
    left = 14 + svg.room_for(Scale.over(ys).ticks(6).values())
    key = svg.legend(list(curves), left)
    x, y = Scale.over(xs, left, WIDTH - 16), Scale.over(ys, bottom := key.height + 220, key.height)
    whole = not any((own[0] % 1).any() for own in points) and x.high - x.low > 2
    parts = [key.body, svg.x_axis(x, y.end, bottom, labels[0], whole), svg.y_axis(y, left, x.end, labels[1])]
    parts += [draw(x(own[0]), y(own[1]), svg.colour(number)) for number, own in enumerate(points)]
    parts += [svg.path(x(guide[0]), y(guide[1]), INK, 1, stroke_dasharray="4 4", opacity="0.6")] if guide else []
    for words, (at, height) in marks.items():
        side = -1 if x(at) > WIDTH / 2 else 1
        parts.append(svg.spots([x(at)], [y(height)], INK, 8))
        parts.append(svg.text(x(at) + 6 * side, y(height) + 16, words, "start" if side > 0 else "end"))
    return Chart("".join(parts), bottom + AXIS_ROOM)


def lines(
    curves: Mapping[str, Curve],
    x: str,
    y: str,
    guide: Curve | None = None,
    marks: Mapping[str, tuple[float, float]] = {},
) -> Chart:
    """`guide` is a dashed line to compare with, and `marks` are points with words beside them."""

    def draw(xs: np.ndarray, ys: np.ndarray, colour: str) -> str:
        if len(xs) <= MOST_WRITTEN:
            return svg.path(xs, ys, colour) + svg.spots(xs, ys, colour, 6)
        travelled = np.r_[0, np.cumsum(np.hypot(np.diff(xs), np.diff(ys)))]  # thinned evenly along the line itself
        kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], MOST_POINTS)))
        return svg.path(xs[kept], ys[kept], colour)

    return _plane(curves, (x, y), guide, draw, marks)


def scatter(clouds: Mapping[str, Curve], x: str, y: str, guide: Curve | None = None) -> Chart:
    size = 7 if sum(len(xs) for xs, _ in clouds.values()) < 300 else 4
    return _plane(clouds, (x, y), guide, lambda xs, ys, colour: svg.spots(xs, ys, colour, size, 0.6))


def densities(panels: Mapping[str, Mapping[str, np.ndarray]]) -> Chart:
    """For each panel, the distributions of a few samples, such as train and test, on the same bins."""
    columns, key = min(len(panels), 3), svg.legend(list(next(iter(panels.values()))), 8)
    width, height, parts = WIDTH / columns, 190 if columns == 1 else 120, [key.body]
    for number, (title, samples) in enumerate(panels.items()):
        left, top = width * (number % columns), key.height + height * (number // columns)
        finite = [values[np.isfinite(values)] for values in (np.asarray(one, float) for one in samples.values())]
        edges, bottom = _edges(np.concatenate(finite)), top + height - AXIS_ROOM - 4
        shares = [np.histogram(own.clip(*edges[[0, -1]]), edges)[0] / max(len(own), 1) for own in finite]
        x, y = Scale(edges[0], edges[-1], left + 16, left + width - 16), Scale.over([*shares, 0], bottom, top, 0)
        parts.append(svg.x_axis(x, top, bottom, title))
        for side, own in enumerate(shares):
            colour, heights = svg.colour(side), y(np.r_[0, own.repeat(2), 0])
            parts.append(svg.path(x(edges.repeat(2)), heights, colour, 1.2, fill=colour, fill_opacity=0.2))
    return Chart("".join(parts), key.height + height * -(-len(panels) // columns))


def _edges(values: np.ndarray) -> np.ndarray:
    """The end bins take in the far tails, and whole numbers get whole bins."""
    ends = np.quantile(values, [0.002, 0.998], method="nearest") if len(values) else values
    span = Scale.over([ends], margin=0)
    if (values % 1).any() or span.high - span.low > 1e6:
        return np.linspace(span.low, span.high, DENSITY_BINS + 1)
    step = np.ceil((span.high - span.low + 1) / (1.5 * DENSITY_BINS))
    return np.floor(span.low) - 0.5 + step * np.arange(np.ceil((span.high - span.low + 1) / step) + 1)


def heatmap(shades: pd.DataFrame, written: pd.DataFrame | None = None, x: str = "", y: str = "") -> Chart:
    """Shades run from -1 (orange) to 1 (blue). A small map shows `written`, or else the shades, as numbers."""
    rows, columns = ([svg.short(name, 22) for name in names] for names in shades.axes)
    left, numbers = svg.room_for(rows) + LINE * bool(y), (shades if written is None else written).to_numpy(float)
    wide = min((WIDTH - left - 8) / len(columns), 84.0)
    high, left = min(wide, 40.0 if len(rows) <= 6 else 26.0), left + (WIDTH - left - wide * len(columns)) / 2
    bottom, upright, small = high * len(rows), svg.room_for(columns) > wide + 8, min(11, round(wide))
    parts = [svg.text(left - 6, (n + 0.5) * high, name, "end", font_size=small) for n, name in enumerate(rows)]
    for number, name in enumerate(columns):
        at = left + (number + 0.5) * wide
        turned = svg.text(-bottom - 6, at, name, "end", transform="rotate(-90)", font_size=small)
        parts.append(turned if upright else svg.text(at, bottom + 11, name))
    for (row, column), shade in np.ndenumerate(np.nan_to_num(shades.to_numpy(float)).clip(-1, 1)):
        fill = svg.mixed("#f6f8fa", BLUE if shade > 0 else ORANGE, abs(shade))
        parts.append(svg.rect(left + column * wide, row * high, wide - 1, high - 1, fill))
        if len(columns) <= MOST_WRITTEN and np.isfinite(value := numbers[row, column]):
            words, ink = (
                svg.number(value) if written is not None else f"{value:.2f}",
                "white" if abs(shade) > 0.6 else INK,
            )
            parts.append(svg.text(left + (column + 0.5) * wide, (row + 0.5) * high, words, fill=ink, font_size=10))
    height = bottom + (svg.room_for(columns) if upright else 22) + LINE * bool(x)
    parts.append(svg.text(left + wide * len(columns) / 2, height - 8, x, fill=GREY))
    parts.append(svg.text(-bottom / 2, left - svg.room_for(rows) - 8, y, fill=GREY, transform="rotate(-90)"))
    return Chart("".join(parts), height)
