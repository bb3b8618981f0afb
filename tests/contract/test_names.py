"""Names that are resolved lazily, and so would otherwise fail only when a user reached for them."""

import subprocess
import sys

import pytest

import toolkit
from toolkit.decisions import DECISIONS
from toolkit.features.catalogue import STEPS
from toolkit.models.catalogue import MODELS
from toolkit.settings import locate


@pytest.mark.parametrize("catalogue", [MODELS, STEPS, DECISIONS], ids=["models", "steps", "decisions"])
def test_every_short_name_is_a_class(catalogue):
    assert all(isinstance(locate(path), type) for path in catalogue.values())


def test_every_exported_name_exists():
    assert all(callable(getattr(toolkit, name)) for name in toolkit.__all__)


def test_no_preset_loads_torch_into_the_main_process():
    script = """
import sys
from pipelines import running
from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import CONFIGS
for path in CONFIGS.glob("*/*.yaml"):
    Assembly(Config.load(path)).check()
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
