"""What every competition must do, on its `tiny` preset."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipelines
from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import CONFIGS, presets
from pipelines.solving import solve
from toolkit import Engine, Folds, fits
from toolkit.decisions import after

ONE_OF_EACH_SHAPE = ("earthquake", "fibrosis", "moa", "passionfruit")
FOR_OWN_DATA = {"images", "table"}
INLINE = {"workers": 0}
every_shape = pytest.mark.parametrize(
    "tiny", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ONE_OF_EACH_SHAPE], indirect=True
)


def engine_for(tiny, data, on=None, test=None, cache=None):
    return Engine(data, on or tiny.folds, test, combine=tiny.assembly.pipeline.combine, cache=cache)


def with_labels_moved(data, positions):
    """These rows swap their labels among themselves."""
    source = np.arange(len(data))
    source[positions] = np.random.default_rng(0).permutation(positions)
    owners = pd.Series(data.ids, data.ids[source])
    labels = {name: getattr(data, name) for name in ("truth", "auxiliary", "strata")}
    moved = {
        name: part.set_axis(pd.Index(owners[part.index], name=data.ids.name))
        for name, part in labels.items()
        if part is not None
    }
    return replace(
        data,
        **{
            name: part.iloc[np.argsort(data.ids.get_indexer(part.index), kind="stable")] for name, part in moved.items()
        },
    )


def gain_over_constant(tiny, data, score):
    constant = tiny.assembly.model(type(next(iter(tiny.assembly.config.models.values())))(use="constant"))
    (run,) = engine_for(tiny, data).run([("constant", constant)])
    metric = tiny.assembly.metric
    return metric.sign * (score - run.score(after(tiny.assembly.decision, metric)))


def rerun(tiny, out, config=None, **settings):
    preset = None if config else "tiny"
    data = tiny.out / "demo-data"
    return pipelines.run(config or tiny.name, data, out, preset=preset, settings=INLINE | settings, quiet=True)


@pytest.mark.parametrize("name", presets())
def test_has_its_presets_and_readme(name):
    assert {"default", "tiny"} <= set(presets()[name])
    assert "report" in presets()[name] or name in FOR_OWN_DATA
    assert (Path(pipelines.__file__).parent / name / "README.md").is_file()
    for preset in presets()[name]:
        config = Config.load(CONFIGS / name / f"{preset}.yaml")
        Assembly(config).check()
        assert {claim.model for claim in config.claims} <= {None, *config.models}
        assert bool(config.claims) == (preset == "report")


def test_writes_a_valid_submission_and_says_it_is_a_demo(tiny):
    summary = json.loads((tiny.out / "summary.json").read_text())
    assert pipelines.check(tiny.submission, tiny.name, tiny.out / "demo-data") == summary["rows"] > 0
    assert summary["demo"] is True
    assert summary["cv_interval"][0] <= summary["cv"] <= summary["cv_interval"][1]
    assert {line["status"] for line in summary["models"].values()} == {"finished"}
    assert "generated data" in (tiny.out / "report.html").read_text()


def test_beats_a_constant(tiny):
    assert gain_over_constant(tiny, tiny.train, tiny.summary.cv) > 0


def test_shuffled_labels_score_at_chance(tiny):
    shuffled = with_labels_moved(tiny.train, np.arange(len(tiny.train)))
    engine = engine_for(tiny, shuffled, test=tiny.test)
    solution = solve(
        tiny.assembly, engine, tiny.test, {run.name: run for run in engine.run(tiny.assembly.models.items())}
    )
    score = solution.metric(solution.validated, solution.cross_fitted)
    assert gain_over_constant(tiny, shuffled, score) < gain_over_constant(tiny, tiny.train, tiny.summary.cv) / 3


def test_a_folds_labels_cannot_reach_its_own_predictions(tiny):
    split = tiny.folds.splits[0]
    one_fold, changed = Folds(tiny.folds.ids, (split,)), with_labels_moved(tiny.train, split.valid)
    assert changed.fingerprint != tiny.train.fingerprint
    before = engine_for(tiny, tiny.train, one_fold, cache=tiny.out / "cache").run(tiny.assembly.models.items())
    now = engine_for(tiny, changed, one_fold).run(tiny.assembly.models.items())
    for old, new in zip(before, now, strict=True):
        pd.testing.assert_frame_equal(old.oof, new.oof, check_index_type=False)


def test_no_group_straddles_any_split(tiny):
    assert tiny.splits
    for groups, split in tiny.splits if tiny.train.groups is not None else ():
        assert groups is not None, "an inner split was made without the groups"
        assert not set(groups.iloc[split.train]) & set(groups.iloc[split.valid])


@every_shape
def test_the_recipe_gives_the_same_submission(tiny, tmp_path):
    rerun(tiny, tmp_path, tiny.out / "recipe.yaml")
    assert (tmp_path / tiny.submission.name).read_bytes() == tiny.submission.read_bytes()


@every_shape
def test_a_killed_run_resumes_to_the_same_submission(tiny, tmp_path):
    command = [Path(sys.executable).with_name("compkit"), "run", tiny.name, "--preset", "tiny", "--set", "workers=0"]
    with subprocess.Popen(
        [*command, "--data", tiny.out / "demo-data", "--out", tmp_path], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (done := list(tmp_path.glob("cache/fits/*/fit.json"))):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "summary.json").exists()
    written = done[0].stat().st_mtime_ns
    rerun(tiny, tmp_path)
    assert done[0].stat().st_mtime_ns == written
    assert (tmp_path / tiny.submission.name).read_bytes() == tiny.submission.read_bytes()


@every_shape
def test_only_a_change_misses_the_cache(tiny, tmp_path, monkeypatch):
    from toolkit import fingerprint

    shutil.copytree(tiny.out / "cache", tmp_path / "cache")
    name, model = next(iter(tiny.assembly.models.items()))

    def cached(data=tiny.train, model=model):
        return all(
            fits.read_fit(folder, None) for folder in engine_for(tiny, data, cache=tmp_path / "cache").folders(model)
        )

    assert cached()
    assert not cached(data=with_labels_moved(tiny.train, np.arange(len(tiny.train))))
    assert not cached(model=tiny.assembly.model(tiny.assembly.config.models[name].model_copy(update={"seeds": 2})))
    inspect = fingerprint._inspect
    monkeypatch.setattr(
        fingerprint, "_inspect", lambda module: ("edited", []) if module == "toolkit.data" else inspect(module)
    )
    monkeypatch.setattr(fingerprint, "code_fingerprint", fingerprint.code_fingerprint.__wrapped__)
    assert not cached()
