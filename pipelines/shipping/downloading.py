"""The `download` command."""

import shlex
from pathlib import Path

from competitions.platforms import KAGGLE, PLATFORMS, SLUG_FILE, Platform, platform_of
from pipelines.config import Config
from pipelines.console import Terminal
from pipelines.presets import YAML_SUFFIXES, presets
from pipelines.shipping import client
from toolkit.errors import InputError


def download(
    competition: str | Path, data: str | Path | None = None, *, slug: str | None = None, quiet: bool = False
) -> Path | None:
    """Fetch and unpack a competition into `data`, and give that folder. For another site, say what to fetch.

    `competition` is a built-in one, a config file, or any Kaggle competition's slug or address.
    """
    terminal, (name, platform, run) = Terminal(quiet), _identified(str(competition), slug)
    folder = Path(data or Path("data", name)).expanduser()
    run += f" --data {shlex.quote(str(folder))}"
    if platform.site != KAGGLE:
        terminal.say(f"Join {platform.title} on {platform.site}, and put these files of its data in {folder}:")
        terminal.say("\n".join([*(f"  {file}" for file in platform.files), f"Then: {run}"]))
        return None
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the download.")
    if any(folder.glob("*")):
        terminal.say(f"{folder} is not empty, so nothing was fetched. For a fresh copy, give another --data.")
    else:
        _fetch(platform.slug, folder.resolve(), quiet)
        terminal.say(f"Fetched {platform.slug} into {folder}. Next: {run}")
    return folder


def _identified(competition: str, slug: str | None) -> tuple[str, Platform, str]:
    """The name of its folder, its platform, and the command that runs it."""
    if competition.lower().endswith(YAML_SUFFIXES):
        config = Config.load(path := Path(competition).expanduser())
        known, name = config.competition, config.name_at(path)
    elif competition in {*presets(), *PLATFORMS}:
        name = known = competition
    else:
        platform = platform_of("", competition)
        built_in = next((name for name, other in PLATFORMS.items() if other == platform), None)
        return built_in or platform.slug, platform, f"compkit run {built_in or 'table --metric METRIC'}"
    platform = platform_of(known, slug)
    if platform.site == KAGGLE and not platform.slug:
        raise InputError(f"Say which Kaggle competition {competition} is for, as in --slug titanic.")
    is_general = known in presets() and known not in PLATFORMS  # as `table` is: many downloads share the name
    return platform.slug if is_general else name, platform, f"compkit run {shlex.quote(competition)}"


def _fetch(slug: str, folder: Path, quiet: bool) -> None:
    """No run takes half a download for a whole one, and the next call goes on from what has come."""
    partial = folder.with_name(f".{folder.name}.{slug}.partial")
    client.fetch(slug, str(partial), quiet)
    if not any(partial.glob("*")):
        raise InputError(f"Kaggle gave no files for {slug}. See its Data page.")
    (partial / SLUG_FILE).write_text(slug, encoding="utf-8")
    partial.replace(folder)
