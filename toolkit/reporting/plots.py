"""Plots, as matplotlib figures that need no display."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREY = "#2f6db5", "#d9822b", "#8a94a0"
STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # a column called $x$ is not a formula
    "svg.fonttype": "none",
    "svg.hashsalt": "compkit",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, "#3f9b6d", "#9b59a8", GREY]),
    "legend.frameon": False,
}
WIDTH, LONGEST_LABEL, MOST_ANNOTATED = 5.6, 44, 12


@contextmanager
def canvas(height: float = 3.2, rows: int = 1, columns: int = 1) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, in the report's style."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((WIDTH, height))
        yield figure, figure.subplots(rows, columns, gridspec_kw={"wspace": 0.35, "hspace": 0.6})


def _short(labels: Sequence[Any]) -> list[str]:
    return [text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…" for text in map(str, labels)]


def bars(values: Mapping[str, float], label: str, most: int = 20) -> Figure:
    """The largest values, from the top down."""
    names = sorted(values, key=lambda name: -values[name])[:most][::-1]
    with canvas(0.5 + 0.22 * len(names)) as (figure, axes):
        axes.barh(range(len(names)), [values[name] for name in names], tick_label=_short(names))
        axes.set_xlabel(label)
    return figure


def fold_scores(scores: Mapping[str, Sequence[float]], metric: str) -> Figure:
    """A dot for each fold, and a bar at their mean."""
    names = list(scores)[::-1]
    with canvas(0.6 + 0.3 * len(names)) as (figure, axes):
        for height, name in enumerate(names):
            axes.plot(scores[name], [height] * len(scores[name]), "o", color=BLUE, alpha=0.55, markersize=5)
        axes.plot([np.mean(scores[name]) for name in names], range(len(names)), "|", color=ORANGE, markersize=14, mew=2)
        axes.set(yticks=range(len(names)), yticklabels=_short(names), xlabel=metric, ylim=(-0.6, len(names) - 0.4))
        axes.locator_params(axis="x", nbins=5)
    return figure


def confusion_matrix(counts: np.ndarray, classes: Sequence[Any]) -> Figure:
    """Shaded by each true class's shares."""
    shares, names = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12), _short(classes)
    with canvas(min(2.4 + 0.15 * len(names), 6)) as (figure, axes):
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        for true, guess in np.ndindex(counts.shape if len(names) <= MOST_ANNOTATED else (0, 0)):
            colour = "white" if shares[true, guess] > 0.55 else "black"
            axes.text(guess, true, f"{counts[true, guess]:,.0f}", ha="center", va="center", color=colour)
        if len(names) <= 3 * MOST_ANNOTATED:
            axes.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 5 else 0)
            axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="predicted", ylabel="true")
    return figure


def densities(panels: Mapping[str, Mapping[str, np.ndarray]]) -> Figure:
    """For each panel, the distributions of a few samples, such as train and test, on the same bins."""
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    with canvas(0.4 + 1.5 * rows, rows, columns) as (figure, grid):
        for axes, (title, samples) in zip(np.ravel(grid), panels.items(), strict=False):
            finite = {name: values[np.isfinite(values)] for name, values in samples.items()}
            edges = np.histogram_bin_edges(np.concatenate(list(finite.values())), 40)
            for name, values in finite.items():
                axes.stairs(np.histogram(values, edges)[0] / max(len(values), 1), edges, label=name)
            axes.set(title=title, yticks=[])
        np.ravel(grid)[0].legend(fontsize=7, handlelength=0.8, loc="upper left")
    return figure


def grouped_bars(shares: Mapping[str, Mapping[str, float]], label: str) -> Figure:
    """For each category, a bar for each sample."""
    categories = list(dict.fromkeys(name for sample in shares.values() for name in sample))[::-1]
    with canvas(0.6 + 0.17 * len(categories) * len(shares)) as (figure, axes):
        for number, (name, sample) in enumerate(shares.items()):
            places = np.arange(len(categories)) + 0.4 - (number + 0.5) * 0.8 / len(shares)
            axes.barh(places, [sample.get(category, 0) for category in categories], 0.8 / len(shares), label=name)
        axes.set(yticks=range(len(categories)), yticklabels=_short(categories), xlabel=label)
        axes.legend()
    return figure


def correlation_maps(blocks: Mapping[str, np.ndarray]) -> Figure:
    with canvas(2.0, 1, len(blocks)) as (figure, grid):
        for axes, (title, matrix) in zip(np.ravel(grid), blocks.items(), strict=True):
            image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation_stage="data")
            axes.set(title=title, xticks=[], yticks=[])
        figure.colorbar(image, ax=grid, shrink=0.7, ticks=[-1, 0, 1])
    return figure
