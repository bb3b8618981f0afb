"""A run's results as plain values, and as the words and tables that the terminal and the report both show."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from toolkit.findings.finding import Finding
from toolkit.reporting.parts import Table
from toolkit.store import Damaged, read_json, write_json

TUNED_MARK = "tuned on these folds"


@dataclass
class ModelLine:
    cv: float | None = None
    folds: list[float] = field(default_factory=list)
    seconds: float = 0.0
    weight: float = 0.0
    tuned: bool = False
    status: str = "finished"
    inner_best: float | None = None
    """For a model that tunes within each fold, the mean of its tuner's own best scores."""


@dataclass
class ClaimLine:
    what: str
    claimed: float | str
    ours: float | None
    gap: str


@dataclass
class Summary:
    """What `summary.json` holds."""

    competition: str
    metric: str
    cv: float | None
    cv_interval: list[float] | None
    seconds: float
    demo: bool
    tuned: bool
    rows: int
    folds: str
    """Their fingerprint."""
    models: dict[str, ModelLine]
    claims: list[ClaimLine]
    figures: dict[str, float]
    notes: list[str]
    files: list[str]
    data: str | None = None
    """Where the download was."""
    key: str = ""
    """Set once nothing is left to do, so that a repeat can return at once."""
    findings: list[Finding] = field(default_factory=list)
    """Worst first."""

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        content: dict[str, Any] = read_json(path)
        try:
            content["models"] = {name: ModelLine(**line) for name, line in content["models"].items()}
            content["claims"] = [ClaimLine(**line) for line in content["claims"]]
            content["findings"] = [Finding(**line) for line in content.get("findings", [])]
            return cls(**content)
        except (KeyError, TypeError, AttributeError):
            raise Damaged(path) from None

    @property
    def headline(self) -> str:
        if self.cv is None:
            return "No CV score: this data allows no honest split."
        span = (
            f" (95% interval {number(self.cv_interval[0])} to {number(self.cv_interval[1])})"
            if self.cv_interval
            else ""
        )
        marks = [TUNED_MARK + ", so optimistic"] * self.tuned + ["on generated data"] * self.demo
        return ", ".join([f"CV {self.metric} {number(self.cv)}{span}", *marks])

    @property
    def tables(self) -> list[Table]:
        on = " (generated data)" * self.demo
        lines = [
            [name, number(line.cv), f"{line.weight:.0%}" if line.weight else "", f"{line.seconds:.1f}", _remark(line)]
            for name, line in self.models.items()
        ]
        lines.append(
            ["submitted", number(self.cv), "", "", TUNED_MARK if self.tuned else "cross-fitted" * bool(self.cv)]
        )
        claims = [[line.what, number(line.claimed), number(line.ours), line.gap] for line in self.claims]
        figures = [[name, number(value)] for name, value in self.figures.items()]
        tables = [
            Table(f"Models{on}", ["model", self.metric, "weight", "fit seconds", "note"], lines),
            Table(f"Figures{on}", ["figure", "value"], figures),
            Table(f"The course report{on}", ["figure", "claimed", "ours", "reason for a gap"], claims),
        ]
        return [table for table in tables if table.rows]


def number(value: float | str | None) -> str:
    return "-" if value is None else value if isinstance(value, str) else f"{value:.5g}"


def _remark(line: ModelLine) -> str:
    if line.inner_best is not None:
        return f"nested; the tuner's own best was {number(line.inner_best)}"
    return line.status if line.status != "finished" else TUNED_MARK * line.tuned
