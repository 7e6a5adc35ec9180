"""Counts of adjacent lemmas in prose, which show whether a candidate fits between two words.

`bigrams.npz` holds:

    tokens, token_counts    the frequent tokens as UTF-8 lines, and the log count of each
    key_steps, counts       per bigram, the increment of its sorted key, and its log count. A key
                            is `first token index << 16 | second token index`
    total                   the number of tokens in the corpus

A log count is `log(1 + count) * LOG_COUNT_SCALE`, rounded.
"""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from lexcli.storage.arrays import Array, ArrayFile, unpack_strings
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries
from lexcli.wordnet.normalization import normalize_characters

BIGRAM_FILE = "bigrams.npz"
LOG_COUNT_SCALE = 3
KEY_SHIFT = 16
BOUNDARY = "."  # the token before and after a text
BIGRAM_FEATURE_COUNT = 9
_TOKEN = re.compile(r"[a-z]+(?:['-][a-z]+)*|[.,;:!?]")
_NEIGHBORHOOD_LENGTH = 60  # characters on each side of a word in which its neighbor is looked for


def split_forms(text: str) -> list[str]:
    """Return the words, in lower case, and the punctuation marks of a text."""
    return _TOKEN.findall(normalize_characters(text).lower())


@lru_cache(FORM_CACHE_SIZE)
def convert_to_token(form: str) -> str:
    """Return the most frequent lemma of a form, or the form if WordNet lacks it."""
    wordnet = load_wordnet()
    entries = find_entries(form)
    return wordnet.get_lemma(max(entries, key=wordnet.get_tag_count)) if entries else form


def find_neighbors(text: str, start: int, end: int) -> tuple[str, str]:
    """Return the tokens before and after `text[start:end]`."""
    left_forms = [BOUNDARY, *split_forms(text[max(0, start - _NEIGHBORHOOD_LENGTH) : start])]
    right_forms = [*split_forms(text[end : end + _NEIGHBORHOOD_LENGTH]), BOUNDARY]
    return convert_to_token(left_forms[-1]), convert_to_token(right_forms[0])


class BigramTable:
    """The arrays of `bigrams.npz`."""

    def __init__(self, path: Path) -> None:
        arrays = ArrayFile(path)
        tokens = unpack_strings(arrays["tokens"])
        self._indices = dict(zip(tokens, range(len(tokens)), strict=True))
        # The last element stands for every other token, which is in no bigram.
        self._token_counts = np.append(arrays["token_counts"] / LOG_COUNT_SCALE, 0.0)
        self._keys = arrays["key_steps"].cumsum(dtype=np.int64)
        self._counts = arrays["counts"]
        self._log_total = np.log(arrays["total"])

    def _find_indices(self, tokens: list[str]) -> Array:
        return np.array([self._indices.get(token, len(self._indices)) for token in tokens])

    def _compute_association(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return the log count and the smoothed pointwise mutual information of each bigram."""
        keys = first << KEY_SHIFT | second
        rows = self._keys.searchsorted(keys) % len(self._keys)
        counts = self._counts[rows] * (self._keys[rows] == keys) / LOG_COUNT_SCALE
        expected_counts = self._token_counts[first] + self._token_counts[second] - self._log_total
        return counts, counts - np.logaddexp(0, expected_counts)

    def describe_fit(self, lemma: str, candidates: list[str], neighbors: tuple[str, str]) -> Array:
        """Return how well each candidate, and the lemma that it replaces, fit between `neighbors`.

        The result has BIGRAM_FEATURE_COUNT rows, and a column for each candidate. A phrase meets
        the left neighbor with its first word, and the right one with its last.
        """
        phrases = [phrase.split("_") for phrase in (lemma, *candidates)]
        first_words = self._find_indices([words[0] for words in phrases])
        last_words = self._find_indices([words[-1] for words in phrases])
        left, right = self._find_indices([*neighbors])
        left_counts, left_scores = self._compute_association(left, first_words)
        right_counts, right_scores = self._compute_association(last_words, right)
        shared_rows = np.array([left_scores, right_scores, self._token_counts[first_words]])
        rows = [shared_rows, shared_rows - shared_rows[:, :1], left_counts, right_counts]
        features: Array = np.vstack([*rows, self._token_counts[last_words]])[:, 1:]
        return features
