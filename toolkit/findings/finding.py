"""What a check says."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

Severity = Literal["grave", "warning", "note"]
"""Grave: do not trust the score. Warning: look into it. Note: true, but no fault."""

FALSE_ALARMS = 1e-5
"""How often a test may fire on clean data, over all the columns that it looks at."""
SURE = 4.5
"""Standard errors, for tests whose statistic is only roughly normal."""


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    title: str
    evidence: str
    step: str
    """What to do next."""
    columns: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.title}. {self.evidence} {self.step}"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def percent(share: float) -> str:
    """With a decimal near the ends, where 0% or 100% would mislead."""
    return f"{share:.1%}" if 0 < share < 0.095 or 0.985 < share < 1 else f"{share:.0%}"
