"""The test rows of a finished run that are most worth labelling."""

from pathlib import Path

import pandas as pd

from pipelines.reopening import reopened
from toolkit.ensembling import weighted
from toolkit.labelling import Measure, worth_labelling


def rows_to_label(
    out: str | Path, count: int | None = 100, by: Measure | None = None, data: str | Path | None = None
) -> pd.Series:
    """Uncertainty by test id, highest first. `data` is the run's download, if that has moved."""
    with reopened(out, data) as (space, solution, _):
        if by == "disagreement" or not solution.test.task.has_chances:
            fits = (fit for name in solution.weights for fit in solution.runs[name].fits.values())
            return worth_labelling(solution.test, [fit.test for fit in fits if fit.test is not None], count, by)
        tests = {name: solution.runs[name].test for name in solution.weights}
        chances = weighted(tests, solution.weights, space.assembly.blend_mean)
        if solution.calibrator:
            chances = solution.calibrator.decide(solution.test, chances)
        return worth_labelling(solution.test, chances, count, by)
