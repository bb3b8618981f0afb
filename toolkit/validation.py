"""Cross-validation in one call, for notebooks and scripts."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from toolkit.data import Data
from toolkit.engine import Engine
from toolkit.fingerprint import forget_sources
from toolkit.folds import Folds, make_folds
from toolkit.models.estimators import as_model
from toolkit.runs import Run
from toolkit.workers import Deadline, Workers


def cross_validate(
    model: Any,
    data: Data,
    folds: Folds | None = None,
    test: Any = None,
    *,
    cache: str | Path | None = None,
    workers: int | None = None,
    budget: float | None = None,
    refit: bool = False,
    cluster: str | None = None,
) -> Run:
    """Fit a model or scikit-learn estimator on each fold. `test` is Data, a frame or an array.

    Give a `cache` folder to keep the fitted models and to resume. With `workers=0` all runs in this process,
    and with `cluster` on the workers of the Dask scheduler at that address.
    """
    forget_sources()
    folds = make_folds(data) if folds is None else folds.on(data)
    if test is not None:
        test = Data(Data.of(test).rows, data.task) if not isinstance(test, Data) else replace(test, task=data.task)
    with open_workers(workers, cluster) as pool:
        folder, deadline = Path(cache) if cache else None, Deadline.after(budget)
        engine = Engine(data, folds, test, cache=folder, workers=pool, deadline=deadline, refit=refit)
        (run,) = engine.run([(type(model).__name__, as_model(model))])
    if not run.finished:
        raise run.error or TimeoutError(f"{len(run.missing)} folds did not finish within {budget} s.")
    return run


def open_workers(count: int | None, cluster: str | None) -> Workers:
    if not cluster:
        return Workers(count)
    from toolkit.cluster import Cluster

    return Cluster(cluster, count)
