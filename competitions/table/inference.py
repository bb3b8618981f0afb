"""From a download, and whatever the user has said, to a whole description."""

from dataclasses import replace

import pyarrow as pa

from competitions.table.columns import TEXTS
from competitions.table.description import Description
from competitions.table.features import SAVED_INDEX, with_features
from competitions.table.files import D, path_of, with_files
from competitions.table.ids import with_id
from competitions.table.rows import labelled
from competitions.table.sheets import filled_in, header, sample_sheet, sheet
from competitions.table.sides import Sides
from competitions.table.splits import with_lasting_group, with_split
from competitions.table.targets import with_kind, with_labels, with_target
from toolkit.errors import InputError, listing
from toolkit.metrics.metric import Metric
from toolkit.reading.download import Download
from toolkit.reading.layout import spelt_as
from toolkit.reading.room import check_room
from toolkit.settings import at

MOST_LIKELY_TARGETS = 5


def described(table: D, download: Download, metric: Metric | None) -> D:
    table = with_files(table, download)
    training = list(filter(None, [table.train_file, table.labels_file]))
    check_room([path_of(download, file) for file in [*training, table.test_file]])
    names = [name for file in training for name in header(download, file, table.names)]
    test_names = header(download, table.test_file, [*names, *table.names])
    table = _with_lists_parted(table, [*names, *test_names])
    spellings, text = [*names, *table.names], _likely_text(table, download, names, test_names, metric)
    test = sheet(download, table.test_file, spellings, text)
    table = with_id(table, download, test, names)
    train = labelled(table, download, spellings, [*text, *(table.keys if len(table.keys) == 1 else [])])
    sample = _to_fill(table, download)
    table = with_target(table, train, _spare(table, train, test), sample.column_names if sample else [])
    table = with_kind(table, train, sample, metric)
    if table.is_spelt:
        train = labelled(table, download, spellings, table.targets)
    table = with_labels(table, train, sample, metric)
    sides = Sides(table, download, train, test)
    sides.join_all()
    table = with_features(with_lasting_group(table, sides.train, sides.test), sides)
    with at(f"{table.train_file} or {table.test_file}"):
        return with_split(table, sides.train, sides.test)


def _to_fill(table: Description, download: Download) -> pa.Table | None:
    """The sample's columns of answers."""
    if not table.sample_file:
        return None
    sample = sample_sheet(download, table.sample_file)
    if missing := [name for name in table.sample_id or [] if name not in sample.column_names]:
        raise InputError(f"{table.sample_file} has no column {listing(missing)}. Mend data.sample_id.")
    if not (sample := sample.drop_columns(table.sample_id)).num_columns:
        raise InputError(f"{table.sample_file} has no column to fill in. Download it again.")
    return sample


def _with_lists_parted(table: D, known: list[str]) -> D:
    """`a,b` is two columns, unless one is called so."""

    def parted(names: list[str] | None) -> list[str] | None:
        if names is None:
            return None
        parts = [part.strip() for name in names for part in ([name] if name in known else name.split(","))]
        return list(dict.fromkeys(spelt_as(parts, known)))

    return replace(table, id=parted(table.id), target=parted(table.target), drop=parted(table.drop) or [])


def _likely_text(
    table: Description, download: Download, train: list[str], test: list[str], metric: Metric | None
) -> list[str]:
    """Ids and labels keep their spelling. Guessing them from the headers saves parsing a file twice."""
    key = spelt_as(header(download, table.sample_file)[:1], test) if table.sample_file else []
    labels = table.targets or list(set(train) - set(test))
    are_labels = metric and metric.kinds not in ((), ("regression",)) and len(labels) <= MOST_LIKELY_TARGETS
    declared = [name for name, kind in table.columns.items() if kind in TEXTS]
    return [*(table.keys or key), *(labels if are_labels else []), *declared]


def _spare(table: Description, train: pa.Table, test: pa.Table) -> list[str]:
    """The training columns that could be targets: the test file lacks them, or leaves them empty."""
    ids = [*table.keys, *spelt_as(table.sample_id or [], train.column_names)]
    taken = {*filled_in(test), *ids, *table.drop, table.group, table.time, table.weight}
    spare = [name for name in train.column_names if name not in taken and not SAVED_INDEX.match(name)]
    in_test = set(test.column_names)
    return [name for name in spare if name not in in_test] or spare
