import pickletools
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from toolkit.models.catboost import CatBoost
from toolkit.models.estimators import Estimator
from toolkit.models.lightgbm import LightGBM
from toolkit.models.xgboost import XGBoost
from toolkit.portable import STRUCTURE, TENSORS, read_portable, write_portable

SETTINGS = {"rounds": 40, "learning_rate": 0.9, "patience": 2}


def saved_and_loaded(value, root):
    needs = write_portable(value, root / "saved")
    return read_portable(root / "saved", root), needs


def largest_in_pickle(root):
    arguments = (argument for _, argument, _ in pickletools.genops((root / "saved" / STRUCTURE).read_bytes()))
    return max(len(argument) for argument in arguments if isinstance(argument, str | bytes | bytearray))


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
@pytest.mark.parametrize(
    ("model", "suffix", "start"),
    [
        (LightGBM(**SETTINGS), ".txt", b"tree"),
        (XGBoost(**SETTINGS), ".ubj", b"{"),
        (CatBoost(**SETTINGS), ".cbm", b"CBM1"),
        (Estimator("lightgbm.LGBMClassifier", params={"n_estimators": 5}), ".txt", b"tree"),
        (Estimator("xgboost.XGBClassifier", params={"n_estimators": 5}), ".ubj", b"{"),
    ],
)
def test_a_booster_is_in_its_native_format_and_predicts_the_same(model, suffix, start, kind, make_table, tmp_path):
    data = make_table(kind)
    loaded, _ = saved_and_loaded(model.fit(data), tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(data), model.predict(data), check_exact=True)
    files = list(tmp_path.glob(f"saved/*{suffix}"))
    assert len(files) == (1 if kind == "multiclass" else 2)
    assert all(file.read_bytes().startswith(start) for file in files)
    assert largest_in_pickle(tmp_path) < 200


def test_a_nets_tensors_are_plain_and_keep_their_ties_and_layout(tmp_path):
    import torch

    layers = [torch.nn.Conv2d(16, 16, 3) for _ in range(2)]
    layers[1].weight = layers[0].weight
    net = torch.nn.Sequential(*layers, torch.nn.BatchNorm2d(16)).to(memory_format=torch.channels_last).eval()
    loaded, needs = saved_and_loaded(net, tmp_path)
    assert torch.equal(loaded(x := torch.rand(1, 16, 8, 8)), net(x))
    assert loaded[0].weight is loaded[1].weight
    assert loaded[0].weight.is_contiguous(memory_format=torch.channels_last)
    assert len(torch.load(tmp_path / "saved" / TENSORS, weights_only=True)) == 8
    assert largest_in_pickle(tmp_path) < 200
    assert not needs.same_python


@dataclass(frozen=True)
class Lookup:
    table: str

    def needed_files(self):
        return {"table": Path(self.table)}


def test_a_needed_file_is_named_by_its_place_under_the_root(tmp_path):
    (table := tmp_path / "words.txt").touch()
    (first, second), needs = saved_and_loaded([Lookup(str(table)), Lookup(str(table))], tmp_path / "bundle")
    ((place, source),) = needs.files.items()
    assert source == table
    assert first.table == second.table == str(tmp_path / "bundle" / place)
    assert place.endswith(".txt")


def test_where_weights_came_from_is_forgotten_but_other_text_is_kept(tmp_path):
    (weights := tmp_path / "weights").mkdir()
    notes = [f"local-dir:{weights}", "/home/ann/hub/models--timm--x/snapshots/1/model.safetensors", "/home", "a/b"]
    loaded, _ = saved_and_loaded(SimpleNamespace(backbone=str(weights), notes=notes), tmp_path)
    assert [loaded.backbone, *loaded.notes] == ["weights", "weights", "model.safetensors", "/home", "a/b"]


def test_a_lambda_works_but_ties_the_file_to_this_python(tmp_path):
    loaded, needs = saved_and_loaded(lambda x: np.sqrt(x), tmp_path)
    assert loaded(4) == 2
    assert needs.same_python
