"""The `compkit` command."""

import sys

import typer

from pipelines.commands import ledger, reporting, shipping, solving, starting
from toolkit.errors import InputError
from toolkit.extras import naming_extras

INTERRUPTED = 130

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
        with naming_extras():
            app()
    except (InputError, ModuleNotFoundError) as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error}. Finished work is kept: mend that, and run the same command again.")
    except SystemExit as end:
        if end.code == INTERRUPTED:  # as Typer passes on Ctrl-C
            print("\nStopped. Finished work is kept, and the same command goes on from it.", file=sys.stderr)
        raise
