"""What RDKit and Mordred say about one SMILES string. Each function gives None for a string that does not parse."""

import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from toolkit.errors import unknown

Fingerprint = Literal["morgan", "morgan3", "features", "pairs", "torsions", "paths", "maccs", "spelling"]
Library = Literal["rdkit", "mordred", "mordred_quick"]

# qed takes a quarter of the time and is made of the others. Ipc overflows float32, and AvgIpc stands in for it.
SKIPPED_RDKIT = ("qed", "Ipc")
# A fifth of Mordred's descriptors, and nearly two thirds of its time.
SLOW_MORDRED = (
    "BaryszMatrix",
    "Chi",
    "DetourMatrix",
    "ExtendedTopochemicalAtom",
    "InformationContent",
    "MolecularDistanceEdge",
    "PathCount",
)
ELEMENTS = {symbol: code for code, symbol in enumerate(("C", "O", "N", "S", "F", "Cl", "Br", "I", "P", "Si", "B"), 1)}
BOND_KINDS = {kind: code for code, kind in enumerate(("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC"), 1)}
ATOM_FEATURES, ATOM_LEVELS, BOND_LEVELS = 7, 12, 7


class Graph(NamedTuple):
    atoms: np.ndarray
    """For each heavy atom, the codes of its element, degree, hydrogens, charge, aromaticity, hybridisation and ring."""
    edges: np.ndarray
    """Source, target and kind: each bond in both directions, and a loop of kind 0 on each atom."""


def parse(smiles: str) -> Any:
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def identity(smiles: str) -> str | None:
    """One spelling for all of a molecule's spellings and stereoisomers."""
    from rdkit import Chem

    return None if (molecule := parse(smiles)) is None else Chem.MolToSmiles(molecule, isomericSmiles=False)


def fragments(kind: Fingerprint, smiles: str) -> np.ndarray | None:
    """An unfolded count fingerprint: a row of fragment ids above a row of counts."""
    if (molecule := parse(smiles)) is None:
        return None
    if kind == "spelling":
        text = f"^{smiles}$".encode()
        counts = Counter(zlib.crc32(text[at : at + n]) for n in (2, 3, 4) for at in range(len(text) - n + 1))
    elif kind == "maccs":
        from rdkit.Chem import MACCSkeys

        counts = Counter(MACCSkeys.GenMACCSKeys(molecule).GetOnBits())  # type: ignore[attr-defined]
    else:
        counts = _generator(kind).GetSparseCountFingerprint(molecule).GetNonzeroElements()
    return np.array([list(counts), list(counts.values())], np.uint64)


@cache
def _generator(kind: Fingerprint) -> Any:
    from rdkit.Chem import rdFingerprintGenerator as rd

    return {
        "morgan": rd.GetMorganGenerator(2),
        "morgan3": rd.GetMorganGenerator(3, includeChirality=True),
        "features": rd.GetMorganGenerator(2, atomInvariantsGenerator=rd.GetMorganFeatureAtomInvGen()),
        "pairs": rd.GetAtomPairGenerator(),
        "torsions": rd.GetTopologicalTorsionGenerator(),
        "paths": rd.GetRDKitFPGenerator(maxPath=4, numBitsPerFeature=1),
    }[kind]


def descriptors(library: Library, names: tuple[str, ...], smiles: str) -> np.ndarray | None:
    """These descriptors, or with no names all. One that the molecule lacks is NaN."""
    from rdkit import rdBase

    if (molecule := parse(smiles)) is None:
        return None
    with rdBase.BlockLogs(), warnings.catch_warnings(action="ignore"):
        values = np.array(calculator(library, names).calculate(molecule), np.float32)
    return np.where(np.isfinite(values), values, np.nan)


class Calculator(NamedTuple):
    names: list[str]
    calculate: Callable[[Any], Sequence[float]]


@cache
def calculator(library: Library, names: tuple[str, ...]) -> Calculator:
    return _rdkit_calculator(names) if library == "rdkit" else _mordred_calculator(names, library == "mordred_quick")


def _rdkit_calculator(names: tuple[str, ...]) -> Calculator:
    from rdkit.Chem import Descriptors

    known = dict(Descriptors.descList)
    chosen = _chosen(known, names or [name for name in known if name not in SKIPPED_RDKIT])

    def value(function: Callable[[Any], float], molecule: Any) -> float:
        try:
            return function(molecule)
        except (ValueError, ArithmeticError, RuntimeError):  # such as a charge on an element with no parameters
            return np.nan

    return Calculator(list(chosen), lambda molecule: [value(function, molecule) for function in chosen.values()])


def _mordred_calculator(names: tuple[str, ...], quick: bool) -> Calculator:
    import mordred
    from mordred import descriptors as families

    kept = [family for family in families.all if not (quick and family.__name__.endswith(SLOW_MORDRED))]
    known = {str(descriptor): descriptor for descriptor in mordred.Calculator(kept, ignore_3D=True).descriptors}
    chosen = _chosen(known, names or list(known))
    together = mordred.Calculator(list(chosen.values()))
    return Calculator(list(chosen), lambda molecule: list(together(molecule).fill_missing(np.nan)))


def _chosen(known: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    if strangers := [name for name in names if name not in known]:
        raise unknown("descriptor", strangers[0], known)
    return {name: known[name] for name in names}


def graph(smiles: str) -> Graph | None:
    if (molecule := parse(smiles)) is None:
        return None
    atoms = np.array([_atom_codes(atom, molecule.GetRingInfo()) for atom in molecule.GetAtoms()])
    edges = [(atom, atom, 0) for atom in range(len(atoms))]
    for bond in molecule.GetBonds():
        begin, end, kind = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), _bond_code(bond)
        edges += [(begin, end, kind), (end, begin, kind)]
    return Graph(atoms.clip(0, ATOM_LEVELS - 1).astype(np.int8), np.array(edges, np.int32))


def _atom_codes(atom: Any, rings: Any) -> tuple[int, ...]:
    return (
        ELEMENTS.get(atom.GetSymbol(), 0),
        atom.GetDegree(),
        atom.GetTotalNumHs(),
        atom.GetFormalCharge() + ATOM_LEVELS // 2,
        atom.GetIsAromatic(),
        int(atom.GetHybridization()),
        rings.MinAtomRingSize(atom.GetIdx()),
    )


def _bond_code(bond: Any) -> int:
    """A double bond's kind also tells cis from trans. Rare kinds, such as dative bonds, count as single."""
    sides = {"STEREOZ": 5, "STEREOCIS": 5, "STEREOE": 6, "STEREOTRANS": 6}
    return sides.get(bond.GetStereo().name) or BOND_KINDS.get(bond.GetBondType().name, 1)
