"""The trials of the studies that were run in an OUT."""

import pandas as pd

from pipelines.workspace import Workspace


def histories(space: Workspace, url: str | None = None) -> dict[str, pd.DataFrame]:
    """For each model's latest study, by number: the finished trials' `score`, and their scores by fold (`folds`)."""
    path = space.out / "study.db"
    if not (place := url or (path.exists() and path)):
        return {}
    import optuna

    from toolkit.tuning.storage import open_storage

    found, storage = {}, open_storage(place)
    with storage.session():
        for study in (backend := storage.backend()).get_all_studies():
            trials = backend.get_all_trials(study._study_id, states=[optuna.trial.TrialState.COMPLETE])
            if trials and (name := study.study_name.rpartition("-")[0]) in space.config.models:
                lines = {trial.number: (trial.value, trial.user_attrs["folds"]) for trial in trials}
                found[name] = pd.DataFrame.from_dict(lines, "index", columns=["score", "folds"])
    return found
