"""The compiled thesaurus index: word lists from every source, word statistics and inflections.

A *word id* is a WordNet lemma id or, above those, an index into `extra_words`. A *list* holds
the antonyms or synonyms that one source gives for one word. Lists are sorted by that word. An
antonym list is always followed by its synonym list, so `list id % 2` is an index into LABELS.
A *sense* is a WordNet sense id or, above those, an index into `modern_senses`.

`index.npz` holds these arrays. Strings are UTF-8 lines.

    extra_words                 list items that WordNet lacks, sorted
    modern_senses               "id gloss" lines, with a tab
    modern_entries              per modern sense, `word id * 4 + part-of-speech index`
    frequencies                 per word, its log count in subtitles, times FREQUENCY_SCALE
    entry_counts                per word and part of speech, the smoothed tag count
    sense_fractions             per WordNet sense, its fraction of its entry's count
    list_words, list_sources    per list, a word id and a ListSource
    list_senses, list_sizes     per list, a sense or -1, and the number of items
    items, item_weights         per item, a word id, and a weight from 1 to MAX_WEIGHT
    inflections                 "lemma pos form..." lines, where the regular rules do not apply
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from lexcli.storage.arrays import Array, ArrayFile, unpack_strings
from lexcli.types import PARTS_OF_SPEECH, PartOfSpeech, SenseId
from lexcli.wordnet.database import WordNet, load_wordnet
from lexcli.wordnet.morphology import generate_lemma_spellings
from lexcli.wordnet.normalization import normalize_hyphens

INDEX_FILE = "index.npz"
ANTONYM = 0  # a relation is an index into LABELS
SYNONYM = 1
FREQUENCY_SCALE = 4
MAX_WEIGHT = 16


class ListSource(IntEnum):
    """Where a list comes from. The values are stored."""

    SENSE_LISTS = 0  # model-labelled, per sense; a word that WordNet lacks has one, for sense -1
    COINCO = 1  # one list per annotated occurrence, with its predicted sense
    WORD_LISTS = 2  # model-labelled, per word
    DICTIONARIES = 3  # Fallows and Fernald
    FITTING = 4  # model-labelled, per occurrence: the words that can replace it
    UNFITTING = 5  # likewise, the candidates that cannot


OCCURRENCE_SOURCES = (ListSource.COINCO, ListSource.FITTING, ListSource.UNFITTING)


def expand_ranges(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Return the concatenated ranges `start..start + size`, and the range index of each element."""
    range_indices = np.arange(len(sizes)).repeat(sizes)
    offsets = starts - (sizes.cumsum() - sizes)
    return np.arange(len(range_indices)) + offsets[range_indices], range_indices


def _map_list_ids(keys: Array, list_ids: Array) -> dict[int, int]:
    return dict(zip(keys[list_ids].tolist(), list_ids.tolist(), strict=True))


def remove_separators(form: str) -> str:
    """Return a normalized form without hyphens and spaces, so that "e-book" equals "ebook"."""
    return normalize_hyphens(form).replace("_", "")


def number_modern_senses(sense_ids: Iterable[str]) -> dict[str, SenseId]:
    """Return the sense that stands for each of the ids of the modern senses."""
    senses = map(SenseId, count(len(load_wordnet().sense_entries)))
    return dict(zip(sense_ids, senses, strict=False))


