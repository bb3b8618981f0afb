"""Helmet naming, timed by `make bench`; and detection, tracking and collisions, scored on real clips.

    python -m benchmarks.helmet DOWNLOAD OUT

That trains on images/, and scores on clips/*.mp4 by clips/true_boxes.csv.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from benchmarks.racing import Bench, Race
from competitions.helmet.columns import DETECTIONS, FRAME, KEY, PLAY, SIZES, STILLS, TASK, TRACKING
from competitions.helmet.competition import Helmet
from competitions.helmet.demo import write_demo
from competitions.helmet.scoring import best_boxes, impact_f1
from competitions.helmet.tables import read_stills, videos_and_frames
from pipelines.helmet import footage
from pipelines.helmet.collisions import CHANCE, Collisions, Impacts, peaks, rule_hits
from pipelines.helmet.naming import Naming
from toolkit.boxes.frames import LABEL, SCORE, box_frame, corners_of, from_sizes
from toolkit.boxes.overlap import iou
from toolkit.boxes.precision import voc_precisions
from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.folds import Folds
from toolkit.models.detectors import Detector
from toolkit.reading.tables import read_table
from toolkit.store import caching_in, shared
from toolkit.tracking import Tracker

DETECTOR = Detector(
    size=1280, crop=160, stride=4, deepest=16, width=48, depth=1, windows=8, epochs=10, learning_rate=2e-3
)
EVERY = 4
"""The detector sees one frame in this many."""


def naming(bench: Bench) -> Race:
    generate = partial(write_demo, videos=2, frames=bench.count(400, 20), seed=0, with_media=False)
    test = Helmet().test(bench.opened(generate), TASK)
    boxes, players = test.tables[DETECTIONS], test.tables[TRACKING]
    videos = [(boxes.loc[[video]], players.loc[[play]]) for video, play in test.rows[PLAY].items()]
    inputs = f"{sum(own[FRAME].nunique() for own, _ in videos):,} frames of {len(videos)} videos"
    return Race(inputs, lambda: [len(Naming().name(*video)) for video in videos])


def clips(download: str, out: str) -> None:
    root, cache = Path(download), Path(out)
    stills = read_stills(root / "image_labels.csv")
    stills = stills.set_axis(f"{root / 'images'}/" + stills.index)
    pictures = footage.pictures(Data(pd.DataFrame(), TASK, tables={STILLS: stills}), 0, ("Endzone", "Sideline"), cache)
    (run,) = Engine(pictures, Folds(pictures.ids, ()), cache=cache).run([("detector", DETECTOR)])
    print(f"Trained on {len(pictures)} stills in {run.seconds:.0f} s")
    truth, tracked = _true_boxes(root / "clips" / "true_boxes.csv"), {}
    for video in truth.index.unique():
        path, own = str(root / "clips" / f"{video}.mp4"), truth.loc[[video]]
        with caching_in(cache):
            found = shared((run.folders, path), lambda: footage.detect(run.fits[0].model(), path, EVERY))  # noqa: B023
        found, seen = (boxes[(boxes[FRAME] - 1) % EVERY == 0] for boxes in (found, own))
        by_frame = [boxes.set_axis(boxes[FRAME]).assign(label="helmet") for boxes in (seen, found)]
        print(video, *(f"AP {voc_precisions(*by_frame, least).mean():.3f} at IoU {least};" for least in (0.35, 0.5)))
        sure = found[found[SCORE] >= 0.3]
        for name, boxes in (("true", own), ("detected", sure.set_axis([video] * len(sure)))):
            tracked[name, video] = _track(name, boxes, own, path)
    for name in ("true", "detected"):
        _collide(name, {video: lines for (kind, video), lines in tracked.items() if kind == name}, truth)


def _true_boxes(path: Path) -> pd.DataFrame:
    table = read_table(path, text=[KEY, "impact_tag"], numbers=SIZES)
    videos, frames = videos_and_frames(table[KEY])
    boxes = box_frame(videos, from_sizes(table[SIZES]), "helmet", 1.0)
    return boxes.assign(frame=frames, impact=(table["impact_tag"] == "impact").to_numpy()).sort_values(
        FRAME, kind="stable"
    )


def _chained(boxes: pd.DataFrame, least: float) -> np.ndarray:
    """Tracks by overlap with the frame before, alone: the peer, and on true boxes the stand-in for identities."""
    corners, numbers, before = corners_of(boxes), np.arange(len(boxes)), np.array([], int)
    for now in boxes.groupby(FRAME).indices.values():
        old, new = linear_sum_assignment(overlaps := iou(corners[before], corners[now]), maximize=True)
        kept = overlaps[old, new] >= least
        numbers[now[new[kept]]] = numbers[before[old[kept]]]
        before = now
    return numbers


def _track(name: str, boxes: pd.DataFrame, truth: pd.DataFrame, path: str) -> pd.DataFrame:
    arguments = boxes[FRAME].to_numpy(), corners_of(boxes), boxes[SCORE].to_numpy()
    tracks = {
        "overlap alone": _chained(boxes, 0.3),
        "Kalman": Tracker().track(*arguments),
        "Kalman and colours": Tracker().track(*arguments, footage.looks_of(boxes, path)),
    }
    best = best_boxes(truth, boxes)
    for method, numbers in tracks.items() if name == "detected" else ():
        pairs = pd.DataFrame({"helmet": _chained(truth, 0.3)[best >= 0], "track": numbers[best[best >= 0]]})
        switches = (pairs.groupby("helmet")["track"].diff().fillna(0) != 0).sum()
        kept = pairs.value_counts().groupby("helmet").max().sum() / len(pairs)
        print(f"  {method}: {switches} switches in {len(pairs):,} boxes; {kept:.3f} are on their helmet's main track")
    return boxes.assign(**{LABEL: tracks["Kalman and colours"].astype(str)})


def _collide(name: str, tracked: dict[str, pd.DataFrame], truth: pd.DataFrame) -> None:
    """The score for each clip is learnt from the other clips, and cut at the default threshold."""
    impacts, marked, claims = truth[truth["impact"]], [], []
    for video, lines in tracked.items():
        others = [(boxes, impacts.loc[[other]]) for other, boxes in tracked.items() if other != video]
        marked.append(own := Collisions().fit(others).mark(lines))
        claims.append(own[peaks(own, own[CHANCE].to_numpy() * (own[CHANCE].to_numpy() >= Impacts.threshold))])
    by_rule, learned = (every := pd.concat(marked))[rule_hits(every)], pd.concat(claims)
    for method, found in (("rule", by_rule), ("learned", learned)):
        print(
            f"{name} boxes, {method}: F1 {impact_f1(impacts, found):.3f}, {len(found)} claims, {len(impacts)} impacts"
        )


if __name__ == "__main__":
    clips(*sys.argv[1:])
