"""Running a new bundle once, away from this machine's caches, to see that it works and what it loads."""

import re
import tempfile
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from pipelines.shipping.manifest import SCRIPT
from pipelines.shipping.predicting import failure_in
from pipelines.shipping.processes import run_python
from toolkit.errors import InputError

IMPORT_LINE = re.compile(r"import time:.*\| +(\S+)\s*?\n")
SHOWN = 100


class Trial(NamedTuple):
    loaded: set[str]
    """The modules that it imported, in any of its processes."""
    verdict: str


def try_out(bundle: Path, data: Path, submission: Path) -> Trial:
    with tempfile.TemporaryDirectory(prefix="compkit-") as scratch:
        variables = {"PYTHONPROFILEIMPORTTIME": "1", "HF_HOME": scratch, "HF_HUB_CACHE": scratch}
        ended = run_python([bundle / SCRIPT, f"--data={data}"], variables=variables, folder=Path(scratch))
        if ended.failed:
            raise InputError(
                "The bundle does not work by itself, so it was not kept. If your own code reads a file when it "
                f"predicts, name that in `needed_files`. It said: {failure_in(IMPORT_LINE.sub('', ended.output))}"
            )
        return Trial(set(IMPORT_LINE.findall(ended.output)), compared(Path(scratch, submission.name), submission))


def compared(ours: Path, runs: Path) -> str:
    """A bundle's submission beside its run's, in words."""
    pairs = list(zip_longest(_lines(ours), _lines(runs), fillvalue=""))
    if not (unlike := [pair for pair in pairs if pair[0] != pair[1]]):
        return "Tried in a fresh process, it gives the run's own submission."
    return (
        f"Tried in a fresh process, it DIFFERS from the run's submission in {len(unlike):,} of {len(pairs):,} lines. "
        "Other hardware or threads change last digits, and anything more is a fault. The first:\n"
        f"  bundle: {unlike[0][0][:SHOWN]}\n  run:    {unlike[0][1][:SHOWN]}"
    )


def _lines(path: Path) -> list[str]:
    with pa.input_stream(path) as stream:  # which unpacks a .gz
        return stream.read().decode(errors="replace").splitlines()
