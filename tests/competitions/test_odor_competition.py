import numpy as np
import pandas as pd
import pytest

from competitions.odor.competition import Odor
from competitions.odor.metric import TOP_2, TOP_5
from toolkit import Data, InputError
from toolkit.features.smiles import molecule_groups, parses
from toolkit.reading.download import Download

WORDS = ["floral", "fruity", "green", "rose", "sweet", "woody"]
AWKWARD = ["C/C=C\\C", " CC#N.Cl"]
FILES = {
    "vocabulary.txt": "\n".join(WORDS),
    "train.csv": 'SMILES,SENTENCE\nCCO,"rose,fruity,rose"\nOCC,woody\n',
    "test.csv": "SMILES\n" + "\n".join(AWKWARD) + "\n",
    "sample_submission.csv": "SMILES,PREDICTIONS\n" + "".join(f"{smiles},rose\n" for smiles in AWKWARD),
}
ANSWERS = ["woody;fruity;fruity,rose,sweet;green;floral,rose", "woody;rose;green;sweet;floral"]


def download_of(folder, **changes):
    for name, text in (FILES | {f"{name}.csv": text for name, text in changes.items()}).items():
        (folder / name).write_text(text)
    return Download.open(folder, folder / "out")


def lines_of(ids, answers):
    sentences = pd.Series(answers, ids).str.split(";").explode()
    return sentences.str.get_dummies(",").reindex(columns=WORDS, fill_value=0)


def test_scores_the_worked_example():
    truth = lines_of([0, 1], ["fruity,rose", "woody"])
    data, lines = Data.of(np.empty((2, 0)), truth), lines_of([1, 0], ANSWERS[::-1])
    assert TOP_5(data, lines) == pytest.approx(0.833333)
    assert TOP_2(data, lines) == 0.75


def test_reads_sentences_as_sets_and_writes_smiles_as_given(tmp_path):
    odor, download = Odor(), download_of(tmp_path)
    train = odor.train(download)
    assert train.y.tolist() == [[0, 1, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]]
    for name in ("train.csv", "vocabulary.txt"):
        (tmp_path / name).unlink()
    test, path = odor.test(download, train.task), tmp_path / "out" / "submission.csv"
    odor.write(path, download, test, lines_of(test.ids, ANSWERS))
    assert path.read_text() == f'SMILES,PREDICTIONS\nC/C=C\\C,"{ANSWERS[0]}"\n CC#N.Cl,{ANSWERS[1]}\n'
    assert odor.check(path, download, train.task) == 2
    with pytest.raises(InputError, match="five sentences"):
        odor.answers(test, test.align(np.zeros((2, 6))))


def test_forgives_how_words_are_typed(tmp_path):
    download = download_of(tmp_path, train="smiles;sentence\r\nCCO;Rose, fruity,\r\n")
    (tmp_path / "vocabulary.txt").write_bytes("\ufeffRose \r\n\r\nfruity\r\ngreen\r\n".encode())
    assert Odor().train(download).labels.to_dict("list") == {"rose": [1], "fruity": [1], "green": [0]}


@pytest.mark.parametrize(
    ("row", "message"), [("CCO,rosy", "lacks 'rosy', first used for 'CCO'"), ("CCO,", "no SENTENCE for SMILES 'CCO'")]
)
def test_names_a_bad_training_row(tmp_path, row, message):
    with pytest.raises(InputError, match=f"train.csv.*{message}"):
        Odor().train(download_of(tmp_path, train=f"SMILES,SENTENCE\n{row}\n"))


@pytest.mark.parametrize(
    ("answer", "message"),
    [("rose;green", "2 sentences"), ("rose;rose;rose;rose;rose, green", "' green'"), ("rose;;rose;rose;rose", "''")],
)
def test_refuses_a_bad_answer(tmp_path, answer, message):
    download, path = download_of(tmp_path), tmp_path / "mine.csv"
    pd.DataFrame({"SMILES": AWKWARD, "PREDICTIONS": [ANSWERS[0], answer]}).to_csv(path, index=False)
    with pytest.raises(InputError, match=message):
        Odor().check(path, download, Odor().train(download).task)


def test_refuses_a_sample_of_other_molecules_before_training(tmp_path):
    odor, download = Odor(), download_of(tmp_path, test="SMILES\nCCC\n")
    with pytest.raises(InputError, match=r"sample_submission\.csv"):
        odor.check_download(download, odor.test(download, odor.train(download).task))


def test_the_demo_has_the_quirks_of_the_download(tmp_path):
    odor, download = Odor(demo_rows=400), Download.open(tmp_path, tmp_path / "out")
    odor.demo(tmp_path)
    train = odor.train(download)
    test = odor.test(download, train.task)
    assert (len(train), len(test), len(train.task.targets)) == (400, 100, 109)
    assert all(train.ids.str.contains(mark, regex=False).any() for mark in "#\\.@")
    assert [(~parses(list(data.ids))).sum() for data in (train, test)] == [1, 1]
    assert np.isin(molecule_groups(list(test.ids)), molecule_groups(list(train.ids))).mean() > 0.2
