"""Embeddings into support vector regression and ridge, beside a net on the photo and its flags."""
