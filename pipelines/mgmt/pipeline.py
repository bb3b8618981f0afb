"""What the MGMT pipeline adds to the shared stages."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from competitions.mgmt.columns import SERIES
from competitions.mgmt.competition import OWN
from pipelines.base import Pipeline
from pipelines.mgmt.brains import MEASURES, Brain
from pipelines.mgmt.chance import chance_of, label_scores, verdict
from pipelines.mgmt.components import THUMBNAILS, Components
from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.media.decoding import decode_once, skipped_note
from toolkit.media.embeddings import Embedding, with_embeddings
from toolkit.models.base import Model, layers
from toolkit.models.needs import named_columns
from toolkit.models.vision import PictureModel
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers


@dataclass
class MgmtPipeline(Pipeline):
    slices: PositiveInt = 16
    size: PositiveInt = 64
    """Each series becomes this many axial slices, at this many pixels a side."""
    thumbnail: tuple[PositiveInt, PositiveInt, PositiveInt] = (8, 24, 24)
    """The slices, rows and columns that principal components see."""
    embeddings: dict[str, Embedding] = field(default_factory=dict)
    refits: NonNegativeInt = 0
    """Shuffles (39 or more) for an exact permutation test, which refits the blend's models. 0 takes the quick test."""
    label_scores: bool = False
    """Give each model's accuracy, precision and recall too."""

    models: ClassVar = {"components": "pipelines.mgmt.components:Components"}

    def prepare(self, data: Data, workers: Workers) -> Data:
        assert data.media is not None
        sources = pd.concat({name: data.media[name] for name in SERIES})
        cases = decode_once(sources, Brain(self.slices, self.size, self.thumbnail), workers)
        files, facts = cases.files.reindex(columns=["stack", "thumbnail"]), cases.facts.reindex(columns=MEASURES)
        stacks, thumbnails = (pd.DataFrame({name: files[kind][name] for name in SERIES}) for kind in files)
        rows = data.rows.join([facts.loc[name].add_prefix(f"scan_{name}_") for name in SERIES])
        data = replace(
            data, rows=rows, media=stacks, tables={THUMBNAILS: thumbnails, "skipped": cases.skipped.to_frame()}
        )
        is_wanted = stacks.notna().any(axis=None) or data.truth is None  # test rows need whatever columns train has
        return with_embeddings(data, self.embeddings, workers) if is_wanted else data

    def lacks(self, model: Model, data: Data) -> str:
        assert data.media is not None
        scanned = set(data.media.columns[data.media.notna().any()])
        for layer in layers(model):
            if isinstance(layer, PictureModel | Components):
                return "" if scanned & set(layer.media or SERIES) else "scans"
        named = named_columns(model)
        if any(name.startswith(OWN) for name in named) and not data.rows.columns.str.startswith(OWN).any():
            return "a table of your own (data.features)"
        return "" if scanned or all(name.startswith(OWN) for name in named) else "scans"

    def figures(self, solution: Solution) -> dict[str, float]:
        self.chance_ = chance_of(solution, self.refits)
        if self.chance_ is None:
            return {}
        figures = {"permutation p": self.chance_.p_value, "chance, 97.5th percentile": self.chance_.usual[1]}
        for name, run in solution.runs.items() if self.label_scores else ():
            figures |= {f"{name}: {what}": value for what, value in label_scores(run).items()}
        return figures

    def interval(self, solution: Solution) -> tuple[float, float] | None:
        """Near chance, the usual jackknife is too narrow: it takes each case's prediction as given."""
        if self.chance_ is None:
            return None
        low, high = self.chance_.interval
        return (max(low, 0.0), min(high, 1.0)) if solution.metric.name == "auc" else (low, high)

    def notes(self, solution: Solution) -> list[str]:
        skipped = skipped_note(*(data.tables["skipped"].iloc[:, 0] for data in (solution.train, solution.test)))
        return [*skipped, *([verdict(solution, self.chance_)] if self.chance_ else [])]

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.mgmt.exploration import explore

        return explore(solution, self.chance_)


PIPELINE = MgmtPipeline
