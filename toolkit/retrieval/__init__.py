"""Recommending items: retrieval, ranking, rank fusion and ranking metrics."""
