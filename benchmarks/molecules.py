"""Time all-pairs Tanimoto similarity beside RDKit's own, and decoding for odor: python benchmarks/molecules.py [DATA]

DATA is the odor download. With none, it generates 2,000 molecules. Set OMP_NUM_THREADS=1 to time one core.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator

from competitions.odor.competition import Odor
from competitions.odor.metric import TOP_5
from pipelines.odor.decoding import ExpectedJaccard, TopWords
from toolkit import Data, cross_fit, cross_validate
from toolkit.features.smiles import parses
from toolkit.models.similarity import Similarity
from toolkit.models.tanimoto import TanimotoNeighbours
from toolkit.reading.download import Download


def timed(name: str, job: Callable[..., Any], *arguments: Any) -> Any:
    start = time.process_time()
    result = job(*arguments)
    print(f"{name}: {time.process_time() - start:.2f} s of CPU")
    return result


def ours(smiles: list[str]) -> np.ndarray:
    return Similarity({"morgan": 1.0}, smiles)(smiles)


def rdkits(smiles: list[str]) -> np.ndarray:
    generator = rdFingerprintGenerator.GetMorganGenerator(2)
    counts = [generator.GetSparseCountFingerprint(Chem.MolFromSmiles(text)) for text in smiles]
    return np.array([DataStructs.BulkTanimotoSimilarity(one, counts) for one in counts])


def molecules(scratch: Path) -> Data:
    odor = Odor(demo_rows=2000)
    if len(sys.argv) < 2:
        odor.demo(scratch)
    data = odor.train(Download.open(sys.argv[1] if sys.argv[1:] else scratch, scratch / "out"))
    return data.take(parses(list(data.ids)))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = molecules(Path(scratch))
    print(f"{len(data):,} molecules")
    np.testing.assert_allclose(timed("ours", ours, list(data.ids)), timed("RDKit", rdkits, list(data.ids)), atol=1e-6)
    run = cross_validate(TanimotoNeighbours(), data, workers=0)
    for decision in (TopWords(), ExpectedJaccard()):
        answers = timed(f"{decision}, cross-fitted", cross_fit, decision, data, run.folds, run.oof, TOP_5)
        print(f"  scores {TOP_5(data, answers):.4f}")


if __name__ == "__main__":
    main()
