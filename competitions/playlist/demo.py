"""Generated playlists in the official layout. The catalogue grows with their number, as the real one does."""

import json
from collections.abc import Iterator
from pathlib import Path
from string import ascii_letters, digits
from typing import Any

import numpy as np
import pandas as pd

from competitions.playlist.columns import LISTED
from competitions.playlist.scenarios import SCENARIOS, Scenario
from toolkit.submissions import write_csv

SLICE, ALBUM_TRACKS, ARTIST_TRACKS, LEAST_HIDDEN = 1000, 6, 12, 10
SYLLABLES = [start + end for start in "bdfgklmnprstvz" for end in ("a", "e", "i", "o", "u", "an", "or")]
MOODS = ["chill", "party", "mix", "summer", "workout", "favourites", "road trip", "🔥"]
AUDIO_COLUMNS = ["danceability", "energy", "valence", "acousticness"]


class Catalogue:
    """Styles have artists, artists have albums, and albums have tracks. The first of each are the best known."""

    def __init__(self, playlists: int, rng: np.random.Generator) -> None:
        self.rng, self.styles = rng, max(round(playlists**0.4), 8)
        tracks = min(30 * playlists, 1200 * playlists**0.55)  # 2.4 million for a million playlists
        self.style_artists = round(tracks / ARTIST_TRACKS / self.styles)
        self.size = self.styles * self.style_artists * ARTIST_TRACKS
        letters = np.frombuffer((digits + ascii_letters).encode(), "S1")
        self.ids = rng.choice(letters, (self.size, 22)).view("S22").ravel().astype(str).tolist()
        words = ["".join(word) for word in rng.choice(SYLLABLES, (self.styles + self.size // 20, 3)).tolist()]
        self.style_names, words = words[: self.styles], words[self.styles :]
        self.names = [f"{words[a]} {words[b]}".title() for a, b in self._skewed(len(words), (self.size, 2), 3).tolist()]

    def draw(self, length: int) -> tuple[str, list[int]]:
        """A title, and tracks in runs by one artist, from one style and then its neighbour."""
        rng, style = self.rng, int(self._skewed(self.styles, (), 1.5))
        is_later = np.arange(length) > length * rng.uniform(0.5, 1.5)
        styles = np.where(rng.random(length) < 0.1, self._skewed(self.styles, length, 3), style + is_later)
        artists = styles % self.styles * self.style_artists + self._skewed(self.style_artists, length, 4)
        runs = np.cumsum(rng.random(length) > rng.uniform(0, 0.6))
        tracks = artists[np.searchsorted(runs, runs)] * ARTIST_TRACKS + self._skewed(ARTIST_TRACKS, length, 2.5)
        title = f"{self.style_names[style] * (rng.random() < 0.7)} {rng.choice(MOODS)}"
        return title.strip(), tracks.tolist()

    def track(self, number: int, position: int) -> dict[str, Any]:
        artist, album = number - number % ARTIST_TRACKS, number - number % ALBUM_TRACKS
        return {
            "pos": position,
            "artist_name": self.names[artist + 1],
            "track_uri": f"spotify:track:{self.ids[number]}",
            "artist_uri": f"spotify:artist:{self.ids[artist + 1]}",
            "track_name": self.names[number],
            "album_uri": f"spotify:album:{self.ids[album + 2]}",
            "duration_ms": 150_000 + number % 997 * 100,
            "album_name": self.names[album + 2],
        }

    def audio(self, tracks: np.ndarray) -> pd.DataFrame:
        styles = tracks // ARTIST_TRACKS // self.style_artists
        shape = len(tracks), len(AUDIO_COLUMNS)
        values = self.rng.random((self.styles, shape[1]))[styles] + self.rng.normal(0, 0.15, shape)
        named = {"track_uri": [f"spotify:track:{self.ids[track]}" for track in tracks]}
        table = pd.DataFrame(named).join(pd.DataFrame(values.clip(0, 1).round(3), columns=AUDIO_COLUMNS))
        return table.assign(genre=np.take(self.style_names, styles // 2))

    def _skewed(self, count: int, shape: Any, skew: float) -> np.ndarray:
        return (count * np.asarray(self.rng.random(shape)) ** skew).astype(int)


def write_demo(folder: Path, playlists: int, challenges: int, seed: int) -> None:
    """With `audio_features.csv`, which is no part of the official download."""
    catalogue = Catalogue(playlists, rng := np.random.default_rng(seed))
    known = np.zeros(catalogue.size, bool)
    (folder / "data").mkdir()
    for start in range(0, playlists, SLICE):
        lengths = rng.lognormal(4.1, 0.85, min(SLICE, playlists - start)).clip(5, 250).astype(int)
        drawn = [catalogue.draw(length) for length in lengths.tolist()]
        known[np.concatenate([tracks for _, tracks in drawn])] = True
        span, whole = f"{start}-{start + SLICE - 1}", [_whole(catalogue, *one) for one in enumerate(drawn, start)]
        content = {"info": {"slice": span, "version": "v1"}, "playlists": whole}
        (folder / "data" / f"mpd.slice.{span}.json").write_text(json.dumps(content))
    asked = [_asked(catalogue, known, playlists + n, SCENARIOS[n % len(SCENARIOS)]) for n in range(challenges)]
    (folder / "challenge_set.json").write_text(json.dumps({"version": "v1", "playlists": asked}))
    with (folder / "sample_submission.csv").open("w") as sample:
        sample.writelines(_sample(catalogue, np.flatnonzero(known), asked))
    write_csv(folder / "audio_features.csv", catalogue.audio(np.flatnonzero(known)))


def _whole(catalogue: Catalogue, pid: int, drawn: tuple[str, list[int]]) -> dict[str, Any]:
    tracks = [catalogue.track(number, position) for position, number in enumerate(drawn[1])]
    return {
        "name": drawn[0],
        "collaborative": "false",
        "pid": pid,
        "modified_at": 1_500_000_000 + pid,
        "num_tracks": len(tracks),
        **{f"num_{part}s": len({track[f"{part}_uri"] for track in tracks}) for part in ("album", "artist")},
        "num_followers": 1,
        "num_edits": 1 + len(tracks) // 5,
        "duration_ms": sum(track["duration_ms"] for track in tracks),
        "tracks": tracks,
    }


def _asked(catalogue: Catalogue, known: np.ndarray, pid: int, scenario: Scenario) -> dict[str, Any]:
    length = scenario.seeds + LEAST_HIDDEN + int(catalogue.rng.integers(100))
    title, drawn = catalogue.draw(20 * length)
    tracks = [track for track in drawn if known[track]][:length]
    order = catalogue.rng.permutation(len(tracks)) if scenario.at_random else np.arange(len(tracks))
    seeds = [catalogue.track(tracks[position], position) for position in sorted(order[: scenario.seeds].tolist())]
    counts = {"num_holdouts": len(tracks) - len(seeds), "num_tracks": len(tracks), "num_samples": len(seeds)}
    return {"pid": pid, **({"name": title} if scenario.titled else {}), **counts, "tracks": seeds}


def _sample(catalogue: Catalogue, known: np.ndarray, asked: list[dict[str, Any]]) -> Iterator[str]:
    uris = [f"spotify:track:{catalogue.ids[track]}" for track in known[: 2 * LISTED]]
    yield "team_info,my team,me@example.com\n"
    for playlist in asked:
        seeds = {track["track_uri"] for track in playlist["tracks"]}
        yield ",".join([str(playlist["pid"]), *[uri for uri in uris if uri not in seeds][:LISTED]]) + "\n"
