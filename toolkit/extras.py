"""How to install an optional library that is missing, going by this package's own metadata."""

import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata

PACKAGE = "compkit"
REQUIREMENT = re.compile(r'(?P<whole>(?P<name>[\w.-]+)(?:\[(?P<within>.*)\])?.*); extra == "(?P<extra>.+)"')


@contextmanager
def naming_extras() -> Iterator[None]:
    """Within this block, a failed import of an optional library says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        if advice := install_advice(error):
            error.msg = f"{error.name} is not installed. {advice}"
            error.args = (error.msg,)
        raise


def install_advice(error: Exception) -> str:
    """Empty if no extra holds the module. It names the libraries, since `compkit` on an index is not this project."""
    from toolkit.fingerprint import DISTRIBUTIONS

    module, extras = getattr(error, "name", None) or "", _extras()
    library = DISTRIBUTIONS.get(module, module).replace("_", "-")
    if not (holders := [extra for extra, libraries in extras.items() if library in libraries]):
        return ""
    extra = min(holders, key=lambda extra: len(extras[extra]))
    missing = [whole for name, whole in extras[extra].items() if name == library or not _is_installed(name)]
    return f"For the `{extra}` extra, run: {shlex.join([sys.executable, '-m', 'pip', 'install', *missing])}"


def _extras() -> dict[str, dict[str, str]]:
    """For each extra, the requirement of each of its libraries, with those of the extras that it includes."""
    listed = defaultdict(list)
    with suppress(metadata.PackageNotFoundError):  # a bundle runs from its source alone
        for line in filter(None, map(REQUIREMENT.fullmatch, metadata.requires(PACKAGE) or ())):
            listed[line["extra"]].append(line)

    def libraries(extra: str) -> Iterator[tuple[str, str]]:
        for line in listed[extra]:
            if line["name"] == PACKAGE:
                yield from (pair for included in line["within"].split(",") for pair in libraries(included))
            else:
                yield line["name"], line["whole"]

    return {extra: dict(libraries(extra)) for extra in listed}


def _is_installed(library: str) -> bool:
    return any(metadata.distributions(name=library))
