import numpy as np
import pandas as pd
import pydicom
import pytest
from pydicom.pixels import apply_modality_lut, apply_voi_lut

from competitions.dicom_demo import write_dicom, write_series
from toolkit.media import series as series_module
from toolkit.media.decoding import Decoded, decode_once, skipped_note
from toolkit.media.dicom import Unreadable, read_picture, read_values, window
from toolkit.media.series import Series
from toolkit.media.volumes import Volume
from toolkit.workers import Workers

RAMP = np.arange(32 * 40, dtype=np.uint16).reshape(32, 40) * 3
BLOCK = np.random.default_rng(0).integers(0, 4000, (12, 6, 8)).astype(np.uint16)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


@pytest.mark.parametrize("compression", ["none", "rle", "jpeg2000"])
def test_values_are_rescaled_whatever_the_compression(tmp_path, compression):
    write_dicom(path := tmp_path / "a.dcm", RAMP, compression=compression, RescaleSlope=2, RescaleIntercept=-1024)
    assert np.array_equal(read_values(path)[0], RAMP * 2.0 - 1024)


def test_lossless_jpeg_has_a_decoder():
    assert pydicom.pixels.get_decoder(pydicom.uid.JPEGLosslessSV1).is_available


@pytest.mark.parametrize("function", [None, "LINEAR_EXACT", "SIGMOID"])
def test_window_agrees_with_pydicom(tmp_path, function):
    tags = {"WindowCenter": [900, 5], "WindowWidth": [700, 9], "VOILUTFunction": function}
    write_dicom(path := tmp_path / "a.dcm", RAMP, bits=12, RescaleSlope=1, RescaleIntercept=-100, **tags)
    file = pydicom.dcmread(path)
    expected = (apply_voi_lut(apply_modality_lut(file.pixel_array, file), file) + 100) / 4095
    assert read_picture(path) == pytest.approx(expected, abs=1e-5)


def test_a_lookup_table_wins_over_the_window(tmp_path):
    table = pydicom.Dataset()
    table.add_new("LUTDescriptor", "US", [4, 10, 16])
    table.add_new("LUTData", "US", [0, 100, 300, 400])
    stored = np.array([[0, 11], [12, 99]], np.uint16)
    write_dicom(path := tmp_path / "a.dcm", stored, VOILUTSequence=[table], WindowCenter=5, WindowWidth=2)
    assert read_picture(path).tolist() == [[0, 0.25], [0.75, 1]]


def test_monochrome1_is_inverted_after_the_window(tmp_path):
    stored = np.array([[4095, 3995], [3945, 0]], np.uint16)  # written as 0, 100, 150 and 4095
    write_dicom(path := tmp_path / "a.dcm", stored, bits=12, monochrome1=True, WindowCenter=100.5, WindowWidth=201)
    assert read_picture(path).tolist() == [[1, 0.5], [0.25, 0]]


def test_odd_tags_do_not_stop_a_picture(tmp_path):
    write_dicom(path := tmp_path / "a.dcm", RAMP, RescaleIntercept="", WindowCenter=1000.5, WindowWidth=-2001)
    assert read_picture(path) == pytest.approx(np.clip(RAMP / 2000, 0, 1))
    assert not window(np.zeros(3), 0, 0).any()


@pytest.mark.parametrize("compression", ["none", "rle", "jpeg2000"])
def test_a_file_cut_short_is_named(tmp_path, compression):
    write_dicom(path := tmp_path / "a.dcm", RAMP, compression=compression)
    cut_short(path)
    with pytest.raises(Unreadable, match=r"a\.dcm cannot be read"):
        read_picture(path)


@pytest.mark.parametrize("plane", ["axial", "coronal", "sagittal"])
def test_any_plane_and_numbering_gives_one_volume(tmp_path, plane):
    count = {"axial": 12, "coronal": 6, "sagittal": 8}[plane]
    write_series(tmp_path, BLOCK, (3, 2, 1), plane=plane, numbers=np.random.default_rng(1).permutation(count))
    volume = Series.open(tmp_path).read()
    assert np.array_equal(volume.voxels, BLOCK)
    assert [np.diff(edges).mean() for edges in volume.edges] == pytest.approx([3, 2, 1])


def test_a_sagittal_slice_has_the_nose_on_the_left_and_the_head_on_top(tmp_path):
    stored = np.array([[9, 0], [0, 0]], np.uint16)
    for x in (0, 5):
        tags = {"ImageOrientationPatient": [0, 1, 0, 0, 0, -1], "ImagePositionPatient": [x, 0, 0]}
        write_dicom(tmp_path / f"{x}.dcm", stored * (x > 0), **tags)
    assert np.argwhere(Series.open(tmp_path).read().voxels).tolist() == [[1, 0, 1]]  # head, front, left


def test_a_series_stored_upside_down_is_turned(tmp_path):
    write_series(tmp_path, BLOCK[:, ::-1, ::-1], (3, 2, 1), ImageOrientationPatient=[-1, 0, 0, 0, -1, 0])
    assert np.array_equal(Series.open(tmp_path).read().voxels, BLOCK)


