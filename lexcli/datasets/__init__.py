"""Corpora, word embeddings and the catalog of public data sets."""
