"""Frozen embeddings and fine-tuned nets, for any competition with a picture to a row."""
