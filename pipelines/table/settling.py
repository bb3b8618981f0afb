"""Writing what a download says about its competition into the config."""

from dataclasses import asdict, replace
from typing import Any

from competitions.table.competition import Table
from pipelines.config import Choice
from pipelines.workspace import Workspace
from toolkit.errors import InputError


def settle(space: Workspace) -> dict[str, Any]:
    """The config's `data`, with every inference written out, and its `metric`."""
    if not (space.config.metric or space.demo):
        raise InputError("Say how the competition is scored, as in --metric auc or --metric rmse (METRIC= with make).")
    return {"data": settings_of(described(space)), "metric": space.config.metric or Choice(use=Table.metric)}


def described(space: Workspace) -> Table:
    """With no metric, the kind of task follows from the target and the sample alone."""
    table, choice = space.assembly.competition, space.config.metric
    if not isinstance(table, Table):
        raise InputError("This pipeline is for `competition: table`, or a subclass of its Table.")
    if choice and choice.settings.get("takes") == "labels":
        table = replace(table, submit=table.submit or "labels")
    return table.settled(space.download, space.assembly.metric if choice or space.demo else None)


def settings_of(table: Table) -> dict[str, Any]:
    """Those that differ from the defaults."""
    defaults = asdict(Table())
    return {name: value for name, value in asdict(table).items() if value != defaults.get(name)}
