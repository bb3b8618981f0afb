import numpy as np
import pandas as pd
import pytest

import pipelines
from competitions.helmet.columns import TASK
from competitions.helmet.competition import Helmet
from competitions.helmet.scoring import impact_f1
from pipelines.helmet import footage
from pipelines.helmet.collisions import ByRule, Collisions, Impacts, peaks
from pipelines.helmet.models import combine
from toolkit import Data, InputError
from toolkit.boxes.frames import box_frame, corners_of, from_sizes
from toolkit.media.video import read_frames
from toolkit.reading.download import Download

FRAMES = np.arange(1, 41)


def pair(first, second, video="v"):
    """Two 20-pixel helmets at these positions across the picture, beside three that stand still."""
    x = np.column_stack([first, second, *(np.full(40, place) for place in (600, 700, 800))]).ravel()
    sizes = np.c_[x, np.zeros(200), np.full((200, 2), 20)]
    return box_frame([video] * 200, from_sizes(sizes), np.tile(list("abcde"), 40), 1.0).assign(
        frame=np.repeat(FRAMES, 5)
    )


def bounce(at, speed, video="v"):
    away = 8 + speed * np.abs(FRAMES - at)
    return pair(200 - away, 200 + away, video)


@pytest.mark.parametrize(
    ("lines", "hits"),
    [
        (bounce(20, 2), [(20, "a"), (20, "b")]),
        (pair(100 + 3 * FRAMES, 150 + FRAMES), []),  # one catches the other up
        (pair(190 - FRAMES, 195 + FRAMES), []),  # they overlap while parting
        (pair(100 + FRAMES, 300 - FRAMES), []),  # they close, but never touch
    ],
)
def test_the_rule_needs_overlap_while_closing(lines, hits):
    decided = ByRule().decide(None, Collisions().fit([]).mark(lines))
    assert list(decided.loc[decided["hit"], ["frame", "label"]].itertuples(index=False, name=None)) == hits


def test_the_learned_score_tells_a_blow_from_a_pass():
    def video(number):
        at, speed = 12 + number % 15, 1 + number % 4 / 2
        lines = (
            bounce(at, speed, number) if number % 2 else pair(*(200 + np.outer([-1, 1], speed * (FRAMES - at))), number)
        )
        return lines, lines[(lines["frame"] == at) & lines["label"].isin(["a", "b"]) & bool(number % 2)]

    collisions, held = Collisions(rounds=40).fit(list(map(video, range(16)))), list(map(video, range(16, 22)))
    marked, impacts = pd.concat([collisions.mark(lines) for lines, _ in held]), pd.concat([true for _, true in held])
    by_rule, learned = (decision.decide(None, marked).query("hit") for decision in (ByRule(), Impacts(0.5)))
    assert impact_f1(impacts, by_rule) < 0.7 < 0.9 < impact_f1(impacts, learned)


def test_one_claim_for_each_peak_and_the_threshold_with_the_best_f1():
    lines = pair(0 * FRAMES, 0 * FRAMES + 100).assign(impact_chance=0.0)
    places = {(5, "a"): 0.6, (6, "a"): 0.9, (7, "a"): 0.9, (6, "b"): 0.7, (30, "a"): 0.4, (30, "c"): 0.3}
    lines["impact_chance"] = [places.get(key, 0) for key in zip(lines["frame"], lines["label"], strict=True)]
    assert lines["impact_chance"][peaks(lines, lines["impact_chance"].to_numpy())].tolist() == [0.9, 0.7, 0.4, 0.3]
    truth = lines[(lines["frame"] == 8) & lines["label"].isin(["a", "b"])].assign(impact=True)
    assert Impacts().fit(Data(pd.DataFrame(index=["v"]), TASK, truth), lines, None).threshold_ == 0.7


def test_combining_takes_a_vote_on_each_players_box():
    def guess(x, chance):
        return box_frame(["v"], [x, 0, x + 20, 20], "H1", 0.8).assign(frame=3, by_rule=0.0, impact_chance=chance)

    line = combine([guess(300, 0.0), guess(100, 0.7), guess(104, 0.0), guess(0, 0).iloc[:0]], [3, 2, 2, 0.001])
    assert corners_of(line).tolist() == [[102, 0, 122, 20]]
    assert line[["frame", "impact_chance"]].to_numpy().tolist() == [pytest.approx([3, 0.2], abs=0.001)]


class Spotter:
    """A stand-in detector that finds one box."""

    def detect(self, pictures):
        return box_frame([0], [0, 0, 9, 9], scores=0.5)


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    Helmet(demo_rows=2, demo_frames=20).demo(folder := tmp_path_factory.mktemp("helmet"))
    return Download.open(folder, folder / "out")


def test_a_detector_learns_from_the_chosen_views_from_the_snap_on(download, tmp_path):
    train = Helmet().train(download)
    pictures = footage.pictures(train, 2, ["Endzone"], tmp_path)
    assert sorted(path.stem.split("_", 2)[2] for path in tmp_path.iterdir()) == ["Endzone_13", "Endzone_18"]
    assert len(pictures) == 3
    true = train.labels[train.labels["frame"] == 18].loc[train.ids[0]]
    assert (corners_of(pictures.labels.loc[pictures.ids[-1]]) == corners_of(true)).all()
    assert footage.detect(Spotter(), train.media["video"].iloc[0], every=8)["frame"].tolist() == [1, 9, 17, 20]


def test_one_game_gives_no_cv_but_a_submission_impacts_and_an_annotated_video(download, tmp_path):
    settings = {"workers": 0, "pipeline.annotate": 1}
    summary = pipelines.run("helmet", download.root, tmp_path, settings=settings, quiet=True)
    assert summary.cv is None
    assert pipelines.check(tmp_path / "submission.csv", "helmet", download.root) > 15 * 40
    assert (tmp_path / "impacts.csv").read_text().startswith("gameKey,playID,view,video,frame,left,width,top,height")
    (video,) = (tmp_path / "annotated").iterdir()
    drawn, plain = (dict(read_frames(path)) for path in (video, download.root / "test" / video.name))
    box = pd.read_csv(tmp_path / "submission.csv").iloc[0]
    change = np.abs(drawn[1].astype(int) - plain[1]).max(axis=2)
    assert len(drawn) == 20
    assert change[box["top"] - 12 : box["top"], box["left"] : box["left"] + 20].mean() > 30 > 10 * change.mean()


def test_a_detector_replaces_the_supplied_boxes(download, tmp_path):
    for path in download.root.iterdir():
        if "baseline" not in path.name:
            (tmp_path / path.name).symlink_to(path)
    with pytest.raises(InputError, match="no supplied boxes"):
        pipelines.run("helmet", tmp_path, tmp_path / "out", settings={"workers": 0}, quiet=True)
    detector = {"use": "detector", "backbone": "untrained:test_resnet", "size": 640, "crop": 64, "stride": 4}
    detector |= {"deepest": 4, "width": 16, "depth": 1, "windows": 48, "epochs": 2, "learning_rate": 0.01}
    own = {"use": "helmets", "model": detector, "detect_every": 9, "frames_per_video": 2, "least_score": 0.1}
    summary = pipelines.run(
        "helmet", tmp_path, tmp_path / "out", settings={"workers": 0, "models.supplied": own}, quiet=True
    )
    assert pipelines.check(tmp_path / "out" / "submission.csv", "helmet", tmp_path) == summary.rows > 200
