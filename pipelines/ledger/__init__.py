"""Every run that was made: list, compare, blend, exchange and prune them."""

from pipelines.ledger.blending import blend
from pipelines.ledger.comparing import compare
from pipelines.ledger.entries import Entry
from pipelines.ledger.exchange import export_oof, import_oof
from pipelines.ledger.naming import find
from pipelines.ledger.pruning import all_but_best, prune
from pipelines.ledger.public import record_public, tracking
from pipelines.ledger.ranking import leaderboard

__all__ = [
    "Entry",
    "all_but_best",
    "blend",
    "compare",
    "export_oof",
    "find",
    "import_oof",
    "leaderboard",
    "prune",
    "record_public",
    "tracking",
]
