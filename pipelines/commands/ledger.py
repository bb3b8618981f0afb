"""The commands that look back over runs."""

import typer

commands = typer.Typer()
