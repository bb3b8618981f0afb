"""Writes a submission with the models in this folder: python predict.py --data DOWNLOAD [--out FILE]"""

# Every bundle holds this file as predict.py, and later releases call it by these options. It imports no library until
# it has checked what it can, so that a machine which lacks one gets a plain message.

import argparse
import json
import os
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MEND = "Install those in its requirements.txt, or export it with --wheels."


def main() -> None:
    manifest = json.loads((HERE / "bundle.json").read_bytes())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the download's folder or zip")
    parser.add_argument("--out", type=Path, default=Path(manifest["submission"]), help="the file to write")
    parser.add_argument("--workers", type=int, help="processes; 0 predicts in this one")
    options = parser.parse_args()
    if fault := _fault(manifest):
        sys.exit(f"Error: {fault}")
    if others := _other_versions(manifest["libraries"]):
        print(f"Other libraries than the bundle was made with may change its answers: {others}. {MEND}", flush=True)
    sys.dont_write_bytecode = True
    os.environ.update(HF_HUB_OFFLINE="1", PYTHONDONTWRITEBYTECODE="1")
    sys.path.insert(0, str(HERE / "code"))
    print(f"Wrote {_predict(options):,} rows to {options.out}.")
    if manifest["demo"]:
        print("DEMO: this bundle was trained on generated data. Its answers say nothing about the real competition.")


def _fault(manifest: dict[str, Any]) -> str:
    for name, size in manifest["files"].items():
        if not (HERE / name).is_file() or (HERE / name).stat().st_size != size:
            return f"the bundle's {name} is missing or changed. Copy it whole (to Kaggle, with --dir-mode zip)."
    python = "{}.{}".format(*sys.version_info)
    if manifest["same_python"] and python != manifest["python"]:
        return f"the bundle's models hold bytecode for Python {manifest['python']}, and this is {python}. Use that one."
    return ""


def _other_versions(libraries: dict[str, str]) -> str:
    found = {name: next((one.version for one in metadata.distributions(name=name)), "absent") for name in libraries}
    return ", ".join(f"{name} {found[name]} (was {was})" for name, was in libraries.items() if found[name] != was)


def _predict(options: argparse.Namespace) -> int:
    from toolkit.errors import InputError

    try:
        from pipelines.shipping.predictor import PLACE
        from toolkit.portable import read_portable

        return read_portable(HERE / PLACE, HERE).write(HERE, options.data, options.out, options.workers)
    except ModuleNotFoundError as error:
        sys.exit(f"Error: the bundle needs {error.name}, which is not among this Python's libraries. {MEND}")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
