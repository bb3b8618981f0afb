import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit.tracking import Tracker, Tracks, colour_looks


def boxes_along(*paths, frames=None):
    """Frames, corners and true identities of 20-pixel boxes, from each one's complex positions."""
    points = np.concatenate(paths).astype(complex)
    numbers = np.tile(np.arange(len(paths[0])) if frames is None else frames, len(paths))
    corners = np.c_[points.real, points.imag, points.real + 20, points.imag + 20]
    return numbers, corners, np.repeat(np.arange(len(paths)), len(paths[0]))


def is_same_partition(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def test_crossing_boxes_keep_their_tracks():
    frames, corners, truth = boxes_along(3 * np.arange(40), 118 - 3 * np.arange(40))
    assert is_same_partition(Tracker().track(frames, corners), truth)


def test_only_looks_tell_a_bounce_from_a_crossing():
    away = 1.0 * np.abs(np.arange(-20, 20))
    frames, corners, truth = boxes_along(100 - away, 100 + away)
    assert not is_same_partition(Tracker().track(frames, corners), truth)
    assert is_same_partition(Tracker().track(frames, corners, looks=np.eye(2)[truth]), truth)


@pytest.mark.parametrize(("gap", "tracks"), [(10, 1), (40, 2)])
def test_a_track_coasts_through_a_short_gap_only(gap, tracks):
    seen = np.r_[0:10, 10 + gap : 20 + gap]
    frames, corners, _ = boxes_along(4 * seen, frames=seen)
    assert len(set(Tracker(patience=20).track(frames, corners))) == tracks


def test_a_jolt_of_the_camera_breaks_no_track():
    frames, corners, truth = boxes_along(*(60 * n + 14 * (np.arange(30) > 15) for n in range(6)))
    assert is_same_partition(Tracker().track(frames, corners), truth)


def test_a_doubtful_box_cannot_take_a_sure_ones_track():
    tracks = Tracks(Tracker())
    tracks.update(0, np.array([[0, 0, 20, 20]]))
    assert tracks.update(1, np.array([[0, 0, 20, 20], [3, 0, 23, 20]]), np.array([0.1, 0.9])).tolist() == [1, 0]


def test_the_filter_is_the_textbook_one():
    tracker, rng = Tracker(), np.random.default_rng(0)
    tracks, motion = Tracks(tracker), np.array([[1.0, 1], [0, 1]])
    noise, seen = tracker.motion_noise**2 * np.array([[1 / 3, 1 / 2], [1 / 2, 1]]), np.arange(9) + rng.normal(size=9)
    mean, covariance = np.array([seen[0], 0]), np.diag([tracker.box_noise, tracker.start_speed]) ** 2
    for frame, x in enumerate(seen):
        tracks.update(frame, np.array([[x - 10, 0, x + 10, 20]]))
        if frame:
            mean, covariance = motion @ mean, motion @ covariance @ motion.T + noise
            gain = covariance[:, 0] / (covariance[0, 0] + tracker.box_noise**2)
            mean, covariance = mean + gain * (x - mean[0]), (np.eye(2) - np.outer(gain, [1, 0])) @ covariance
    np.testing.assert_allclose(tracks.state[0, :, 0], mean)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 50), st.integers(0, 30)), max_size=30))
def test_no_track_has_two_boxes_in_a_frame(boxes):
    frames, x, side = np.array(boxes, int).reshape(-1, 3).T
    tracks = Tracker().track(frames, np.c_[x, x, x + side, x + side])
    assert len(set(zip(frames, tracks, strict=True))) == len(boxes)


def test_colour_looks():
    picture = np.zeros((10, 20, 3), np.uint8)
    picture[:, :10, 0] = picture[:, 10:, 2] = 255
    red, blue, both, beyond = colour_looks(
        picture, np.array([[0, 0, 10, 10], [10, 0, 20, 10], [0, 0, 20, 10], [15, -5, 40, 30]])
    )
    assert [red @ blue, red @ both, blue @ beyond] == pytest.approx([0, 0.5**0.5, 1])
