"""Progress and results in the terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box, progress, table
from rich.console import Console

from pipelines.summary import Summary
from pipelines.workspace import DEMO_NOTE
from toolkit.findings.finding import Finding
from toolkit.reporting.parts import Table

CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")
"""A terminal would obey these."""


class Terminal:
    """Markup is off throughout, so that names from the data stay text."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(quiet=quiet, markup=False, highlight=False, emoji=False)
        if not self.console.is_terminal and not self.console.is_jupyter:
            self.console.width = 140

    def say(self, text: str, style: str = "") -> None:
        self.console.print(text.translate(CONTROLS), style=style, soft_wrap=True)

    def table(self, content: Table) -> None:
        header, *rows = ([cell.translate(CONTROLS) for cell in row] for row in [content.header, *content.rows])
        title = content.title.translate(CONTROLS)
        shown = table.Table(*header, title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
        for row in rows:
            shown.add_row(*row)
        self.console.print(shown)

    def findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.say(
                f"{finding.severity.capitalize()}: {finding}",
                {"grave": "red", "warning": "yellow"}.get(finding.severity, ""),
            )

    @contextmanager
    def bar(self, total: int | None, unit: str) -> Iterator[Callable[[str, int], None]]:
        """Gives a function that takes what is being worked on, and how much is done."""
        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            unit,
            progress.TimeElapsedColumn(),
            "left",
            progress.TimeRemainingColumn(),
        )
        shown = self.console.is_terminal and not self.console.quiet
        options = {"refresh_per_second": 2, "speed_estimate_period": 3600}
        with progress.Progress(*columns, console=self.console, transient=True, disable=not shown, **options) as bars:  # type: ignore[arg-type]
            task = bars.add_task("starting", total=total)
            yield lambda name, done: bars.update(task, description=name, completed=done)

    def results(self, summary: Summary) -> None:
        for content in summary.tables:
            self.table(content)
        self.say(summary.headline, "bold")
        self.say(f"Wrote {summary.rows:,} rows in {summary.seconds:.1f} s:")
        for file in summary.files:
            self.say(f"  {file}")
        self.findings(finding for finding in summary.findings if finding.severity == "grave")
        for note in sorted(summary.notes, key=lambda note: note == DEMO_NOTE):
            self.say(note, "yellow")
