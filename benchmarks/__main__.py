"""`make bench`: time and peak memory of the parts beside their peers, and of the commands."""

import math
import platform
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from benchmarks.commands import COMMANDS, INTERFACES, REAL_ROWS, Session
from benchmarks.racing import OURS, Bench, Line, raced, unmeasured
from pipelines.commands import options
from pipelines.presets import config_path
from toolkit.errors import InputError, unknown
from toolkit.workers import cores

SIZES = {"small": 0.05, "real": 1.0, "tenfold": 10.0}
# Each part's module, in which a function of its name makes its race, and the competition whose download it can use.
PARTS = {
    **dict.fromkeys(["folds", "log_loss", "thresholds", "quantiles", "inflation"], ("parts", "moa")),
    **dict.fromkeys(["auc", "calibration", "calibration_table"], ("parts", None)),
    **dict.fromkeys(["blending", "blending_table", "cross_fitted_blend"], ("blending", None)),
    **dict.fromkeys(["fusion", "coco_map"], ("boxes", None)),
    **dict.fromkeys(["tfidf", "products"], ("text", "news")),
    **dict.fromkeys(["tanimoto", "sentences"], ("molecules", "odor")),
    **dict.fromkeys(["resnet", "efficientnet"], ("embedding", "pawpularity")),
    "table_file": ("reading", "moa"),
    "traces": ("reading", "indoor"),
    "series": ("dicom", "fibrosis"),
    "naming": ("helmet", "helmet"),
    **dict.fromkeys(["recording", "listing", "interval", "comparison"], ("ledger", None)),
}
GROUPS = {
    "targets": ["folds", "log_loss", "thresholds", "quantiles", "inflation", "auc", "blending", "fusion"],
    "parts": list(PARTS),
    "commands": list(COMMANDS),
}

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def chosen(kind: str, words: str, known: list[str]) -> list[str]:
    names = words.replace(",", " ").lower().split()
    if strangers := [name for name in names if name not in known]:
        raise unknown(kind, strangers[0], known)
    return names


def scale_of(size: str) -> float:
    if not 0 < (scale := SIZES.get(size.lower()) or float(pd.to_numeric(size, errors="coerce"))) < math.inf:
        raise unknown("size", size, [*SIZES, "0.5"])
    return scale


def lines_of(names: list[str], bench: Bench, session: Session) -> Iterator[Line]:
    for name in (name for name in names if name in PARTS):
        try:
            yield from raced(name, getattr(import_module(f"benchmarks.{PARTS[name][0]}"), name), bench)
        except Exception as error:
            yield unmeasured(name, "", OURS, error)
    yield from session.lines([name for name in COMMANDS if name in names], bench)


def shown(line: Line, before: Line | None) -> str:
    is_new = not before or (line.part, line.inputs) != (before.part, before.inputs)
    heading = f"{line.part}{': ' * bool(line.inputs)}{line.inputs}\n" * is_new
    figures = "{seconds:9.3f} s{cpu_seconds:9.2f} s of CPU{megabytes:8,.0f} MB  "
    return f"{heading}  {line.side:<28}{figures.format(**asdict(line.measure)) if line.measure else ''}{line.note}"


@app.command()
def bench(
    parts: Annotated[str, typer.Option(help=f"Any of: {' '.join([*GROUPS, *PARTS, *COMMANDS])}")] = "",
    sizes: Annotated[str, typer.Option(help="Or any multiple of the real size, such as 0.5.")] = " ".join(SIZES),
    through: Annotated[str, typer.Option(help="For the commands.")] = " ".join(INTERFACES),
    comp: Annotated[str, typer.Option(help="For the commands, and whose download DATA is.")] = "earthquake",
    data: Annotated[Path | None, typer.Option(exists=True, help="A download, in place of generated data.")] = None,
    preset: Annotated[str, typer.Option(help="For the commands.")] = "tiny",
    settings: options.Settings = None,
    limit: Annotated[float, typer.Option(min=1, help="Seconds after which a job is stopped.")] = 600,
) -> None:
    """Time parts and commands. It fails if a job does, or if a peer's result differs from ours."""
    usable = [name for name, (_, own) in PARTS.items() if not data or own == comp] + list(COMMANDS)
    words = chosen("part", parts, [*GROUPS, *PARTS, *COMMANDS])
    names = list(dict.fromkeys(name for word in words for name in GROUPS.get(word, [word]))) or usable
    session = Session(comp, preset, settings or [], chosen("interface", through, INTERFACES))
    if comp not in REAL_ROWS:
        raise unknown("built-in competition", comp, REAL_ROWS)
    config_path(comp, preset)  # refuses an unknown preset
    scales = {size: scale_of(size) for size in sizes.replace(",", " ").split()}
    own = [name for name in names if data and name in usable]
    rounds = [(f"{data}", own, 1.0, data.resolve())] if data else []
    rest = [name for name in names if name not in own]
    rounds += [(f"Generated data, size {size}", rest, scale, None) for size, scale in scales.items()]
    typer.echo(f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}, cores: {cores()}")
    lines: list[Line] = []
    for title, names, scale, download in (one for one in rounds if one[1]):
        typer.echo(f"\n== {title}")
        with tempfile.TemporaryDirectory(prefix="compkit-bench-") as scratch:
            before = None
            for line in lines_of(names, Bench(Path(scratch), scale, download, limit), session):
                typer.echo(shown(line, before))
                lines.append(before := line)
    raise typer.Exit(any(line.failed for line in lines))


if __name__ == "__main__":
    try:
        app(prog_name="python -m benchmarks")
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
