"""Scoring models and prediction files on labelled data."""
