"""The command that starts a competition of your own."""

import shlex
from typing import Annotated

import typer

from pipelines.commands import options

commands = typer.Typer()


@commands.command()
def init(
    name: Annotated[str, typer.Argument(help="What to call the config: NAME.yaml.")],
    data: Annotated[str, typer.Option(help="The download's folder or zip.")],
    metric: Annotated[str | None, typer.Option(help="Such as auc or rmse.")] = None,
    target: options.Target = None,
    key: options.Id = None,
    group: options.Group = None,
    time: options.Time = None,
    python: Annotated[
        bool, typer.Option("--python", help="Also write NAME.py: your own features, model and metric.")
    ] = False,
    settings: options.Settings = None,
) -> None:
    """Write what a table competition's download says about it, as a config to edit and run."""
    from pipelines.table import starting

    changes = options.changes(settings, metric, target=target, id=key, group=group, time=time)
    paths = starting.init(name, data, python=python, settings=changes)
    command = shlex.join(["compkit", "run", str(paths[0]), "--data", data])
    first = "Look it over" if "metric" in changes else "Fill in its metric"
    typer.echo(f"Wrote {' and '.join(map(str, paths))}. {first}, and then run:\n  {command}")
