"""What the ledger must do with every competition's `tiny` run."""

import shutil

import pytest

import pipelines
from pipelines import ledger


@pytest.fixture
def blended(tiny, tmp_path):
    """In an OUT of its own, so that the shared run's ledger stays as it was."""
    shutil.copytree(tiny.out / "cache", tmp_path / "out" / "cache", ignore=shutil.ignore_patterns("fits"))
    return ledger.blend(tiny.out, out=tmp_path / "out")


def test_a_blend_of_one_run_is_that_run(tiny, blended):
    assert (blended.summary.cv, blended.summary.demo) == (pytest.approx(tiny.summary.cv), True)
    assert pipelines.check(blended.submission, tiny.name, tiny.out / "demo-data") == tiny.summary.rows


def test_a_model_comes_back_from_csv_as_it_left(tiny, blended, tmp_path):
    model = next(iter(tiny.summary.models))
    folds, oof, test = ledger.export_oof(f"{tiny.out}:{model}", tmp_path / "shared")
    imported = ledger.import_oof(blended, oof, test, folds=folds, name=model)
    assert imported.summary.models[model].cv == pytest.approx(tiny.summary.models[model].cv)
    assert ledger.compare(imported, f"{tiny.out}:{model}").difference == pytest.approx(0, abs=1e-6)
