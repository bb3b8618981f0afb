"""Box-aware augmentation, and the three detectors on drawn shapes."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from toolkit import Data, InputError, Workers, store
from toolkit.boxes.augmenting import Example, augmented, warped
from toolkit.boxes.frames import DETECTION, box_frame, corners_of, with_corners
from toolkit.boxes.maps import Maps, with_maps
from toolkit.boxes.pictures import SIZES
from toolkit.boxes.precision import voc_map
from toolkit.models.detectors import Detector, FasterRcnn
from toolkit.models.heads import FrozenDetector
from toolkit.models.typical import TypicalBoxes
from toolkit.neural import centres
from toolkit.neural.detectors import Levels, OneStage, stages_between
from toolkit.neural.heads import rearranged

BACKBONE, WIDTH, HEIGHT = "untrained:test_resnet", 96, 64
SMALL = {"backbone": BACKBONE, "size": WIDTH, "width": 16, "learning_rate": 0.02, "mixed_precision": False}
seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Oblong pictures with a small red square and a large blue one. The last has neither."""
    folder, rng, lines = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0), []
    ids = pd.Index([f"{number:03d}" for number in range(25)])
    for name in ids:
        image = Image.fromarray(rng.integers(0, 60, (HEIGHT, WIDTH, 3), np.uint8))
        for colour, side in {"blue": 32, "red": 10}.items() if name != ids[-1] else ():
            left, top = rng.integers(0, (WIDTH - side, HEIGHT - side)).tolist()
            image.paste(colour, (left, top, left + side, top + side))
            lines.append((name, (left, top, left + side, top + side), colour))
        image.save(folder / f"{name}.png")
    media = pd.DataFrame({"picture": [str(folder / f"{name}.png") for name in ids]}, ids)
    return Data(pd.DataFrame(index=ids), DETECTION, box_frame(*zip(*lines, strict=True)), media=media)


def parted(data):
    return data.take(np.arange(len(data)) >= 6), data.take(np.arange(6))


@pytest.fixture(scope="module")
def fitted(shapes):
    settings = {"crop": 48, "windows": 4, "stride": 4, "deepest": 8, "epochs": 10, "augment": ["flip", "vflip"]}
    return Detector(**SMALL, **settings).fit(parted(shapes)[0])


