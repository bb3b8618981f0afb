import pickle
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator
from sklearn.kernel_ridge import KernelRidge

from pipelines.assembly import Assembly
from pipelines.config import Config
from toolkit import Constant, Data, Featured, InputError, get_metric, make_folds, store
from toolkit.features import chemistry
from toolkit.features.molecules import Descriptors, Fingerprints, TanimotoScores
from toolkit.features.smiles import each_molecule, molecule_groups
from toolkit.models import similarity, tanimoto
from toolkit.models.base import details_of
from toolkit.models.graphs import GraphAttention
from toolkit.models.molecules import ParsedOnly
from toolkit.models.similarity import Similarity
from toolkit.models.tanimoto import TanimotoKernel, TanimotoNeighbours, fit_ridge
from toolkit.neural.graphs import softmax_by
from toolkit.settings import changed, create
from toolkit.tuning import spaces

HEADS = ["C", "CC(C)", "c1ccccc1", "c1ccccc1C", "C1CCCCC1", "CC=C", "n1ccccc1", "ClC"]
TAILS = ["O", "S", "N", "C(=O)O", "SC", "C#N"]
SMILES = [head + "C" * length + tail for head, length, tail in product(HEADS, (1, 2, 5), TAILS)]
MORGAN = {"morgan": 1.0}
MODELS = {
    "kernel": lambda: TanimotoKernel(MORGAN, 0.3),
    "neighbours": lambda: TanimotoNeighbours(neighbours=8),
    "graph": lambda: GraphAttention(epochs=5, width=16, depth=1, heads=2, learning_rate=0.02),
    "fingerprints": lambda: ParsedOnly(Featured("ridge", [Fingerprints(size=64)])),
    "scores": lambda: ParsedOnly(Featured("ridge", [TanimotoScores(similarity=MORGAN)])),
}


def table(kind="multilabel", smiles=SMILES, **per_row):
    text = pd.Series(smiles)
    sulfur, aromatic = text.str.contains("S").astype(int), text.str.contains("c").astype(int)
    y = {
        "multiclass": np.where(sulfur, "foul", np.where(aromatic, "sweet", "plain")),
        "multilabel": pd.DataFrame({"foul": sulfur, "sweet": aromatic, "never": 0}),
        "regression": 10.5 + 3 * sulfur - 2 * aromatic,
    }[kind]
    return Data.of(pd.DataFrame({"SMILES": text}), y, **per_row)


def halves(data):
    held = np.random.default_rng(0).random(len(data)) < 0.25
    return data.take(~held), data.take(held)


def test_tanimoto_on_counts_is_rdkits():
    known, new = SMILES[::12], [*SMILES, "FC(F)(F)CCCCCCCCCCCCCCBr"]
    counts = rdFingerprintGenerator.GetMorganGenerator(2).GetSparseCountFingerprint
    theirs = [
        [DataStructs.TanimotoSimilarity(*map(counts, map(Chem.MolFromSmiles, (a, b)))) for b in known] for a in new
    ]
    np.testing.assert_allclose(Similarity(MORGAN, known)(new), theirs, atol=1e-6)


@pytest.mark.parametrize("kind", [*chemistry.Fingerprint.__args__, "descriptors"])
def test_only_spelling_tells_two_spellings_apart(kind):
    alike = Similarity({kind: 1.0}, ["CCCC(=O)OCC", "c1ccccc1CS", "CCCCCN"])(["O=C(OCC)CCC"])[0]
    assert (alike[0] == pytest.approx(1, abs=0.01)) == (kind != "spelling")
    assert alike[1] < 0.5


