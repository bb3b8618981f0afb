"""What a model's settings say that it reads."""

from toolkit.models.base import Model, layers


def named_columns(model: Model) -> list[str]:
    """The columns and patterns that a model, those within it and their feature steps ask for."""
    parts = [part for layer in layers(model) for part in (layer, *getattr(layer, "features", ()))]
    return [name for part in parts for name in getattr(part, "columns", ())]
