import numpy as np
import pandas as pd
import pytest
from PIL import Image

from toolkit import InputError, store
from toolkit.media import images
from toolkit.media.finding import match_pictures, pictures_in
from toolkit.media.images import Reader, read_picture

RED, BLUE = (255, 0, 0), (0, 0, 255)


def halves(width=80, height=40):
    """Red on the left, and blue on the right."""
    image = Image.new("RGB", (width, height), RED)
    image.paste(BLUE, (width // 2, 0, width, height))
    return image


def test_a_photo_taken_sideways_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # the left side is the top
    halves().save(tmp_path / "a.jpg", exif=exif)
    np.testing.assert_allclose(read_picture(tmp_path / "a.jpg", 16)[[0, -1], 8], [RED, BLUE], atol=8)


@pytest.mark.parametrize(("framing", "corner", "side"), [("squash", BLUE, BLUE), ("crop", RED, RED), ("pad", 0, BLUE)])
def test_framing(tmp_path, framing, corner, side):
    image = Image.new("RGB", (120, 40), BLUE)
    image.paste(RED, (30, 0, 90, 40))
    image.save(tmp_path / "a.png")
    picture = read_picture(tmp_path / "a.png", 12, framing)
    assert picture.shape == (12, 12, 3)
    assert (picture[0, 0] == corner).all()
    assert (picture[6, 0] == side).all()


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("P", "gif"), ("RGBA", "png"), ("RGB", "webp")])
def test_any_colour_mode_gives_the_same_picture(tmp_path, mode, suffix):
    halves().convert(mode).save(path := tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(read_picture(path, 8)[4, [0, -1]], [RED, BLUE], atol=8)


def test_sixteen_bits_are_scaled_and_transparency_is_white(tmp_path):
    Image.fromarray(np.array([[1000, 2000], [3000, 5000]], np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (2, 2)).save(tmp_path / "clear.png")
    assert read_picture(tmp_path / "deep.png", 2)[..., 0].tolist() == [[0, 63], [127, 255]]
    assert read_picture(tmp_path / "clear.png", 2).min() == 255


def test_a_batch_pads_stacks_and_marks_what_is_absent_or_damaged(tmp_path):
    halves().save(tmp_path / "a.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-60])
    np.save(tmp_path / "stack.npy", np.full((3, 5, 5), 9, np.uint8))
    np.save(tmp_path / "floats.npy", np.zeros((3, 5, 5)))
    paths = [[tmp_path / name] for name in ("a.jpg", "stack.npy", "cut.jpg", "floats.npy", "gone.jpg")]
    pixels, present = Reader(4).batch([*paths, [np.nan]])
    assert pixels.shape == (6, 1, 3, 4, 4, 3)
    assert present.sum(axis=(1, 2)).tolist() == [1, 3, 0, 0, 0, 0]
    assert (pixels[1] == 9).all()


@pytest.mark.parametrize(("count", "taken"), [(1, [3]), (3, [1, 3, 5]), (8, [0, 1, 1, 2, 3, 4, 4, 5])])
def test_slices_are_evenly_spaced(tmp_path, count, taken):
    np.save(tmp_path / "a.npy", np.arange(6, dtype=np.uint8).reshape(6, 1, 1))
    assert Reader(1, slices=count, grey=True).read(tmp_path / "a.npy").ravel().tolist() == taken


def test_a_picture_is_decoded_once_until_it_changes(tmp_path, monkeypatch):
    opened, open_picture = [], images.open_picture
    monkeypatch.setattr(images, "open_picture", lambda *arguments: opened.append(1) or open_picture(*arguments))
    halves().save(path := tmp_path / "a.png")
    with store.caching_in(tmp_path / "cache"):
        np.testing.assert_array_equal(Reader(4).read_cached(path), Reader(4).read_cached(path))
        assert len(opened) == 1
        Image.new("RGB", (9, 9), "white").save(path)
        assert Reader(4).read_cached(path).min() == 255


def found(folder, names):
    paths = match_pictures(pd.Series(names), pictures_in([folder])).iloc[:, 0]
    return [None if pd.isna(path) else path.removeprefix(f"{folder.as_posix()}/") for path in paths]


def test_names_find_their_files_with_or_without_folder_and_suffix(tmp_path):
    for name in ("cat/1.jpg", "dog/1.jpg", "dog/007.JPG", "1.2.3.png", "5.png", "5.jpg", ".hidden/8.jpg", "9.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    names = ["cat/1", "dog\\1.jpg", "007", "007.jpg", "1.2.3", "5.png", "7", "8", "9", "at/1"]
    files = ["cat/1.jpg", "dog/1.jpg", "dog/007.JPG", "dog/007.JPG", "1.2.3.png", "5.png"]
    assert found(tmp_path, names) == [*files, None, None, None, None]
    with pytest.raises(InputError, match="'1' could be"):
        found(tmp_path, ["1"])
