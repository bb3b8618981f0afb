import errno
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolkit import store

FRAME = pd.DataFrame({"p": np.random.default_rng(0).random(50)}, index=[f"{n:03d}" for n in range(50)])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "file"


@given(where=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_pickle_that_is_cut_or_changed_anywhere_is_damaged(path, where, cut):
    store.write_object(path, FRAME)
    whole = path.read_bytes()
    assert store.read_object(path).equals(pickle.loads(whole))
    at = int(where * len(whole))
    path.write_bytes(whole[:at] if cut else whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    with pytest.raises(store.Damaged, match="file is damaged"):
        store.read_object(path)


def test_a_changed_number_in_a_frame_is_noticed(path):
    store.write_frame(path, FRAME)
    number = FRAME["p"].iloc[20].tobytes()
    path.write_bytes(path.read_bytes().replace(number, bytes(8)))
    with pytest.raises(store.Damaged):
        store.read_frame(path)


def test_a_frame_without_checksums_still_opens(path):
    FRAME.to_parquet(path)
    assert store.read_frame(path).equals(FRAME)


@pytest.mark.parametrize("content", [b"", b'{"a": ', b"[]", b"{}", b"3", b"\xff\xfe\xfd", b'{"format": "x"}'])
def test_what_is_no_json_object_is_damaged(path, content):
    path.write_bytes(content)
    with pytest.raises(store.Damaged):
        store.read_json(path)


def test_a_failed_write_names_the_file_and_leaves_the_old_one(tmp_path):
    store.write_text(path := tmp_path / "submission.csv", "old")
    with pytest.raises(store.WriteError) as error, store.atomically(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "whatever the library says")
    assert str(pickle.loads(pickle.dumps(error.value))) == f"Cannot write {path}: No space left on device"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
