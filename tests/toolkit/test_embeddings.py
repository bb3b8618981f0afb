from dataclasses import replace

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import timm
import torch
from PIL import Image, ImageOps

from toolkit import Data, InputError, store
from toolkit.fingerprint import fingerprint
from toolkit.media import images
from toolkit.media.embeddings import Embedding, embed, with_embeddings
from toolkit.models.vision import FineTuned
from toolkit.neural import frozen, loop
from toolkit.neural.backbones import create_backbone


def used(architecture, seed=0):
    """A small net whose norms have statistics and scales, as a trained one's do."""
    with loop.seeded(seed):
        net = timm.create_model(architecture)
        for module in net.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.weight.data.uniform_(0.5, 1.5)
        net(torch.randn(8, 3, 32, 32))
    return net.eval()


@pytest.fixture
def weights(tmp_path):
    timm.models._hub.save_for_hf(used("test_efficientnet"), tmp_path / "weights", safe_serialization=True)
    return tmp_path / "weights"


@pytest.fixture
def paths(tmp_path):
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (5, 4, 4, 3), np.uint8)):
        Image.fromarray(pixels).resize((32, 32)).save(tmp_path / f"{number}.png")
    return [str(tmp_path / f"{number}.png") for number in range(5)]


def assert_close(found, expected):
    """To the precision of short floats, and far closer than different pictures are."""
    assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)


def test_agrees_with_timms_own_preprocessing_and_forward_pass(weights, paths):
    net = used("test_efficientnet")
    net.reset_classifier(0)
    facts = {name: net.pretrained_cfg[name] for name in ("mean", "std")}
    transform = timm.data.create_transform(32, crop_pct=1.0, **facts)
    expected = net(torch.stack([transform(Image.open(path)) for path in paths])).detach().numpy()
    found = embed(paths, Embedding(str(weights), 32))
    assert_close(found, expected)
    assert np.linalg.norm(found - expected) < 0.2 * np.linalg.norm(found - expected[::-1])


def test_a_stack_is_the_mean_of_its_slices_and_a_gap_is_nan(weights, paths, tmp_path):
    np.save(tmp_path / "stack.npy", np.stack([Image.open(path) for path in paths * 4]))
    found = embed([*paths, str(tmp_path / "stack.npy"), None, str(tmp_path / "gone.jpg")], Embedding(str(weights), 32))
    assert_close(found[5], found[:5].mean(axis=0))
    assert np.isnan(found[6:]).all()


@pytest.mark.parametrize("size", [13, 50])
def test_resizes_as_pillow_does(paths, size):
    image = Image.open(paths[0]).crop((0, 0, 32, 20))
    np.testing.assert_allclose(frozen.resized(image, size), images.resized(image, size).astype(int), atol=1)


def test_flip_makes_a_mirror_image_the_same(weights, paths):
    ImageOps.mirror(Image.open(paths[0])).save(paths[1])
    np.testing.assert_array_equal(*embed(paths[:2], Embedding(str(weights), 32, flip=True)))


def test_only_what_changed_is_embedded_again(weights, paths, tmp_path, monkeypatch):
    counts, features = [], frozen.frozen_features
    monkeypatch.setattr(frozen, "frozen_features", lambda *given: counts.append(given[3]) or features(*given))
    embedding, model = Embedding(str(weights), 32), FineTuned(backbone=str(weights))
    with store.caching_in(tmp_path / "cache"):
        first, key = embed(paths, embedding), fingerprint(model)
        np.testing.assert_array_equal(embed(paths, embedding), first)
        assert sum(counts) == 5
        Image.new("RGB", (8, 8)).save(paths[-1])
        assert (embed(paths, embedding) != first).any(axis=1).tolist() == [False] * 4 + [True]
        assert sum(counts) == 6
        timm.models._hub.save_for_hf(used("test_efficientnet", seed=1), weights, safe_serialization=True)
        assert (embed(paths, embedding) != first).any(axis=1).all()
        assert fingerprint(model) != key


def test_columns_are_named_after_the_embedding_and_a_transformer_takes_any_size(paths):
    data = replace(Data.of(pd.DataFrame({"age": range(5)})), media=pd.DataFrame({"front": None, "side": paths}))
    rows = with_embeddings(data, {"vit": Embedding("untrained:test_vit", 32, media="side")}).rows
    assert list(rows) == ["age", *(f"vit_{number}" for number in range(64))]
    assert rows.notna().all(axis=None)


@pytest.mark.parametrize("architecture", ["test_resnet", "test_efficientnet"])
def test_folding_takes_the_norms_out_and_changes_nothing(architecture):
    net, x = used(architecture), torch.rand(2, 3, 32, 32)
    fast = frozen.folded(net, 32)
    assert sum(isinstance(module, torch.nn.BatchNorm2d) for module in fast.modules()) <= 1  # a stem keeps its own
    torch.testing.assert_close(fast(x), net(x), rtol=1e-3, atol=1e-4)


def test_a_norm_that_runs_before_its_convolution_is_not_folded():
    class NormFirst(torch.nn.Sequential):
        def forward(self, x):
            return self[0](self[1](x))

    net = NormFirst(torch.nn.Conv2d(3, 3, 1), torch.nn.BatchNorm2d(3)).eval()
    net[1].running_mean.fill_(3)
    assert frozen.folded(net, 4) is net


def test_a_failed_download_is_an_error_and_never_random_weights(monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"Cannot download config\.json of timm/resnet18\.a1_in1k"):
        create_backbone("resnet18.a1_in1k")


@pytest.mark.parametrize(
    ("name", "message"),
    [("resnet18", "Add its tag"), ("./nowhere", "no folder"), ("untrained:resnett18", "Did you mean 'resnet18'")],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        create_backbone(name)


@pytest.mark.parametrize(("file", "message"), [("model.safetensors", "damaged"), ("config.json", "architecture")])
def test_a_damaged_or_incomplete_folder_is_explained(weights, file, message):
    (weights / file).write_text("{}")
    with pytest.raises(InputError, match=message):
        create_backbone(str(weights))
    (weights / file).unlink()
    with pytest.raises(InputError, match=f"has no {file}"):
        create_backbone(str(weights))
