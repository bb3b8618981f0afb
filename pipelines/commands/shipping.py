"""The commands between a run and a leaderboard."""

import typer

commands = typer.Typer()
