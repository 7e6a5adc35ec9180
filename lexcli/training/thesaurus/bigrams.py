"""Compiling the bigram table. Its format is specified in `lexcli.thesaurus.bigrams`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

import numpy as np

from lexcli.storage.arrays import Array, pack_strings, save_arrays
from lexcli.thesaurus.bigrams import (
    BOUNDARY,
    KEY_SHIFT,
    LOG_COUNT_SCALE,
    convert_to_token,
    split_forms,
)

# On held-out substitutions.tsv, a minimum of 2 triples the table and adds 0.002 to the ROC AUC.
_MIN_BIGRAM_COUNT = 5
_MAX_TOKEN_COUNT = 20_000  # the rest are in few bigrams of that count


def _quantize_counts(counts: Array) -> Array:
    log_counts: Array = np.rint(np.log1p(counts) * LOG_COUNT_SCALE).astype(np.uint8)
    return log_counts


def compile_bigrams(texts: Iterable[str], path: Path) -> None:
    """Count the bigrams of `texts`, and write the frequent ones to `path`."""
    form_indices = defaultdict[str, int](count().__next__)
    forms = chain.from_iterable([BOUNDARY, *split_forms(text)] for text in texts)
    form_sequence = np.fromiter(map(form_indices.__getitem__, forms), np.int32)
    tokens, token_indices = np.unique(
        np.array([*map(convert_to_token, form_indices)], object), return_inverse=True
    )
    sequence = token_indices[form_sequence]
    token_counts = np.bincount(sequence)
    order = np.argsort(-token_counts, kind="stable")
    ranks = np.argsort(order)[sequence]
    is_frequent = np.maximum(ranks[:-1], ranks[1:]) < _MAX_TOKEN_COUNT
    keys, counts = np.unique((ranks[:-1] << KEY_SHIFT | ranks[1:])[is_frequent], return_counts=True)
    is_stored = counts >= _MIN_BIGRAM_COUNT
    arrays = {
        "tokens": pack_strings(tokens[order[:_MAX_TOKEN_COUNT]]),
        "token_counts": _quantize_counts(token_counts[order[:_MAX_TOKEN_COUNT]]),
        "key_steps": np.diff(keys[is_stored], prepend=0).astype(np.uint32),
        "counts": _quantize_counts(counts[is_stored]),
        "total": len(sequence),
    }
    save_arrays(path, arrays)
