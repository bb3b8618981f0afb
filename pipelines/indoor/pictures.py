"""Paths on their floor maps, and how the errors are spread."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread

from competitions.indoor.columns import FLOOR, FOLDER, PLANS, SITE
from competitions.indoor.metric import at_waypoints, points
from competitions.indoor.plans import IMAGE, read_plan
from pipelines.indoor.tracks import Track, tracks_of
from pipelines.solving import Solution
from toolkit.data import Data, Prediction
from toolkit.reporting.parts import Plot
from toolkit.reporting.plots import BLUE, GREY, ORANGE, WIDTH, canvas

MOST_FLOORS, MOST_PATHS = 2, 25
Paths = dict[tuple[str, int], list[Track]]


def explore(solution: Solution) -> list[Plot]:
    """Of the floors, those with the most paths."""
    plots, validated, plans = [], solution.validated, solution.train.tables[PLANS].set_index([SITE, FLOOR])[FOLDER]
    if (answers := solution.cross_fitted) is not None:
        plots.append(Plot("Errors, out of fold", _error_curves(solution, answers)))
        true, guessed = (_by_floor(validated, validated.labels, lines) for lines in (validated.labels, answers))
        for key in _busiest(true):
            figure = _floor(plans.get(key), guessed[key], true[key])
            plots.append(Plot(f"Out-of-fold paths on floor {key[1]} of site {key[0]}", figure))
    submitted = _by_floor(solution.test, solution.prediction, solution.prediction)
    for key in _busiest(submitted):
        plots.append(Plot(f"Test paths on floor {key[1]} of site {key[0]}", _floor(plans.get(key), submitted[key])))
    return plots


def _by_floor(data: Data, floors: Prediction, lines: Prediction) -> Paths:
    paths: Paths = {}
    for site, on, track in zip(data.rows[SITE], *(tracks_of(data.align(own)) for own in (floors, lines)), strict=True):
        paths.setdefault((site, on.floor), []).append(track)
    return paths


def _busiest(paths: Paths) -> list[tuple[str, int]]:
    return sorted(paths, key=lambda key: -len(paths[key]))[:MOST_FLOORS]


def _floor(folder: str | None, guessed: Sequence[Track], true: Sequence[Track] = ()) -> Figure:
    with canvas(WIDTH) as (figure, axes):
        if folder:
            _draw_map(axes, Path(folder))
        for known, guess in zip(true[:MOST_PATHS], guessed, strict=False):
            ends = np.array([known.points, guess.at(known.times).points])
            axes.plot(ends.real, ends.imag, color=GREY, linewidth=0.3)
        for tracks, colour, label in ((true, BLUE, "waypoints"), (guessed, ORANGE, "answers")):
            for number, (_, _, spots) in enumerate(tracks[:MOST_PATHS]):
                axes.plot(spots.real, spots.imag, ".-", color=colour, lw=0.8, ms=3, label=None if number else label)
        axes.set(aspect="equal", xlabel="metres east", ylabel="metres north")
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _draw_map(axes: Any, folder: Path) -> None:
    """Its picture or, without one, its walls."""
    plan = read_plan(folder)
    with suppress(OSError, SyntaxError):  # the second is what a damaged PNG raises
        axes.imshow(imread(folder / IMAGE), extent=(0, plan.width, 0, plan.height), alpha=0.45)
        return
    for polygon in plan.outline + plan.rooms:
        for ring in polygon:
            axes.plot(*ring.T, color=GREY, linewidth=0.4)


def _error_curves(solution: Solution, answers: Prediction) -> Figure:
    data, shown = solution.validated, {name: run.oof for name, run in solution.runs.items() if run.folds}
    with canvas() as (figure, axes):
        for name, lines in {**shown, "submitted": answers}.items():
            metres = np.abs(points(at_waypoints(data, data.align(lines))) - points(data.labels))
            style = {"color": "black"} if lines is answers else {"linewidth": 0.9}
            axes.plot(np.quantile(metres, shares := np.linspace(0, 0.95, 96)), shares, label=name, **style)
        axes.set(xlabel="metres from the waypoint", ylabel="share of waypoints within that")
        axes.legend()
    return figure
