"""The `export` command."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from competitions.platforms import PLATFORMS, platform_of
from pipelines import ledger
from pipelines.console import Terminal
from pipelines.reopening import reopened
from pipelines.shipping.manifest import NAME, REQUIREMENTS, SCRIPT, USUAL_FOLDER, Manifest
from pipelines.shipping.notebook import CODE, DATASET, KERNEL, NOBODY, Notebook, upload_steps
from pipelines.shipping.offering import is_generated
from pipelines.shipping.packing import pack
from pipelines.shipping.predictor import PLACE
from pipelines.shipping.sources import libraries_of
from pipelines.shipping.trying import try_out
from pipelines.shipping.wheels import check_python, download_wheels
from pipelines.workspace import DEMO_NOTE
from toolkit.errors import InputError, listing
from toolkit.hardware import has_cuda

CONTENTS = {NAME, REQUIREMENTS, SCRIPT, PLACE, CODE, DATASET, KERNEL, "code", "own", "files", "models", "wheels"}


def export(
    run: str | Path,
    out: str | Path | None = None,
    *,
    data: str | Path | None = None,
    wheels: str | None = None,
    owner: str | None = None,
    slug: str | None = None,
    gpu: bool | None = None,
    trial: bool = True,
    quiet: bool = False,
) -> Path:
    """Write the run in the folder `run` as a bundle, and give its folder. `wheels` is a Python version, as "3.12"."""
    run, terminal = _out_of(run), Terminal(quiet)
    bundle = Path(out).expanduser() if out else run / USUAL_FOLDER
    owner = owner or os.environ.get("KAGGLE_USERNAME") or NOBODY
    _check_replaceable(bundle)
    if wheels:
        check_python(wheels)
    with reopened(run, data) as (space, solution, summary), _replacing(bundle) as folder:
        slug = platform_of(summary.competition, slug, data or summary.data).slug
        notebook = Notebook(owner, _name_of(summary.competition, slug), slug)
        packed = pack(replace(space, demo=is_generated(summary)), solution, notebook.name, folder)
        manifest, has_nets = packed.manifest, "torch" in packed.modules
        _check_bytecode(manifest, wheels)
        if trial or wheels:
            loaded, verdict = try_out(folder, space.download.root, run / manifest.submission)
            manifest.libraries, has_nets = libraries_of(packed.code, packed.modules, loaded), "torch" in loaded
            manifest.save(folder)
            terminal.say(verdict)
        if wheels:
            download_wheels(folder, manifest.libraries, wheels)
        notebook.write(folder, has_nets and has_cuda() if gpu is None else gpu)
    _tell(terminal, bundle, manifest, notebook, wheels)
    return bundle


def _out_of(run: str | Path) -> Path:
    if (entry := ledger.find(run)).facts["kind"] != "run":
        raise InputError(f"{entry.name} is made of stored predictions, and has no models. Export a run.")
    if entry.number != ledger.find(entry.out.resolve()).number:
        raise InputError(
            f"Only the last run in {entry.out} can be exported. Make {entry.name} the last by running "
            f"{entry.folder / 'recipe.yaml'} there, which reuses its folds."
        )
    return entry.out


def _name_of(competition: str, slug: str) -> str:
    """A user's own competitions are told apart by their slugs, or else by their classes, without the paths to them."""
    return competition if competition in PLATFORMS else slug or competition.replace(":", ".").rpartition(".")[2]


def _check_replaceable(bundle: Path) -> None:
    names = {entry.name for entry in bundle.glob("*")} - {".DS_Store"}
    if strangers := sorted(names - CONTENTS if NAME in names else names) or [bundle.name] * bundle.is_file():
        raise InputError(f"{bundle} holds other files than a bundle's: {listing(strangers)}. Choose another --out.")


@contextmanager
def _replacing(bundle: Path) -> Iterator[Path]:
    """An earlier bundle stays until the new one is whole."""
    bundle = bundle.resolve()
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{bundle.name}-", dir=bundle.parent) as scratch:
        yield (folder := Path(scratch, "new"))
        shutil.rmtree(bundle, ignore_errors=True)
        folder.rename(bundle)


def _check_bytecode(manifest: Manifest, wheels: str | None) -> None:
    if manifest.same_python and wheels not in (None, manifest.python):
        raise InputError(
            f"A fitted model holds a lambda or a nested function, which only Python {manifest.python} can load. "
            f"Make it a function at the top of its file, or train on Python {wheels}."
        )


def _tell(terminal: Terminal, bundle: Path, manifest: Manifest, notebook: Notebook, wheels: str | None) -> None:
    megabytes = sum(file.stat().st_size for file in bundle.rglob("*") if file.is_file()) / 1e6
    terminal.say(f"Wrote {bundle} ({megabytes:,.1f} MB), with {', '.join(manifest.weights)}.", "bold")
    if notebook.slug and not manifest.demo:
        terminal.say(f"To run it on Kaggle:\n{upload_steps(bundle)}")
        if notebook.owner == NOBODY:
            terminal.say(f"First put your username for {NOBODY} in its two metadata files, or give --owner.", "yellow")
        if not wheels:
            terminal.say("Kaggle's libraries may be older than these: --wheels 3.12 takes them along.", "yellow")
    if manifest.demo:
        terminal.say(DEMO_NOTE, "yellow")
