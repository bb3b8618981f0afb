"""Generated molecules in the official layout, with twins under other spellings, salts and a SMILES that is broken."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from toolkit.errors import InputError
from toolkit.submissions import write_csv

WORDS = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()
TWIN_SHARE, SALT_SHARE, STRAY_SHARE = 0.3, 0.01, 0.4

# A molecule is a head, a link and a tail. Each part smells of some families, and a rater takes one word from each.
HEADS = {
    "C": ["ethereal chemical"],
    "CCC": ["fresh"],
    "CC(C)C": ["fruity banana"],
    "CCCCCCCC": ["fatty oily waxy"],
    "CC/C=C\\CC": ["green grass leaf"],
    "CC(C)=CCCC(C)CC": ["floral rose geranium", "citrus lemon"],
    "c1ccccc1": ["phenolic medicinal"],
    "c1ccccc1CC": ["floral rose hyacinth", "honey sweet"],
    "c1ccccc1/C=C/C": ["spicy cinnamon", "balsamic"],
    "COc1ccc(cc1)": ["anisic fennel", "sweet vanilla"],
    "o1cccc1C": ["caramellic burnt coffee"],
    "n1ccnc(C)c1": ["nut roasted cacao"],
    "CC(C)[C@@H]1CC[C@@H](C)CC1": ["mint cooling herbal"],
    "CC1(C)C2CCC1(C)C(C2)": ["camphor coniferous", "woody cedar"],
    "CC1=CCCC(C)(C)C1": ["woody ambery", "violetflower powdery"],
    "C1CCCCCCCCCCCC1": ["musk animalic"],
}
LINKS = {
    "": [],
    "C": [],
    "CC": [],
    "C(C)": [],
    "O": ["clean"],
    "S": ["sulfuric alliaceous"],
    "SS": ["sulfuric alliaceous", "meat cooked"],
    "C(=O)": ["butter dairy"],
    "OC(=O)": ["fruity apple pear"],
    "C(=O)O": ["fruity berry wine"],
    "C(O)": ["mushroom earthy"],
}
TAILS = {
    "C": [],
    "CC": [],
    "CCCC": [],
    "C(C)C": [],
    "C(C)(C)C": ["dry"],
    "CCCCCC": ["waxy oily"],
    "CC=C": ["pungent sharp"],
    "CC#N": ["metallic almond"],
    "CCO": ["alcoholic fermented"],
    "CC=O": ["aldehydic watery melon"],
    "CC(=O)O": ["sour cheese rancid"],
    "CCN": ["ammoniac seafood"],
    "CCS": ["tropicalfruit blackcurrant"],
    "C3CCC(=O)O3": ["lactonic coconut"],
    "Cc3ccccc3": ["resinous jasmin"],
}


def write_demo(folder: Path, rows: int, seed: int) -> None:
    rng, total = np.random.default_rng(seed), rows + rows // 4
    if total > (most := len(HEADS) * len(LINKS) * len(TAILS)):
        raise InputError(f"The demo has molecules for {most * 4 // 5:,} rows. Give a smaller data.demo_rows.")
    rated: dict[str, str] = {}
    molecules = _molecules(rng)
    while len(rated) < total - 2:
        smiles, families = next(molecules)
        rated[smiles] = _sentence(families, rng)
    table = pd.DataFrame(rated.items(), columns=["SMILES", "SENTENCE"]).sample(frac=1, random_state=seed)
    broken = pd.DataFrame({"SMILES": ["CC(C", "c1ccccc"], "SENTENCE": "odorless"})
    table = pd.concat([broken[:1], table, broken[1:]], ignore_index=True)
    test = table.loc[rows:, ["SMILES"]]
    guesses = [";".join(map(",".join, rng.choice(WORDS, (5, 3), replace=False))) for _ in range(len(test))]
    write_csv(folder / "train.csv", table[:rows])
    write_csv(folder / "test.csv", test)
    write_csv(folder / "sample_submission.csv", test.assign(PREDICTIONS=guesses))
    (folder / "vocabulary.txt").write_text("\n".join(WORDS), encoding="utf-8")


def _molecules(rng: np.random.Generator) -> Iterator[tuple[str, list[str]]]:
    from rdkit import Chem

    parts = list(product(HEADS, LINKS, TAILS))
    for head, link, tail in (parts[position] for position in rng.permutation(len(parts))):
        smiles = head + link + tail + ".Cl" * int(rng.random() < SALT_SHARE)
        families = [*HEADS[head], *LINKS[link], *TAILS[tail]]
        yield smiles, families
        if rng.random() < TWIN_SHARE:
            yield Chem.MolToSmiles(Chem.MolFromSmiles(smiles), rootedAtAtom=len(head) // 4 + 1), families


def _sentence(families: list[str], rng: np.random.Generator) -> str:
    """Raters miss families and add stray words, so twins disagree and a word may come twice."""
    noticed = [family for family in families if rng.random() < 0.75] or families[:1]
    words = [rng.choice(family.split()) for family in noticed]
    return ",".join(rng.permutation([*words, *rng.choice(WORDS, int(rng.random() < STRAY_SHARE))]))
