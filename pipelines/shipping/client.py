"""Kaggle's official client, run as a program: importing it would log in, and we never see a key."""

import os
import re
import sys
import time
from importlib import util
from typing import NamedTuple

from pipelines.shipping.processes import Ended, run_python
from toolkit.errors import InputError

SECRET_VARIABLES = ("KAGGLE_KEY", "KAGGLE_API_TOKEN")
SECRETS = re.compile(r"(?<=Bearer )\S+|(?<=Basic )\S+|KGAT_\w+|(?<=\S\?)\S+=\S+")
"""Tokens, and the queries of addresses, since a file's is signed."""
DISCREET = {"VERBOSE": "false"}
"""Or the client prints each request with its credentials."""
FIRST_PAUSE, LONGEST_PAUSE = 5, 60


class Scoring(NamedTuple):
    status: str
    """PENDING, COMPLETE or ERROR."""
    score: float | None = None
    error: str = ""


def fetch(slug: str, folder: str, quiet: bool) -> None:
    _check(slug, _call("competitions", "download", slug, f"--path={folder}", "--unzip", shows_progress=not quiet))


def send(slug: str, file: str, message: str, notebook: tuple[str, int] | None) -> tuple[str, str]:
    """Spends a submission. Gives Kaggle's reference for it, and what the client says of those that are left."""
    code = [f"--kernel={notebook[0]}", f"--version={notebook[1]}"] if notebook else []
    output = _check(slug, _call("competitions", "submit", slug, f"--file={file}", f"--message={message}", *code))
    if not (reference := _field("Submission ref", output)):
        raise InputError(f"Kaggle gave no reference for it. Look on its site before you try again: {output}")
    return reference, "".join(re.findall(r"\d+ submissions remaining today\.", output))


def scoring_of(slug: str, reference: str, wait: float) -> Scoring:
    """Asks until the submission is scored, or for `wait` seconds."""
    end, pause = time.monotonic() + wait, FIRST_PAUSE
    while (scoring := _scoring(slug, reference)).status == "PENDING" and (left := end - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_PAUSE)
    return scoring


def _scoring(slug: str, reference: str) -> Scoring:
    ended = _call("competitions", "submission", reference)
    if ended.failed and _is_unknown(ended.output):  # a new submission takes a moment to appear
        return Scoring("PENDING")
    output = _check(slug, ended)
    score = _field("Public Score", output)
    return Scoring(_field("Status", output) or "PENDING", float(score) if score else None, _field("Error", output))


def _field(name: str, output: str) -> str:
    return found[1].strip() if (found := re.search(rf"(?:^|(?<=\r)){name}:(.*)", output, re.MULTILINE)) else ""


def _call(*arguments: str, shows_progress: bool = False) -> Ended:
    def show(line: str) -> None:
        if shows_progress and "B/s" in line:
            sys.stderr.write(_without_secrets(line))

    if not util.find_spec("kaggle"):
        raise ModuleNotFoundError("No module named 'kaggle'", name="kaggle")
    failed, output = run_python(["-m", "kaggle", "--no-warn", *arguments], show, DISCREET)
    return Ended(failed, _without_secrets(output))


def _without_secrets(text: str) -> str:
    for secret in filter(None, map(os.environ.get, SECRET_VARIABLES)):
        text = text.replace(secret, "[hidden]")
    return SECRETS.sub("[hidden]", text)


def _is_unknown(output: str) -> bool:
    return "404 Client Error" in output or "The resource was not found" in output


def _check(slug: str, ended: Ended) -> str:
    """The client's output, or its failure in our words. It ends with 0 when it is interrupted."""
    output = ended.output.strip()
    if not ended.failed and "User cancelled operation" not in output:
        return output
    if "Authentication required" in output:
        raise InputError(
            "Kaggle has no credentials from you, or refused them. Run `kaggle auth login`, or set KAGGLE_API_TOKEN "
            "to a token from https://www.kaggle.com/settings/api."
        )
    if "accept its rules" in output:
        raise InputError(
            f"Kaggle refused access to {slug}. Accept its rules at https://www.kaggle.com/competitions/{slug}/rules, "
            "and run this again."
        )
    if "The resource was not found" in output:
        raise InputError(f"Kaggle has no competition {slug!r}. Give the end of its address, or see `compkit list`.")
    raise InputError(f"Kaggle's client failed: {output.rpartition(chr(13))[2][-600:].strip()}")
