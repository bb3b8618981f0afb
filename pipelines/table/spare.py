"""What to fit once the catalogue is done: more seeds of what the blend leans on, and Optuna's trials."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from pipelines.config import ModelChoice
from pipelines.table.pacing import SAFETY, Pace
from pipelines.table.sizes import Size
from pipelines.table.standing import Standing
from toolkit.runs import Run

STEADY_FAMILIES = ("wide", "forest")
"""Another seed of these gives nearly the same predictions."""
LEAST_TUNING_SECONDS, TRIALS_IN_TIME = 5.0, 3
SPACE = {
    "leaves": {"low": 4, "high": 160, "log": True},
    "leaf_rows": {"low": 2, "high": 150, "log": True},
    "column_share": {"low": 0.12, "high": 0.9},
    "l2": {"low": 0.03, "high": 50.0, "log": True},
    "extra_trees": [False, True],
}
Draw = tuple[str, str, Size]


def variations(seed: int, runs: Mapping[str, Run], pace: Pace, standing: Standing) -> Iterator[Draw]:
    """Names, families and sizes, a seed and a trial in turn, for as long as one fits in the time."""
    finished = {name: run for name, run in runs.items() if run.finished}
    weights = {name: weight for name, weight in standing.weights(finished).items() if name in pace.started}
    sources = [_seeds(weights, pace, seed), _trials(weights, runs, pace, standing, seed)]
    while draws := [(source, draw) for source in sources if (draw := next(source, None))]:
        sources = [source for source, _ in draws]
        yield from (draw for _, draw in draws if _fits(draw[1], draw[2], pace))


def _fits(family: str, size: Size, pace: Pace, times: int = 1) -> bool:
    return times * pace.seconds(family, size) <= SAFETY * pace.left


def _seeds(weights: Mapping[str, float], pace: Pace, seed: int) -> Iterator[Draw]:
    """Each next one of the model with the most weight for each seed that it has."""
    counts = Counter(name for name in weights if pace.started[name][0] not in STEADY_FAMILIES)
    while able := [name for name in counts if _fits(*pace.started[name], pace)]:
        name = max(able, key=lambda name: weights[name] / counts[name] ** 2)
        counts[name] += 1
        family, size = pace.started[name]
        choice = _changed(size.choice, {"seed": seed + 100 * counts[name]})
        yield f"{name}_seed_{counts[name]}", family, size._replace(choice=choice)


def _trials(
    weights: Mapping[str, float], runs: Mapping[str, Run], pace: Pace, standing: Standing, seed: int
) -> Iterator[Draw]:
    """On the shape of the trees of the booster with the most weight. Each trial joins the blend."""
    boosters = [name for name in weights if pace.started[name][0] == "trees"]
    base = pace.started[max(boosters, key=weights.__getitem__)][1] if boosters else None
    if not base or pace.left < LEAST_TUNING_SECONDS or not _fits("trees", base, pace, TRIALS_IN_TIME):
        return
    import optuna

    from toolkit.tuning import proposals, spaces

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study, space, asked = optuna.create_study(direction="maximize"), spaces.distributions(SPACE), dict[str, Any]()
    for number in range(1, 1000):
        for name in [name for name in asked if name in runs]:
            trial = {"params": asked.pop(name), "distributions": space}
            if runs[name].finished:
                value = standing.metric.sign * runs[name].score(standing.metric)
                study.add_trial(optuna.trial.create_trial(value=value, **trial))
        settings = proposals.propose(study, space, "tpe", seed + number, hurry=False)
        if not (settings and _fits("trees", base, pace)):
            return
        asked[name := f"trial_{number}"] = settings
        is_guided = len(study.trials) >= proposals.RANDOM_TRIALS
        choice = base.choice.tuned_to(settings) if is_guided else _changed(base.choice, settings)
        yield (
            name,
            "trees",
            Size(choice, base.seconds * (settings["leaves"] / _inner(base.choice)["leaves"]) ** 0.4, base.rows),
        )


def _inner(choice: ModelChoice) -> dict[str, Any]:
    return (choice.model or choice).settings


def _changed(choice: ModelChoice, settings: Mapping[str, Any]) -> ModelChoice:
    return choice.model_copy(update={"model": _changed(choice.model, settings)} if choice.model else settings)
