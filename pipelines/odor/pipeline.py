"""What the odor pipeline adds to the shared stages."""

from dataclasses import dataclass, replace
from typing import ClassVar

import pandas as pd

from competitions.odor.metric import TOP_2
from pipelines.base import Pipeline
from pipelines.odor.decoding import ExpectedJaccard
from pipelines.solving import Solution
from toolkit.data import Data
from toolkit.errors import listing
from toolkit.features.chemistry import identity
from toolkit.features.smiles import each_molecule
from toolkit.models.base import Model
from toolkit.models.molecules import ParsedOnly
from toolkit.reporting.parts import Plot
from toolkit.workers import Workers

FOLDS_NOTE = (
    "The CV is on shuffled folds, like the board: a molecule may be on both sides under different spellings. "
    "Folds grouped by molecule tell how new molecules fare."
)
DECODING_NOTE = (
    "Each model's own score takes words to be independent. The submission also learns which go together, "
    "and so scores well above them."
)


@dataclass
class OdorPipeline(Pipeline):
    grouped_cv: bool = True
    """Also cross-validate on folds grouped by molecule, which fits each model as many times again."""

    models: ClassVar = {"word_rows": "pipelines.odor.baselines:WordRows"}
    decisions: ClassVar = {
        "expected_jaccard": "pipelines.odor.decoding:ExpectedJaccard",
        "top_words": "pipelines.odor.decoding:TopWords",
    }
    metrics: ClassVar = {
        "top_word": "pipelines.odor.baselines:TOP_WORD",
        "top_three_words": "pipelines.odor.baselines:TOP_THREE_WORDS",
        "decoded": "pipelines.odor.baselines:DECODED",
    }

    def prepare(self, data: Data, workers: Workers) -> Data:
        names = workers.submit(each_molecule, identity, data.ids.tolist()).result()
        return replace(data, tables={"molecules": pd.DataFrame({"name": names}, data.ids)})

    def wrap(self, model: Model) -> Model:
        return ParsedOnly(model)

    def groupings(self, data: Data) -> dict[str, pd.Series]:
        return {"molecule": _molecules(data).fillna(data.ids.to_series())} if self.grouped_cv else {}

    def notes(self, solution: Solution) -> list[str]:
        notes = [FOLDS_NOTE, *[DECODING_NOTE] * isinstance(solution.rule, ExpectedJaccard)]
        for name, data in (("train.csv", solution.train), ("test.csv", solution.test)):
            if len(broken := data.ids[_molecules(data).isna()]):
                notes.append(f"SMILES in {name} that do not parse, and get the prior: {listing(broken)}.")
        return notes

    def figures(self, solution: Solution) -> dict[str, float]:
        train, test = _molecules(solution.train), _molecules(solution.test)
        figures: dict[str, float] = {
            "words": len(solution.train.task.targets),
            "SMILES that do not parse": int(train.isna().sum() + test.isna().sum()),
            "test molecules also in train": int(test.isin(train.dropna()).sum()),
        }
        if solution.cross_fitted is not None:
            figures["CV top_2_TSS"] = TOP_2(solution.validated, solution.cross_fitted)
            figures["CV on shuffled folds"] = solution.metric(solution.validated, solution.cross_fitted)
        return figures

    def plots(self, solution: Solution) -> list[Plot]:
        from pipelines.odor.exploration import explore

        return explore(solution.train.labels)


def _molecules(data: Data) -> pd.Series:
    """Each row's molecule, whatever its spelling or stereochemistry. Missing where the SMILES does not parse."""
    return data.tables["molecules"]["name"].loc[data.ids]


PIPELINE = OdorPipeline