def test_groups_join_spellings_and_stereoisomers_but_not_broken_strings():
    groups = molecule_groups(["C[C@H](O)CC", "CC[C@H](C)O", "OC(C)CC", "CCCCO", "C(", "C(("])
    assert pd.factorize(np.array(groups))[0].tolist() == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("structure", [{"groups": np.arange(48) // 4}, {"time": np.arange(48) // 2}, {}])
def test_held_out_scores_are_those_of_fitting_again(structure):
    data = table("regression", SMILES[::3], weights=np.linspace(0.5, 1.5, 48), **structure)
    _, held_out = fit_ridge(data, "smiles", MORGAN, 0.7)
    kernel, y = Similarity(MORGAN, SMILES[::3])(SMILES[::3]), data.y - np.average(data.y[:, 0], weights=data.w)
    count = tanimoto.FORWARD_FOLDS if "time" in structure else tanimoto.INNER_FOLDS
    for train, valid in make_folds(data, count, stratify=False):
        again = KernelRidge(0.7, kernel="precomputed").fit(kernel[np.ix_(train, train)], y[train], data.w[train])
        np.testing.assert_allclose(held_out[valid], again.predict(kernel[np.ix_(valid, train)]), atol=1e-4)


def test_a_large_table_is_fitted_in_parts_and_predicted_in_blocks(monkeypatch):
    train, test = halves(table())
    monkeypatch.setattr(tanimoto, "MOST_ROWS", 60)
    model = MODELS["kernel"]().fit(train)
    whole = model.predict(test)
    monkeypatch.setattr(similarity, "BLOCK_CELLS", 500)
    assert len(model.ridge_.parts) == 2
    assert get_metric("auc")(test, whole) > 0.9
    np.testing.assert_allclose(model.predict(test), whole, atol=1e-5)


def test_neighbours_vote_by_similarity():
    data = Data.of(pd.DataFrame({"smiles": ["CCO", "CCCO", "c1ccccc1"]}), [0.5, 2.5, 9.0])
    near = Similarity(MORGAN, ["CCCO"])(["CCO"]).item()
    prediction = TanimotoNeighbours(neighbours=2, power=2, smoothing=0.1).fit(data).predict(data)
    assert prediction.iat[0, 0] == pytest.approx((0.5 + near**2 * 2.5 + 0.1 * 4) / (1 + near**2 + 0.1))


@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "regression"])
@pytest.mark.parametrize("name", MODELS)
def test_learns_every_kind_of_task_and_gives_a_broken_smiles_the_prior(name, kind):
    train, test = halves(table(kind))
    train, test = (
        data.with_rows(pd.DataFrame({"SMILES": ["C1CC", None, *data.rows["SMILES"][2:]]}, data.ids))
        for data in (train, test)
    )
    model = pickle.loads(pickle.dumps(MODELS[name]().fit(train)))
    prediction, prior = model.predict(test.unlabelled()), Constant().fit(train).predict(test)
    loss, parsed = get_metric("mse" if kind == "regression" else "logloss"), test.take(np.arange(2, len(test)))
    assert loss(parsed, prediction) < 0.7 * loss(parsed, prior)
    np.testing.assert_allclose(prediction[:2], prior[:2])
    assert details_of(model)["unparsed SMILES"] == 2


@pytest.mark.parametrize("name", ["kernel", "neighbours", "graph"])
def test_has_a_space_of_its_own_settings(name):
    model = MODELS[name]()
    assert changed(model, next(spaces.grid(spaces.distributions(model.space)))) != model


def test_the_graph_net_is_repeatable_and_ignores_atom_order_and_batch_mates():
    data, odd = table(), ["[Na+].[Cl-]", "O", "F[S](F)(F)(F)(F)F", "C1CCCCCCCCCCCCCCC1", "N->[Pt]"]
    first, second = (MODELS["graph"]().fit(data) for _ in range(2))
    together = first.predict(table(smiles=["OCCc1ccccc1", *odd]))
    assert np.isfinite(together).all(axis=None)
    np.testing.assert_allclose(second.predict(table(smiles=["c1ccc(CCO)cc1"])), together[:1], atol=1e-5)


def test_the_graph_net_reads_the_other_columns():
    dose = np.random.default_rng(0).normal(size=len(SMILES))
    train, test = halves(Data.of(pd.DataFrame({"smiles": SMILES, "dose": dose}), dose))
    assert get_metric("r2")(test, replace(MODELS["graph"](), epochs=10).fit(train).predict(test)) > 0.6


def test_attention_is_a_softmax_over_each_atoms_edges():
    scores, index = torch.tensor([[1.0], [900.0], [3.0], [901.0]]), torch.tensor([0, 1, 0, 1])
    weights = softmax_by(scores, index, 2)
    for atom in (0, 1):
        torch.testing.assert_close(weights[index == atom], scores[index == atom].softmax(0))


@pytest.mark.parametrize(("library", "name"), [("rdkit", "MolWt"), ("mordred", "MW")])
def test_descriptors_replace_the_smiles_and_leave_gaps(library, name):
    step = Descriptors(library=library, names=[name])
    rows = step.fit_transform(table(smiles=["CCO", "O", "C(C"])).rows
    assert list(rows) == [f"smiles {name}"]
    np.testing.assert_allclose(rows.iloc[:, 0], [46.05, 18.01, np.nan], atol=0.03)
    assert step.details_["unparsed SMILES"] == 1


def test_the_quick_mordred_set_has_over_a_thousand():
    assert (
        1000 < len(chemistry.descriptors("mordred_quick", (), "CCO")) < len(chemistry.calculator("mordred", ()).names)
    )


def test_fingerprints_count_the_commonest_fragments_and_can_read_the_ids():
    rows = pd.DataFrame(index=pd.Index(["CC", "CCO", "CS", "CC(C)C"], name="Smiles"))
    methyls = Fingerprints(size=1).fit(Data.of(rows)).transform(rows)
    assert methyls.to_numpy().ravel().tolist() == [2, 1, 1, 3]


def test_each_molecule_is_worked_on_once_and_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    parsed, parse = [], chemistry.parse
    monkeypatch.setattr(chemistry, "parse", lambda smiles: parsed.append(smiles) or parse(smiles))
    with store.caching_in(tmp_path):
        each_molecule(chemistry.identity, ["OCC", "CN", "OCC"])
        assert each_molecule(chemistry.identity, ["SC", "OCC"]) == ["CS", "CCO"]
        assert sorted(parsed) == ["CN", "OCC", "SC"]
        for path in tmp_path.rglob("*.pkl"):
            path.write_bytes(path.read_bytes()[:5])
        assert each_molecule(chemistry.identity, ["OCC"]) == ["CCO"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: TanimotoKernel(column="structure").fit(table()), "no column 'structure'"),
        (lambda: Featured("ridge", [Fingerprints(), Descriptors()]).fit(table()), "keep: true"),
        (lambda: Fingerprints().fit(table(smiles=["ethanol", "water", "CC"])), "not SMILES, such as 'ethanol'"),
        (lambda: Descriptors(names=["MolWeight"]).fit(table()), "Did you mean 'MolWt'"),
        (lambda: create(TanimotoKernel, {"similarity": {"morgen": 1}}), "'morgan'"),
        (lambda: create(TanimotoKernel, {"similarity": {"morgan": 0}}), "above 0"),
        (lambda: GraphAttention(width=10, heads=4), "multiple of heads"),
    ],
)
def test_a_slip_is_named(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_the_manuals_examples_run():
    page, names = (Path(__file__).parents[2] / "docs" / "molecules.md").read_text(), {}
    settings, script = re.findall(r"^```\w+\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    exec(script, names)
    models = Assembly(
        Config(competition="odor", pipeline={"use": "pipelines.base:Pipeline"}, **yaml.safe_load(settings))
    ).models
    train, test = halves(table("multiclass", SMILES[::2]))
    assert names["auc"] > 0.9
    assert get_metric("auc")(test, models["trees"].fit(train).predict(test)) > 0.9
