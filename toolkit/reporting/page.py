"""One self-contained HTML page of findings, tables and plots."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from toolkit.findings.finding import Finding
from toolkit.reporting.parts import Plot, Section
from toolkit.reporting.svg import Chart
from toolkit.store import write_text


@cache
def template() -> jinja2.Template:
    source = resources.files("toolkit.reporting").joinpath("page.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def write_page(
    path: str | Path,
    title: str,
    sections: Sequence[Section],
    findings: Sequence[Finding] = (),
    *,
    headline: str = "",
    facts: Mapping[str, str] = {},
    notes: Sequence[str] = (),
    footer: str = "",
) -> None:
    """All text is escaped, so names from the data cannot become markup, and the page may make no request."""
    shown = [section for section in sections if section.plots or section.tables]
    words = {"title": title, "headline": headline, "facts": facts, "notes": notes, "footer": footer}
    write_text(Path(path), template().render(sections=shown, findings=findings, drawn=_markup, **words))


def _markup(plot: Plot) -> str:
    if isinstance(plot.figure, Chart):
        return plot.figure.svg
    return f'<img alt="" src="data:image/svg+xml;base64,{base64.b64encode(_svg_of(plot.figure)).decode()}">'


def _svg_of(figure: Any) -> bytes:
    import matplotlib

    from toolkit.reporting.plots import STYLE

    svg = io.BytesIO()
    # The browser draws the text, so letters that matplotlib's own font lacks do not matter.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(svg, format="svg", bbox_inches="tight", dpi=130, metadata={"Date": None})
    return svg.getvalue()
