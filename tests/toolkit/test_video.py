import tracemalloc

import av
import numpy as np
import pytest

from toolkit import InputError
from toolkit.media.video import read_frames, write_video


def reddening(count, shape=(48, 64)):
    return (np.full((*shape, 3), (n % 25 * 10, 100, 30), np.uint8) for n in range(count))


def test_frames_come_back_in_order_and_in_rgb(tmp_path):
    write_video(path := tmp_path / "a.mp4", reddening(20, (49, 65)), 59.94)
    numbers, pictures = zip(*read_frames(path), strict=True)
    assert numbers == tuple(range(1, 21))
    np.testing.assert_allclose(np.array(pictures, float), list(reddening(20)), atol=4)
    with av.open(str(path)) as container:
        assert float(container.streams.video[0].average_rate) == pytest.approx(59.94, abs=0.001)


@pytest.mark.parametrize(
    ("choice", "numbers"), [({"wanted": {0, 3, 7, 99}}, [3, 7]), ({"every": 4}, [1, 5, 9, 10]), ({"wanted": ()}, [])]
)
def test_only_the_chosen_frames(tmp_path, choice, numbers):
    write_video(tmp_path / "a.mp4", reddening(10), 30)
    reds = {number: round(picture[0, 0, 0] / 10) + 1 for number, picture in read_frames(tmp_path / "a.mp4", **choice)}
    assert list(reds) == list(reds.values()) == numbers


def test_a_copy_holds_only_a_few_frames(tmp_path):
    write_video(tmp_path / "a.mp4", reddening(200, (240, 320)), 30)
    tracemalloc.start()
    write_video(tmp_path / "b.mp4", (picture.copy() for _, picture in read_frames(tmp_path / "a.mp4")), 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * 240 * 320 * 3


@pytest.mark.parametrize("content", [None, b"", b"not a video" * 50])
def test_a_bad_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.mp4"):
        list(read_frames(tmp_path / "bad.mp4"))


def test_no_pictures_leave_no_file(tmp_path):
    with pytest.raises(InputError, match="no pictures"):
        write_video(tmp_path / "a.mp4", [], 30)
    assert not list(tmp_path.iterdir())