@pytest.mark.parametrize(
    "tags",
    [
        {"ImagePositionPatient": None},
        {"ImagePositionPatient": [0, 0, 0]},
        {"ImagePositionPatient": "", "ImageOrientationPatient": [np.nan] * 6},
        {"ImagePositionPatient": None, "InstanceNumber": None, "ImageOrientationPatient": None, "PixelSpacing": None},
    ],
)
def test_without_positions_numbers_order_the_slices(tmp_path, tags):
    write_series(tmp_path, BLOCK, (3, 1, 1), name="Image-{}.dcm", **tags)
    volume = Series.open(tmp_path).read()
    assert np.array_equal(volume.voxels, BLOCK)
    assert volume.millilitres(np.ones(BLOCK.shape, bool)) == pytest.approx(BLOCK.size * 3 / 1000)


def test_a_monochrome1_series_is_bright_where_it_is_shown_bright(tmp_path):
    write_series(tmp_path, BLOCK, (1, 1, 1), modality="MR", bits=12, monochrome1=True)
    assert np.array_equal(Series.open(tmp_path).read().voxels, BLOCK)


def test_only_the_slices_asked_for_are_decoded(tmp_path, monkeypatch):
    write_series(tmp_path, BLOCK, (1, 1, 1))
    decoded = []
    monkeypatch.setattr(series_module, "read_values", lambda path: decoded.append(path) or read_values(path))
    assert np.array_equal(Series.open(tmp_path).read(4).voxels, BLOCK[1::3])
    assert len(decoded) == 4
    assert np.array_equal(Series.open(tmp_path).read(span=(2, 4)).voxels, BLOCK[2:5])


def test_pixels_are_averaged_as_they_are_read(tmp_path):
    write_series(tmp_path, BLOCK, (1, 1, 0.5))
    volume = Series.open(tmp_path).read(pixel=2)
    assert volume.voxels == pytest.approx(BLOCK.reshape(12, 3, 2, 2, 4).mean(axis=(2, 4)))
    assert volume.spans[1:] == [(0, 6), (0, 4)]


def test_bad_files_are_named_and_a_neighbour_stands_in(tmp_path):
    write_series(tmp_path, BLOCK, (1, 1, 1), numbers=range(12))
    cut_short(tmp_path / "4.dcm")
    (tmp_path / "notes.txt").write_text("not a scan")
    (tmp_path / "20.dcm").write_bytes((tmp_path / "0.dcm").read_bytes())
    write_dicom(tmp_path / "30.dcm", RAMP, ImageOrientationPatient=[0, 1, 0, 0, 0, -1])
    write_dicom(tmp_path / "40.dcm", RAMP)
    series = Series.open(tmp_path)
    assert np.array_equal(series.read(4).voxels, BLOCK[[1, 3, 7, 10]])
    named = [sentence.split()[0].rpartition("/")[2] for sentence in series.skipped]
    assert sorted(named) == ["20.dcm", "30.dcm", "4.dcm", "40.dcm", "notes.txt"]


def test_uneven_slices_are_resampled_by_position():
    positions = np.array([0.0, 1, 2, 6, 7, 12])
    volume = Volume(positions[:, None, None] * np.ones((1, 2, 2)), (positions, *[np.arange(2) + 0.5] * 2))
    even = volume.resampled((12, 2, 2), [(0, 12), (0, 2), (0, 2)])
    assert even.voxels[:, 0, 0] == pytest.approx(np.arange(12) + 0.5)


def test_shrinking_averages_and_padding_fills():
    volume = Volume(BLOCK.astype(np.float32), tuple(np.arange(side) + 0.5 for side in BLOCK.shape))
    assert volume.resampled((4, 3, 4)).voxels == pytest.approx(BLOCK.reshape(4, 3, 3, 2, 4, 2).mean(axis=(1, 3, 5)))
    square = volume.resampled((12, 8, 8), volume.squared(), outside=-5).voxels
    assert square == pytest.approx(np.pad(volume.voxels, [(0, 0), (1, 1), (0, 0)], constant_values=-5))


def decode(folder):
    with (folder.parent / "calls").open("a") as calls:
        calls.write(folder.name)
    voxels = Series.open(folder).read().voxels
    return Decoded({"stack": voxels}, {"mean": voxels.mean()})


def test_cases_are_decoded_once_until_they_or_the_cache_change(tmp_path):
    for name in "ab":
        write_series(tmp_path / name, BLOCK, (1, 1, 1))
    sources = pd.Series([tmp_path / "a", None, tmp_path / "b", tmp_path / "c"], list("wxyz"))
    with Workers(0) as workers:
        decode_once(sources, decode, workers, tmp_path / "cache")
        cases = decode_once(sources, decode, workers, tmp_path / "cache")
        assert (tmp_path / "calls").read_text() == "abcc"  # a case that gave nothing is tried again
        assert np.array_equal(np.load(cases.files["stack"]["y"]), BLOCK)
        assert cases.facts["mean"].isna().tolist() == [False, True, False, True]
        assert "c holds no DICOM file" in skipped_note(cases.skipped)[0]

        (tmp_path / "a" / "1.dcm").unlink()
        cut_short(tmp_path / cases.files["stack"]["y"])
        decode_once(sources, decode, workers, tmp_path / "cache")
        assert (tmp_path / "calls").read_text() == "abccabc"
