"""Cold wall time and peak memory of a run through make, the command and Python, and of repeating it.

    python benchmarks/commands.py COMP [PRESET] [DOWNLOAD]

Memory is the proportional set size, summed over the workers too. Run it from the checkout's root.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

COMPKIT = str(Path(sys.executable).with_name("compkit"))


def measured(command: list[str]) -> str:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)]))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    failed = " (failed)" * bool(process.returncode)
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e9:.1f} GB{failed}"


def main(competition: str, preset: str = "default", download: str = "") -> None:
    print(f"--help: {measured([COMPKIT, '--help'])}")
    for interface in ("make", "command", "Python"):
        with tempfile.TemporaryDirectory() as out:
            data, call = ["--data", download] * bool(download), (competition, download or None, out)
            command = {
                "make": [
                    "make",
                    "pipeline",
                    f"COMP={competition}",
                    f"PRESET={preset}",
                    f"DATA={download}",
                    f"OUT={out}",
                ],
                "command": [COMPKIT, "run", competition, "--preset", preset, "--out", out, *data],
                "Python": [sys.executable, "-c", f"import pipelines; pipelines.run(*{call!r}, preset={preset!r})"],
            }[interface]
            print(f"{interface}: cold {measured(command)}; repeat {measured(command)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
