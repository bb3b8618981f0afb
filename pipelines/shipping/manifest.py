"""What `bundle.json` says of a bundle."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from toolkit import store
from toolkit.errors import InputError

NAME, REQUIREMENTS, SCRIPT, USUAL_FOLDER = "bundle.json", "requirements.txt", "predict.py", "bundle"


@dataclass
class Manifest:
    competition: str
    submission: str
    """The name of the file that it writes."""
    digest: str
    """Of the submission of the run that it came from."""
    demo: bool
    weights: dict[str, float]
    python: str
    same_python: bool
    libraries: dict[str, str]
    files: dict[str, int] = field(default_factory=dict)
    """The size of each that predicting needs, so that a part copy is noticed."""

    def save(self, bundle: Path) -> None:
        store.write_json(bundle / NAME, asdict(self))
        store.write_text(bundle / REQUIREMENTS, "".join(f"{n}=={v}\n" for n, v in self.libraries.items()))

    @classmethod
    def load(cls, bundle: Path) -> Self:
        try:
            return cls(**store.read_json(bundle / NAME))
        except (*store.DAMAGED, TypeError, AttributeError):
            raise InputError(f"{bundle} has no whole {NAME}. Give a folder that `compkit export` wrote.") from None


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
