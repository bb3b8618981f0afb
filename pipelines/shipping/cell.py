"""The one cell of a bundle's notebook. On submission it runs again, with the hidden test set in place."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DATASET, COMPETITION = "<dataset>", "<competition>"
INPUT = Path("/kaggle/input")


def mounted(what: str, name: str, others: tuple[Path, ...] = ()) -> Path:
    """Recent notebooks keep their inputs a level or two deeper than older ones."""
    folders = [found for above in ("competitions/", "datasets/*/", "") for found in INPUT.glob(above + (name or "*"))]
    for folder in folders:
        if folder not in others and folder.name not in ("competitions", "datasets"):
            return folder
    raise FileNotFoundError(f"Add {what} {name} to this notebook's inputs.")


def python(*arguments: object, **variables: str) -> None:
    """A fresh process, since this one may have loaded other versions of the libraries."""
    command = [sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    print(ended.stdout, ended.stderr)
    ended.check_returncode()


if __name__ == "__main__":
    bundle = mounted("the dataset", DATASET)
    data = mounted("the competition's data", COMPETITION, others=(bundle,))
    with tempfile.TemporaryDirectory() as scratch:
        libraries = str(Path(scratch, "site-packages"))  # by this name, compkit tells a library from a user's code
        if wheels := sorted(bundle.glob("wheels/*.whl")):
            print("Installing the bundle's wheels, which must be for Python {}.{}.".format(*sys.version_info))
            python("-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", libraries, *wheels)
        path = os.pathsep.join(filter(None, [libraries, os.environ.get("PYTHONPATH")]))
        python(bundle / "predict.py", "--data", data, PYTHONPATH=path)
