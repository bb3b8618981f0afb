"""The last stage: the submission, recipe, predictions and summary that a run leaves."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import yaml

from pipelines.config import Choice, Claim, Config
from pipelines.presets import Dumper
from pipelines.solving import STACK, Solution
from pipelines.summary import ClaimLine, ModelLine, Summary
from pipelines.workspace import DEMO_NOTE, Workspace
from toolkit.data import Data
from toolkit.decisions import after, cross_fit
from toolkit.runs import Run
from toolkit.store import FORMAT, write_frame, write_json, write_text

FOLDS, CROSS_FITTED, ORIGIN = "folds.parquet", Path("predictions/cross-fitted.parquet"), Path("predictions/origin.json")
SIDES = "oof", "test"
PRIVATE: dict[str, Any] = {"cluster": True, "tune": {"storage"}}
"""Addresses, which may hold a password. They change no result, and nothing stored has them."""


def publish(space: Workspace, solution: Solution, unfinished: Mapping[str, Run], notes: list[str]) -> Summary:
    """Write all but the report, and give the summary for the caller to save."""
    competition, out, answers = space.assembly.competition, space.out, solution.cross_fitted
    rows = competition.write(out / competition.submission_name, space.download, solution.test, solution.prediction)
    write_text(out / "recipe.yaml", _recipe(space.config, solution))
    lines = {name: _line(space, solution, run) for name, run in solution.runs.items()}
    lines |= {name: ModelLine(seconds=run.seconds, status=run.stopped) for name, run in unfinished.items()}
    figures = space.assembly.pipeline.figures(solution)
    span = None if answers is None else space.assembly.pipeline.interval(solution)
    notes = [*[DEMO_NOTE] * space.demo, space.config.note, *notes, *solution.notes]
    notes += space.assembly.pipeline.notes(solution)
    return Summary(
        competition=space.config.competition,
        metric=solution.metric.name,
        cv=None if answers is None else solution.metric(solution.validated, answers),
        cv_interval=list(span) if span else None,
        seconds=0.0,
        demo=space.demo,
        tuned=any(line.tuned and (line.weight or STACK in solution.weights) for line in lines.values()),
        rows=rows,
        folds=solution.folds.fingerprint,
        models=lines,
        claims=[ClaimLine(c.what, c.claimed, _ours(space, solution, c, figures), c.gap) for c in space.config.claims],
        figures=figures,
        notes=list(filter(None, notes)),
        files=[str(out / name) for name in (competition.submission_name, "report.html", "recipe.yaml", "summary.json")],
        data=None if space.demo else str(Path(space.download.name).expanduser().resolve()),
    )


def _recipe(config: Config, solution: Solution) -> str:
    """The config with the pipeline's, the clock's and the tuner's choices written out."""
    content = config.model_dump(exclude_unset=True, exclude=PRIVATE)
    content["calibration"] = config.calibration
    content["models"] = {name: content["models"][name] for name in solution.runs if name in config.models}
    content["tune"] = {**content.get("tune", {}), "model": None, "use_winners": False}
    if plan := content.get("blend"):
        plan["models"] = [name for name in config.blend.models if name in solution.runs]
        if STACK not in solution.runs:
            plan.pop("stack", None)
    content = {"format": FORMAT, **content}
    return yaml.dump(content, Dumper=Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _line(space: Workspace, solution: Solution, run: Run) -> ModelLine:
    metric, choice = after(space.assembly.decision, solution.metric), space.config.models.get(run.name)
    line = ModelLine(
        seconds=run.seconds, weight=solution.weights.get(run.name, 0.0), tuned=bool(choice and choice.tuned is not None)
    )
    if run.folds is solution.folds and run.folds:
        line.cv = metric(solution.validated, run.oof)
        line.folds = [metric(part, run.fits[fold].valid) for fold, part in enumerate(solution.parts)]
    elif run.folds:  # a stack, on rows of its own
        line.cv, line.folds = run.score(metric), [run.fold_score(metric, fold) for fold in range(len(run.folds))]
    line.inner_best = _mean_detail(run, "inner best")
    return line


def _mean_detail(run: Run, name: str) -> float | None:
    return float(np.mean(values)) if (values := run.detail(name)) else None


def _ours(space: Workspace, solution: Solution, claim: Claim, figures: Mapping[str, float]) -> float | None:
    if claim.figure:
        return figures.get(claim.figure)
    metric = space.assembly.named_metric(Choice(use=claim.metric)) if claim.metric else solution.metric
    if claim.model is None:
        return None if solution.cross_fitted is None else metric(solution.validated, solution.cross_fitted)
    if (run := solution.runs.get(claim.model)) and claim.detail:
        return _mean_detail(run, claim.detail)
    if not (run and run.folds):
        return None
    # A named metric is taken on the model's own output, and the competition's on its cross-fitted answers.
    answers = run.oof if claim.metric else cross_fit(space.assembly.decision, run.data, run.folds, run.oof, metric)
    return metric(solution.validated, answers)


def save_predictions(space: Workspace, solution: Solution) -> None:
    """The folds, each model's predictions and the cross-fitted answers, by id, and what they came from."""
    shutil.rmtree(space.out / ORIGIN.parent, ignore_errors=True)
    for name, run in solution.runs.items():
        for side, prediction in {"test": run.test, **({"oof": run.oof} if run.folds else {})}.items():
            write_frame(prediction_path(space.out, name, side), prediction, folds=run.folds.fingerprint)
    solution.folds.save(space.out / FOLDS)
    if solution.cross_fitted is not None:
        write_frame(space.out / CROSS_FITTED, solution.cross_fitted)
    fits = [folder.name for run in solution.runs.values() for folder in run.folders]
    origin = {"labels": labels_key(solution.train), "download": space.download.fingerprint, "fits": fits}
    write_json(space.out / ORIGIN, origin | {"greater_is_better": solution.metric.greater_is_better})


def prediction_path(out: Path, model: str, side: str) -> Path:
    return out / ORIGIN.parent / f"{quote(model, safe='')}.{side}.parquet"


def labels_key(data: Data) -> str:
    """Equal for the same ids and truth. Unlike a cache's keys, it must outlast versions of the code and libraries."""
    digest = hashlib.sha256()
    for values in (data.labels.index, *(column for _, column in data.labels.items())):
        if pd.api.types.is_numeric_dtype(values):
            digest.update(values.to_numpy(np.float64, na_value=np.nan).tobytes())
        else:
            digest.update("\0".join(values.astype("str").fillna("").tolist()).encode())
    return digest.hexdigest()[:20]