def extent(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@given(seeds)
def test_a_box_follows_its_object_through_every_change(seed):
    image = Image.new("RGB", (120, 100))
    ImageDraw.Draw(image).ellipse((50, 30, 89, 49), "white")
    changes = ["flip", "vflip", "turn", "rotate", "zoom", "shift", "colour"]
    example = Example(image, np.array([[50.0, 30, 90, 50]]), np.array([3]))
    seen = augmented(example, 140, changes, np.random.default_rng(seed))
    assert seen.corners[0] == pytest.approx(extent(np.asarray(seen.image)[..., 0] > 100), abs=1.5)


def test_a_window_cuts_boxes_and_drops_those_mostly_outside():
    example = Example(Image.new("RGB", (100, 100)), np.array([[5.0, 20, 25, 30], [0, 20, 12, 30]]), np.array([0, 1]))
    seen = warped(example, 50, np.eye(2), np.array([-10, 0]))
    assert (seen.corners.tolist(), seen.classes.tolist()) == ([[0, 20, 15, 30]], [0])


def test_most_windows_on_a_large_picture_hold_its_one_small_box():
    example = Example(Image.new("RGB", (1280, 720)), np.array([[900.0, 20, 910, 30]]), np.array([0]))
    rng = np.random.default_rng(0)
    assert 0.6 < np.mean([len(augmented(example, 128, [], rng).corners) for _ in range(100)]) < 0.9


@given(seeds)
def test_a_box_follows_its_cells_when_a_map_is_rearranged(seed):
    cells, shares = np.zeros((10, 10, 1)), np.array([[0.1, 0.2, 0.4, 0.3]])
    cells[2:3, 1:4] = 1
    cells, shares = rearranged(cells, shares, ["flip", "vflip", "turn"], np.random.default_rng(seed))
    assert 10 * shares[0] == pytest.approx(extent(cells[..., 0]))


def test_generalised_iou_agrees_with_torchvision():
    from torchvision.ops import generalized_box_iou

    near, sides = torch.rand(2, 2, 50, 2, generator=torch.Generator().manual_seed(0))
    first, second = torch.cat([near, near + sides], -1)
    torch.testing.assert_close(centres._generalised_iou(first, second), generalized_box_iou(first, second).diag())


@pytest.mark.parametrize("flips", [[], ["flip", "vflip"]])
def test_trained_on_windows_it_finds_small_and_large_in_whole_pictures(shapes, fitted, flips):
    held, model = parted(shapes)[1], pickle.loads(pickle.dumps(fitted))
    model.test_flips = flips
    assert voc_map()(held, model.predict(held.unlabelled())) > 0.9


def test_arrays_give_the_boxes_that_files_do(shapes, fitted):
    held = parted(shapes)[1]
    found = fitted.detect([np.asarray(Image.open(path)) for path in held.media["picture"]])
    pd.testing.assert_frame_equal(found.set_axis(held.ids[found.index]), fitted.predict(held))
    assert fitted.detect([]).empty


def test_boxes_come_back_in_the_pixels_of_a_larger_picture(shapes, fitted):
    held = parted(shapes)[1]
    found = fitted.detect([np.asarray(Image.open(path).resize((288, 192))) for path in held.media["picture"]])
    assert voc_map()(held, with_corners(found, corners_of(found) / 3).set_axis(held.ids[found.index])) > 0.9


def test_a_table_of_sizes_says_which_pixels_the_boxes_are_in(shapes, fitted):
    sizes, stretch = pd.DataFrame({"width": 2 * WIDTH, "height": 5 * HEIGHT}, shapes.ids), [2, 5, 2, 5]
    large = replace(shapes, truth=with_corners(shapes.truth, corners_of(shapes.truth) * stretch), tables={SIZES: sizes})
    assert fitted._examples(large)(0).corners == pytest.approx(corners_of(shapes.truth)[:2])
    assert corners_of(fitted.predict(large)) == pytest.approx(corners_of(fitted.predict(shapes)) * stretch)


def test_an_unreadable_picture_has_no_boxes(shapes, fitted, tmp_path):
    (broken := tmp_path / "broken.png").write_text("not a picture")
    data = shapes.take(np.arange(3))
    data = replace(data, media=data.media.assign(picture=[str(broken), None, data.media["picture"].iloc[2]]))
    assert set(fitted.predict(data).index) == {"002"}
    assert fitted.predict(data.take(np.arange(2))).empty
    with pytest.raises(InputError, match="None of the pictures"):
        Detector(**SMALL).fit(data.take(np.arange(2)))


def test_the_same_seed_gives_the_same_boxes_and_another_does_not(shapes):
    few = shapes.take(np.arange(4))
    first, again, other = (Detector(**SMALL, epochs=1, least_score=0, seed=s).fit(few).predict(few) for s in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)


def test_pictures_without_boxes_can_be_learnt_from_but_not_alone(shapes):
    empty = centres.Targets(torch.zeros(0, 4), torch.zeros(0, dtype=torch.long))
    assert centres.centre_loss(centres.CentreHead(4, 0, 2)(torch.ones(1, 4, 3, 3)), [empty]).isfinite()
    with pytest.raises(InputError, match="no box"):
        Detector(**SMALL).fit(shapes.take(np.array([24])))


@pytest.mark.parametrize("architecture", ["test_efficientnet", "test_convnext", "test_vit", "resnet18"])
def test_other_kinds_of_backbone_give_cells_of_the_stride_asked_for(architecture):
    name = f"untrained:{architecture}"
    net = OneStage(Levels(name, 64, stages_between(name, 64, 4, 16)), 4, 8, 1, 2).eval()
    assert net(torch.zeros(1, 3, 50, 64, dtype=torch.uint8)).centres.shape == (1, 16, 16)


def test_a_transformer_refuses_windows(shapes):
    with pytest.raises(InputError, match="Leave `crop` out"):
        Detector(backbone="untrained:test_vit", size=96, crop=32).fit(shapes)


def test_faster_rcnn_learns_in_mixed_precision(shapes):
    train, held = parted(shapes)
    settings = SMALL | {"mixed_precision": True, "learning_rate": 0.01, "deepest": 16, "augment": ["flip", "vflip"]}
    model = FasterRcnn(**settings, hidden=32, regions=16, epochs=16, batch_size=3, test_flips=["flip"]).fit(train)
    assert voc_map(0.4)(held, pickle.loads(pickle.dumps(model)).predict(held)) > 0.5


def test_a_head_learns_from_maps_that_are_encoded_once(shapes, tmp_path):
    wanted = {"maps": Maps(BACKBONE, 64, (0, 1), ("flip",), columns=True)}
    gap = replace(shapes, media=shapes.media.mask(shapes.media.index.to_series() == "010", axis=0))
    with store.caching_in(tmp_path):
        data = with_maps(gap, wanted, Workers(0))
        written = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.npy")}
        assert with_maps(gap, wanted, Workers(0)).fingerprint == data.fingerprint
    assert written == {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.npy")}
    assert data.rows.index[data.rows["maps_0"].isna()].tolist() == ["010"]
    train, held = parted(data)
    moves = {"augment": ["flip", "vflip", "turn"], "test_flips": ["flip", "vflip"]}
    model = FrozenDetector(epochs=40, width=16, depth=3, dropout=0, learning_rate=0.02, **moves).fit(train)
    assert voc_map()(held, model.predict(held.unlabelled())) > 0.8
    assert "010" not in model.predict(train).index


@pytest.mark.parametrize(("settings", "message"), [({"size": 50}, "multiple"), ({"stages": (9,)}, "stages")])
def test_maps_that_a_backbone_cannot_give_are_refused(shapes, tmp_path, settings, message):
    with store.caching_in(tmp_path), pytest.raises(InputError, match=message):
        with_maps(shapes, {"maps": Maps(BACKBONE, **settings)}, Workers(0))


def test_the_constant_puts_each_labels_median_box_everywhere(shapes):
    found = TypicalBoxes().fit(shapes).predict(shapes.take(np.arange(2)))
    assert list(zip(found.index, found["label"], found["score"], strict=True))[:3] == [
        ("000", "blue", 0.96),
        ("000", "red", 0.96),
        ("001", "blue", 0.96),
    ]
    assert corners_of(found)[1] == pytest.approx(np.median(corners_of(shapes.truth)[1::2], axis=0))
