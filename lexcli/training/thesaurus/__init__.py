"""Compiling the thesaurus index and training its ranker."""
