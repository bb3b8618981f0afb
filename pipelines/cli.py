"""The `compkit` command. It imports the rest only once it knows what is wanted, so that `--help` is instant."""

import sys
import time
from typing import Annotated

import typer

from toolkit.errors import InputError

STARTED = time.monotonic()
app = typer.Typer(
    help="Valid submissions for Kaggle-style competitions, with a CV score that can be believed.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Competition = Annotated[str, typer.Argument(help="A name from `compkit list`, or a config or recipe file.")]
DataOption = Annotated[
    str | None, typer.Option(help="The download's folder or zip. [default: data/COMP, or demo data]")
]
Out = Annotated[str | None, typer.Option(help="The folder for results and the cache. [default: runs/COMP]")]
Budget = Annotated[float | None, typer.Option(min=1, help="Seconds for the whole command.")]
Preset = Annotated[str | None, typer.Option(help="Such as report or tiny. [default: default]")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", help="key=value, such as folds.count=10. May be repeated.")
]


@app.command()
def run(
    competition: Competition,
    data: DataOption = None,
    out: Out = None,
    budget: Budget = None,
    preset: Preset = None,
    settings: Settings = None,
) -> None:
    """Fit, blend and write a submission."""
    from pipelines import presets, running

    changes = presets.parse_settings(settings or [])
    running.run(competition, data, out, budget=budget, preset=preset, settings=changes, started=STARTED)


@app.command()
def tune(
    competition: Competition,
    data: DataOption = None,
    out: Out = None,
    model: Annotated[str | None, typer.Option(help="A model's name in the config.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="In all, counting earlier calls. [default: 30]")] = None,
    budget: Budget = None,
    nested: Annotated[bool, typer.Option("--nested", help="Also measure the optimism, by nested CV.")] = False,
    preset: Preset = None,
    settings: Settings = None,
) -> None:
    """Tune one model with Optuna. The next run uses the winner."""
    from pipelines import presets, tuning

    changes = presets.parse_settings(settings or [])
    search = {"model": model, "trials": trials, "nested": nested}
    tuning.tune(competition, data, out, budget=budget, preset=preset, settings=changes, started=STARTED, **search)  # type: ignore[arg-type]


@app.command()
def check(
    file: Annotated[str, typer.Argument(help="The submission.")],
    competition: Annotated[str | None, typer.Option("--comp", help="Check by this competition's own rules.")] = None,
    data: Annotated[str | None, typer.Option(help="Its download. [default: data/COMP]")] = None,
    sample: Annotated[str | None, typer.Option(help="Or check against any sample submission.")] = None,
) -> None:
    """Refuse a submission that the platform would."""
    from pipelines import checking

    typer.echo(f"{file} is valid: {checking.check(file, competition, data, sample):,} rows.")


@app.command("list")
def list_competitions() -> None:
    """Show the built-in competitions and their presets."""
    from importlib import import_module

    from pipelines.presets import presets

    for name, names in presets().items():
        typer.echo(f"{name:<14}{import_module(f'competitions.{name}').__doc__}\n{'':<14}presets: {', '.join(names)}")


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Finished folds are kept: mend that, and run the same command again.")
