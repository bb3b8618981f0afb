"""The commands that look back over runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipelines.commands import options

if TYPE_CHECKING:
    from pipelines.ledger import Entry

commands = typer.Typer()

Run = Annotated[
    str, typer.Argument(help="A name from `compkit leaderboard`, such as moa/12, or an OUT for its latest.")
]
RunOrModel = Annotated[str, typer.Argument(help="A run, such as moa/12, or one of its models: moa/12:lightgbm.")]


@commands.command()
def leaderboard(
    outs: Annotated[list[str] | None, typer.Argument(help="OUTs, or folders of them. [default: runs]")] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write it to this file.")] = None,
) -> None:
    """List every run, with its score and what it changed."""
    from pipelines.console import Terminal
    from pipelines.ledger import ranking

    frame, terminal = ranking.leaderboard(*outs or ()), Terminal()
    if csv:
        ranking.save_csv(frame, csv)
    for part in ranking.shown(frame):
        if isinstance(part, str):
            terminal.say(f"{part}\n")
        else:
            terminal.table(part)


@commands.command(context_settings={"ignore_unknown_options": True})  # a negative score is no option
def public(
    run: Run,
    score: Annotated[float | None, typer.Argument(help="As the public leaderboard shows it.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the score that it has.")] = False,
) -> None:
    """Record a run's public score, and see how CV tracks the board."""
    from pipelines import ledger
    from pipelines.console import Terminal
    from pipelines.ledger.ranking import tracking_beside

    if forget == (score is not None):
        raise typer.BadParameter("Give either a score or --forget.")
    entry, terminal = ledger.record_public(run, score), Terminal()
    terminal.say(f"{entry.name} has {'no public score' if forget else f'the public score {score}'}.")
    if words := tracking_beside(entry):
        terminal.say(words)


@commands.command()
def compare(
    first: RunOrModel, second: RunOrModel, metric: options.MetricOption = None, data: options.Moved = None
) -> None:
    """Say whether two runs differ by more than noise."""
    from pipelines import ledger
    from pipelines.console import Terminal
    from pipelines.summary import number

    found, terminal = ledger.compare(first, second, metric=metric, data=data), Terminal()
    for name, score in zip(found.names, found.scores, strict=True):
        terminal.say(f"{name}: CV {found.metric} {number(score)}")
    for line in found.verdict.splitlines():
        terminal.say(line, "bold")
    for note in found.notes:
        terminal.say(note, "yellow")


@commands.command()
def blend(
    runs: Annotated[list[str], typer.Argument(help="Runs on the same folds, such as moa/3 5 8:lightgbm.")],
    out: Annotated[str | None, typer.Option(help="The OUT whose ledger gets it. [default: the first run's]")] = None,
    settings: options.Settings = None,
    data: options.Moved = None,
) -> None:
    """Blend the models of several runs into a new submission, with no training."""
    from pipelines import ledger

    _announce(ledger.blend(*runs, out=out, data=data, settings=options.changes(settings)))


@commands.command("export-oof")
def export_oof(
    run: RunOrModel,
    folder: Annotated[str, typer.Argument(help="Where to write the files.")],
    parquet: Annotated[bool, typer.Option("--parquet", help="Rather than CSV.")] = False,
) -> None:
    """Write a run's folds and predictions by id, for a teammate or another tool."""
    from pipelines import ledger

    typer.echo("\n".join(map(str, ledger.export_oof(run, folder, parquet=parquet))))


@commands.command("import-oof")
def import_oof(
    run: Annotated[str, typer.Argument(help="A run on the same data and folds.")],
    oof: Annotated[str, typer.Argument(help="Out-of-fold predictions by id, as CSV or Parquet.")],
    test: Annotated[str, typer.Argument(help="The same model's test predictions.")],
    folds: Annotated[str | None, typer.Option(help="The folds that it used, if OOF has no column `fold`.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call the model. [default: as its file]")] = None,
    data: options.Moved = None,
) -> None:
    """Add someone else's model to the ledger, to compare and blend."""
    from pipelines import ledger

    _announce(ledger.import_oof(run, oof, test, folds=folds, name=name, data=data))


@commands.command()
def prune(
    runs: Annotated[list[str], typer.Argument(help="The runs to remove or, with --keep, OUTs.")],
    keep: Annotated[
        int | None, typer.Option(min=1, help="Keep this many of the best, the latest, and any with a public score.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove old runs, and the cached fits that only they used."""
    from pipelines.ledger import pruning

    if not (doomed := pruning.removable(pruning.all_but_best(*runs, keep=keep) if keep else runs)):
        return typer.echo("There is nothing to prune.")
    names = ", ".join(entry.name for entry in doomed)
    if not yes:
        typer.confirm(f"Remove {names}, with their submissions, for good?", abort=True)
    pruning.prune(*doomed)
    return typer.echo(f"Removed {names}.")


def _announce(entry: "Entry") -> None:
    from dataclasses import replace

    from pipelines.console import Terminal

    terminal = Terminal()
    terminal.say(f"In the ledger as {entry.name}.")
    terminal.results(replace(entry.summary, files=[str(entry.submission)]))
