"""A test that asks for `tiny` runs for every competition. A new folder in configs/ joins by itself."""

from types import SimpleNamespace

import pytest
import sklearn.model_selection

import pipelines
from pipelines.presets import presets
from pipelines.workspace import open_workspace
from toolkit import Workers, folds

INLINE = {"workers": 0}


@pytest.fixture(scope="session")
def finished_runs():
    return {}


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in presets()])
def tiny(request, finished_runs, tmp_path_factory):
    """One demo run for each competition, with what it was made from, and every split that it drew."""
    name = request.param
    if name not in finished_runs:
        out, splits = tmp_path_factory.mktemp(name), []
        with pytest.MonkeyPatch.context() as patch:
            record_splits(patch, splits)
            summary = pipelines.run(name, out=out, preset="tiny", settings=INLINE, quiet=True)
        with open_workspace(name, None, out, "tiny", INLINE) as space:
            train = space.labelled()
            test = space.assembly.competition.test(space.download, train.task)
            train, test = (space.prepared(data, Workers(0)) for data in (train, test))
            parts = {"assembly": space.assembly, "train": train, "test": test, "folds": space.folds(train)}
        submission = out / space.assembly.competition.submission_name
        finished_runs[name] = SimpleNamespace(
            name=name, out=out, summary=summary, splits=splits, submission=submission, **parts
        )
    return finished_runs[name]


def record_splits(patch, splits):
    shuffled = folds._shuffled

    def ours(data, *arguments):
        for split in shuffled(data, *arguments):
            splits.append((data.groups, split))
            yield split

    def foreign(split):
        return lambda *arguments, **options: splits.append((None, None)) or split(*arguments, **options)

    patch.setattr(folds, "_shuffled", ours)
    for splitter in (sklearn.model_selection.BaseCrossValidator, sklearn.model_selection.BaseShuffleSplit):
        patch.setattr(splitter, "split", foreign(splitter.split))
