"""`make bench` works, at a size that takes moments. No time is asserted."""

import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import __main__ as cli
from benchmarks.commands import REAL_ROWS
from benchmarks.measuring import UnmeasuredError, of_call, of_command
from benchmarks.racing import Bench, Race, raced
from competitions.moa.competition import Moa
from pipelines.presets import presets
from toolkit import InputError

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def bench(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def absent_peer():
    raise ModuleNotFoundError(name="autogluon")


def test_every_part_and_competition_is_known():
    assert all(callable(getattr(import_module(f"benchmarks.{home}"), name)) for name, (home, _) in cli.PARTS.items())
    assert REAL_ROWS.keys() == presets().keys()


def test_parts_agree_with_their_peers_on_generated_data():
    output = bench("--parts", "folds thresholds quantiles auc coco_map", "--sizes", "0.005")
    assert "Generated data" in output
    assert output.count("results agree") == 5


def test_a_download_is_taken_whole_and_commands_run_through_each_interface(tmp_path):
    Moa(demo_rows=150).demo(tmp_path)
    settings = ["--set", "workers=0 models={rates: constant}"]
    output = bench("--parts", "log_loss run", "--comp", "moa", "--data", tmp_path, *settings)
    assert "log_loss: 150 rows of 206 labels" in output and "enerated" not in output
    assert [line.split()[0] for line in output.splitlines()[-3:]] == ["make", "command", "python"]


def test_a_peer_that_is_absent_is_skipped_and_one_that_differs_fails(tmp_path):
    race = Race("nothing", lambda: 1, {"absent": absent_peer, "wrong": lambda: 2, "right": lambda: 1})
    ours, absent, wrong, right = raced("part", lambda _: race, Bench(tmp_path))
    assert [line.failed for line in (ours, absent, wrong, right)] == [False, False, True, False]
    assert absent.measure is None and "pip install" in absent.note


def test_memory_is_what_a_job_needs_beyond_its_inputs():
    inputs = np.ones(20_000_000)
    measure, total = of_call(lambda: (inputs[:10_000_000] + 1).sum(), int, 3600)
    assert total == 20_000_000 and 70 < measure.megabytes < 120


def test_jobs_that_hang_or_fail_say_so():
    with pytest.raises(UnmeasuredError, match="stopped after"):
        of_call(lambda: time.sleep(3600), int, 0.1)
    with pytest.raises(UnmeasuredError, match="stopped after"):
        of_command(["sleep", "3600"], 0.1)
    with pytest.raises(RuntimeError, match="no data"):
        of_command([sys.executable, "-c", "raise SystemExit('no data')"], 3600)


@pytest.mark.parametrize("slip", [("--parts", "fold"), ("--sizes", "-1"), ("--through", "shell"), ("--comp", "mao")])
def test_a_slip_is_refused_before_any_work(slip):
    result = CliRunner().invoke(cli.app, slip)
    assert isinstance(result.exception, InputError) and slip[1] in str(result.exception)
