"""The command that starts a competition of your own."""

import typer

commands = typer.Typer()
