"""The pairs in a model's training data, stored so that evaluation can report train/test overlap.

`seen.npz` contains the sorted `words`. For each word, `sizes` is the number of later words that it
was paired with, and `partners` lists their indices.
"""

from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import ArrayFile, pack_strings, save_arrays, unpack_strings
from lexcli.types import LabelledPair
from lexcli.wordnet.normalization import normalize_pair

SEEN_PAIRS_FILE = "seen.npz"
_OVERLAP_FIELDS = ("seen_pairs", "pairs", "seen_words", "words")


class Overlap(NamedTuple):
    """How many pairs and words of a test set also occur in the training data."""

    seen_pair_count: int
    pair_count: int
    seen_word_count: int
    word_count: int

    def to_record(self) -> dict[str, int]:
        """Return the counts under their stored keys."""
        return dict(zip(_OVERLAP_FIELDS, self, strict=True))

    def __str__(self) -> str:
        return (
            f"{self.seen_pair_count:,} of {self.pair_count:,} pairs and {self.seen_word_count:,} "
            f"of {self.word_count:,} words also occur in the training data"
        )


def measure_overlap(
    seen_pairs: set[tuple[str, str]], test_pairs: Sequence[LabelledPair]
) -> Overlap:
    """Count the pairs and words of `test_pairs` that occur in the normalized `seen_pairs`."""
    seen_words = (word for pair in seen_pairs for word in pair)
    return _count_overlap(seen_pairs, seen_words, list(map(normalize_pair, test_pairs)))


def _count_overlap(
    seen_pairs: set[tuple[str, str]], seen_words: Iterable[str], pairs: Sequence[tuple[str, str]]
) -> Overlap:
    words = {word for pair in pairs for word in pair}
    seen_pair_count = sum(pair in seen_pairs for pair in pairs)
    return Overlap(seen_pair_count, len(pairs), len(words.intersection(seen_words)), len(words))


def measure_stored_overlap(paths: Sequence[Path], test_pairs: Sequence[LabelledPair]) -> Overlap:
    """Do as `measure_overlap` for the files `paths`, reading only their pairs of test words."""
    pairs = list(map(normalize_pair, test_pairs))
    test_words = {word for pair in pairs for word in pair}
    seen_words = [word for path in paths for word in unpack_strings(ArrayFile(path)["words"])]
    seen_pairs = {pair for path in paths for pair in load_seen_pairs(path, test_words)}
    return _count_overlap(seen_pairs, seen_words, pairs)


def save_seen_pairs(path: Path, seen_pairs: Iterable[tuple[str, str]]) -> None:
    """Write normalized pairs to `path`."""
    pairs = sorted(seen_pairs)
    words = sorted({word for pair in pairs for word in pair})
    word_ids = {word: index for index, word in enumerate(words)}
    first_ids, second_ids = np.array([(word_ids[a], word_ids[b]) for a, b in pairs], np.int32).T
    sizes = np.bincount(first_ids, minlength=len(words)).astype(np.int32)
    save_arrays(path, {"words": pack_strings(words), "sizes": sizes, "partners": second_ids})


def load_seen_pairs(path: Path, only_words: Container[str] | None = None) -> set[tuple[str, str]]:
    """Read the pairs that `save_seen_pairs` wrote to `path`, or those within `only_words`."""
    arrays = ArrayFile(path)
    words = np.array(unpack_strings(arrays["words"]), object)
    pair_ids = np.stack([np.arange(len(words)).repeat(arrays["sizes"]), arrays["partners"]])
    if only_words is not None:
        is_included = np.array([word in only_words for word in words])
        pair_ids = pair_ids[:, is_included[pair_ids].all(0)]
    return set(zip(*words[pair_ids], strict=True))
