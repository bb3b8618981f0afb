"""What a report is made of."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plot(NamedTuple):
    title: str
    figure: "Figure"


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
