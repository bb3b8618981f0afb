"""The options that several commands share."""

import time
from collections.abc import Iterable
from typing import Annotated, Any

import typer

STARTED = time.monotonic()

Competition = Annotated[str, typer.Argument(help="A name from `compkit list`, or a config or recipe file.")]
DataOption = Annotated[
    str | None, typer.Option(help="The download's folder or zip. [default: data/COMP, or demo data]")
]
Moved = Annotated[str | None, typer.Option(help="The download, if it has moved since the run.")]
Out = Annotated[str | None, typer.Option(help="The folder for results and the cache. [default: runs/COMP]")]
Budget = Annotated[float | None, typer.Option(min=1, help="Seconds for the whole command.")]
Preset = Annotated[str | None, typer.Option(help="Such as report or tiny. [default: default]")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", help="key=value, such as folds.count=10. May be repeated.")
]
Cluster = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to fit the folds on its workers.")]
MetricOption = Annotated[str | None, typer.Option(help="Such as auc or rmse. [default: the competition's]")]
Target = Annotated[list[str] | None, typer.Option(help="For table: a column to predict. May be repeated.")]
Id = Annotated[list[str] | None, typer.Option("--id", help="For table: a column that names a row. May be repeated.")]
Group = Annotated[str | None, typer.Option(help="For table: a column whose groups must stay in one fold.")]
Time = Annotated[str | None, typer.Option("--time", help="For table: the time column, where the test rows come later.")]


def changes(settings: Iterable[str] | None, metric: str | None = None, cluster: str | None = None, **data: Any) -> dict:
    """`--set` and the flags that are short for it, as dotted settings. `data` holds those under `data:`."""
    from pipelines.presets import parse_settings

    flags = {"metric": metric, "cluster": cluster} | {f"data.{name}": value for name, value in data.items()}
    return {key: value for key, value in flags.items() if value} | parse_settings(settings or [])
