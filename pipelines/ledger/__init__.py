"""Every run that was made: list, compare, blend, exchange and prune them."""

from pipelines.ledger.entries import Entry
from pipelines.ledger.naming import find
from pipelines.ledger.public import record_public

__all__ = ["Entry", "find", "record_public"]
