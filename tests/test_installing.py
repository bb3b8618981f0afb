"""The package away from its checkout: what a wheel holds, and what a missing extra says."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import import_module, metadata
from pathlib import Path

import pytest

from pipelines import cli
from toolkit import Workers, extras, fingerprint

ROOT = Path(__file__).parents[1]
PACKAGES = "toolkit", "competitions", "pipelines", "configs"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder of packages, into which a wheel built from this source has been unpacked."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv") / "site-packages"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    (site.parent / "source").symlink_to(source)
    return site


@pytest.fixture
def core_only(site, monkeypatch):
    """Makes the wheel's metadata the package's, with no extra installed."""
    wheel = next(metadata.distributions(name="compkit", path=[str(site)]))
    monkeypatch.setattr(metadata, "requires", lambda name: wheel.requires)
    monkeypatch.setattr(extras, "_is_installed", lambda library: False)


def files_in(folder):
    return {file.relative_to(folder) for name in PACKAGES for file in (folder / name).rglob("*") if file.is_file()}


def test_a_wheel_holds_every_config_template_and_data_file(site):
    assert Path("configs/moa/default.yaml") in files_in(site)
    assert files_in(site.parent / "source") - files_in(site) == set()


def test_an_installed_copy_is_keyed_by_its_source_wherever_it_lies(site, tmp_path):
    def key(folder):
        script = "import toolkit.fingerprint as f; print(f.code_fingerprint('toolkit.models.base'), f.__file__)"
        key, file = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=folder, text=True).split(" ", 1)
        assert Path(file.strip()).resolve().is_relative_to(folder.resolve())
        return key

    upgraded = shutil.copytree(site, tmp_path / "site-packages")
    with (upgraded / "toolkit" / "data.py").open("a") as source:
        source.write("UPGRADED = True\n")
    assert key(site.parent / "source") == key(site) != key(upgraded)


def test_every_library_that_the_code_imports_is_in_the_core_or_names_its_extra(core_only):
    core = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    sources = [file for name in PACKAGES for file in (ROOT / name).rglob("*.py")]
    modules = {
        name.partition(".")[0] for file in sources for name in fingerprint.imports_in(file.read_bytes(), "toolkit")
    }
    optional = {
        module
        for module in modules - sys.stdlib_module_names - set(PACKAGES)
        if not any(line.startswith(fingerprint.DISTRIBUTIONS.get(module, module) + ">") for line in core)
    }
    assert {"torch", "timm", "pydicom", "av", "rdkit", "xgboost", "distributed", "psycopg"} <= optional
    assert [name for name in optional if not extras.install_advice(ModuleNotFoundError(name=name))] == []


def test_the_command_names_libraries_and_never_this_project(core_only):
    advice = extras.install_advice(ModuleNotFoundError(name="av"))
    assert advice.startswith(f"For the `video` extra, run: {sys.executable} -m pip install ")
    assert all(f" '{name}>=" in advice for name in ("av", "timm", "torch"))
    assert "compkit" not in advice.partition(" install ")[2]
    assert extras.install_advice(ModuleNotFoundError(name="my_own_module")) == ""


@pytest.mark.parametrize("count", [0, 1])
def test_a_worker_names_the_extra(count):
    def job():
        raise ModuleNotFoundError("No module named 'torch'", name="torch")

    with Workers(count) as workers, pytest.raises(ModuleNotFoundError, match=r"torch is not installed.* 'torch>="):
        workers.submit(job).result()


def test_the_main_process_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    monkeypatch.setattr(cli, "app", lambda: import_module("rdkit"))
    with pytest.raises(SystemExit, match=r"^Error: rdkit is not installed.* pip install .*'rdkit>="):
        cli.main()
