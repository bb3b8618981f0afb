from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from competitions.helmet.columns import FRAME_RATE, SIZES
from competitions.helmet.filming import detect, film
from competitions.helmet.plays import simulate
from competitions.helmet.scoring import named_right
from pipelines.helmet.camera import CENTRE, Camera
from pipelines.helmet.naming import Naming
from pipelines.helmet.paths import Paths
from pipelines.helmet.registration import register
from pipelines.helmet.scene import Scene, Tracking
from pipelines.helmet.teams import team_costs
from toolkit.boxes.frames import box_frame, corners_of, from_sizes


@cache
def filmed(view, seed, frames=150):
    """Detections, tracking and truth of a generated play, and its camera's matrices."""
    rng = np.random.default_rng(seed)
    shot = film(play := simulate(frames, rng), view, rng)
    found, truth = (boxes.sort_values("frame") for boxes in (detect(shot.boxes, rng), shot.boxes))
    boxes = box_frame(["v"] * len(found), from_sizes(found[SIZES]), scores=found["conf"]).assign(
        frame=found["frame"].array
    )
    true = box_frame(["v"] * len(truth), from_sizes(truth[SIZES]), truth["label"]).assign(frame=truth["frame"].array)
    spot, facing = play.spot[::6].ravel(), play.facing[::6].ravel()
    samples = pd.MultiIndex.from_product([np.arange(1.0, frames + 1, 6), play.labels], names=["frame", "player"])
    tracking = samples.to_frame(index=False).assign(x=spot.real, y=spot.imag, o=90 - np.angle(facing, deg=True))
    return boxes, tracking, true[~truth["sideline"].to_numpy()], shot.matrices


def share_right(boxes, tracking, truth, **settings):
    lines = Naming(**settings).name(boxes, tracking)
    return named_right(truth, lines.set_axis(["v"] * len(lines))).mean()


def test_the_camera_agrees_with_a_projection_matrix_and_with_its_inverse():
    seat, aim, point = np.array([50, -60, 40.0]), np.array([62, 20, 1.7]), np.array([70, 31, 1.7])
    ahead = (aim - seat) / (distance := np.linalg.norm(aim - seat))
    right = np.cross(ahead, [0, 0, 1]) / np.hypot(*ahead[:2])
    across, down, depth = np.array([right, np.cross(ahead, right), ahead]) @ (point - seat)
    camera = Camera(*map(np.array, (50 - 60j, 40, 62 + 20j, 30)))
    assert camera.project(70 + 31j)[0] == pytest.approx(CENTRE + 30 * distance * complex(across, down) / depth)
    rolled = replace(camera, roll=0.03)
    assert rolled.locate(rolled.project(70 + 31j)[0]) == pytest.approx(70 + 31j)


@pytest.mark.parametrize("turn", [1, -1])
@pytest.mark.parametrize("view", ["Endzone", "Sideline"])
def test_names_from_either_side_of_either_view(view, turn):
    boxes, tracking, truth, _ = filmed(view, 0)
    turned = tracking.assign(x=60 + turn * (tracking["x"] - 60), y=26.7 + turn * (tracking["y"] - 26.7))
    assert share_right(boxes, turned.assign(o=tracking["o"] + 90 * (1 - turn)), truth) > 0.97


def test_finds_the_seat_and_a_clock_that_is_half_a_second_out():
    boxes, tracking, _, matrices = filmed("Sideline", 1)
    boxes = boxes[boxes["frame"] % 4 == 0]
    frames, steps = np.unique(boxes["frame"], return_inverse=True)
    late = Tracking(tracking.assign(frame=tracking["frame"] + 0.5 * FRAME_RATE))
    scene, (camera, _) = register(
        Scene(frames, late, steps, corners_of(boxes), boxes["score"].to_numpy(), np.arange(len(boxes)))
    )
    true = np.linalg.solve(matrices[0, :, :3], -matrices[0, :, 3]) - [camera.aim[0].real, camera.aim[0].imag, 0]
    found = np.array([(camera.seat - camera.aim[0]).real, (camera.seat - camera.aim[0]).imag, camera.height])
    assert scene.lag == pytest.approx(0.5, abs=0.04)
    assert np.degrees(np.arccos(true @ found / np.linalg.norm(true) / np.linalg.norm(found))) < 2


