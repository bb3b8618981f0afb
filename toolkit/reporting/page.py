"""One self-contained HTML page of tables and plots."""

import base64
import io
import warnings
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import jinja2
import matplotlib
from matplotlib.figure import Figure

from toolkit.reporting.parts import Plot, Table
from toolkit.reporting.plots import STYLE
from toolkit.store import write_text


def write_page(
    path: Path, title: str, headline: str, notes: Sequence[str], tables: Sequence[Table], plots: Sequence[Plot]
) -> None:
    """All text is escaped, and plots are images, so names from the data cannot become markup."""
    source = resources.files("toolkit.reporting").joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pictures = [(plot.title, _data_uri(plot.figure)) for plot in plots]
    write_text(path, template.render(title=title, headline=headline, notes=notes, tables=tables, pictures=pictures))


def _data_uri(figure: Figure) -> str:
    svg = io.BytesIO()
    # The browser draws the text, so letters that matplotlib's own font lacks do not matter.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(svg, format="svg", bbox_inches="tight", dpi=130, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
