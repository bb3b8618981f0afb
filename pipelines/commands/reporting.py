"""The command that rebuilds a report."""

from typing import Annotated

import typer

from pipelines.commands import options

commands = typer.Typer()


@commands.command()
def report(
    out: Annotated[str | None, typer.Argument(help="A run's folder. [default: the latest under runs/]")] = None,
    data: options.Moved = None,
    budget: Annotated[float, typer.Option(min=1, help="Seconds for the analyses that fit models.")] = 120,
    storage: Annotated[str | None, typer.Option(help="The `tune.storage` of its studies, if they had one.")] = None,
) -> None:
    """Rebuild a run's report, with the slower analyses."""
    from pipelines import rebuilding

    rebuilding.report(out, data, budget=budget, storage=storage)
