import json
import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import pipelines
from competitions.playlist.columns import TASK
from competitions.playlist.competition import Playlist
from competitions.playlist.scoring import NDCG
from pipelines.config import FoldSettings
from pipelines.playlist.catalogue import Catalogue
from pipelines.playlist.course import Content, hit_rate
from pipelines.playlist.features import PRIOR, Candidates
from pipelines.playlist.library import Library
from pipelines.playlist.models import Continuer, Ranked, Retrieved
from pipelines.playlist.pipeline import PlaylistPipeline
from toolkit import fits
from toolkit.reading.download import Download
from toolkit.retrieval.ranker import Ranker
from toolkit.retrieval.vectors import Factorisation, Item2Vec

RULES = Playlist(demo_rows=200, demo_challenge=10)
VECTORS = {"factors": Factorisation(size=8), "word2vec": Item2Vec(size=8, epochs=1)}
SMALL = Ranked(40, 300, 100, 0.25, **VECTORS, ranker=Ranker(rounds=15, leaves=8, net_epochs=3))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    RULES.demo(folder := tmp_path_factory.mktemp("playlist"))
    return folder


@pytest.fixture(scope="module")
def sides(folder):
    data = RULES.train(Download(folder, "demo"))
    return data.take(np.arange(160)), data.take(np.arange(160, 200))


@pytest.fixture(scope="module")
def models(sides):
    made = {"popular": Continuer(), "retrieved": Retrieved(), "ranked": replace(SMALL), "content": Content()}
    return {name: pickle.loads(pickle.dumps(model.fit(sides[0]))) for name, model in made.items()}


def test_the_models_beat_popularity_and_list_no_track_that_training_lacks(sides, models):
    train, held = sides
    known = pd.concat([train.truth, train.align(train.tables["seeds"])])["item"]
    listed = {name: fits.predict(model, held) for name, model in models.items()}
    assert all(lines["item"].isin(known).all() for lines in listed.values())
    scores = {name: NDCG(held, lines) for name, lines in listed.items()}
    assert min(scores["retrieved"], scores["ranked"]) > 1.3 * scores["popular"]


def test_odd_playlists_get_500_tracks_and_no_seed(folder, models, tmp_path):
    known = json.loads((folder / "data" / "mpd.slice.0-999.json").read_text())["playlists"][0]["tracks"][0]
    new, bare = known | {"track_uri": "spotify:track:" + "0" * 22}, {"track_uri": "spotify:track:" + "1" * 22, "pos": 9}
    odd = [{"tracks": []}, {"name": "?!", "tracks": []}, {"tracks": [new]}, {"tracks": [bare]}, {"tracks": [known] * 3}]
    for asked in (odd, odd[:1]):
        playlists = [{"pid": pid, "num_holdouts": pid, **own} for pid, own in enumerate(asked)]
        (tmp_path / "challenge_set.json").write_text(json.dumps({"playlists": playlists}))
        test = RULES.test(download := Download(tmp_path, "odd"), TASK)
        for model in models.values():
            assert RULES.write(tmp_path / "s.csv.gz", download, test, fits.predict(model, test)) == len(asked)


def test_a_playlists_list_does_not_depend_on_the_others(sides, models):
    held = sides[1]
    alone = held.take(np.array([5]))
    together = alone.align(fits.predict(models["retrieved"], held))
    assert fits.predict(models["retrieved"], alone)["item"].tolist() == together["item"].tolist()


def test_the_rankers_queries_are_not_in_their_library(sides, monkeypatch):
    whole, asked, described = Catalogue().learn(sides[0]).entries, [], Ranked._described

    def watched(self, library, queries):
        shelved = [set(library.playlists[row]) for row in range(len(library.playlists))]
        for row in np.flatnonzero(queries.entries.sizes >= 10):
            assert not any(own.issuperset(queries.entries[row]) for own in shelved)
            asked.append(len(shelved))
        return described(self, library, queries)

    monkeypatch.setattr(Ranked, "_described", watched)
    fitted = replace(SMALL, queries=60).fit(sides[0])
    assert len(asked) > 10
    assert max(asked) < len(fitted.library_.playlists) == len(whole)


def test_features_agree_with_plain_counting(sides):
    catalogue = Catalogue()
    library = Library(catalogue.learn(sides[0]), 500, **VECTORS)
    near = next(own for own in library.surroundings(catalogue.queries(sides[1])) if len(own.seeds) > 4)
    retrieved = near.candidates(40)
    table, seeds = Candidates(library, near, retrieved).features(), set(near.seeds)
    lists = [library.playlists[row].tolist() for row in near.nearest.items]
    weights = near.nearest.scores**2 / (near.nearest.scores**2).sum()
    for track, (_, row) in zip(retrieved.items, table.iterrows(), strict=True):
        holders = [own for own in lists if track in own]
        beside = [item for own in holders for item in own[max(own.index(track) - 2, 0) : own.index(track) + 3]]
        expected = {
            "blend vote": weights @ [track in own for own in lists],
            "track popularity": len(holders) / 160,
            "pair share": sum(len(seeds.intersection(own)) for own in holders) / (len(holders) + PRIOR) / row["seeds"],
            "beside seeds": sum(1 / (library.counts[s] + PRIOR) for s in beside if s in seeds) / row["seeds"] ** 0.5,
            "same album": sum(near.match.seeds["album"] == library.numbers["album"][track]),
        }
        np.testing.assert_allclose(row[list(expected)], list(expected.values()), rtol=1e-4, atol=1e-7)
    assert table[["beside seeds", "same album"]].any().all()


def test_a_hit_rate_shows_the_start_and_scores_the_rest(sides):
    held = sides[1].take(np.array([0]))
    whole = pd.concat([held.truth, held.align(held.tables["seeds"])]).sort_values("pos")
    shown = -(-len(whole) // 4)

    def predict(data):
        assert data.tables["seeds"]["item"].tolist() == whole["item"].tolist()[:shown]
        return whole[-2:]

    assert hit_rate(SimpleNamespace(predict=predict), held, 0.25) == pytest.approx(2 / (len(whole) - shown))


def test_a_holdout_is_bounded(sides):
    def planned(**folds):
        space = SimpleNamespace(config=SimpleNamespace(folds=FoldSettings(**folds)))
        return PlaylistPipeline(most_validated=10).plan(space, *sides)

    assert planned(holdout=True)["folds"].count == 16
    assert planned(holdout=False) == planned(holdout=True, count=20) == {}


def test_the_report_says_what_it_cannot_do_without_audio_features(tmp_path):
    (data := tmp_path / "download").mkdir()
    RULES.demo(data)
    (data / "audio_features.csv").unlink()
    settings = {
        "workers": 0,
        "models.ranked.use": "retrieved",
        "models.ranked.queries": None,
        "models.word2vec.size": 8,
    }
    summary = pipelines.run("playlist", data, tmp_path / "out", preset="report", settings=settings, quiet=True)
    assert "Left out for want of audio_features.csv: content." in summary.notes
    assert [claim.ours is None for claim in summary.claims] == [False, True, True, False, False]
    assert {"clicks, title", "hit rate of hybrid from half"} <= set(summary.figures)
    assert "t-SNE" in (tmp_path / "out" / "report.html").read_text()
