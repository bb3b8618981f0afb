"""The `predict` command. It runs the bundle's own code, so it needs to know almost nothing of its release."""

import re
from pathlib import Path

from pipelines.shipping.manifest import SCRIPT, USUAL_FOLDER, Manifest
from pipelines.shipping.processes import run_python
from toolkit.errors import InputError


def predict(
    bundle: str | Path,
    data: str | Path,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    quiet: bool = False,
) -> Path:
    """Write the submission for the download `data` into the file or folder `out`, and give its path."""
    bundle, path = Path(bundle).expanduser().absolute(), Path(out or "").expanduser()
    bundle = bundle / USUAL_FOLDER if (bundle / USUAL_FOLDER).is_dir() else bundle
    name = Manifest.load(bundle).submission
    path = path / name if path.is_dir() or not path.suffix else path
    options = [f"--data={data}", f"--out={path}", *([] if workers is None else [f"--workers={workers}"])]
    ended = run_python([bundle / SCRIPT, *options])
    if ended.failed:
        raise InputError(failure_in(ended.output))
    if not quiet:
        print(ended.output, end="")
    return path


def failure_in(output: str) -> str:
    """A bundle's own message, with whatever it said before that."""
    before, *message = re.split("^Error: ", output, maxsplit=1, flags=re.MULTILINE)
    return f"{message[0] if message else 'the bundle failed:'}\n{before}".replace("\n\n", "\n").strip()
