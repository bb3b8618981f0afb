"""The `export-oof` and `import-oof` commands."""

import time
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from pipelines.ledger.blending import Member, enter
from pipelines.ledger.columns import as_prediction, fold_column, is_plain
from pipelines.ledger.entries import Entry
from pipelines.ledger.naming import Name, find, picks
from pipelines.ledger.revisiting import Visit, revisit
from pipelines.publishing import FOLDS
from toolkit.comparison import same_folds
from toolkit.data import Data, Prediction
from toolkit.errors import InputError
from toolkit.folds import Folds
from toolkit.reading.by_id import FOLD, read_by_id, read_folds
from toolkit.settings import at
from toolkit.store import read_frame, write_frame
from toolkit.submissions import write_csv


def export_oof(run: Name, folder: str | Path, *, parquet: bool = False) -> list[Path]:
    """Write a run's folds, and its models' out-of-fold and test predictions. Gives the files."""
    ((entry, model),), folder = picks([run]), Path(folder).expanduser()
    if not entry.folds:
        raise InputError(f"{entry.name} has no folds: its data allows no honest split.")
    if (folder / "summary.json").exists():
        raise InputError(f"{folder} holds a run, whose own files this would replace. Choose another folder.")
    fold, files = fold_column(entry.folds), []

    def write(name: str, frame: pd.DataFrame) -> None:
        files.append(folder / f"{name}.{'parquet' if parquet else 'csv'}")
        _write(files[-1], frame.rename_axis(entry.folds.ids.name or "id"))

    write("folds", fold.to_frame() if is_plain(entry.folds) and not parquet else read_frame(entry.folder / FOLDS))
    for name in [model] if model else entry.models:
        oof = entry.prediction(name, "oof")
        write(f"{quote(name, safe='')}.oof", oof if FOLD in oof else oof.assign(fold=fold[oof.index].to_numpy()))
        write(f"{quote(name, safe='')}.test", entry.prediction(name, "test"))
    if not model and (answers := entry.cross_fitted()) is not None:
        write("cross-fitted", answers)
    return files


def _write(path: Path, frame: pd.DataFrame) -> None:
    if path.suffix == ".parquet":
        write_frame(path, frame)
    else:
        write_csv(path, frame.reset_index())


def import_oof(
    run: Name,
    oof: str | Path,
    test: str | Path,
    *,
    folds: str | Path | None = None,
    name: str | None = None,
    data: str | Path | None = None,
) -> Entry:
    """Make an entry beside `run` of someone else's model. It must be on that run's folds, and show that it is."""
    started, entry, oof, test = time.monotonic(), find(run), Path(oof).expanduser(), Path(test).expanduser()
    with revisit(entry, data) as visit:
        ours, like = visit.folds(entry), entry.prediction(entry.models[0], "test")
        lines = _read(oof, visit.train, like)
        column = lines.pop(FOLD) if FOLD in lines and FOLD not in like else None
        _check_folds(visit, ours, oof, column, Path(folds).expanduser() if folds else None)
        with at(oof.name):
            validated = visit.train.take(ours.validated)
            out_of_fold = as_prediction(lines, validated, like)
        lines = _read(test, visit.test, like)
        with at(test.name):
            member = Member((out_of_fold, as_prediction(lines, visit.test, like)))
        name = name or oof.name.partition(".")[0] or "imported"
        return enter(visit, ours, {name: member}, entry.out, "import", [name], started)


def _read(path: Path, data: Data, like: Prediction) -> pd.DataFrame:
    text = [name for name in like if not pd.api.types.is_numeric_dtype(like[name])]
    flags = [name for name in like if pd.api.types.is_bool_dtype(like[name])]
    return read_by_id(path, data, text, flags, spellings=[FOLD, *like.columns, *data.task.targets])


def _check_folds(visit: Visit, ours: Folds, oof: Path, column: pd.Series | None, file: Path | None) -> None:
    name = visit.entry.name
    if file is None and (column is None or not is_plain(ours)):
        how = f"Add a column `fold` to {oof.name}, or give" if is_plain(ours) else "Give"
        raise InputError(f"Say which folds these predictions were made on. {how} their file with --folds.")
    if (file and not same_folds(ours, read_folds(file, visit.train))) or not _parts_alike(column, fold_column(ours)):
        raise InputError(
            f"These predictions are on other folds than {name}, so a blend's score could not be believed. "
            f"Train on the folds from `compkit export-oof {name}`, or run on theirs with --set folds.file=FILE."
        )


def _parts_alike(theirs: pd.Series | None, ours: pd.Series) -> bool:
    """Whether two fold columns part the validated rows alike, however they are numbered."""
    if theirs is None:
        return True
    ours = ours[theirs.index]
    codes = (pd.factorize(column.to_numpy()[ours.to_numpy() >= 0])[0] for column in (theirs, ours))
    return bool((next(codes) == next(codes)).all())
