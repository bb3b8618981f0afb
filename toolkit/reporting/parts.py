"""What a report is made of."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from toolkit.reporting.svg import Chart


class Plot(NamedTuple):
    title: str
    figure: "Chart | Figure"
    caption: str = ""
    """How to read it."""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Section(NamedTuple):
    title: str
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
