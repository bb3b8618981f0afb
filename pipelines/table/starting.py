"""The `init` command: what was inferred from a download, as a short config to edit."""

import json
import re
import shlex
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from competitions.table.competition import Table
from competitions.table.description import Join
from pipelines.presets import YAML_SUFFIXES, Loader
from pipelines.table.settling import described
from pipelines.workspace import open_workspace
from toolkit.errors import InputError, listing
from toolkit.reading.dates import ORDERS
from toolkit.settings import create

COMMENT_COLUMN, NAMES_SHOWN = 36, 6


def init(
    name: str | Path, data: str | Path, *, python: bool = False, settings: Mapping[str, Any] | None = None
) -> list[Path]:
    """Write NAME.yaml and, with `python`, NAME.py beside it. Gives their paths."""
    config = Path(name if str(name).lower().endswith(YAML_SUFFIXES) else f"{name}.yaml").expanduser()
    paths = [config, config.with_suffix(".py")] if python else [config]
    if taken := [path for path in paths if path.exists() or path.is_symlink()]:
        raise InputError(f"{taken[0]} exists already. Choose another name, or move that file away.")
    if others := [key for key in settings or {} if key.partition(".")[0] not in ("data", "metric")]:
        raise InputError(f"init takes only the settings under data. Add {others[0]} to the config that it writes.")
    command = shlex.join(["compkit", "run", config.name, "--data", str(data)])
    lines = [f"# Run with: {_printable(command)}", *_inferred(data, settings or {}), *_own_lines(paths[1:])]
    texts = "\n".join(lines) + "\n", Path(__file__).with_name("example.py").read_text(encoding="utf-8")
    config.parent.mkdir(parents=True, exist_ok=True)
    for path, text in zip(paths, texts, strict=False):
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    return paths


def _inferred(data: str | Path, settings: Mapping[str, Any]) -> list[str]:
    """The rows are read too, so that what a run would refuse shows now."""
    with (
        tempfile.TemporaryDirectory(prefix="compkit-") as out,
        open_workspace("table", data, out, None, settings) as space,
    ):
        table, given, choice = described(space), create(Table, space.config.data), space.config.metric
        table.check_download(space.download, table.test(space.download, table.task(space.download)))
    metric = choice and (choice.model_dump() if choice.settings else choice.use)
    return ["competition: table", _line("metric", metric, "such as auc, f1, rmse or mae"), *_data_lines(table, given)]


def _data_lines(table: Table, given: Table) -> list[str]:
    """What follows from the metric stays a comment, so that it follows a new metric too."""
    # A group that the config names is learnt from only if it has a type there, as an inferred one has.
    typed = {name: kind for name, kind in table.columns.items() if kind in ORDERS or name == table.group}
    files = {name: getattr(table, name) for name in ("train_file", "labels_file", "test_file", "sample_file")}
    rarer = "weight", "positive", "clipped", "gaps", "sample_id"
    others = {name: value for name in rarer if (value := getattr(given, name))}
    return [
        "",
        "data:",
        *(_line(f"  {name}", file) for name, file in files.items() if file or getattr(given, name) == ""),
        _line("  id", table.keys, "with none, rows are answered in their order"),
        _line("  target", table.targets),
        _line("  time", table.time or False, "a column: folds run forward in it"),
        _line("  group", table.group or False, "a column: rows that share its value share a fold"),
        _line(f"  {'' if given.kind else '# '}kind", table.kind, "regression, classification or multilabel"),
        _line(f"  {'' if given.submit else '# '}submit", table.submit, "numbers, labels, probabilities or top"),
        *(_line(f"  {name}", value) for name, value in others.items()),
        _line("  drop", table.drop, "columns to leave out"),
        _line("  columns", typed | given.columns, "number, integer, text, category, date, day first or month first"),
        *_inferred_types(table),
        _line("  joins", None if table.joins else [], "side tables"),
        *(f"    - {_flow(_brief(join))}" for join in table.joins or []),
        *(f"  # Unused ({why}): {listing(names, NAMES_SHOWN)}" for why, names in (table.unused or {}).items()),
    ]


def _inferred_types(table: Table) -> list[str]:
    kinds = dict.fromkeys(kind for kind in table.columns.values() if kind not in ORDERS)
    names = {kind: [name for name, own in table.columns.items() if own == kind] for kind in kinds}
    return [f"  #   read as {kind}: {listing(names[kind], NAMES_SHOWN)}" for kind in kinds]


def _own_lines(code: list[Path]) -> list[str]:
    steps = [f"{file.name}:MyFeatures" for file in code]
    models = {"mine": {"use": f"{code[0].name}:MyModel", "features": "own"}} if code else {}
    metrics = [{"use": f"{file.name}:my_metric", "greater_is_better": False} for file in code]
    return [
        "",
        "features:",
        _line("  own", steps, "steps that run before the automatic features"),
        _line("models", models, "these join the portfolio"),
        *(f"# To score by your own metric, write `metric: {_flow(metric)}` above." for metric in metrics),
    ]


def _brief(join: Join) -> dict[str, Any]:
    return {name: value for name, value in asdict(join).items() if value}


def _line(key: str, value: Any, comment: str = "") -> str:
    setting = f"{key}:" if value is None else f"{key}: {'off' if value is False else _flow(value)}"
    return f"{setting:<{COMMENT_COLUMN}}  # {comment}" if comment else setting


def _flow(value: Any) -> str:
    """YAML on one line. A name is quoted unless it would be read back as itself."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"[A-Za-z]([\w./@ -]|:\w)*", value) and yaml.load(value, Loader) == value:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=float("inf")).strip()


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)
