"""The `compkit` command."""

import sys

import typer

from pipelines.commands import ledger, reporting, shipping, solving, starting
from toolkit.errors import InputError

app = typer.Typer(
    help="Valid submissions for Kaggle-style competitions, with a CV score that can be believed.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for subject in (solving, starting, reporting, ledger, shipping):
    app.add_typer(subject.commands)


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Finished folds are kept: mend that, and run the same command again.")
