import ast
import gc
import subprocess
import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from toolkit import fingerprint as keys
from toolkit.fingerprint import fingerprint


def test_equal_content_has_one_key_and_any_change_another(make_table):
    frame = make_table().rows
    assert fingerprint(frame) == fingerprint(frame.copy(deep=True))
    variants = [
        frame,
        frame[::-1],
        frame.assign(a=frame["a"] + 1e-9),
        frame.rename(columns={"a": "z"}),
        frame.assign(colour="red"),
    ]
    others = [Ridge(1), Ridge(2), [[1], 2], [1, [2]], "1", 1, np.zeros(2), np.zeros((2, 1)), pd.Series([[1], [2]])]
    assert len({fingerprint(value) for value in variants + others}) == len(variants + others)


def test_a_closure_counts_by_what_it_holds():
    def scaled(factor):
        return lambda x: factor * x

    assert fingerprint(scaled(1)) != fingerprint(scaled(2))


def test_an_edit_to_a_lazily_imported_file_or_a_new_library_changes_the_key(tmp_path, monkeypatch):
    def key():
        keys.forget_sources()
        return keys.code_fingerprint("own_model")

    (tmp_path / "own_model.py").write_text("import numpy\ndef fit():\n    import own_helper\n")
    (tmp_path / "own_helper.py").write_text("RATE = 1\n")
    (tmp_path / "own_model-1.0.dist-info").mkdir()  # as an editable install leaves
    (tmp_path / "own_model-1.0.dist-info" / "METADATA").write_text("Name: own_model\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    first = key()
    (tmp_path / "own_helper.py").write_text("RATE = 2\n")
    edited = key()
    with monkeypatch.context() as patch:
        patch.setattr(keys.metadata, "version", lambda name, real=keys.metadata.version: real(name) + ".1")
        upgraded = key()
    assert len({first, edited, upgraded}) == 3
    assert key() == edited
    assert "own_helper" not in sys.modules


def test_a_scripts_own_model_keeps_its_key_between_processes_until_it_is_edited():
    script = """
import copy, dataclasses
from toolkit.fingerprint import fingerprint
RATE = {rate}
@dataclasses.dataclass
class Mine:
    sizes: list = dataclasses.field(default_factory=list)
    def fit(self, data): return [Mine, RATE]
assert fingerprint(Mine()) == fingerprint(copy.deepcopy(Mine()))
print(fingerprint(Mine()))
"""
    first, again, edited = (subprocess.check_output([sys.executable, "-c", script.format(rate=r)]) for r in (1, 1, 2))
    assert first == again != edited


def test_a_wide_frame_counts_by_its_cells_and_not_by_how_they_lie_in_memory():
    frame = pd.DataFrame(np.arange(600.0).reshape(2, 300)).assign(word=["a", "b"], whole=[1, 2])
    assert fingerprint(frame) == fingerprint(pd.concat([column for _, column in frame.items()], axis=1))
    moved = frame.copy()
    moved.iloc[1, 299] = 0
    others = [moved, frame.assign(word=["a", "c"]), frame.assign(whole=[1.0, 2.0]), frame.iloc[:, ::-1]]
    assert len({fingerprint(one) for one in [frame, *others]}) == 5


def test_a_library_outside_site_packages_counts_by_its_version(tmp_path, monkeypatch):
    (tmp_path / "placed.py").write_text("import __main__\n")
    (about := tmp_path / "placed-2.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: placed\nVersion: 2.0\n")
    (about / "RECORD").touch()
    monkeypatch.syspath_prepend(tmp_path)
    assert keys.code_versions("placed") == {"placed": "2.0"}
    assert keys.code_versions("__main__") == {"__main__": ""}


def test_no_collection_runs_while_a_source_is_parsed(monkeypatch):
    collecting, parse = [], ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda source: collecting.append(gc.isenabled()) or parse(source))
        assert list(keys.imports_in(b"def f():\n    import os", "")) == ["os"]
    assert collecting == [False]
    assert gc.isenabled()
