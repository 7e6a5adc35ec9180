"""Labelling pairs from WordNet alone: by a direct antonym link, or by a shared synset."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import count
from threading import Lock
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array, encode_pairs
from lexcli.types import EntryId, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.forms import find_lemma_ids, load_forms
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries_with_pos
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_MIN_BULK_LOOKUP_SIZE = 500  # pairs; fewer do not amortize building the tables
_TABLE_LOCK = Lock()
_HASH_BITS = 23  # gives the hash filter a false positive rate of 2%
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15


class _WordSenses(NamedTuple):
    senses: tuple[SenseId, ...]
    synsets: frozenset[int]  # of the senses and their antonyms, to reject unrelated pairs quickly


_NO_SENSES = _WordSenses((), frozenset())


def _collect_senses(entries: Iterable[EntryId]) -> _WordSenses:
    wordnet = load_wordnet()
    senses = [sense for entry in entries for sense in wordnet.get_senses(entry)]
    antonyms = [
        antonym
        for sense in wordnet.senses_with_antonyms.intersection(senses)
        for antonym in wordnet.get_related_senses(sense, "antonym")
    ]
    return _WordSenses(tuple(senses), frozenset(map(wordnet.sense_synsets.item, senses + antonyms)))


@lru_cache(FORM_CACHE_SIZE // 4)
def _find_word_senses(word: str, pos: str | None) -> tuple[_WordSenses, _WordSenses]:
    """Return the primary senses of `word`, and its senses as an inflection of other lemmas."""
    form = normalize_form(word)
    entries = find_entries_with_pos(form, pos)
    exact_entries = [
        entry
        for entry in entries
        if normalize_hyphens(load_wordnet().get_lemma(entry)) == normalize_hyphens(form)
    ]
    inflected = _NO_SENSES
    if len(entries) > len(exact_entries):
        inflected = _collect_senses(set(entries).difference(exact_entries))
    return _collect_senses(exact_entries) if exact_entries else inflected, inflected


def look_up_pair(word1: str, word2: str, pos: str | None = None) -> tuple[str, str] | None:
    """Return the label of a pair and a reason that names the senses, or None if it is unlisted.

    An antonym link takes precedence over a shared synset. A word that is itself a lemma is treated
    as an inflection only if the other word is one too, so "rising" and "falling" match as verbs,
    but "number" is not the comparative of "numb".
    """
    primary1, inflected1 = _find_word_senses(word1, pos)
    primary2, inflected2 = _find_word_senses(word2, pos)
    if primary1.synsets.isdisjoint(primary2.synsets) and inflected1.synsets.isdisjoint(
        inflected2.synsets
    ):
        return None
    return _find_relation(
        (primary1.senses, primary2.senses), (inflected1.senses, inflected2.senses)
    )


def look_up_pairs(
    first_words: Sequence[str], second_words: Sequence[str], pos: str | None
) -> dict[int, tuple[str, str]]:
    """Return the result of `look_up_pair` for each listed pair, by ascending index."""
    indices: Iterable[int] = range(len(first_words))
    if len(first_words) >= _MIN_BULK_LOOKUP_SIZE:
        with _TABLE_LOCK:
            load_forms()
            _index_linked_lemmas()
        indices = _filter_pairs(
            *np.split(find_lemma_ids([*first_words, *second_words]), 2)
        ).tolist()
    return {
        index: result
        for index in indices
        if (result := look_up_pair(first_words[index], second_words[index], pos))
    }


def _filter_pairs(lemma_ids1: Array, lemma_ids2: Array) -> Array:
    """Return the indices of the pairs that have linked lemmas, or whose lemmas may be truncated.

    Args:
        lemma_ids1: For each first word, a row of lemma ids that is padded with -1.
        lemma_ids2: The same for each second word.
    """
    # NumPy is slow along a short axis, so sum a transposed copy.
    counts1, counts2 = ((ids.T >= 0).copy().sum(0) for ids in (lemma_ids1, lemma_ids2))
    # Enumerate the Cartesian product of each pair's lemmas.
    product_sizes = counts1 * counts2
    rows = np.arange(len(lemma_ids1)).repeat(product_sizes)
    offsets = np.arange(len(rows)) - (product_sizes.cumsum() - product_sizes)[rows]
    columns1, columns2 = np.divmod(offsets, counts2[rows])
    codes = encode_pairs(lemma_ids1[rows, columns1], lemma_ids2[rows, columns2])
    linked_codes, hash_filter = _index_linked_lemmas()
    candidates = np.flatnonzero(hash_filter.take(_hash_codes(codes)))
    nearest_codes = linked_codes.take(linked_codes.searchsorted(codes[candidates]), mode="clip")
    hits = candidates[nearest_codes == codes[candidates]]
    is_row_full = np.maximum(counts1, counts2) == lemma_ids1.shape[1]
    return np.union1d(rows[hits], np.flatnonzero(is_row_full))


def _hash_codes(codes: Array) -> Array:
    hashes: Array = ((codes * _HASH_MULTIPLIER) >> (64 - _HASH_BITS)) & ((1 << _HASH_BITS) - 1)
    return hashes


@cache
def _index_linked_lemmas() -> tuple[Array, Array]:
    """Return the sorted codes of all synonymous or antonymous lemma pairs, and a hash filter."""
    wordnet = load_wordnet()
    lemma_ids = wordnet.get_lemma_id(wordnet.sense_entries)
    antonym_pairs = [
        (sense, antonym)
        for sense in wordnet.senses_with_antonyms
        for antonym in wordnet.get_related_senses(sense, "antonym")
    ]
    codes = [encode_pairs(*lemma_ids[np.array(antonym_pairs).T])]
    # With senses sorted by synset, synonyms are the positions at some distance with equal synsets.
    senses = np.argsort(wordnet.sense_synsets)
    synsets = wordnet.sense_synsets[senses]
    indices = np.arange(len(senses))
    for distance in count():
        indices = indices[indices + distance < len(senses)]
        indices = indices[synsets[indices] == synsets[indices + distance]]
        if not len(indices):
            break
        codes.append(
            encode_pairs(lemma_ids[senses[indices]], lemma_ids[senses[indices + distance]])
        )
    linked_codes = np.sort(np.concatenate(codes))
    hash_filter = np.zeros(1 << _HASH_BITS, bool)
    hash_filter[_hash_codes(linked_codes)] = True
    return linked_codes, hash_filter


def _find_antonym_links(
    sources: Sequence[SenseId], targets: Sequence[SenseId]
) -> list[tuple[SenseId, SenseId]]:
    wordnet = load_wordnet()
    return [
        (sense, antonym)
        for sense in sources
        for antonym in wordnet.get_related_senses(sense, "antonym")
        if antonym in targets
    ]


@lru_cache(FORM_CACHE_SIZE // 4)
def _find_relation(
    *analyses: tuple[Sequence[SenseId], Sequence[SenseId]],
) -> tuple[str, str] | None:
    """Return the label and reason, given the senses of both words under each analysis."""
    wordnet = load_wordnet()
    antonym_pairs = []
    synonym_pairs = []
    for senses1, senses2 in analyses:
        sense2_by_synset = {wordnet.get_synset(sense): sense for sense in senses2}
        for sense in senses1:
            if (synset := wordnet.get_synset(sense)) in sense2_by_synset:
                synonym_pairs.append((sense, sense2_by_synset[synset]))
        antonym_pairs += _find_antonym_links(senses1, senses2)
        antonym_pairs += [(b, a) for a, b in _find_antonym_links(senses2, senses1)]
    is_same_word = any(a == b for a, b in synonym_pairs)  # WordNet lists "kern" as its own antonym
    if antonym_pairs and not is_same_word:
        key1, key2 = map(wordnet.get_sense_key, min(antonym_pairs, key=sorted))
        return "antonym", f"{key1} is the opposite of {key2}"
    if synonym_pairs:
        senses = min(
            synonym_pairs, key=lambda pair: (sum(map(_get_sense_rank, pair)), sorted(pair))
        )
        key1, key2 = map(wordnet.get_sense_key, senses)
        synset_name = wordnet.get_synset_name(wordnet.get_synset(senses[0]))
        return "synonym", f"{key1} and {key2} are both {synset_name}"
    return None


def _get_sense_rank(sense: SenseId) -> int:
    wordnet = load_wordnet()
    return sense - wordnet.get_senses(wordnet.get_entry(sense))[0]
