"""The vocabulary of an embedding table, with fallbacks for out-of-vocabulary words.

`words.npz` contains the normalized `words`, their int8 `vectors` with the `scales` that dequantize
them, the network's `labels`, and the flag `saw_wordnet`. AntSynNET adds `path_pairs` and
`path_scores`. A cross-encoder has only `words` and `labels`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries, find_lemmas, suggest_spellings
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

WORDS_FILE = "words.npz"
# The prefix feature of Xie and Zeng (2021).
NEGATING_PREFIXES = frozenset("de a un non in ir anti il dis counter im an sub ab".split())
_REMOVABLE_NEGATIONS = "not_ non_ anti_ non anti un_ un dis in im il ir de".split()
_SUFFIXES = "s es ed ing er est ly ally ness ish ity ment able ingly edly al ic ive".split()
_ISE_SUFFIX = re.compile(r"i[sz](e[sd]?|ing|ations?)$")
_MIN_STEM_LENGTH = 4
_MAX_WORD_LENGTH = 80


class VocabularyMatch(NamedTuple):
    """A word represented as the mean of table rows or, if `is_negated`, as its antonym."""

    rows: tuple[int, ...]
    spelling: str
    is_negated: bool = False


def differ_by_prefix(word1: str, word2: str) -> bool:
    """Return whether either word is the other plus one of `NEGATING_PREFIXES`."""
    if len(word1) < len(word2):
        word1, word2 = word2, word1
    return word1.endswith(word2) and word1[: -len(word2)].rstrip("-") in NEGATING_PREFIXES


def _strip_suffixes(form: str) -> Iterator[str]:
    for suffix in _SUFFIXES:
        stem = form.removesuffix(suffix)
        if stem != form and len(stem) >= _MIN_STEM_LENGTH:
            yield from (stem[:-1] + "y",) if stem[-1] == "i" else (stem, stem + "e")
            if stem[-1] == stem[-2]:
                yield stem[:-1]


def _strip_negations(form: str) -> Iterator[str]:
    unprefixed_forms = map(normalize_hyphens(form).removeprefix, _REMOVABLE_NEGATIONS)
    for stem in [*unprefixed_forms, form.removesuffix("less")]:
        if len(stem) < len(form) and (len(stem) >= _MIN_STEM_LENGTH or form.startswith("not_")):
            yield stem


def generate_stems(form: str) -> Iterator[str]:
    """Yield the strings from which `form` could be derived by a negation or a suffix."""
    yield from _strip_negations(form)
    yield from _strip_suffixes(form)


class Vocabulary:
    """A mapping from words to the rows of an embedding table.

    Args:
        words: The normalized word of each row.
        saw_wordnet: Whether the model was trained on WordNet. Only then can a rare word fall back
            on a WordNet synonym, which would otherwise leak test labels.

    Attributes:
        rows: The row of each word.
        match_word: A memoized function from any word to its `VocabularyMatch`, or None.
    """

    def __init__(self, words: Sequence[str], *, saw_wordnet: bool = False) -> None:
        self.rows = dict(zip(words, range(len(words)), strict=True))
        self._saw_wordnet = saw_wordnet
        self.match_word = lru_cache(2 * FORM_CACHE_SIZE)(self._match_word)

    def _match_word(self, word: str) -> VocabularyMatch | None:
        form = normalize_form(word)
        if form in self.rows:
            return VocabularyMatch((self.rows[form],), form)
        if len(form) > _MAX_WORD_LENGTH:
            return None
        if match := self._match_first(self._generate_variants(form)):
            return match
        for stem in _strip_negations(form):
            if match := self._match_first(self._generate_variants(stem)):
                return match._replace(is_negated=True)
        return (
            self._match_first(_strip_suffixes(form))
            or self._match_phrase(form)
            or self._match_compound(form)
            or (self._match_first(suggest_spellings(form)) if self._saw_wordnet else None)
        )

    def _match_first(self, forms: Iterator[str]) -> VocabularyMatch | None:
        return next((VocabularyMatch((self.rows[f],), f) for f in forms if f in self.rows), None)

    def _generate_variants(self, form: str) -> Iterator[str]:
        yield form
        yield from (normalize_hyphens(form).replace("_", separator) for separator in ("_", "-", ""))
        yield form.removesuffix("'s")
        yield from find_lemmas(form)
        yield from (_ISE_SUFFIX.sub(rf"i{letter}\1", form) for letter in "sz")
        if self._saw_wordnet:
            wordnet = load_wordnet()
            for entry in find_entries(form):
                first_synset = wordnet.get_synset(wordnet.get_senses(entry)[0])
                yield from map(normalize_form, wordnet.get_synset_words(first_synset))

    def _match_phrase(self, form: str) -> VocabularyMatch | None:
        """Match each word of a phrase. An odd number of "not" negates the result."""
        words = normalize_hyphens(form).split("_")
        matches = [self._match_first(self._generate_variants(w)) for w in words if w != "not"]
        if len(words) < 2 or not matches or not all(matches):
            return None
        rows = tuple(match.rows[0] for match in matches if match)
        return VocabularyMatch(rows, form, is_negated=words.count("not") % 2 == 1)

    def _match_compound(self, form: str) -> VocabularyMatch | None:
        """Match a known word prefixed with "re", or a WordNet compound of two known words."""
        if form.startswith("re") and len(form) > 2 + _MIN_STEM_LENGTH and find_entries(form[2:]):
            return self._match_first(self._generate_variants(form[2:]))
        if find_entries(form):
            for index in range(3, len(form) - 2):
                modifier = form[:index]
                head = form[index:]
                if modifier in self.rows and head in self.rows and find_entries(head):
                    return VocabularyMatch((self.rows[modifier], self.rows[head]), form)
        return None


def average_rows(vectors: Array, scales: Array, row_groups: Sequence[tuple[int, ...]]) -> Array:
    """Return the float32 mean of each group of rows of `vectors`, dequantized with `scales`."""
    rows = np.fromiter(chain.from_iterable(row_groups), np.intp)
    sizes = np.fromiter(map(len, row_groups), np.intp)
    starts = sizes.cumsum() - sizes
    weighted_rows = vectors[rows].astype(np.float32) * scales[rows, None]
    means: Array = weighted_rows[starts]
    for position in range(1, sizes.max(initial=0)):
        groups = np.flatnonzero(sizes > position)
        means[groups] += weighted_rows[starts[groups] + position]
    means /= sizes[:, None].astype(np.float32)
    return means
