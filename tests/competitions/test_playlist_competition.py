import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from competitions.playlist import reading, scenarios
from competitions.playlist.columns import TASK
from competitions.playlist.competition import Playlist
from competitions.playlist.scoring import CLICKS, NDCG, R_PRECISION, R_PRECISION_WITH_ARTISTS
from toolkit import Data, InputError, store
from toolkit.reading.download import Download
from toolkit.retrieval.baskets import Baskets
from toolkit.settings import create

RULES = Playlist(demo_rows=200, demo_challenge=20, team="Les Zéros", email="team@example.com")
SLICE = "data/mpd.slice.0-999.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    RULES.demo(folder := tmp_path_factory.mktemp("playlist"))
    return folder


@pytest.fixture(scope="module")
def train(folder):
    return RULES.train(Download(folder, "demo"))


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def playlists_in(path):
    return json.loads(path.read_text())["playlists"]


def test_the_metrics_by_worked_values():
    truth = pd.DataFrame({"item": list("abcu"), "scored": [True, True, True, False]}, [7] * 4)
    tracks = pd.DataFrame({"artist": list("ABCCCU")}, list("abcxyu"))
    data = Data(pd.DataFrame(index=[7]), TASK, truth, tables={"tracks": tracks})
    listed = pd.DataFrame({"item": list("xaybu")}, [7] * 5)
    assert NDCG(data, listed) == pytest.approx(0.498189, abs=1e-6)
    assert (R_PRECISION(data, listed), CLICKS(data, listed), CLICKS(data, listed[:1])) == (1 / 3, 0, 51)
    assert R_PRECISION_WITH_ARTISTS(data, listed) == pytest.approx((1 + 0.25 * 2) / 3)


def test_the_challenge_sets_scenarios_are_told_apart(folder):
    test = RULES.test(Download(folder, "demo"), TASK)
    assert test.rows["scenario"].cat.codes.tolist() == [*range(10)] * 2


def test_each_playlist_is_cut_as_its_scenario_says(folder, train):
    whole = {own["pid"]: own for own in playlists_in(folder / SLICE)}
    lists = {pid: list(dict.fromkeys(track["track_uri"] for track in own["tracks"])) for pid, own in whole.items()}
    counts = pd.Series([uri for own in lists.values() for uri in own]).value_counts()
    seeds, hidden = (
        lines["item"].astype("str").groupby(level=0).agg(list) for lines in (train.tables["seeds"], train.truth)
    )
    for (pid, row), code in zip(train.rows.iterrows(), train.rows["scenario"].cat.codes, strict=True):
        scenario, shown = scenarios.SCENARIOS[code], seeds.get(pid, [])
        assert len(shown) == scenario.seeds
        assert sorted(shown + hidden[pid]) == sorted(lists[pid])
        assert scenario.at_random or shown == lists[pid][: scenario.seeds]
        assert row["name"] == whole[pid]["name"] * scenario.titled
        assert row["num_holdouts"] == sum(counts[uri] > 1 for uri in hidden[pid])


def test_an_unlabelled_row_leads_to_no_hidden_track_or_title(train):
    bare = train.unlabelled()
    assert bare.auxiliary is None
    assert set(bare.tables) == {"seeds", "tracks", "audio"}
    assert bare.tables["tracks"].index.is_monotonic_increasing
    assert bare.tables["seeds"].reset_index().merge(train.truth.reset_index(), on=["pid", "item"]).empty


def test_weights_give_the_cut_the_challenge_sets_mix():
    rng = np.random.default_rng(0)
    sizes = rng.integers(5, 250, 3000)
    whole = Baskets(np.zeros(sizes.sum(), int), sizes, 1)
    mix = scenarios.mix_of(np.repeat([30, 200], [3000, 1000]), np.repeat([0, 9], [3000, 1000]))
    cut = scenarios.cut(whole, np.array([2]), mix, rng)
    shares = np.bincount(cut.scenarios, cut.weights) / cut.weights.sum()
    np.testing.assert_allclose(shares[[0, 9]], [0.75, 0.25], atol=0.005)
    assert len(set(cut.scenarios)) == 10
    assert whole.places[cut.shown].max() > 200


def test_slices_give_the_same_however_they_are_split_or_saved(copy, train, monkeypatch):
    monkeypatch.setattr(reading, "SLICES_AT_ONCE", 2)
    playlists = playlists_in(copy / SLICE)
    shutil.rmtree(copy / "data")
    for own in playlists:
        own["tracks"].reverse()
    texts = [json.dumps({"playlists": playlists[n : n + 70]}, indent=1, ensure_ascii=False) for n in (0, 70, 140)]
    (copy / "MPD.slice.0.JSON").write_text(texts[0], "utf-8-sig", newline="\r\n")
    (copy / "mpd.slice.1.json.gz").write_bytes(gzip.compress(texts[1].encode()))
    (copy / "mpd.slice.2.json").write_text(texts[2], "utf-8")
    assert RULES.train(Download(copy, "copy")).fingerprint == train.fingerprint


