"""How each competition is solved, and the stages that all share, such as `run`, `tune` and `check`."""

from importlib import import_module
from typing import Any

_HOMES = {
    "run": "running",
    "check": "checking",
    "tune": "tuning",
    "fit_table": "table.frames",
    "report": "rebuilding",
    "rows_to_label": "labelling",
    "init": "table.starting",
    "export": "shipping.exporting",
    "predict": "shipping.predicting",
    "download": "shipping.downloading",
    "submit": "shipping.submitting",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pipelines' has no attribute {name!r}")
    return getattr(import_module(f"pipelines.{_HOMES[name]}"), name)
