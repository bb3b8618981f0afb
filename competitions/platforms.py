"""Where each competition is held, and the files that it gives."""

import re
from pathlib import Path
from typing import NamedTuple

from toolkit.errors import InputError

KAGGLE = "Kaggle"
SLUG_FILE = ".kaggle-competition"
"""In a folder that `compkit download` filled, which competition it came from."""


class Platform(NamedTuple):
    site: str = KAGGLE
    slug: str = ""
    """On Kaggle, the last part of the competition's address."""
    notebooks_only: bool = False
    title: str = ""
    files: tuple[str, ...] = ()
    """What to fetch by hand from another site."""


PLATFORMS = {
    "fibrosis": Platform(slug="osic-pulmonary-fibrosis-progression", notebooks_only=True),
    "helmet": Platform(slug="nfl-health-and-safety-helmet-assignment", notebooks_only=True),
    "indoor": Platform(slug="indoor-location-navigation"),
    "mgmt": Platform(slug="rsna-miccai-brain-tumor-radiogenomic-classification", notebooks_only=True),
    "moa": Platform(slug="lish-moa", notebooks_only=True),
    "pawpularity": Platform(slug="petfinder-pawpularity-score", notebooks_only=True),
    "xray": Platform(slug="vinbigdata-chest-xray-abnormalities-detection"),
    "earthquake": Platform(
        "DrivenData",
        title="Richter's Predictor: Modeling Earthquake Damage",
        files=("train_values.csv", "train_labels.csv", "test_values.csv", "submission_format.csv"),
    ),
    "music": Platform(
        "ENS Challenge Data",
        title="Mewo's multi-label classification of music catalogs (challenge 43)",
        files=("train_X_*.csv", "train_y_*.csv", "test_X_*.csv"),
    ),
    "news": Platform(
        "Zindi",
        title="AI4D Malawi News Classification Challenge",
        files=("Train.csv", "Test.csv", "SampleSubmission.csv"),
    ),
    "odor": Platform(
        "AIcrowd",
        title="Learning to Smell",
        files=("train.csv", "test.csv", "sample_submission.csv", "vocabulary.txt"),
    ),
    "passionfruit": Platform(
        "Zindi",
        title="Makerere Passion Fruit Disease Detection Challenge",
        files=("Train.csv", "Test.csv", "Train_Images/", "Test_Images/"),
    ),
    "playlist": Platform(
        "AIcrowd",
        title="Spotify Million Playlist Dataset Challenge",
        files=("challenge_set.json", "data/mpd.slice.*.json"),
    ),
}


def platform_of(competition: str, slug: str | None = None, data: str | Path | None = None) -> Platform:
    """A `slug` or address puts any competition on Kaggle, and so does a download that was fetched from there."""
    if not slug and data and (note := Path(data, SLUG_FILE).expanduser()).is_file():
        slug = note.read_text(encoding="utf-8").strip()
    if not slug:
        return PLATFORMS.get(competition, Platform())
    if not (found := re.fullmatch(r"(?:.*kaggle\.com/(?:c|competitions)/)?([a-z0-9][\w-]*)(?:[/?#].*)?", slug, re.I)):
        raise InputError(f"{slug!r} is not a Kaggle competition. Give the last part of its address, such as titanic.")
    slug = found[1].lower()
    return next((known for known in PLATFORMS.values() if known.slug == slug), Platform(slug=slug))
