"""Compiling the thesaurus index. Its format is specified in `lexcli.thesaurus.index`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from lexcli.datasets.labelled_pairs import read_fernald
from lexcli.datasets.synthetic import read_modern_lists, read_sense_lists, read_synthetic_pairs
from lexcli.datasets.word_lists import read_fallows, read_subtitle_counts
from lexcli.senses.inventory import load_modern_senses
from lexcli.storage.arrays import pack_strings, save_arrays
from lexcli.thesaurus.index import FREQUENCY_SCALE, MAX_WEIGHT, ListSource, number_modern_senses
from lexcli.thesaurus.links import get_smoothed_count
from lexcli.training.thesaurus.inflections import compile_inflections
from lexcli.types import LABELS, PARTS_OF_SPEECH, LabelledPair, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.normalization import normalize_form

_RANK_DECAY = 0.8  # encodes a rank as a weight; the ranker learns what a rank is worth


@dataclass(frozen=True, kw_only=True)
class ListPair:
    """The antonyms and synonyms that one source gives for one word, with weights up to 1."""

    word: str
    source: ListSource
    sense: int = -1
    antonyms: Mapping[str, float]
    synonyms: Mapping[str, float]


def weigh_by_rank(words: Iterable[str]) -> dict[str, float]:
    """Return the distinct normalized `words`, with weights that fall from 1."""
    return {
        word: _RANK_DECAY**rank
        for rank, word in enumerate(dict.fromkeys(map(normalize_form, words)))
    }


def list_modern_senses() -> dict[str, SenseId]:
    """Return the number that each modern sense has in a new index, by its id."""
    return number_modern_senses(sense.id for sense in load_modern_senses())


def get_sense_lemma(sense: SenseId) -> str:
    """Return the lemma of a WordNet sense, or of one of `list_modern_senses`."""
    modern_index = sense - len(load_wordnet().sense_entries)
    if modern_index >= 0:
        return load_modern_senses()[modern_index].lemma
    return load_wordnet().get_sense_lemma(sense)


def _read_sense_lists() -> Iterator[ListPair]:
    modern_senses = list_modern_senses()
    for key, antonyms, synonyms in chain(read_sense_lists(), read_modern_lists()):
        sense = modern_senses.get(key) or load_wordnet().find_sense(key)
        assert sense is not None or ":" not in key, key
        yield ListPair(
            word=key if sense is None else get_sense_lemma(sense),
            source=ListSource.SENSE_LISTS,
            sense=-1 if sense is None else sense,
            antonyms=weigh_by_rank(antonyms),
            synonyms=weigh_by_rank(synonyms),
        )


def _group_pairs(pairs: Iterable[LabelledPair], source: ListSource) -> Iterator[ListPair]:
    lists: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for word, other, label in pairs:
        lists[normalize_form(word)][label].append(other)
    for word, by_label in lists.items():
        antonyms, synonyms = (weigh_by_rank(by_label[label]) for label in LABELS[:2])
        if source == ListSource.DICTIONARIES:  # their order is not a ranking
            antonyms = dict.fromkeys(sorted(antonyms), 1.0)
            synonyms = dict.fromkeys(sorted(synonyms), 1.0)
        yield ListPair(word=word, source=source, antonyms=antonyms, synonyms=synonyms)


def _read_dictionary_pairs() -> Iterator[LabelledPair]:
    yield from read_fernald()
    for word, *lists in read_fallows():
        for label, others in zip(LABELS, lists, strict=False):
            yield from (LabelledPair(word, other, label) for other in others)


def compile_index(occurrence_lists: Sequence[ListPair], path: Path) -> list[int]:
    """Write the index.

    Args:
        occurrence_lists: The lists of words in context. Each must have a sense.
        path: The file to write.

    Returns:
        The id of the synonym list of each of `occurrence_lists`.
    """
    synthetic_lists = [
        *_read_sense_lists(),
        *_group_pairs(read_synthetic_pairs(), ListSource.WORD_LISTS),
    ]
    synthetic_words = {
        word for pair in synthetic_lists for word in (pair.word, *pair.antonyms, *pair.synonyms)
    }
    modern_senses = load_modern_senses()
    synthetic_words.update(sense.lemma for sense in modern_senses)
    for pair in occurrence_lists:
        if pair.source == ListSource.FITTING:
            synthetic_words.update(pair.synonyms)
    extra_words = sorted(synthetic_words.difference(load_wordnet().lemmas))
    word_ids = {word: index for index, word in enumerate(load_wordnet().lemmas + extra_words)}
    dictionary_lists = _group_pairs(_read_dictionary_pairs(), ListSource.DICTIONARIES)
    pairs = [*occurrence_lists, *synthetic_lists, *dictionary_lists]
    order = [index for index, pair in enumerate(pairs) if pair.word in word_ids]
    order.sort(key=lambda index: word_ids[pairs[index].word])
    pairs = [pairs[index] for index in order]
    lists = [
        [(word_ids[word], weight) for word, weight in weights.items() if word in word_ids]
        for pair in pairs
        for weights in (pair.antonyms, pair.synonyms)
    ]
    items, weights = np.array([item for word_list in lists for item in word_list]).T
    counts = read_subtitle_counts()
    log_counts = np.log1p([counts.get(word, 0) for word in word_ids])
    modern_entries = [
        word_ids[sense.lemma] * len(PARTS_OF_SPEECH) + PARTS_OF_SPEECH.index(sense.pos)
        for sense in modern_senses
    ]
    sense_entries = load_wordnet().sense_entries
    sense_counts = np.array([get_smoothed_count(SenseId(s)) for s in range(len(sense_entries))])
    entry_counts = np.bincount(sense_entries, sense_counts, len(word_ids) * len(PARTS_OF_SPEECH))
    arrays = {
        "extra_words": pack_strings(extra_words),
        "modern_senses": pack_strings(f"{sense.id}\t{sense.gloss}" for sense in modern_senses),
        "modern_entries": np.array(modern_entries, np.int32),
        "frequencies": np.rint(log_counts * FREQUENCY_SCALE).astype(np.uint8),
        "entry_counts": entry_counts.astype(np.float16),
        "sense_fractions": (sense_counts / entry_counts[sense_entries]).astype(np.float16),
        "list_words": np.array([word_ids[pair.word] for pair in pairs], np.int32).repeat(2),
        "list_sources": np.array([pair.source for pair in pairs], np.int8).repeat(2),
        "list_senses": np.array([pair.sense for pair in pairs], np.int32).repeat(2),
        "list_sizes": np.array([len(word_list) for word_list in lists], np.uint16),
        "items": items.astype(np.int32),
        "item_weights": np.ceil(weights * MAX_WEIGHT).astype(np.uint8),
        "inflections": pack_strings(compile_inflections(counts)),
    }
    save_arrays(path, arrays)
    list_ids = {pair_index: 2 * rank + 1 for rank, pair_index in enumerate(order)}
    return [list_ids[index] for index in range(len(occurrence_lists))]
