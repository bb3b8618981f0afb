"""What tuning leaves in an OUT for the next run: each tuned model's best trials."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines.config import ModelChoice
from pipelines.workspace import Workspace
from toolkit.errors import InputError
from toolkit.fingerprint import fingerprint
from toolkit.store import Damaged, read_json, write_json
from toolkit.tuning.settings import parted

FIRST_KEYS = {"use", "features", "model", "seeds", "space", "nested", "tuned"}
"""A model's keys in the first `tuned.json`, which count even where they are not set."""


def _path(space: Workspace) -> Path:
    return space.out / "tuned.json"


def _read(space: Workspace) -> dict[str, Any]:
    return read_json(_path(space))["models"] if _path(space).exists() else {}


def _in_use(space: Workspace) -> dict[str, Any]:
    try:
        return _read(space) if space.config.tune.use_winners else {}
    except Damaged as error:
        raise InputError(f"{error}. Tune again to restore it from the study, or remove it to run untuned.") from None


def stamp(space: Workspace) -> bytes:
    """Changes when the winners do."""
    return _path(space).read_bytes() if _path(space).exists() else b""


def _definition(space: Workspace, name: str) -> str:
    """Winners apply while the model, its features, the decision and the kind of data are as they were tuned."""
    choice = space.config.models[name]
    steps = [step.model_dump() for step in space.assembly.steps(choice)]
    around = space.config.decision.model_dump(), space.assembly.metric.name, space.demo
    return fingerprint(_without_unused(choice.model_dump(exclude={"space", "features"})), steps, around)


def _without_unused(settings: dict[str, Any]) -> dict[str, Any]:
    """Or each key that a release adds to the config would part every stored winner from its model."""
    inner = {"model": _without_unused(settings["model"])} if settings["model"] else {}
    unused = {name for name in ModelChoice.model_fields.keys() - FIRST_KEYS if not settings[name]}
    return {name: value for name, value in settings.items() if name not in unused} | inner


def save_winners(space: Workspace, name: str, trials: list[dict[str, Any]]) -> None:
    """`trials` hold `number`, `score` and `settings`, best first."""
    others = {}
    with suppress(Damaged):  # the study has them all, and tuning each again restores it
        others = _read(space)
    write_json(_path(space), {"models": {**others, name: {"for": _definition(space, name), "trials": trials}}})


def with_winners(space: Workspace) -> tuple[Workspace, list[str]]:
    """The workspace with each winner in its model's place, and the runners-up as further models to blend."""
    config, notes = space.config, []
    models, runners_up, decision = dict(config.models), {}, config.decision
    for name, record in _in_use(space).items():
        if name not in models:
            continue
        if record["for"] != _definition(space, name):
            notes.append(f"{name} has changed since it was tuned, so its tuned settings are not used.")
            continue
        choice, (winner, *others) = models[name], record["trials"]
        of_model, of_decision = parted(winner["settings"])
        models[name], decision = choice.tuned_to(of_model), decision.model_copy(update=of_decision)
        for trial in others[: config.tune.candidates] if name in (config.blend.models or models) else ():
            runners_up[f"{name}_{trial['number']}"] = choice.tuned_to(parted(trial["settings"])[0])
        chosen = "the tuned settings" if winner["number"] else "its own settings, which won the study"
        notes.append(f"{name} uses {chosen} (trial {winner['number']}, in {_path(space)}).")
    if not notes:
        return space, notes
    blend = config.blend.model_copy(update={"models": config.blend.models and [*config.blend.models, *runners_up]})
    return space.with_config(models=models | runners_up, decision=decision, blend=blend), notes
