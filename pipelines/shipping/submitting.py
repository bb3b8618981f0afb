"""The `submit` command."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pipelines import ledger
from pipelines.console import Terminal
from pipelines.shipping import client
from pipelines.shipping.offering import Offer, check_platform, notebook_for, offer_of
from toolkit import store
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint

WAIT = 120


class Submitted(NamedTuple):
    reference: str
    score: float | None
    """On the public leaderboard, if Kaggle has given one yet."""


def submit(
    run: str | Path,
    message: str | None = None,
    *,
    competition: str | Path | None = None,
    data: str | Path | None = None,
    slug: str | None = None,
    notebook: str | None = None,
    version: int | None = None,
    wait: float = WAIT,
    yes: bool = False,
    quiet: bool = False,
) -> Submitted:
    """Send a run's submission, or a file, to Kaggle. For a run that was sent already, this only fetches the score."""
    terminal, offer = Terminal(quiet), offer_of(run, competition, data, slug)
    check_platform(offer)
    platform, code = offer.platform, notebook_for(offer, notebook, version)
    receipt = offer.entry.folder / f"sent-{fingerprint(platform.slug, code)}.json" if offer.entry else None
    if reference := _reference_in(receipt):
        terminal.say(f"This was sent before, as submission {reference}, so no other is spent.")
    else:
        what = f"version {code[1]} of {code[0]}" if code else f"{offer.file} ({offer.rows:,} rows, valid)"
        if not yes:
            _ask(f"Spend one of today's submissions to {platform.slug} on {what}?")
        file = offer.file.name if code else str(offer.file)
        reference, left = client.send(platform.slug, file, message or _described(offer), code)
        if receipt:
            store.write_json(receipt, {"reference": reference, "slug": platform.slug, "notebook": code})
        terminal.say(f"Sent {what} as submission {reference}. {left}".strip())
    scoring = client.scoring_of(platform.slug, reference, wait)
    if scoring.status == "ERROR":
        if receipt:
            receipt.unlink()  # the fault may have been Kaggle's, so it may be sent again
        raise InputError(f"Kaggle could not score submission {reference}: {scoring.error or 'it gave no reason'}")
    terminal.say(_recorded(offer, reference, scoring), "bold")
    return Submitted(reference, scoring.score)


def _reference_in(receipt: Path | None) -> str:
    with suppress(*store.DAMAGED):
        return store.read_json(receipt)["reference"] if receipt else ""
    return ""


def _ask(question: str) -> None:
    with suppress(EOFError):
        if input(f"{question} [y/N] ").strip().lower() in ("y", "yes"):
            return
    raise InputError("Nothing was sent. Answer yes, or give --yes.")


def _described(offer: Offer) -> str:
    """It names no folder, since teammates see it."""
    if not (entry := offer.entry):
        return offer.file.name
    return f"{entry.out.resolve().name}/{entry.number or 1}: {entry.summary.headline}"


def _recorded(offer: Offer, reference: str, scoring: client.Scoring) -> str:
    if scoring.status != "COMPLETE":
        again = "Run this again to fetch and record its score" if offer.entry else "See its score on Kaggle"
        return f"Submission {reference} is not scored yet. {again}."
    if scoring.score is None:
        return f"Submission {reference} is scored, but the competition shows no public score."
    if not offer.entry:
        return f"Public score {scoring.score:g}. The file is not a run's own, so the ledger does not hold that."
    return f"Public score {scoring.score:g}, recorded for {ledger.record_public(offer.entry, scoring.score).name}."
