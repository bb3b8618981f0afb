"""What tuning needs that does not need Optuna, and so loads at once."""

from collections.abc import Mapping
from typing import Any, Literal

from toolkit.decisions import Decision
from toolkit.models.base import Model, layers

Sampler = Literal["tpe", "random", "grid"]
DECISION = "decision."


def default_space(model: Model, decision: Decision | None = None) -> dict[str, Any]:
    space = {name: entry for layer in layers(model) for name, entry in getattr(layer, "space", {}).items()}
    return space | {DECISION + name: entry for name, entry in getattr(decision, "space", {}).items()}


def parted(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's settings, and the decision's."""
    of_decision = {name.removeprefix(DECISION): value for name, value in settings.items() if name.startswith(DECISION)}
    return {name: value for name, value in settings.items() if not name.startswith(DECISION)}, of_decision
