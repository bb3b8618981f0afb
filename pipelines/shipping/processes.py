"""Running another Python program: a bundle, pip or Kaggle's client."""

import io
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Ended(NamedTuple):
    failed: bool
    output: str


def run_python(
    arguments: Sequence[object],
    show: Callable[[str], object] = len,
    variables: Mapping[str, str] = {},
    folder: Path | None = None,
) -> Ended:
    """`show` gets each line as it comes, with its ending. No file in the current folder can stand in for a library."""
    command = [sys.executable, "-P", "-u", *map(str, arguments)]
    environment, lines = {**os.environ, "PYTHONIOENCODING": "utf-8", **variables}, []
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=environment, **streams) as process:  # type: ignore[call-overload]
        for line in io.TextIOWrapper(process.stdout, "utf-8", "replace", newline=""):
            lines.append(line)
            show(line)
    return Ended(process.returncode != 0, "".join(lines))
