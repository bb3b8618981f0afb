"""The commands that fit models, and those that a first run needs."""

from typing import Annotated, Any

import typer

from pipelines.commands import options

commands = typer.Typer()


@commands.command()
def run(
    competition: options.Competition,
    data: options.DataOption = None,
    out: options.Out = None,
    budget: options.Budget = None,
    preset: options.Preset = None,
    settings: options.Settings = None,
    metric: options.MetricOption = None,
    target: options.Target = None,
    key: options.Id = None,
    group: options.Group = None,
    time: options.Time = None,
    cluster: options.Cluster = None,
) -> None:
    """Fit, blend and write a submission."""
    from pipelines import running

    changes = options.changes(settings, metric, cluster, target=target, id=key, group=group, time=time)
    running.run(competition, data, out, budget=budget, preset=preset, settings=changes, started=options.STARTED)


@commands.command()
def tune(
    competition: options.Competition,
    data: options.DataOption = None,
    out: options.Out = None,
    model: Annotated[str | None, typer.Option(help="A model's name in the config.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="In all, counting earlier calls. [default: 30]")] = None,
    budget: options.Budget = None,
    nested: Annotated[bool, typer.Option("--nested", help="Also measure the optimism, by nested CV.")] = False,
    preset: options.Preset = None,
    settings: options.Settings = None,
    metric: options.MetricOption = None,
    target: options.Target = None,
    key: options.Id = None,
    group: options.Group = None,
    time: options.Time = None,
    cluster: options.Cluster = None,
) -> None:
    """Tune one model with Optuna. The next run uses the winner."""
    from pipelines import tuning

    changes = options.changes(settings, metric, cluster, target=target, id=key, group=group, time=time)
    search: dict[str, Any] = {"model": model, "trials": trials, "nested": nested, "started": options.STARTED}
    tuning.tune(competition, data, out, budget=budget, preset=preset, settings=changes, **search)


@commands.command()
def check(
    file: Annotated[str, typer.Argument(help="The submission.")],
    competition: Annotated[str | None, typer.Option("--comp", help="Check by this competition's own rules.")] = None,
    data: Annotated[str | None, typer.Option(help="Its download. [default: data/COMP]")] = None,
    sample: Annotated[str | None, typer.Option(help="Or check against any sample submission.")] = None,
    settings: options.Settings = None,
    metric: options.MetricOption = None,
    target: options.Target = None,
    key: options.Id = None,
) -> None:
    """Refuse a submission that the platform would."""
    from pipelines import checking

    rows = checking.check(file, competition, data, sample, options.changes(settings, metric, target=target, id=key))
    typer.echo(f"{file} is valid: {rows:,} rows.")


@commands.command("list")
def list_competitions() -> None:
    """Show the built-in competitions and their presets."""
    from importlib import import_module

    from pipelines.presets import presets

    for name, names in presets().items():
        typer.echo(f"{name:<14}{import_module(f'competitions.{name}').__doc__}\n{'':<14}presets: {', '.join(names)}")
