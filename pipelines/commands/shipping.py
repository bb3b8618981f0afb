"""The commands between a run and a leaderboard."""

from typing import Annotated, Any

import typer

from pipelines.commands import options

commands = typer.Typer()

Slug = Annotated[str | None, typer.Option(help="For a competition of your own: its name in Kaggle's address.")]


@commands.command()
def download(
    competition: Annotated[str, typer.Argument(help="A name from `compkit list`, a config, or any Kaggle slug.")],
    data: Annotated[str | None, typer.Option(help="The folder to fill. [default: data/COMP]")] = None,
    slug: Slug = None,
) -> None:
    """Fetch a competition's data from Kaggle, or say which files to put where."""
    from pipelines.shipping import downloading

    downloading.download(competition, data, slug=slug)


@commands.command()
def export(
    run: Annotated[str, typer.Argument(help="A run's OUT, such as runs/moa.")],
    out: Annotated[str | None, typer.Option(help="The bundle's folder. [default: RUN/bundle]")] = None,
    data: options.Moved = None,
    wheels: Annotated[
        str | None, typer.Option(metavar="PYTHON", help="Add the libraries, as Linux wheels for this Python: 3.12.")
    ] = None,
    owner: Annotated[str | None, typer.Option(help="Your Kaggle username. [default: $KAGGLE_USERNAME]")] = None,
    slug: Slug = None,
    gpu: Annotated[bool | None, typer.Option(help="For the notebook. [default: if it has nets and you a GPU]")] = None,
    trial: Annotated[bool, typer.Option(help="Run the bundle once, and compare its submission.")] = True,
) -> None:
    """Write a run as a bundle that predicts offline, with its Kaggle notebook."""
    from pipelines.shipping import exporting

    exporting.export(run, out, data=data, wheels=wheels, owner=owner, slug=slug, gpu=gpu, trial=trial)


@commands.command()
def predict(
    bundle: Annotated[str, typer.Argument(help="A folder from `compkit export`. It is code: trust its maker.")],
    data: Annotated[str, typer.Option(help="The download's folder or zip. It needs no training files.")],
    out: Annotated[str | None, typer.Option(help="The file or folder to write. [default: submission.csv]")] = None,
    workers: Annotated[int | None, typer.Option(min=0, help="Each holds one model. [default: the run's]")] = None,
) -> None:
    """Write a submission for any test set with a bundle."""
    from pipelines.shipping import predicting

    predicting.predict(bundle, data, out, workers=workers)


@commands.command()
def submit(
    run: Annotated[str, typer.Argument(help="A run, such as runs/moa or moa/3, or a submission file.")],
    message: Annotated[str | None, typer.Option("--message", "-m", help="[default: the run and its CV score]")] = None,
    competition: Annotated[str | None, typer.Option("--comp", help="For a file that is not a run's.")] = None,
    data: options.Moved = None,
    slug: Slug = None,
    notebook: Annotated[str | None, typer.Option(help="OWNER/NAME. [default: the one that export wrote]")] = None,
    version: Annotated[int | None, typer.Option(min=1, help="The notebook's version, for a code competition.")] = None,
    wait: Annotated[float | None, typer.Option(min=0, help="Seconds to wait for the score. [default: 120]")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending a submission.")] = False,
) -> None:
    """Check a submission, send it to Kaggle, and record its public score."""
    from pipelines.shipping import submitting

    target: dict[str, Any] = {"competition": competition, "data": data, "slug": slug, "notebook": notebook}
    submitting.submit(run, message, version=version, wait=submitting.WAIT if wait is None else wait, yes=yes, **target)
