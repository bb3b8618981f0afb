"""Checking any submission file."""

import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import config_path
from pipelines.workspace import usual_data
from toolkit.errors import InputError
from toolkit.reading.download import Download
from toolkit.reading.tables import read_table
from toolkit.settings import at
from toolkit.submissions import check_submission


def check(
    file: str | Path,
    competition: str | Path | None = None,
    data: str | Path | None = None,
    sample: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> int:
    """Refuse a file that breaks a competition's rules, or that does not fit a sample. Gives its number of rows."""
    if sample:
        return check_submission(Path(file), read_table(Path(sample), exact=True))
    if not competition:
        raise InputError("Say what to check against: --comp NAME with --data DOWNLOAD, or --sample FILE.")
    assembly = Assembly(Config.load(path := config_path(str(competition), None), settings or {}))
    name = assembly.config.name_at(path)
    with tempfile.TemporaryDirectory(prefix="compkit-") as scratch:
        download = Download.open(data or usual_data(name) or Path("data", name), Path(scratch))
        rules = assembly.competition.settled(download, assembly.metric if assembly.config.metric else None)
        task = rules.task(download)
        is_guess = rules is not assembly.competition and not assembly.config.metric
        with at("With no --metric, the sample suggests the rules") if is_guess else nullcontext():
            return rules.check(Path(file), download, task)
