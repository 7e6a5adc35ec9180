"""Experiments of many training runs: comparisons, grid searches and ablations."""
