from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from scipy.fft import dctn
from scipy.sparse.csgraph import connected_components

from toolkit import Data, make_folds
from toolkit.media import duplicates
from toolkit.media.duplicates import MIRROR, near_duplicates, perceptual_hash, surveyed


def photo(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (20, 20, 3), np.uint8)).resize((200, 150))


def with_flips(rng, hashes, bits):
    flips = rng.permuted(np.tile(np.arange(256) < bits, (len(hashes), 1)), axis=1)
    return hashes ^ np.packbits(flips, axis=1).view(np.uint64)


@pytest.fixture
def album(tmp_path):
    """Rows 0 to 4 are one photo. Row 10 is damaged, and rows 11 and 12 have no file."""
    first = photo(0)
    copies = [
        first.resize((90, 70)),
        ImageOps.mirror(first),
        first.crop((3, 2, 200, 150)),
        first.point(lambda v: v // 2),
    ]
    for row, image in enumerate([first, *copies, *map(photo, range(1, 6))]):
        image.save(tmp_path / f"{row}.jpg", quality=60)
    (tmp_path / "10.jpg").write_bytes(b"")
    media = pd.DataFrame({"picture": [*(str(tmp_path / f"{row}.jpg") for row in range(11)), None, None]})
    return replace(Data.of(np.empty((13, 0)), np.arange(13) % 2), media=media)


def test_the_hash_is_the_signs_of_scipys_cosine_transform():
    grey = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    signs = dctn(grey.astype(float))[1:17, 1:17] > 0
    np.testing.assert_array_equal(np.unpackbits(perceptual_hash(grey).view(np.uint8)), signs.ravel())
    np.testing.assert_array_equal(perceptual_hash(grey[:, ::-1]), perceptual_hash(grey) ^ MIRROR)


def test_copies_share_a_fold_and_nothing_else_is_joined(album):
    data = surveyed(album)
    assert pd.factorize(data.groups)[0].tolist() == [0] * 5 + list(range(1, 9))
    assert all(np.isin(range(5), split.valid).sum() in (0, 5) for split in make_folds(data, 3))
    assert surveyed(album, distance=None).groups is None


def test_a_damaged_picture_is_listed_and_becomes_absent(album):
    data = surveyed(album.unlabelled())
    assert data.tables["unreadable"].index.tolist() == [10]
    assert data.media["picture"].isna().tolist() == [False] * 10 + [True] * 3


def test_copies_join_the_groups_that_they_were_in(album):
    groups = pd.Series(list("abbbbacdddefg"))
    assert pd.factorize(surveyed(replace(album, groups=groups)).groups)[0].tolist() == [0] * 6 + [1, 2, 2, 2, 3, 4, 5]


def test_blocks_find_what_comparing_all_pairs_does(monkeypatch):
    monkeypatch.setattr(duplicates, "BLOCK_PAIRS", 1000)
    rng = np.random.default_rng(0)
    hashes = rng.integers(0, 2**64, (100, 4), np.uint64)
    hashes = rng.permutation(np.vstack([hashes, *(with_flips(rng, hashes[:30], bits) for bits in (0, 40, 41))]))
    expected = connected_components(np.bitwise_count(hashes[:, None] ^ hashes).sum(axis=2) <= 40)[1]
    np.testing.assert_array_equal(pd.factorize(near_duplicates(hashes, 40))[0], pd.factorize(expected)[0])


def test_a_long_chain_of_small_changes_is_broken_up():
    rng = np.random.default_rng(0)
    chain = [rng.integers(0, 2**64, (1, 4), np.uint64)]
    while len(chain) < 200:
        chain.append(with_flips(rng, chain[-1], 60))
    assert np.bincount(near_duplicates(np.vstack(chain))).max() <= 10


def test_pictures_that_all_look_alike_do_not_become_one_group():
    rng = np.random.default_rng(0)
    alike = with_flips(rng, np.zeros((200, 4), np.uint64), 35)
    sets = near_duplicates(np.vstack([alike, with_flips(rng, alike[:1], 6)]))
    assert sets[0] == sets[-1]
    assert len(set(sets)) == 200
