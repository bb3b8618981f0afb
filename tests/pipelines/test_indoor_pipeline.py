import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from scipy.spatial.transform import Rotation

import pipelines
from competitions.indoor.competition import Indoor
from competitions.indoor.metric import FLOOR_ACCURACY, POSITION_ERROR, points
from pipelines.indoor import smoothing
from pipelines.indoor.fingerprints import Fingerprints
from pipelines.indoor.floors import clearances_of
from pipelines.indoor.fusion import LeastSquares, fuse
from pipelines.indoor.grid import Grid
from pipelines.indoor.locating import BySite, Constant
from pipelines.indoor.neighbours import Neighbours
from pipelines.indoor.per_floor import PerFloor
from pipelines.indoor.pipeline import IndoorPipeline
from pipelines.indoor.radio import RadioMap
from pipelines.indoor.reckoning import Legs, Reckoning
from pipelines.indoor.recurrent import Recurrent
from pipelines.indoor.snapping import Snap
from pipelines.indoor.steps import Steps, find_steps
from pipelines.indoor.tracks import Places, Track, geometric_median
from pipelines.indoor.walks import Readings, parse_trace
from toolkit import Workers
from toolkit.errors import InputError
from toolkit.fits import predict
from toolkit.models.estimators import Estimator
from toolkit.reading.download import Download
from toolkit.store import caching_in


@pytest.fixture(scope="module")
def mall(tmp_path_factory):
    Indoor(demo_rows=30, demo_sites=1).demo(folder := tmp_path_factory.mktemp("mall"))
    return folder


@pytest.fixture(scope="module")
def survey(mall, tmp_path_factory):
    with caching_in(tmp_path_factory.mktemp("cache")):
        return IndoorPipeline().prepare(Indoor().train(Download(mall, "mall")), Workers(0))


def held_out(model, data):
    held = np.arange(len(data)) % 5 == 0
    return data.take(held), predict(BySite(model).fit(data.take(~held)), data.take(held))


def error_of(model, data):
    return POSITION_ERROR(*held_out(model, data))


def test_a_validation_trace_gives_just_what_it_would_as_a_test_trace(mall, tmp_path):
    """With no waypoints, records timed from zero, and last-seen times on yet another clock."""
    file = next(mall.glob("train/*/*/*.txt"))
    lines = re.sub(r"(?<!\n)(\d{13}\tTYPE_)", r"\n\1", file.read_text()).splitlines()
    records, start = [line.split("\t") for line in lines if line[:1].isdigit()], int(lines[0][-13:])
    for record in records:
        record[0] = f"{int(record[0]) - start:013d}"
        record[1] = record[1].replace("WAYPOINT", "GONE")
        record[-1] = str(int(record[-1]) + 987_654) if record[1] in ("TYPE_WIFI", "TYPE_BEACON") else record[-1]
    (tmp_path / "test.txt").write_text("\n".join(map("\t".join, records)))
    np.testing.assert_equal(parse_trace(tmp_path / "test.txt").arrays, parse_trace(file).arrays)


def test_a_prepared_row_leads_to_no_trace(survey, mall):
    assert not survey.media.map(lambda file: file.startswith(str(mall))).any(axis=None)
    assert list(survey.tables["asked"]) == ["time"]


def test_readings_age_against_their_scans_newest_and_beacons_join_the_next_scan(tmp_path):
    wifi = [(2000, "a", -50, 77_000), (2000, "b", -60, 67_000), (4000, "b", -70, 79_000), (4000, "c", "", 99_000)]
    lines = [f"{time}\tTYPE_WIFI\tshop\t{name}\t{rssi}\t2437\t{seen}" for time, name, rssi, seen in wifi]
    (tmp_path / "a.txt").write_text("\n".join([*lines, "3000\tTYPE_BEACON\tu\t0\t0\t-56\t-80\t1.5\td\t3000"]))
    arrays = parse_trace(tmp_path / "a.txt").arrays
    readings = Readings(*arrays["readings"], arrays["transmitters"])
    assert readings.age.tolist() == [0, 10, 0, 1]
    strengths = Fingerprints([readings], oldest=3)(readings).strengths.toarray()
    assert np.sort(strengths).tolist() == [[0, 0, 50], [0, 20, 30]]


