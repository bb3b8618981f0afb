"""Pictures of the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from toolkit.data import Data
from toolkit.findings.sample import MOST_ROWS, Sample
from toolkit.findings.shift import Shift
from toolkit.reporting import charts, describing
from toolkit.reporting.parts import Plot
from toolkit.reporting.svg import COLOURS, Chart, number, short
from toolkit.subsets import drawn_from

PANELS, CATEGORIES, LEVELS, MOST_BARS, LEAST_MAPPED = 6, 3, 4, 12, 10
RARE, DAYS_A_YEAR = 0.02, 365.2425


def data_plots(sample: Sample, shift: Shift | None = None) -> list[Plot]:
    """Every quick one that this data allows. With a `shift`, the columns shown are those that differ most."""
    plots = [*target_plots(sample.train), *side_by_side(sample, shift)]
    if len(shares := sample.gaps):
        plots.append(Plot("Gaps", charts.grouped_bars(shares.head(MOST_BARS).to_dict(), "share of rows")))
    if can_be_mapped(sample):
        components, caption = describing.principal_components(sample), "Spearman's: blue is positive, orange negative."
        plots.append(Plot("Correlations", charts.heatmap(describing.correlations(sample)), caption))
        plots.append(Plot("Scree plot", scree(components.shares)))
        plots.append(Plot("Map of the rows, by PCA", row_map(sample, components.scores, "component")))
    return plots


def can_be_mapped(sample: Sample) -> bool:
    return len(describing.ordered_columns(sample)) >= 2 and sample.size >= LEAST_MAPPED


def target_plots(data: Data) -> Iterator[Plot]:
    if data.task.kind == "regression":
        few = data.y[drawn_from(len(data), MOST_ROWS), :PANELS].T
        panels = {name: {"train": values} for name, values in zip(data.task.targets, few, strict=False)}
        yield Plot("The target", charts.densities(panels))
    elif data.task.kind != "custom":
        title = "Classes" if data.task.classes else "The most frequent labels"
        yield Plot(title, charts.bars(describing.label_frequencies(data).to_dict(), "rows"))
    if data.task.kind == "multilabel":
        counts = describing.labels_per_row(data)
        counts = counts[counts.index.isin(counts.nlargest(2 * MOST_BARS).index)]
        yield Plot("Labels per row", charts.grouped_bars({"train": counts.to_dict()}, "rows"))
        caption = "Of the rows with the label on the left, the share that have the label below."
        yield Plot("Labels that go together", charts.heatmap(describing.co_occurrence(data)), caption)


def side_by_side(sample: Sample, shift: Shift | None = None) -> Iterator[Plot]:
    sides = {"train": slice(sample.size)} | ({"test": slice(sample.size, None)} if len(sample.test) else {})
    ranked = np.argsort(-shift.distances[sample.names].to_numpy()) if shift else np.arange(len(sample.names))
    caption = "The columns that differ most." * bool(shift)
    if len(numbers := ranked[np.isin(ranked, describing.ordered_columns(sample))][:PANELS]):
        values = {
            sample.names[n]: sample.values[n] / DAYS_A_YEAR + 1970 if sample.is_date[n] else sample.values[n]
            for n in numbers
        }
        panels = {name: {side: own[rows] for side, rows in sides.items()} for name, own in values.items()}
        yield Plot("Feature densities, train beside test", charts.densities(panels), caption)
    if len(coarse := ranked[(sample.is_category & (sample.repetition > RARE))[ranked]][:CATEGORIES]):
        shares = pd.concat([_level_shares(sample.rows.iloc[:, column], sides) for column in coarse])
        yield Plot("Categories, train beside test", charts.grouped_bars(shares.to_dict(), "share of rows"), caption)


def _level_shares(column: pd.Series, sides: dict[str, slice]) -> pd.DataFrame:
    counts = {
        side: column.iloc[rows].astype(str).value_counts() / len(column.iloc[rows]) for side, rows in sides.items()
    }
    shares = pd.DataFrame(counts).fillna(0)
    shares = shares[shares.max(axis=1) >= RARE]
    return shares.loc[shares.max(axis=1).nlargest(LEVELS).index].rename(lambda v: f"{short(column.name, 16)} = {v}")


def scree(shares: np.ndarray) -> Chart:
    counts = np.arange(len(shares := shares[:50])) + 1
    curves = {"each": (counts, shares), "together": (counts, shares.cumsum())}
    return charts.lines(curves, "principal components", "share of variance")


def row_map(sample: Sample, places: np.ndarray, axis: str) -> Chart:
    """The first two columns of `places`, for the sample's first rows, coloured by their target."""
    kinds = _kinds(sample.train, sample.drawn[: len(places)])
    clouds = {str(kind): tuple(places[kinds == kind, :2].T) for kind in kinds.categories if (kinds == kind).any()}
    return charts.scatter(clouds, f"{axis} 1", f"{axis} 2")


def _kinds(data: Data, positions: np.ndarray) -> pd.Categorical:
    if data.task.kind == "custom":
        return pd.Categorical(["rows"] * len(positions))
    y, names = data.y[positions], np.array(data.task.columns, object)
    if data.task.classes:
        common = np.sort(np.argsort(-np.bincount(y), kind="stable")[: len(COLOURS) - 1])
        return pd.Categorical(np.where(np.isin(y, common), names[y], "all others"), [*names[common], "all others"])
    if data.task.kind == "multilabel":
        label = y.sum(axis=0).argmax()
        return pd.Categorical.from_codes(y[:, label].astype(int), [f"not {names[label]}", names[label]])
    middle, name = np.median(y[:, 0]), short(names[0], 18)
    return pd.Categorical.from_codes(1 * (y[:, 0] > middle), [f"{name} {sign} {number(middle)}" for sign in "≤>"])
