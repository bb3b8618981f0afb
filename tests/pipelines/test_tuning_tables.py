import numpy as np
import pandas as pd
import pytest

import pipelines


def test_a_table_is_tuned_on_its_planned_folds_and_the_winner_runs(tmp_path):
    (download := tmp_path / "download").mkdir()
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"]).rename_axis("id")
    table.assign(y=3 * table["a"])[:150].to_csv(download / "train.csv")
    table[150:].to_csv(download / "test.csv")
    table[150:][[]].assign(y=0.0).to_csv(download / "sample_submission.csv")
    linear = {"use": "ridge", "alpha": 1e5}
    settings = {"metric": "rmse", "workers": 0, "pipeline.portfolio": False, "models.linear": linear}
    options = {"settings": settings, "quiet": True}
    tuned = pipelines.tune("table", download, tmp_path / "out", trials=3, **options)
    assert tuned.best < tuned.start
    line = pipelines.run("table", download, tmp_path / "out", **options).models["linear"]
    assert (line.cv, line.tuned) == (pytest.approx(tuned.best), True)