def test_steps_and_headings_of_a_tilted_phone_that_turns_past_a_magnet():
    times = np.arange(0, 10, 0.02)
    yaw, swerve = 0.5 + 0.2 * times, 0.4 * np.sin(2 * np.pi * times / 5)
    pose = Rotation.from_euler("ZX", np.c_[yaw + swerve, np.full(500, 0.4)])
    force, spin = (
        pose.inv().apply(np.outer(up, [0, 0, 1])) for up in (9.8 + 2 * np.sin(4 * np.pi * times), yaw * 0 + 0.2)
    )
    steps = Steps(*find_steps(*(np.c_[times, axes] for axes in (force, pose.as_quat(canonical=True)[:, :3], spin))))
    assert steps.time == pytest.approx(np.arange(0.125, 10, 0.5), abs=0.03)
    assert steps.heading == pytest.approx(np.pi / 2 + np.interp(steps.time, times, yaw), abs=0.02)
    assert steps.compass[1:-1] == pytest.approx(np.pi / 2 + np.interp(steps.time, times, yaw + swerve)[1:-1], abs=0.02)


def test_reckoning_learns_the_stride_the_heading_offset_and_the_compass_error():
    rng, times, ones = np.random.default_rng(0), np.arange(1, 61) / 2, np.ones(60)
    steps, tracks = [], []
    for _ in range(200):
        heading = rng.uniform(0, 6, 6).repeat(10)
        steps.append(Steps(times, 0.55 * ones, 5 * ones, heading, heading, 0 * ones))
        walked = np.r_[0, np.cumsum(0.8 * np.exp(1j * (heading + rng.normal(0.3, 0.1))))]
        tracks.append(Track(0, np.arange(7) * 5 + 0.1, walked[::10]))
    reckoning = Reckoning(steps, tracks)
    assert reckoning.stride[0] == pytest.approx(0.8 * np.exp(0.3j), abs=0.02)
    assert reckoning.bias == pytest.approx(0.1, abs=0.02)
    assert reckoning.between(steps[-1], tracks[-1], times + 0.1).points == pytest.approx(walked[1:], abs=0.1)


def test_fusion_is_the_least_squares_solution():
    rng = np.random.default_rng(0)
    shifts, fixes = rng.normal(size=(2, 4, 2)) @ [1, 1j]
    variances, at = rng.uniform(1, 2, 4), np.array([0, 2, 2, 4])
    rows = np.vstack([np.diff(np.eye(5), axis=0) / variances[:, None] ** 0.5, np.eye(5)[at] / 9])
    expected = np.linalg.lstsq(rows, np.r_[shifts / variances**0.5, fixes / 9])[0]
    assert fuse(shifts, variances, at, fixes, 9.0) == pytest.approx(expected)


def test_smoothing_gaussians_agrees_with_least_squares(monkeypatch):
    monkeypatch.setattr(smoothing, "SLIP_SHARE", 0)
    cells = np.arange(48) + 1j * np.arange(48)[:, None]
    corners, fixes = np.array([0, 5 + 1j, 7 - 6j]), np.array([22 + 25j, 30 + 24j, 31 + 17j])
    evidence = np.exp(-(np.abs(corners[:, None, None] + cells - fixes[:, None, None]) ** 2) / 2 / 3**2)
    legs = Legs(np.array([5.5 + 1j, 2 - 6.25j]), *np.full((2, 2), 1.5))
    means = corners + (smoothing.smooth(evidence, corners, legs, bias=0) * cells).sum(axis=(1, 2))
    assert means == pytest.approx(fuse(legs.shifts, legs.along, np.arange(3), fixes, 3.0), abs=0.01)


def test_the_geometric_median_has_the_least_distance():
    rng = np.random.default_rng(0)
    spots, weights = rng.exponential(5, (30, 2)) @ [1, 1j], rng.random(30)
    best = optimize.minimize(lambda at: weights @ np.abs(spots - at @ [1, 1j]), [0, 0]).x
    assert geometric_median(spots, weights) == pytest.approx(best @ [1, 1j], abs=0.02)


