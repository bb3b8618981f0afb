"""What is to be submitted, and all the reasons to refuse it before a submission is spent."""

import filecmp
from dataclasses import dataclass
from pathlib import Path

from competitions.platforms import KAGGLE, Platform, platform_of
from pipelines import ledger
from pipelines.checking import check
from pipelines.config import Config
from pipelines.presets import config_path
from pipelines.shipping.manifest import NAME, USUAL_FOLDER, Manifest, digest_of
from pipelines.shipping.notebook import NOBODY, notebook_in, upload_steps
from pipelines.summary import Summary
from pipelines.workspace import GENERATED
from toolkit.errors import InputError


@dataclass(frozen=True)
class Offer:
    file: Path
    platform: Platform
    rows: int
    entry: ledger.Entry | None
    """The run that wrote the file, if it is as that run left it."""


def offer_of(source: str | Path, competition: str | Path | None, data: str | Path | None, slug: str | None) -> Offer:
    """A run's submission, or a file, once it has passed its competition's check."""
    is_file = (file := Path(source).expanduser()).is_file()
    if is_file and not (file.parent / "summary.json").is_file():
        if not competition:
            raise InputError(f"{file} is not in a run's folder. Say what it is for, as in --comp xray.")
        _refuse_demo(file, _has_generated(data))
        name = Config.load(config_path(str(competition), None)).competition
        return Offer(file, platform_of(name, slug, data), check(file, competition, data), None)
    entry = ledger.find(file.parent if is_file else source)
    file, summary = file if is_file else entry.submission, entry.summary
    _refuse_demo(file, is_generated(summary))
    rows = check(file, entry.folder / "recipe.yaml", data := data or summary.data)
    platform = platform_of(summary.competition, slug, data)
    return Offer(file, platform, rows, entry if filecmp.cmp(file, entry.submission, False) else None)


def is_generated(summary: Summary) -> bool:
    return summary.demo or _has_generated(summary.data)


def _has_generated(data: str | Path | None) -> bool:
    """Demo data stays demo data when it is given as a download."""
    return bool(data) and Path(str(data), GENERATED).expanduser().exists()


def _refuse_demo(file: Path, is_demo: bool) -> None:
    if is_demo:
        raise InputError(f"{file} is for generated demo data, so it was not sent. Run on the real download first.")


def check_platform(offer: Offer) -> None:
    if (platform := offer.platform).site != KAGGLE:
        raise InputError(
            f"{offer.file} is valid, but {platform.site} takes files only on its site. Upload it there"
            + (f", and note the score with `compkit public {offer.entry.name} SCORE`." if offer.entry else ".")
        )
    if not platform.slug:
        raise InputError(f"Say which Kaggle competition {offer.file} is for, as in --slug titanic.")


def notebook_for(offer: Offer, notebook: str | None, version: int | None) -> tuple[str, int] | None:
    """The notebook and version to submit in place of the file. By default it is the one that `export` wrote."""
    platform = offer.platform
    if not (platform.notebooks_only or notebook or version):
        return None
    if notebook and version:
        return notebook, version
    if notebook or not offer.entry:
        raise InputError(f"Name the notebook for {platform.slug} with both --notebook OWNER/NAME and --version N.")
    bundle, only = offer.entry.out / USUAL_FOLDER, f"{platform.slug} takes only notebooks. " * platform.notebooks_only
    if not (bundle / NAME).is_file() or Manifest.load(bundle).digest != digest_of(offer.file):
        raise InputError(
            f"{only}{bundle} does not hold this run. Run `compkit export {offer.entry.name}` and follow its steps, "
            "or give --notebook OWNER/NAME and --version N."
        )
    if (notebook := notebook_in(bundle)).startswith(f"{NOBODY}/"):
        raise InputError(f"The notebook in {bundle} has no owner. Export it again with --owner YOU.")
    if not version:
        raise InputError(f"{only}Push this run's, and then give its --version:\n{upload_steps(bundle)}")
    return notebook, version
