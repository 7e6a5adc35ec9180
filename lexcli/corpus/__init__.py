"""Searching a corpus for words, and counting their senses."""
