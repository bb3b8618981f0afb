"""What makes a bundle's folder both a Kaggle dataset and the offline notebook that runs it."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolkit.errors import InputError
from toolkit.store import write_text

DATASET, KERNEL, CODE = "dataset-metadata.json", "kernel-metadata.json", "notebook.ipynb"
NOBODY = "YOUR-USERNAME"
LONGEST_NAME = 35
"""Kaggle allows 50 characters, with what we add."""


@dataclass(frozen=True)
class Notebook:
    owner: str
    name: str
    slug: str
    """The competition's on Kaggle, if it has one."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+", self.owner):
            raise InputError(f"{self.owner!r} is not a Kaggle username. Give the one in your profile's address.")

    @property
    def title(self) -> str:
        """Kaggle derives a notebook's address from its title, so this is both."""
        return "-".join(["compkit", *re.findall("[a-z0-9]+", self.name.lower()[:LONGEST_NAME])])

    def write(self, bundle: Path, gpu: bool) -> None:
        dataset = f"{self.title}-bundle"
        source = Path(__file__).with_name("cell.py").read_text(encoding="utf-8")
        source = source.replace("<dataset>", dataset).replace("<competition>", self.slug)
        cell: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
        python = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        _write(bundle / CODE, cells=[cell | {"source": source}], metadata=python, nbformat=4, nbformat_minor=4)
        _write(bundle / DATASET, id=f"{self.owner}/{dataset}", title=dataset, licenses=[{"name": "other"}])
        _write(
            bundle / KERNEL,
            id=f"{self.owner}/{self.title}",
            title=self.title,
            code_file=CODE,
            language="python",
            kernel_type="notebook",
            is_private=True,
            enable_gpu=gpu,
            enable_internet=False,  # the client's default is true
            dataset_sources=[f"{self.owner}/{dataset}"],
            competition_sources=[self.slug] * bool(self.slug),
        )


def notebook_in(bundle: Path) -> str:
    """Its OWNER/NAME, as the metadata has it now."""
    return json.loads((bundle / KERNEL).read_bytes())["id"]


def upload_steps(bundle: Path) -> str:
    folder = shlex.quote(str(bundle))
    return (
        f"  kaggle datasets create -p {folder} --dir-mode zip    # later: datasets version, with -m MESSAGE\n"
        f"  kaggle kernels push -p {folder}    # once the dataset is ready; it prints the version\n"
        f"  kaggle kernels status {notebook_in(bundle)}    # until it is complete"
    )


def _write(path: Path, **content: Any) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")
