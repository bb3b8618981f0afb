"""Which of a download's files is which."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeVar

from competitions.table.description import Description
from toolkit.errors import InputError, listing
from toolkit.reading.download import Download
from toolkit.reading.sources import names_in
from toolkit.reading.tables import read_header
from toolkit.settings import at

D = TypeVar("D", bound=Description)

DEPTH, MOST_ZIPPED_TABLES = 2, 30
FORMATS = ("parquet", "pq", "csv", "tsv", "tab", "psv", "txt", "")
"""Of one table saved in several formats, the first is read."""
ENDING = re.compile(rf"(?:\.({'|'.join(FORMATS[:-1])}))?(\.gz|\.bz2|\.zst|\.zip)?$", re.IGNORECASE)
TRAIN, TEST = {"train", "training", "trainset", "traindata"}, {"test", "testing", "testset", "testdata"}
LABELS = {"y", "label", "labels", "target", "targets", "output", "outputs", "outcomes", "solutions"}
FILLERS = {"x", "set", "data", "dataset", "values", "features", "input", "inputs", "final"}
ANSWERS = {"solution", "solutions", "answers", "answer", "truth"}
PROSE = {"description", "descriptions", "dictionary", "definitions", "definition", "readme", "license", "codebook"}


def stem(file: str) -> str:
    return ENDING.sub("", PurePosixPath(file).name)


def words(file: str) -> list[str]:
    """`SampleSubmission_v2.csv` has sample, submission, v and 2. A folder called train or test adds that word."""
    own = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", stem(file))]
    folder = PurePosixPath(file).parent.name.lower()
    return [folder, *own] if folder in TRAIN | TEST and not (TRAIN | TEST).intersection(own) else own


def tables_in(download: Download) -> list[str]:
    """Paths within the download, one for each table."""
    if (key := ("tables", DEPTH)) not in download.held:
        files = [path.relative_to(download.root) for path in download.files(DEPTH) if stem(path.name) != path.name]
        files.sort(key=_preference, reverse=True)
        chosen = {(file.parent, stem(file.name).casefold()): file.as_posix() for file in files}
        loose = {stem(file).casefold() for file in chosen.values()}
        download.held[key] = sorted(table for file in chosen.values() for table in _within(download, file, loose))
    return download.held[key]


def _within(download: Download, file: str, loose: set[str]) -> list[str]:
    """A zip of several tables stands for each that has not been unpacked beside it."""
    with at(file):
        names = names_in(download.root / file) if file.lower().endswith(".zip") else []
    tables = [name for name in names if re.search(r"(?i)^(?!__MACOSX).*\.(csv|tsv|parquet)$", name)]
    if not 1 < len(tables) <= MOST_ZIPPED_TABLES:
        return [file]
    return [f"{file}/{name}" for name in tables if stem(name).casefold() not in loose - {stem(file).casefold()}]


def _preference(file: Path) -> tuple[int, str]:
    form, packing = ENDING.findall(file.name)[0]
    return FORMATS.index(form.lower()), packing


def path_of(download: Download, file: str | None) -> Path:
    """A hidden test set may come in another packing or letter case."""
    tables = tables_in(download)
    if file and (file in tables or (download.root / file).is_file()):
        return download.root / file
    if len(same := [table for table in tables if stem(table).casefold() == stem(file or "").casefold()]) == 1:
        return download.root / same[0]
    raise InputError(f"{download.name} has no {file}; it holds {listing(tables, 8) or 'no table'}. Add that file.")


def with_files(table: D, download: Download) -> D:
    given = {table.train_file, table.labels_file, table.test_file, table.sample_file}
    files = [file for file in tables_in(download) if file not in given and not is_prose(file)]
    if table.sample_file is None:
        table = replace(table, sample_file=_one(download, _samples(files), "sample"))
    files = [file for file in files if not is_submission(file) and not holds_test_answers(file)]
    answers = table.targets or (read_header(path_of(download, table.sample_file))[-1:] if table.sample_file else [])
    train = table.train_file or _one(download, _training(download, files, answers), "train", required=True)
    tests = [file for file in files if TEST.intersection(words(file)) and file != train]
    twins = [file for file in tests if are_twins(train, file)]
    test = table.test_file or _one(download, twins or _plainest(tests), "test", required=True)
    if table.labels_file is None:
        others = [file for file in files if file not in (train, test, *tests)]
        table = replace(table, labels_file=_one(download, _labels(download, train, test, others, answers), "labels"))
    return replace(table, train_file=train, test_file=test)


def _training(download: Download, files: list[str], answers: list[str]) -> list[str]:
    named = [file for file in files if TRAIN.intersection(words(file))]
    named = [file for file in named if not LABELS.intersection(words(file))] or named
    twinned = [file for file in named if any(are_twins(file, other) for other in files)]
    return _holding(download, twinned or named, answers) or _plainest(twinned or named)


def _labels(download: Download, train: str, test: str, others: list[str], answers: list[str]) -> list[str]:
    """The files that could hold the targets, where the training file does not."""
    if not others or _holding(download, [train], answers):
        return []
    named = [file for file in others if LABELS.intersection(words(file))]
    if found := _holding(download, named, answers) or _holding(download, others, answers):
        return found
    has_no_more = _holding(download, [test], read_header(path_of(download, train)))
    return _plainest([file for file in named if has_no_more or TRAIN.intersection(words(file))])


def is_prose(file: str) -> bool:
    return bool(PROSE.intersection(words(file)))


def is_submission(file: str) -> bool:
    return any("submi" in word for word in words(file)) or set(words(file)) - {"sub", "solution", "entry"} == {"sample"}


def holds_test_answers(file: str) -> bool:
    own = set(words(file))
    return not own & TRAIN and bool(own & ANSWERS or (own & TEST and own & LABELS))


def are_twins(train: str, test: str) -> bool:
    """Their names differ only in saying train and test."""
    first, second = words(train), words(test)
    rest = [[word for word in name if word not in TRAIN | TEST] for name in (first, second)]
    return bool(TRAIN.intersection(first) and TEST.intersection(second)) and rest[0] == rest[1]


def _samples(files: list[str]) -> list[str]:
    submissions = list(filter(is_submission, files))
    official = [file for file in submissions if re.search("sample|format|example|template", stem(file).lower())]
    return _plainest(official or submissions)


def _holding(download: Download, files: list[str], columns: list[str]) -> list[str]:
    found = []
    for file in files if columns else ():
        with suppress(InputError):  # reading it says why, if it is needed
            found += [file] * (set(columns) <= set(read_header(path_of(download, file), columns)))
    return _plainest(found)


def _plainest(files: list[str]) -> list[str]:
    """Those nearest the top whose names say least beyond their role."""

    def extras(file: str) -> tuple[int, int]:
        return len(set(words(file)) - TRAIN - TEST - FILLERS - LABELS), file.count("/")

    return [file for file in files if extras(file) == min(map(extras, files))]


def _one(download: Download, files: list[str], role: str, required: bool = False) -> str:
    fix = f"Name it with --set data.{role}_file=FILE."
    if len(files) > 1:
        raise InputError(f"In {download.name}, the {role} file could be any of {listing(files)}. {fix}")
    if required and not files:
        present = listing((path.name for path in download.files(DEPTH)), 8) or "nothing"
        raise InputError(f"{download.name} has no {role} table (CSV, TSV or Parquet); it holds {present}. {fix}")
    return files[0] if files else ""