def test_a_slice_is_parsed_once(copy, train, tmp_path, monkeypatch):
    parsed, parse = [], reading._parsed
    monkeypatch.setattr(reading, "_parsed", lambda path: parsed.append(path.name) or parse(path))
    with store.caching_in(tmp_path):
        for _ in range(2):
            assert RULES.train(Download(copy, "copy")).fingerprint == train.fingerprint
        assert parsed.count("mpd.slice.0-999.json") == 1
        next((tmp_path / "slices").iterdir()).write_text("damaged")
        assert RULES.train(Download(copy, "copy")).fingerprint == train.fingerprint
        (copy / SLICE).write_text(json.dumps({"playlists": playlists_in(copy / SLICE)[1:]}))
        assert len(RULES.train(Download(copy, "copy"))) == 199


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (SLICE, lambda text: text[:5000], "0-999.json: cannot be read as playlists in JSON"),
        (SLICE, lambda text: "[]", "absent or not as published"),
        (SLICE, lambda text: '{"playlists": []}', "are empty"),
        (SLICE, lambda text: text.replace('"pid": 1,', '"pid": 0,'), "the pids '0' repeat"),
        (SLICE, lambda text: text.replace('"pid": 1,', ""), "has no pid"),
        (SLICE, lambda text: text.replace('"track_uri"', '"uri"', 1), "has no track_uri"),
        (SLICE, lambda text: text.replace("spotify:track:", "", 1), "22 letters or digits"),
        (SLICE, lambda text: json.dumps({"playlists": json.loads(text)["playlists"][:2]}), "Add more slices"),
        ("challenge_set.json", lambda text: text.replace("num_holdouts", "other", 1), "no num_holdouts for '200'"),
    ],
)
def test_a_faulty_file_is_named(copy, file, change, message):
    (copy / file).write_text(change((copy / file).read_text()))
    with pytest.raises(InputError, match=message):
        RULES.train(Download(copy, "copy"))


def test_a_slice_that_is_there_twice_is_refused(copy):
    shutil.copy(copy / SLICE, copy / "data" / "mpd.slice.0-999 (1).json")
    with pytest.raises(InputError, match="are in two slices"):
        RULES.train(Download(copy, "copy"))


@pytest.fixture(scope="module")
def sample(folder):
    return (folder / "sample_submission.csv").read_text().splitlines()


def checked(folder, path, lines):
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    return RULES.check(path, Download(folder, "demo"), TASK)


def test_the_same_lists_give_the_same_bytes(folder, sample, tmp_path):
    download = Download(folder, "demo")
    lists = pd.Series({int(line.split(",")[0]): line.split(",")[1:] for line in sample[:0:-1]})
    test, listed = RULES.test(download, TASK), lists.explode().astype("category").to_frame("item")
    assert RULES.write(tmp_path / "a.csv.gz", download, test, listed) == 20
    written = (tmp_path / "a.csv.gz").read_bytes()
    assert gzip.decompress(written).decode().splitlines() == ["team_info,Les Zéros,team@example.com", *sample[1:]]
    assert written[3:8] == bytes(5)  # no name and no time
    with pytest.raises(InputError, match="499 tracks"):
        RULES.write(tmp_path / "a.csv.gz", download, test, listed[:-1])
    assert (tmp_path / "a.csv.gz").read_bytes() == written


def test_comments_blank_lines_and_spaces_are_allowed(folder, sample, tmp_path):
    assert checked(folder, tmp_path / "s.gz", ["# mine", "", *(line.replace(",", " , ") for line in sample)]) == 20


def test_each_rule_of_the_submission_is_checked(folder, sample, tmp_path):
    *before, last = sample
    start, first = last.rsplit(",", 1)[0], last.split(",")[1]
    seed = playlists_in(folder / "challenge_set.json")[-1]["tracks"][0]["track_uri"]
    faults = {
        "first line must be": ["team_info,main,us,us@example.com", *sample[1:]],
        "no line for the playlists '219'": before,
        "comes twice": [*sample, last],
        "499 tracks": [*before, start],
        "499 of them distinct": [*before, f"{start},{first}"],
        "22 letters": [*before, f"{start},spotify:track:short"],
        "its own seeds": [*before, f"{start},{seed}"],
    }
    for message, lines in faults.items():
        with pytest.raises(InputError, match=message):
            checked(folder, tmp_path / "s.gz", lines)
    with pytest.raises(InputError, match="not gzipped"):
        RULES.check(folder / "sample_submission.csv", Download(folder, "demo"), TASK)


@pytest.mark.parametrize("team", ["us, them", "us\n", ""])
def test_a_team_name_cannot_break_the_first_line(team):
    with pytest.raises(InputError, match="team cannot"):
        create(Playlist, {"team": team})
