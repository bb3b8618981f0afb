"""What the charts are drawn with. Writing SVG takes a millisecond, where importing matplotlib takes a second."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np

from toolkit.store import write_text

BLUE, ORANGE, GREY, INK, FAINT = "#2f6db5", "#d9822b", "#8a94a0", "#39434e", "#e9ecf0"
COLOURS = BLUE, ORANGE, "#3f9b6d", "#9b59a8", "#c8475c", "#2aa6b3", "#a08b2b", GREY
WIDTH, LETTER, LINE, LONGEST_LABEL = 520, 6.3, 17, 32
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Chart:
    """A notebook shows it. All text in it is escaped."""

    body: str
    height: float
    width: float = WIDTH

    @property
    def svg(self) -> str:
        box, font = f"0 0 {self.width:.0f} {self.height:.0f}", {"font_family": "system-ui,sans-serif", "font_size": 11}
        return tag(
            "svg", self.body, xmlns="http://www.w3.org/2000/svg", viewBox=box, width=self.width, fill=INK, **font
        )

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.svg)


def tag(name: str, content: str = "", **attributes: Any) -> str:
    """`content` is markup."""
    values = {
        key.replace("_", "-"): f"{v:.1f}" if isinstance(v, float) else escape(str(v)) for key, v in attributes.items()
    }
    written = "".join(f' {key}="{value}"' for key, value in values.items())
    return f"<{name}{written}>{content}</{name}>"


def plain(words: Any) -> str:
    return escape(NOT_XML.sub(" ", str(words)))


def text(x: float, y: float, words: Any, anchor: str = "middle", **attributes: Any) -> str:
    """Centred on `y`."""
    return tag("text", plain(words), x=float(x), y=float(y + 4), text_anchor=anchor, **attributes)


def rect(x: float, y: float, width: float, height: float, fill: str, **attributes: Any) -> str:
    return tag("rect", x=float(x), y=float(y), width=float(width), height=float(height), fill=fill, **attributes)


def path(xs: Iterable[float], ys: Iterable[float], stroke: str, width: float = 1.8, **attributes: Any) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    style = {"fill": "none", "stroke_linejoin": "round"} | attributes
    return tag("polyline", points=points, stroke=stroke, stroke_width=width, **style)


def spots(xs: Iterable[float], ys: Iterable[float], colour: str, size: float, opacity: float = 1.0) -> str:
    """Each is a line of no length with round ends, which takes a dozen bytes."""
    moves = "".join(f"M{x:.1f} {y:.1f}h0" for x, y in zip(xs, ys, strict=True))
    return tag("path", d=moves, stroke=colour, stroke_width=size, stroke_linecap="round", stroke_opacity=opacity)


def short(label: Any, most: int = LONGEST_LABEL) -> str:
    return words if len(words := str(label)) <= most else words[: most - 1] + "…"


def room_for(labels: Iterable[str]) -> float:
    """Letters from Korean onwards are twice as wide."""
    return 12 + LETTER * max((sum(1 + (ord(letter) >= 0x1100) for letter in label) for label in labels), default=0)


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.3g}"


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def mixed(start: str, end: str, share: float) -> str:
    first, second = (bytes.fromhex(code[1:]) for code in (start, end))
    return "#" + bytes(round(a + share * (b - a)) for a, b in zip(first, second, strict=True)).hex()


def legend(names: Sequence[Any], left: float, width: float = WIDTH) -> Chart:
    """Nothing, for one name."""
    parts, x, y = [], left, 7
    for position, name in enumerate(map(short, names if len(names) > 1 else ())):
        if x > left and x + 14 + room_for([name]) > width:
            x, y = left, y + LINE
        parts += [rect(x, y - 4, 9, 9, colour(position), rx=2), text(x + 13, y, name, "start")]
        x += 16 + room_for([name])
    return Chart("".join(parts), y + 13 if parts else 6, width)


@dataclass(frozen=True)
class Scale:
    """From values between `low` and `high` to pixels between `start` and `end`."""

    low: float
    high: float
    start: float = 0.0
    end: float = 1.0

    @classmethod
    def over(cls, samples: Iterable[Any], start: float = 0.0, end: float = 1.0, margin: float = 0.03) -> Self:
        values = np.concatenate([[], *(np.ravel(sample) for sample in samples)])
        low, high = (values.min(), values.max()) if len(values := values[np.isfinite(values)]) else (0.0, 1.0)
        spare = margin * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1.0
        return cls(float(low - spare), float(high + spare), start, end)

    def __call__(self, values: Any) -> Any:
        return self.start + (np.asarray(values, float) - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, most: int, whole: bool = False) -> dict[float, str]:
        """Round values, with as many digits as tell them apart."""
        least = max((self.high - self.low) / most, whole)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= least * (1 - 1e-9))
        values = np.arange(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1) * step
        largest, place = max(abs(self.low), abs(self.high)), math.floor(math.log10(step) + 1e-9)
        digits = max(math.floor(math.log10(largest)) - place + 1, 1)
        style = f"{',' if largest >= 1e4 else ''}.{max(-place, 0)}f" if 1e-3 <= largest < 1e7 else f".{digits}g"
        return {float(value): format(value + 0.0, style) for value in values}


def x_axis(scale: Scale, top: float, bottom: float, label: str, whole: bool = False) -> str:
    """Upright grid lines, with no more numbers below them than have room."""
    span = scale.end - scale.start
    ticks = scale.ticks(int(np.clip(span / (room_for(scale.ticks(6).values()) + 6) / 1.1, 3, 7)), whole)
    lines = [path([scale(v)] * 2, [top, bottom], FAINT, 1) + text(scale(v), bottom + 10, ticks[v]) for v in ticks]
    return "".join(lines) + text(scale.start + span / 2, bottom + 27, short(label, int(span / 5)), fill=GREY)


def y_axis(scale: Scale, left: float, right: float, label: str) -> str:
    ticks, middle = scale.ticks(6), (scale.start + scale.end) / 2
    lines = [path([left, right], [scale(v)] * 2, FAINT, 1) + text(left - 6, scale(v), ticks[v], "end") for v in ticks]
    return "".join(lines) + text(-middle, 6, short(label, 44), fill=GREY, transform="rotate(-90)")
