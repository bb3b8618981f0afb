"""Generated plays in the download's layout: MP4 videos, JPEG stills, labels, detections and tracking."""

from pathlib import Path

import numpy as np
import pandas as pd

from competitions.helmet.columns import FILE_BOX, FRAME, FRAME_RATE, IMPACT, KEY, SIDELINE, SNAP_FRAME, VIDEO, VIEW
from competitions.helmet.filming import detect, film
from competitions.helmet.plays import Play, simulate
from toolkit.boxes.frames import LABEL
from toolkit.media.video import write_video

VIEWS = ("Endzone", "Sideline")
LABEL_COLUMNS = [KEY, "gameKey", "playID", VIEW, VIDEO, FRAME, LABEL, *FILE_BOX]
LEAST_FRAMES = 2 * SNAP_FRAME


def write_demo(folder: Path, videos: int, frames: int, seed: int, with_media: bool = True) -> None:
    """Each play is of another game. The test set is one more play."""
    rng, plays, frames = np.random.default_rng(seed), max(videos // 2, 1), max(frames, LEAST_FRAMES)
    for part, games in (("train", range(10001, 10001 + plays)), ("test", [20001])):
        filmed = [_write_play(folder / part if with_media else None, game, frames, rng) for game in games]
        labels, detections, tracking = (pd.concat(tables) for tables in zip(*filmed, strict=True))
        detections[[KEY, *FILE_BOX, "conf"]].to_csv(folder / f"{part}_baseline_helmets.csv", index=False)
        tracking.to_csv(folder / f"{part}_player_tracking.csv", index=False)
        if part == "train":
            flags = {"isDefinitiveImpact": labels[IMPACT], "isSidelinePlayer": labels[SIDELINE]}
            table = labels[LABEL_COLUMNS].assign(impactType=np.where(labels[IMPACT], "Helmet", "None"), **flags)
            table.to_csv(folder / "train_labels.csv", index=False)
    sample = labels[[KEY]].drop_duplicates().assign(label="H22", **dict.fromkeys(FILE_BOX, 1))
    sample.to_csv(folder / "sample_submission.csv", index=False)
    if with_media:
        _write_stills(folder, videos, rng)


def _write_play(folder: Path | None, game: int, frames: int, rng: np.random.Generator) -> tuple[pd.DataFrame, ...]:
    play, number, labels = simulate(frames, rng), int(rng.integers(40, 4000)), []
    for view in VIEWS:
        name, shot = f"{game}_{number:06d}_{view}", film(play, view, rng)
        if folder:
            write_video(folder / f"{name}.mp4", shot.pictures(), FRAME_RATE)
        names = {KEY: f"{name}_" + shot.boxes[FRAME].astype("str"), VIEW: view, VIDEO: f"{name}.mp4"}
        labels.append(shot.boxes.assign(gameKey=game, playID=number, **names))
    tracking = _tracking(play, rng).assign(gameKey=game, playID=number)
    detections = pd.concat([detect(boxes, rng) for boxes in labels])
    return pd.concat(labels), detections, tracking[["gameKey", "playID", *tracking.columns[:-2]]]


def _tracking(play: Play, rng: np.random.Generator) -> pd.DataFrame:
    """Ten samples a second from well before the video, on a clock whose snap is up to three frames out."""
    tenths = np.arange(-15, len(play.spot) / FRAME_RATE * 10 + 1).astype(int)
    frames = np.rint(SNAP_FRAME - 1 + rng.uniform(-3, 3) + tenths / 10 * FRAME_RATE).astype(int)
    spot, facing = (part[frames.clip(0, len(play.spot) - 1)].T for part in (play.spot, play.facing))
    spot = spot + rng.normal(0, 0.07, (len(spot), 2)) @ np.array([[1], [1j]])
    velocity = np.gradient(spot, 0.1, axis=1)
    times = pd.Timestamp("2020-09-13T17:05:30") + pd.to_timedelta(100 * tenths - (tenths % 5 == 3), "ms")
    measures = {"x": spot.real, "y": spot.imag, "s": np.abs(velocity), "a": np.abs(np.gradient(velocity, 0.1, axis=1))}
    measures |= {"dis": np.abs(velocity) / 10, "o": _bearing(facing), "dir": _bearing(velocity)}
    return pd.DataFrame(
        {
            "player": np.repeat(play.labels, len(tenths)),
            "time": np.tile(times.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3] + "Z", len(spot)),
            **{name: values.ravel().round(2) for name, values in measures.items()},
            "event": np.tile(np.select([tenths == 0, tenths == -12], ["ball_snap", "line_set"], ""), len(spot)),
        }
    )


def _bearing(directions: np.ndarray) -> np.ndarray:
    return (90 - np.angle(directions, deg=True)) % 360


def _write_stills(folder: Path, count: int, rng: np.random.Generator) -> None:
    from PIL import Image

    (folder / "images").mkdir()
    labels = []
    for number in range(count):
        view, frame = VIEWS[number % 2], int(rng.integers(LEAST_FRAMES, 100))
        shot, name = film(simulate(frame, rng), view, rng), f"{9001 + number}_000100_{view}_frame{frame}.jpg"
        Image.fromarray(next(shot.pictures(first=frame))).save(folder / "images" / name)
        boxes = shot.boxes[shot.boxes[FRAME] == frame]
        labels.append(boxes.assign(image=name, label=np.where(boxes[SIDELINE], "Helmet-Sideline", "Helmet")))
    pd.concat(labels)[["image", LABEL, *FILE_BOX]].to_csv(folder / "image_labels.csv", index=False)
