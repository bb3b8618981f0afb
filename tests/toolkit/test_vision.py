import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from toolkit import Constant, Data, InputError, get_metric, store
from toolkit.models.vision import FineTuned, Resnet3d, SmallCnn
from toolkit.neural import augmentation, loop
from toolkit.neural.pictures import Slices, Volume
from toolkit.settings import changed
from toolkit.tuning import spaces

ROWS, TRAIN, TEST = 72, np.arange(48), np.arange(48, 72)
CNN = SmallCnn(size=16, channels=[6, 8], epochs=8, batch_size=8, learning_rate=0.01)
TUNED = FineTuned(backbone="untrained:test_resnet", size=32, epochs=5, batch_size=8, learning_rate=0.005)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Noise whose red and green levels are the truth."""
    folder, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    levels = pd.DataFrame(rng.uniform(40, 200, (ROWS, 2)), columns=["red", "green"])
    for row, (red, green) in enumerate(levels.to_numpy()):
        Image.fromarray(rng.normal([red, green, 120], 8, (20, 24, 3)).astype(np.uint8)).save(folder / f"{row}.png")

    def make(kind):
        y = {
            "multiclass": np.array(["dark", "mid", "light"])[np.digitize(levels["red"], [95, 145])],
            "multilabel": (levels > 120).astype(int),
            "regression": levels["red"],
            "multioutput": levels,
        }[kind]
        data = Data.of(pd.DataFrame({"hint": levels["red"], "kind": "cat"}), y)
        return replace(data, media=pd.DataFrame({"picture": [str(folder / f"{row}.png") for row in range(ROWS)]}))

    return make


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    """Stacks of uneven depth. In a positive row, one slice of the second series has a bright patch."""
    folder, rng, y = tmp_path_factory.mktemp("stacks"), np.random.default_rng(0), np.arange(ROWS) % 2
    for row, series in np.ndindex(ROWS, 2):
        stack = rng.integers(0, 60, (rng.integers(3, 6), 16, 16), np.uint8)
        stack[rng.integers(len(stack)), 4:12, 4:12] += np.uint8(180 * y[row] * series)
        np.save(folder / f"{row}-{series}.npy", stack)
    media = {name: [str(folder / f"{row}-{n}.npy") for row in range(ROWS)] for n, name in enumerate(["t1", "t2"])}
    return replace(Data.of(np.empty((ROWS, 0)), y), media=pd.DataFrame(media))


def assert_learns(model, data):
    train, test = data.take(TRAIN), data.take(TEST)
    prediction = pickle.loads(pickle.dumps(copy.deepcopy(model).fit(train))).predict(test.unlabelled())
    assert list(prediction.columns) == data.task.columns
    if data.task.kind == "regression":
        assert get_metric("rmse")(test, prediction) < 0.6 * get_metric("rmse")(
            test, Constant().fit(train).predict(test)
        )
    else:
        assert get_metric("auc")(test, prediction) > 0.85


@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "regression", "multioutput"])
def test_learns_every_kind_of_task(pictures, kind):
    assert_learns(CNN, pictures(kind))


def test_a_backbone_is_fine_tuned(pictures):
    assert_learns(replace(TUNED, augment=["flip", "rotate"], test_flips=["flip"], hidden=16), pictures("multilabel"))


@pytest.mark.parametrize("loss", ["l1", "bce"])
def test_other_losses_are_for_regression(pictures, loss):
    assert_learns(replace(CNN, loss=loss), pictures("regression"))
    with pytest.raises(InputError, match="is for regression"):
        replace(CNN, loss=loss).fit(pictures("multiclass"))


@pytest.mark.parametrize(
    "model",
    [
        replace(CNN, grey=True),
        replace(CNN, grey=True, pooling="max"),
        Resnet3d(size=16, slices=5, channels=[4, 8], epochs=8, batch_size=8, learning_rate=0.01),
    ],
)
def test_finds_the_one_slice_that_matters(stacks, model):
    assert_learns(model, stacks)


@pytest.mark.parametrize("pooling", ["attention", "mean", "max"])
def test_padding_takes_no_part_in_pooling(pooling):
    pool, x = Slices(torch.nn.Flatten(), 4, pooling), -torch.rand(1, 1, 3, 1, 2, 2)
    padded = pool(x, torch.tensor([[[True, True, False]]]))
    torch.testing.assert_close(padded, pool(x[:, :, :2], torch.ones(1, 1, 2, dtype=torch.bool)))


def test_volumes_are_convolved_in_full_precision_on_a_cpu():
    net, x = Volume(torch.nn.Conv3d(2, 4, 3)), torch.rand(1, 2, 3, 1, 3, 3)
    with torch.autocast("cpu", torch.bfloat16):
        within = net(x, None)
    assert torch.equal(within, net(x, None))


def test_the_table_branch_answers_where_pictures_are_absent(pictures):
    data = pictures("regression")
    assert_learns(replace(CNN, table=["*"]), replace(data, media=data.media.assign(picture=None)))


def test_a_row_with_an_unreadable_picture_gets_a_middling_prediction(pictures, tmp_path):
    data = pictures("regression")
    (tmp_path / "broken.png").write_text("not a picture")
    broken = replace(data, media=data.media.assign(picture=str(tmp_path / "broken.png")))
    prediction = copy.deepcopy(CNN).fit(data).predict(broken)
    assert np.abs(prediction.to_numpy() - data.y.mean()).max() < 15


def test_frozen_layers_keep_their_weights_and_statistics(pictures):
    model = replace(TUNED, frozen=0.5, epochs=1).fit(pictures("multiclass").take(TEST))
    with loop.seeded(model.seed):
        before = model.body()[0].state_dict()
    same = {name: torch.equal(value, model.net_.body.state_dict()[name]) for name, value in before.items()}
    assert all(kept for name, kept in same.items() if ".layer1." in name or name.startswith("encoder.1.bn1"))
    assert not any(kept for name, kept in same.items() if ".layer4." in name and "running" in name)
    assert not same["encoder.1.layer4.0.bn2.weight"]


def test_test_flips_make_a_mirror_image_score_the_same(pictures, tmp_path):
    data = pictures("regression").take(TEST)
    pixels = np.zeros((16, 16, 3), np.uint8)
    pixels[:, :3] = 255
    for name, image in {"left": pixels, "right": pixels[:, ::-1]}.items():
        Image.fromarray(image).save(tmp_path / f"{name}.png")
    pair = replace(data.take([0, 1]), media=pd.DataFrame({"picture": [tmp_path / "left.png", tmp_path / "right.png"]}))
    model = replace(CNN, epochs=2, mixed_precision=False).fit(data)
    assert np.ptp(model.predict(pair).to_numpy()) > 0.01
    model.test_flips = ["flip"]
    assert np.ptp(model.predict(pair).to_numpy()) < 1e-3


@pytest.mark.parametrize("change", ["flip", "vflip", "rotate", "zoom", "shift", "colour"])
def test_augmentation_differs_between_rows_but_not_within_one(change):
    with loop.seeded(0):
        x = torch.randint(256, (3, 8, 8), dtype=torch.uint8).expand(8, 2, 2, 3, 8, 8)
        out = augmentation.augmented(x, [change]).float()
    assert out.shape == x.shape
    assert 0 <= out.min() <= out.max() <= 255.01
    torch.testing.assert_close(out[:, 0, 0], out[:, 1, 1])
    assert (out != out[:1]).any()


@pytest.mark.parametrize("damaged", [False, True])
def test_an_interrupted_fit_goes_on_to_the_same_result(pictures, tmp_path, monkeypatch, damaged):
    data, model = pictures("multiclass").take(TEST), replace(CNN, epochs=4, augment=["flip", "zoom", "colour"])
    expected, batches, augmented = copy.deepcopy(model).fit(data), [], augmentation.augmented

    def counted(*arguments):
        batches.append(1)
        if len(batches) == 8:  # in the third epoch
            raise KeyboardInterrupt
        return augmented(*arguments)

    monkeypatch.setattr(augmentation, "augmented", counted)
    with store.caching_in(tmp_path):
        with pytest.raises(KeyboardInterrupt):
            copy.deepcopy(model).fit(data)
        (checkpoint,) = (tmp_path / "checkpoints").iterdir()
        if damaged:
            checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
        model.fit(data)
    assert len(batches) == 8 + (12 if damaged else 6)
    assert model.details_ == expected.details_
    pd.testing.assert_frame_equal(model.predict(data), expected.predict(data), check_exact=True)
    assert not checkpoint.exists()


def test_a_part_of_a_net_can_learn_more_slowly():
    net = torch.nn.ModuleDict({name: torch.nn.Linear(1, 1, bias=False) for name in ("slow", "slower")})
    before = [float(part.weight.detach()) for part in net.values()]
    plan = replace(CNN, epochs=1, weight_decay=0, schedule="constant")
    loop.train(net, 1, lambda _: sum(part.weight.sum() for part in net.values()), plan, rates={"slow": 0.1})
    moved = np.subtract(before, [float(part.weight.detach()) for part in net.values()])
    np.testing.assert_allclose(moved, [0.001, 0.01], rtol=1e-3)  # Adam's first step is the learning rate


def test_says_what_is_wrong_with_the_media(pictures):
    with pytest.raises(InputError, match="no pictures"):
        copy.deepcopy(CNN).fit(replace(pictures("regression"), media=None))
    with pytest.raises(InputError, match="Did you mean 'picture'"):
        replace(CNN, media=["pictures"]).fit(pictures("regression"))


@pytest.mark.parametrize("model", [CNN, TUNED, Resnet3d()])
def test_can_be_tuned(model):
    assert changed(model, next(spaces.grid(spaces.distributions(model.space)))) != model