class ThesaurusIndex:
    """The arrays of `index.npz`, and lookups in them."""

    def __init__(self, path: Path) -> None:
        self._arrays = ArrayFile(path)
        self._extra_words = unpack_strings(self._arrays["extra_words"])
        self._lemmas = load_wordnet().lemmas
        self.word_count = len(self._lemmas) + len(self._extra_words)
        self._modern_rows = [
            row.split("\t") for row in unpack_strings(self._arrays["modern_senses"])
        ]
        self.modern_senses_by_id = number_modern_senses(row[0] for row in self._modern_rows)
        self.wordnet_sense_count = len(load_wordnet().sense_entries)
        self.sense_entries = np.append(load_wordnet().sense_entries, self._arrays["modern_entries"])
        self.frequencies = self._arrays["frequencies"]
        self.entry_counts = self._arrays["entry_counts"]
        self.sense_fractions = self._arrays["sense_fractions"]
        self.list_words = self._arrays["list_words"]
        self.list_sources = self._arrays["list_sources"]
        self.list_senses = self._arrays["list_senses"]
        self.list_sizes = self._arrays["list_sizes"].astype(np.int64)
        self.list_starts = self.list_sizes.cumsum() - self.list_sizes
        self.items = self._arrays["items"]
        self.item_weights = self._arrays["item_weights"] / np.float32(MAX_WEIGHT)
        list_ids = np.flatnonzero(self.list_sources == ListSource.SENSE_LISTS)[::2]
        has_sense = self.list_senses[list_ids] >= 0
        self._sense_lists = _map_list_ids(self.list_senses, list_ids[has_sense])
        self._senseless_lists = _map_list_ids(self.list_words, list_ids[~has_sense])

    def get_word(self, word_id: int) -> str:
        """Return a word's spelling, with underscores for spaces."""
        extra_index = word_id - len(self._lemmas)
        return self._lemmas[word_id] if extra_index < 0 else self._extra_words[extra_index]

    def find_word_id(self, form: str) -> int | None:
        """Return the id of a normalized word, or None if the index lacks it."""
        for words, offset in ((self._lemmas, 0), (self._extra_words, len(self._lemmas))):
            index = bisect_left(words, form)
            if words[index : index + 1] == [form]:
                return offset + index
        return None

    def get_sense_lemma(self, sense: SenseId) -> str:
        """Return the lemma of a WordNet sense or a modern sense."""
        return self.get_word(WordNet.get_lemma_id(self.sense_entries.item(sense)))

    def get_sense_pos(self, sense: SenseId) -> PartOfSpeech:
        """Return the part of speech of a WordNet sense or a modern sense."""
        return load_wordnet().get_pos(self.sense_entries.item(sense))

    def is_in_wordnet(self, sense: SenseId) -> bool:
        """Return whether a sense is one of WordNet's, rather than -1 or a modern sense."""
        return 0 <= sense < self.wordnet_sense_count

    def get_modern_gloss(self, sense: SenseId) -> str:
        """Return the gloss of a modern sense."""
        return self._modern_rows[sense - self.wordnet_sense_count][1]

    @cached_property
    def _modern_senses_by_entry(self) -> dict[tuple[str, str], list[SenseId]]:
        senses = defaultdict(list)
        for sense in self.modern_senses_by_id.values():
            spelling = remove_separators(self.get_sense_lemma(sense))
            senses[spelling, self.get_sense_pos(sense).value].append(sense)
        return dict(senses)

    def find_modern_senses(self, form: str, pos: str | None) -> list[SenseId]:
        """Return the modern senses of every lemma that the normalized `form` can be a form of."""
        return [
            sense
            for form_pos in PARTS_OF_SPEECH
            if pos in (None, form_pos)
            for lemma in generate_lemma_spellings(normalize_hyphens(form), form_pos)
            for sense in self._modern_senses_by_entry.get((remove_separators(lemma), form_pos), ())
        ]

    def find_sense_list(self, sense: int, relation: int) -> int | None:
        """Return the id of a sense's model-labelled list, or None if it has none."""
        list_id = self._sense_lists.get(sense)
        return None if list_id is None else list_id + relation

    def find_senseless_list(self, word_id: int | None, relation: int) -> int | None:
        """Return the id of the model-labelled list of a word that WordNet lacks, if it has one."""
        list_id = None if word_id is None else self._senseless_lists.get(word_id)
        return None if list_id is None else list_id + relation

    def find_word_lists(self, word_id: int) -> Array:
        """Return the ids of all lists that were given for a word."""
        bounds = np.array([word_id, word_id + 1], self.list_words.dtype)
        return np.arange(*self.list_words.searchsorted(bounds))

    def find_mentions(self, word_id: int) -> tuple[Array, Array]:
        """Return the ids of the lists that contain a word, and its weight in each."""
        item_indices = np.flatnonzero(self.items == word_id)
        list_ids = self.list_starts.searchsorted(item_indices, "right") - 1
        return list_ids, self.item_weights[item_indices]

    def get_items(self, list_id: int) -> Array:
        """Return the word ids of a list."""
        start = self.list_starts[list_id]
        return self.items[start : start + self.list_sizes[list_id]]

    def count_mentions(self, source: ListSource) -> Array:
        """Return, for each word, the number of lists of `source` that contain it."""
        is_selected = (self.list_sources == source).repeat(self.list_sizes)
        return np.bincount(self.items[is_selected], minlength=self.word_count)

    @cached_property
    def inflections(self) -> dict[tuple[str, str], list[str]]:
        """The irregular forms of each lemma and part of speech, in `inflection.FORMS` order."""
        rows = map(str.split, unpack_strings(self._arrays["inflections"]))
        return {(lemma, pos): forms for lemma, pos, *forms in rows}


def get_word_ids(senses: Array) -> Array:
    """Return the word id of each sense's lemma."""
    wordnet = load_wordnet()
    return wordnet.get_lemma_id(wordnet.sense_entries[senses])