def test_the_radio_map_reaches_beyond_the_survey():
    rng, corridor = np.random.default_rng(0), Places(np.zeros(100, int), np.arange(100) + 0j)
    distances = np.abs(corridor.points[:, None] - rng.uniform(-10, (110, 10), (80, 2)) @ [1, 1j])
    heard = sparse.csr_array((45 - 20 * np.log10(1 + distances**2 / 64)).clip(0).astype(np.float32))
    radio = RadioMap(heard[:60], corridor.take(slice(60)), corridor, reach=30, noise=0.3)
    *within, beyond = radio.match(heard[[10, 40, 75]]).argmax(axis=1)
    assert within == pytest.approx([10, 40], abs=2)
    assert beyond > 63  # how far beyond is vague, but neighbours could not pass 59


def test_steps_improve_on_wifi_and_the_map_on_both(survey):
    grid, fused, wifi = (error_of(model, survey) for model in (Grid(), LeastSquares(Neighbours()), Neighbours()))
    assert 2 * grid < fused < wifi


@pytest.mark.parametrize("model", [Recurrent(epochs=6, width=16), PerFloor(Estimator("ridge"))], ids=type)
def test_other_models_find_the_floor_and_beat_the_constant(survey, model):
    held, prediction = held_out(model, survey)
    assert FLOOR_ACCURACY(held, prediction) == 1
    assert POSITION_ERROR(held, prediction) < error_of(Constant(), survey) / 2


def test_sites_are_independent(survey):
    sites = np.where(np.arange(len(survey)) < 15, "first", "second")
    both = survey.with_rows(survey.rows.assign(site=sites))
    alone = held_out(Neighbours(), both.take(sites == "first"))[1]
    pd.testing.assert_frame_equal(held_out(Neighbours(), both)[1].iloc[: len(alone)], alone)


def test_snapping_goes_to_known_waypoints_and_out_of_shops_only_where_that_helps(survey):
    near = survey.labels.assign(x=survey.labels["x"] + 0.6)
    snapped = Snap().fit(survey, near, POSITION_ERROR).decide(survey.unlabelled(), near)
    assert POSITION_ERROR(survey, snapped) == 0

    snap, in_a_shop = Snap().fit(survey, survey.labels, POSITION_ERROR), survey.labels.assign(x=14.0, y=6.0)
    assert snap.radii_ == (0, 0)
    snap.radii_ = 0, 3
    assert points(snap.decide(survey, in_a_shop)) == pytest.approx(14 + 3.5j, abs=0.5)


def test_a_floor_with_no_map_is_open_all_over(survey):
    unmapped = replace(survey, tables={**survey.tables, "plans": survey.tables["plans"][:0]})
    assert clearances_of(survey)[0].min() < 0 < clearances_of(unmapped)[0].min()
    assert error_of(Grid(), unmapped) < error_of(Neighbours(), survey)


def test_traces_that_lack_sensors_radio_or_everything_are_still_answered(mall, tmp_path):
    folder = shutil.copytree(mall, tmp_path / "data", ignore=shutil.ignore_patterns("metadata"))
    for files in (sorted(folder.glob("train/*/*/*.txt")), tests := sorted(folder.glob("test/*.txt"))):
        for file, lost in zip(files, ["ACCEL", "GYRO", "WIFI", "WIFI|BEACON", "(?!WAYPOINT)"], strict=False):
            file.write_text(re.sub(f"TYPE_({lost})", "TYPE_LOST", file.read_text()))
    summary = pipelines.run("indoor", folder, tmp_path / "out", preset="tiny", settings={"workers": 0}, quiet=True)
    assert {line.status for line in summary.models.values()} == {"finished"}
    assert pipelines.check(tmp_path / "out" / "submission.csv", "indoor", folder) == summary.rows
    assert tests[4].name in " ".join(summary.notes)


def test_a_table_model_is_told_where_it_belongs(tmp_path):
    with pytest.raises(InputError, match="per_floor"):
        pipelines.run("indoor", out=tmp_path, preset="tiny", settings={"models.ridge": "ridge"})
