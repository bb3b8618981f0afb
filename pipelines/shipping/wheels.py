"""The wheels that a bundle's libraries need on an offline Linux machine."""

import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipelines.shipping.processes import run_python
from toolkit.errors import InputError

LEFT_TO_THE_MACHINE = ("torch", "torchvision", "nvidia-.*")
"""They run to gigabytes and must suit the machine's GPU driver. Tensors load in any recent torch."""
PLATFORMS = ["manylinux2014_x86_64", *(f"manylinux_2_{glibc}_x86_64" for glibc in range(17, 36))]
LINUX = {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}


def check_python(version: str) -> None:
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", version):
        raise InputError(f"There are no wheels for Python {version!r}. Give the notebook's: 3.11 or later, as in 3.12.")


def pins(libraries: Iterable[str], python: str) -> list[str]:
    """These libraries and all that they require there, at the versions that are installed here."""
    there = {**LINUX, "python_version": python, "python_full_version": f"{python}.0"}
    waiting, seen, pinned = [Requirement(name) for name in libraries], set(), {}
    while waiting:
        name = canonicalize_name((wanted := waiting.pop()).name)
        if (key := (name, *sorted(wanted.extras))) in seen or re.fullmatch("|".join(LEFT_TO_THE_MACHINE), name):
            continue
        seen.add(key)
        here = next(iter(metadata.distributions(name=name)), None)
        pinned[name] = f"{name}=={here.version.partition('+')[0]}" if here else f"{name}{wanted.specifier}"
        for needed in map(Requirement, (here and here.requires) or ()):
            if not needed.marker or any(needed.marker.evaluate({**there, "extra": e}) for e in ("", *wanted.extras)):
                waiting.append(needed)
    return sorted(pinned.values())


def download_wheels(bundle: Path, libraries: Iterable[str], python: str) -> None:
    """Left to itself, pip would choose dependencies for this machine rather than for that one."""
    target = [f"--python-version={python}", "--implementation=cp", *(f"--platform={name}" for name in PLATFORMS)]
    options = ["--no-deps", "--only-binary=:all:", "--no-input", f"--dest={bundle / 'wheels'}", *target]
    if (ended := run_python(["-m", "pip", "download", *options, *pins(libraries, python)])).failed:
        reason = ended.output.strip().rpartition("\n")[2].removeprefix("ERROR: ")
        raise InputError(
            f"pip could not fetch the wheels for Python {python} ({reason}). Check the connection, or train with a "
            "version of that library which has a wheel for it."
        )
