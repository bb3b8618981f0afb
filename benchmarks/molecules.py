"""All-pairs Tanimoto similarity beside RDKit's own, and decoding for odor."""

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

from benchmarks.racing import Bench, Race
from competitions.odor.competition import Odor
from competitions.odor.metric import TOP_5
from pipelines.odor.decoding import ExpectedJaccard
from toolkit import Data, cross_fit, make_folds
from toolkit.features.smiles import parses
from toolkit.models.similarity import Similarity

REAL = 4316


def _molecules(bench: Bench) -> Data:
    """The demo has few distinct molecules, so it goes no further than the real size."""
    data = bench.train(Odor(demo_rows=min(bench.count(REAL, 100), REAL)))
    return data.take(parses(list(data.ids)))


def tanimoto(bench: Bench) -> Race:
    smiles = list(_molecules(bench).ids)

    def peer() -> np.ndarray:
        generator = rdFingerprintGenerator.GetMorganGenerator(2)
        counts = [generator.GetSparseCountFingerprint(Chem.MolFromSmiles(text)) for text in smiles]
        return np.array([DataStructs.BulkTanimotoSimilarity(one, counts) for one in counts])

    inputs = f"all pairs of {len(smiles):,} molecules"
    return Race(inputs, lambda: Similarity({"morgan": 1.0}, smiles)(smiles), {"RDKit": peer})


def sentences(bench: Bench) -> Race:
    """The five with the best expected Jaccard score, cross-fitted, from chances that lean towards the truth."""
    data = _molecules(bench)
    chances = data.align(
        (data.y.mean(axis=0) + 0.3 * data.y * np.random.default_rng(0).random(data.y.shape)).clip(0, 1)
    )
    folds = make_folds(data)
    return Race(f"{len(data):,} molecules", lambda: len(cross_fit(ExpectedJaccard(), data, folds, chances, TOP_5)))
