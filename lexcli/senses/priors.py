"""The candidate senses of many targets as flat arrays, with their context-independent features."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.types import EntryId
from lexcli.wordnet.database import load_wordnet

PRIOR_FEATURES = (
    "is first sense",
    "log rank",
    "log count of lemma",
    "lemma is spelt like the word",
)


class Candidates(NamedTuple):
    """Senses, ordered by target, then as the target's entries, and then by sense number."""

    target_indices: Array
    entries: Array
    senses: Array
    features: Array  # a row of `PRIOR_FEATURES` for each sense


def expand_candidates(targets: Iterable[tuple[str, Sequence[EntryId]]]) -> Candidates:
    """Return the senses of `targets`, each of which is a normalized form and its entries."""
    wordnet = load_wordnet()
    entry_rows = [
        (index, entry, wordnet.get_lemma(entry) == form)
        for index, (form, entries) in enumerate(targets)
        for entry in entries
    ]
    target_indices, entries, is_exact = np.array(entry_rows, np.intp).reshape(-1, 3).T
    first_senses = wordnet.entry_starts[entries]
    sizes = wordnet.entry_starts[entries + 1] - first_senses
    starts = sizes.cumsum() - sizes
    ranks = np.arange(sizes.sum()) - starts.repeat(sizes)  # from 0
    senses = first_senses.repeat(sizes) + ranks
    tag_counts = np.add.reduceat(wordnet.sense_counts[senses], starts, dtype=np.intp)
    features = np.empty((len(senses), len(PRIOR_FEATURES)), np.float32)
    features[:, 0] = ranks == 0
    features[:, 1] = np.log1p(ranks)
    features[:, 2] = np.log1p(tag_counts).repeat(sizes)
    features[:, 3] = is_exact.repeat(sizes)
    return Candidates(target_indices.repeat(sizes), entries.repeat(sizes), senses, features)