def test_recovers_from_a_blank_stretch_and_a_cut():
    boxes, tracking, truth, _ = filmed("Endzone", 2)

    def cut(lines):
        moved = lines.assign(**{side: lines[side] + 200 * (lines["frame"] > 50) for side in ("x_min", "x_max")})
        return moved[~moved["frame"].between(40, 60) & (moved["x_max"] < 1280)]

    assert share_right(cut(boxes), tracking, cut(truth)) > 0.9


def test_frames_without_detections_are_filled_in():
    boxes, tracking, truth, _ = filmed("Sideline", 0)
    sparse = boxes[boxes["frame"] % 6 == 1]
    assert share_right(sparse, tracking, truth, longest_fill=0) < 0.2 < 0.9 < share_right(sparse, tracking, truth)


def test_people_on_the_sideline_get_no_name():
    boxes, tracking, _, _ = filmed("Sideline", 0)
    crowd = pd.MultiIndex.from_product([range(1, 151), range(20, 1200, 45)], names=["frame", "x_min"]).to_frame(
        index=False
    )
    crowd = crowd.assign(x_max=crowd["x_min"] + 12.0, y_min=706.0, y_max=718.0, score=0.9)
    lines = Naming().name(pd.concat([boxes, crowd]).sort_values("frame"), tracking)
    assert (lines["y_min"] == 706).mean() < 0.01
    assert named_right(filmed("Sideline", 0)[2], lines.set_axis(["v"] * len(lines))).mean() > 0.97


@pytest.mark.parametrize("pooling", ["paths", "votes", "none"])
@pytest.mark.parametrize("kept", [slice(1), slice(0, None, 900), slice(15)])
def test_a_handful_of_boxes_is_no_error(pooling, kept):
    boxes, tracking, _, _ = filmed("Endzone", 0)
    lines = Naming(pooling=pooling).name(boxes.iloc[kept], tracking.iloc[:22])
    assert not lines.duplicated(["frame", "label"]).any()
    assert np.isfinite(corners_of(lines)).all()


def two_players(steps):
    tracking = Tracking(pd.DataFrame({"frame": 1.0, "player": ["H1", "V2"], "x": 0.0, "y": [0.0, 1], "o": 0.0}))
    step, track = np.repeat(np.arange(steps), 2), np.tile([0, 1], steps)
    return Scene(4 * np.arange(steps), tracking, step, np.ones((2 * steps, 4)), np.ones(2 * steps), track)


def test_a_path_outvotes_a_stretch_that_misleads():
    scene = two_players(40)
    apart = 0.6 - 0.8 * np.exp(-(((scene.step - 20) / 4.0) ** 2))  # the sensors cross over, and the helmets do not
    side = np.where(scene.track, 1, -1)
    offsets = (side * (0.1 + apart.clip(min=0) / 2))[:, None] - apart[:, None] / 2 * [-1, 1] + 0j
    assert (np.abs(offsets).argmin(axis=1) != scene.track).any()
    assert (Paths().choose(scene, offsets, np.zeros(offsets.shape)) == scene.track).all()


def test_colours_settle_what_positions_cannot():
    scene, rng = two_players(60), np.random.default_rng(0)
    first_naming = np.where((scene.step > 5) & (scene.step < 15), 1 - scene.track, scene.track)
    evidence = team_costs(scene, first_naming, np.eye(2)[scene.track] + rng.normal(0, 0.1, (120, 2)))
    offsets = 0.05 * (scene.track[:, None] == [0, 1]) + 0j
    assert (Paths().choose(scene, offsets, 0 * evidence) != scene.track).all()
    assert (Paths().choose(scene, offsets, evidence) == scene.track).all()
