"""Each command through make, `compkit` and Python, from a cold start."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.measuring import UnmeasuredError, of_command
from benchmarks.racing import Bench, Line, unmeasured
from competitions.table.competition import Table
from pipelines.assembly import Assembly
from pipelines.config import Config
from pipelines.presets import config_path, parse_settings
from pipelines.summary import Summary

ROOT, COMPKIT, TRIALS = Path(__file__).parents[1], Path(sys.executable).with_name("compkit"), 5
# In the order in which they run, each with those that must have run before it.
COMMANDS = {
    **dict.fromkeys(["help", "list", "init", "run"], ()),
    **dict.fromkeys(["repeat", "check", "leaderboard", "compare", "export"], ("run",)),
    "predict": ("run", "export"),
    **dict.fromkeys(["report", "blend"], ("run",)),
    "tune": (),
}
LACKS = {"make": COMMANDS.keys() - {"run", "repeat", "tune"}, "command": set(), "python": {"help", "list"}}
INTERFACES = list(LACKS)
# As `data.demo_rows` counts them. Tables and images have no size of their own.
REAL_ROWS = {
    **{"earthquake": 260_601, "fibrosis": 176, "helmet": 120, "images": 10_000, "indoor": 30_000, "mgmt": 585},
    **{"moa": 23_814, "music": 110_000, "news": 1436, "odor": 4316, "passionfruit": 3001, "pawpularity": 9912},
    **{"playlist": 1_000_000, "table": 100_000, "xray": 15_000},
}


class Ways(NamedTuple):
    """One command in each interface that has it."""

    command: list[Any]
    python: str = ""
    make: Sequence[str] = ()

    def through(self, interface: str) -> list[Any]:
        make = ["make", "-C", ROOT, "-o", ".venv/.ready", *self.make]  # with the environment taken as built
        return {"make": make, "command": [COMPKIT, *self.command], "python": [sys.executable, "-c", self.python]}[
            interface
        ]


def call(function: str, *arguments: Any, **options: Any) -> str:
    module = f"pipelines.{function}".rpartition(".")[0]
    return f"import {module}; pipelines.{function}(*{arguments!r}, **{options!r})"


@dataclass(frozen=True)
class Session:
    competition: str
    preset: str
    settings: list[str]
    interfaces: list[str]

    def lines(self, names: list[str], bench: Bench) -> Iterator[Line]:
        """Each interface has an OUT of its own, so that its first run is cold."""
        needed = {*names, *(need for name in names for need in COMMANDS[name])}
        outs, done = {interface: bench.folder() / "out" for interface in self.interfaces}, set()
        download = cache(partial(self._download, bench=bench))
        for name, interface in product((name for name in COMMANDS if name in needed), outs):
            if name in LACKS[interface]:
                continue
            try:
                inputs, data = download({"help": None, "list": None, "init": "table"}.get(name, self.competition))
                if unmet := [need for need in COMMANDS[name] if (need, interface) not in done]:
                    raise UnmeasuredError(f"skipped: it needs {unmet[0]}")
                measure = of_command(self._ways(name, data, str(outs[interface])).through(interface), bench.limit)
            except Exception as error:
                yield unmeasured(name, "", interface, error)
                continue
            done.add((name, interface))
            if name in names:
                yield Line(name, inputs, interface, measure)

    def _download(self, competition: str | None, bench: Bench) -> tuple[str, str]:
        """What it is, and where."""
        if competition is None:
            return "", ""
        if bench.download and competition == self.competition:
            return f"{competition}, preset {self.preset}", str(bench.download)
        least = Assembly(Config.load(config_path(competition, "tiny"))).competition.demo_rows
        rows, folder = bench.count(REAL_ROWS[competition], least), bench.folder()
        Assembly(Config.load(config_path(competition, None), {"data.demo_rows": rows})).competition.demo(folder)
        preset = f", preset {self.preset}" * (competition == self.competition)
        return f"{competition}, {rows:,} generated rows{preset}", str(folder)

    def _ways(self, name: str, data: str, out: str) -> Ways:
        match name:
            case "help":
                return Ways(["--help"])
            case "list":
                return Ways(["list"])
            case "init":
                return Ways(["init", f"{out}.yaml", "--data", data], call("init", f"{out}.yaml", data))
            case "run" | "repeat":
                return self._solving("run", "pipeline", data, out)
            case "tune":
                return self._solving("tune", "tune", data, f"{out}-tuned", trials=TRIALS)
            case "check":
                file, settings = Summary.load(Path(out, "summary.json")).files[0], self._settings
                flags = ["--comp", self.competition, "--data", data, *(f"--set={one}" for one in settings)]
                python = call("check", file, self.competition, data, settings=parse_settings(settings))
                return Ways(["check", file, *flags], python)
            case "compare":
                models = [f"{out}:{model}" for model in Summary.load(Path(out, "summary.json")).models]
                return Ways(["compare", models[0], models[-1]], call("ledger.compare", models[0], models[-1]))
            case "predict":
                bundle, file = f"{out}/bundle", f"{out}-predicted"
                return Ways(["predict", bundle, "--data", data, "--out", file], call("predict", bundle, data, file))
            case "leaderboard" | "blend":
                return Ways([name, out], call(f"ledger.{name}", out))
        return Ways([name, out], call(name, out))

    def _solving(self, command: str, target: str, data: str, out: str, **more: int) -> Ways:
        options = {"data": data, "out": out, "preset": self.preset, **more}
        flags = [f"--{name}={value}" for name, value in options.items()] + [f"--set={one}" for one in self._settings]
        variables = {"comp": self.competition, "set": " ".join(self._settings), **options}
        return Ways(
            [command, self.competition, *flags],
            call(command, self.competition, settings=parse_settings(self._settings), **options),
            [target, *(f"{name.upper()}={value}" for name, value in variables.items())],
        )

    @property
    def _settings(self) -> list[str]:
        """A table that is given as a download must name its metric."""
        return [f"metric={Table.metric}"] * (self.competition == "table") + self.settings
