"""Bulk lemmatization, from a precomputed table of WordNet's lemmas and their inflections.

The table is stored beside the index. It holds `forms`, sorted, and a row of `lemmas` for each.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from lexcli.storage.arrays import Array, ArrayFile, pack_strings, save_arrays
from lexcli.storage.word_table import WordTable
from lexcli.wordnet.database import INDEX_PATH, WordNet, load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries, generate_inflections
from lexcli.wordnet.normalization import normalize_form

_ROW_WIDTH = 4


def get_forms_path(index_path: Path) -> Path:
    """Return the path of the table of forms that belongs to a WordNet index."""
    return index_path.with_name(f"{index_path.stem}-forms.npz")


@lru_cache(FORM_CACHE_SIZE)
def _compute_lemma_row(word: str) -> tuple[int, ...]:
    lemma_ids = dict.fromkeys(WordNet.get_lemma_id(e) for e in find_entries(normalize_form(word)))
    return (*lemma_ids, *[-1] * _ROW_WIDTH)[:_ROW_WIDTH]


def build_forms(output_path: Path) -> None:
    """Write the table of forms of the WordNet that ships with lexcli."""
    wordnet = load_wordnet()
    spellings = {*wordnet.lemmas, *wordnet.irregular_forms}
    for entry in np.unique(wordnet.sense_entries).tolist():
        lemma = wordnet.get_lemma(entry)
        if lemma.isalpha():
            spellings.update(generate_inflections(lemma, wordnet.get_pos(entry)))
    forms = sorted(filter(find_entries, spellings))
    rows = np.array([*map(_compute_lemma_row, forms)], np.int32)
    save_arrays(output_path, {"forms": pack_strings(forms), "lemmas": rows})


@cache
def load_forms() -> tuple[WordTable, Array]:
    """Return the table of forms, and the row of lemma ids of each form."""
    arrays = ArrayFile(get_forms_path(INDEX_PATH))
    return WordTable(arrays["forms"]), arrays["lemmas"]


def find_normalized_words(table: WordTable, words: Sequence[str]) -> tuple[Array, list[str]]:
    """Return each word's index in a table of normalized forms, or -1, and each word's form."""
    indices = table.find_indices(words)
    forms = list(words)
    if missing_indices := np.flatnonzero(indices < 0).tolist():
        for index in missing_indices:
            forms[index] = normalize_form(words[index])
        indices[missing_indices] = table.find_indices([forms[index] for index in missing_indices])
    return indices, forms


def find_lemma_ids(words: Sequence[str]) -> Array:
    """Return a row of lemma ids for each word, padded with -1. A full row may be truncated."""
    form_table, lemma_rows = load_forms()
    row_indices, _ = find_normalized_words(form_table, words)
    rows: Array = lemma_rows.take(row_indices, 0)
    if missing_indices := np.flatnonzero(row_indices < 0).tolist():
        rows[missing_indices] = [_compute_lemma_row(words[index]) for index in missing_indices]
    return rows
