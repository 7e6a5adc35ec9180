"""The parts of speech of a target's candidate entries."""

from collections.abc import Iterable, Sequence

from lexcli.types import EntryId
from lexcli.wordnet.database import WordNet


def collect_pos_indices(entries: Iterable[EntryId]) -> set[int]:
    """Return the parts of speech of `entries`, as indices into `POS_LABELS`."""
    return {WordNet.get_pos_index(entry) for entry in entries}


def sum_pos_probabilities(entries: Iterable[EntryId], pos_probabilities: Sequence[float]) -> float:
    """Return the total probability of the parts of speech of `entries`."""
    return sum(pos_probabilities[index] for index in collect_pos_indices(entries))
