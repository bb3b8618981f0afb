"""Throwaway Dask and PostgreSQL servers on 127.0.0.1, and the means to watch other processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib import util
from pathlib import Path

import psutil
import pytest

COMPKIT = [sys.executable, "-c", "from pipelines.cli import main; main()"]


def until(condition):
    for _ in range(2400):  # not by the clock, which runs on while a machine is suspended
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("waited in vain")


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(*command, **options):
    """A process that is killed afterwards, with all that it has started."""
    with subprocess.Popen([str(word) for word in command], text=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [parent := psutil.Process(process.pid), *parent.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def _need(found, what):
    if not found:
        (pytest.fail if os.environ.get("COMPKIT_TEST_SERVERS") == "required" else pytest.skip)(f"needs {what}")


@contextmanager
def dask(folder, name, *words):
    """`dask scheduler` or `dask worker`, at work in this folder, whose modules it can import. It logs to `name`.log."""
    _need(util.find_spec("distributed"), "Dask, of the `cluster` extra")
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with (folder / f"{name}.log").open("w") as log:
        options = {"cwd": folder, "stderr": log, "env": os.environ | {"PYTHONPATH": path, "TMPDIR": str(folder)}}
        with running(sys.executable, "-m", "dask", *words, *local, **options) as process:
            yield process


@contextmanager
def postgres(password):
    """Gives the port of a new server, whose user is `tuner`."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    _need(found and util.find_spec("psycopg"), "PostgreSQL (apt-get install postgresql) and the `cluster` extra")
    programs, port = Path(found[0]).parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # which PostgreSQL refuses to be
            shutil.chown(folder, options.setdefault("user", "nobody"))
        Path(folder, "password").write_text(password)
        Path(folder, "password").chmod(0o644)
        start = "-U tuner --pwfile password --auth scram-sha-256 --no-sync --no-locale -E UTF8 data"
        subprocess.run([programs / "initdb", *start.split()], **options)
        control = [programs / "pg_ctl", "-D", "data", "-l", "log"]
        subprocess.run([*control, "start", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}"], **options)
        try:
            yield port
        finally:
            subprocess.run([*control, "stop", "-m", "immediate"], **options)
