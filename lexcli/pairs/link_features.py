"""Features of a pair that measure how WordNet links its two words.

A word's profile assigns weights to nodes, which are synsets or lemmas, in several channels: its
own synsets, their hypernyms, the words of their definitions, and so on. Frequent senses weigh most.
The features of a pair are the dot products of every channel of one word with every channel of the
other. For example, `HYPERNYM` times `SYNSET` is positive if the second word is a direct hypernym.
"""

import math
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.types import EntryId, SenseId, SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries, find_entries_with_pos
from lexcli.wordnet.normalization import normalize_form


class _Channel(IntEnum):
    """The columns of a profile. Synsets are the nodes before `LEMMA`, and lemmas from it on."""

    SYNSET = 0
    HYPERNYM = 1
    SPECIFIC_HYPERNYM = 2  # discounted by its number of hyponyms
    SECOND_HYPERNYM = 3
    HIGHER_HYPERNYM = 4
    SIMILAR = 5
    ANTONYM = 6
    INDIRECT_ANTONYM = 7
    DERIVATION = 8
    HOLONYM = 9
    LEMMA = 10
    SYNSET_MEMBER = 11
    DEFINITION = 12
    DEFINITION_START = 13  # usually the genus term
    NEGATED_DEFINITION = 14


CHANNEL_COUNT = len(_Channel)
SYNSET_CHANNEL_COUNT = int(_Channel.LEMMA)
_LEXFILE_COUNT = 45
_MAX_SENSE_COUNT = 12  # per word, by descending frequency
_HYPERNYM_DECAY = 0.7  # per level
_NEGATIONS = frozenset("not no without lack lacking lacks absence devoid opposite fail".split())
_STOP_WORDS = frozenset(
    "are being especially etc has have having one someone something usually was who".split()
)
_DEFINITION_WORD = re.compile(r"\bno\b|[a-z]{3,}|;")
_PARENTHESES = re.compile(r"\([^)]*\)")

type _Weight = tuple[int, int, float]  # a node, a channel and a weight


class WordProfile(NamedTuple):
    """A word's neighbourhood in WordNet.

    Attributes:
        nodes: Sorted synset ids, and the bitwise complements of lemma ids.
        weights: A row per node and a column per channel.
        lexfiles: The weight of each lexicographer file, followed by the mean taxonomy depth.
    """

    nodes: Array
    weights: Array
    lexfiles: Array


def list_hypernym_levels(synset: SynsetId) -> list[list[SynsetId]]:
    """Return the hypernyms of `synset` at each distance from 1, without repetition."""
    wordnet = load_wordnet()
    levels = [[synset]]
    visited = {synset}
    while level := [
        hypernym
        for source in levels[-1]
        for hypernym in wordnet.get_related_synsets(source, "hypernym", "instance_hypernym")
        if hypernym not in visited
    ]:
        visited.update(level)
        levels.append(level)
    return levels[1:]


@lru_cache(FORM_CACHE_SIZE // 4)
def _find_antonym_synsets(synset: SynsetId) -> list[SynsetId]:
    wordnet = load_wordnet()
    return [
        wordnet.get_synset(antonym)
        for sense in wordnet.senses_with_antonyms.intersection(wordnet.get_members(synset))
        for antonym in wordnet.get_related_senses(sense, "antonym")
    ]


@lru_cache(FORM_CACHE_SIZE // 4)
def _compute_specificity(synset: SynsetId) -> float:
    return 1 / math.sqrt(1 + len(load_wordnet().get_related_synsets(synset, "hyponym")))


@lru_cache(FORM_CACHE_SIZE // 4)
def _find_definition_node(word: str) -> tuple[int, float] | None:
    """Return the node of a word of a definition, and a weight that is lower if it is frequent."""
    wordnet = load_wordnet()
    if word in _STOP_WORDS or not (entries := find_entries(word)):
        return None
    entry = max(entries, key=wordnet.get_tag_count)
    return ~wordnet.get_lemma_id(entry), 2 / math.log(8 + wordnet.get_tag_count(entry))


def _generate_definition_weights(synset: SynsetId) -> Iterator[_Weight]:
    position = 0
    is_negated = False
    definition = _PARENTHESES.sub("", load_wordnet().get_definition(synset).lower())
    for word in _DEFINITION_WORD.findall(definition):
        if word == ";":
            position = 0
            is_negated = False
        elif word in _NEGATIONS:
            is_negated = True
        elif match := _find_definition_node(word):
            node, weight = match
            if is_negated:
                yield node, _Channel.NEGATED_DEFINITION, 0.7**position
            else:
                yield node, _Channel.DEFINITION, weight
                yield node, _Channel.DEFINITION_START, 0.5**position
            position += 1


def _generate_sense_weights(sense: SenseId, levels: list[list[SynsetId]]) -> Iterator[_Weight]:
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    hypernyms = levels[0] if levels else []
    similar = wordnet.get_related_synsets(synset, "similar_to", "also_see", "verb_group")
    derivations = wordnet.get_related_senses(sense, "derivation", "pertainym")
    members = map(wordnet.get_entry, wordnet.get_members(synset))
    nodes_by_channel: dict[int, Sequence[int]] = {
        _Channel.SYNSET: [synset],
        _Channel.HYPERNYM: hypernyms,
        _Channel.SIMILAR: similar,
        _Channel.ANTONYM: _find_antonym_synsets(synset),
        _Channel.INDIRECT_ANTONYM: [
            antonym for other in hypernyms + similar for antonym in _find_antonym_synsets(other)
        ],
        _Channel.DERIVATION: list(map(wordnet.get_synset, derivations)),
        _Channel.HOLONYM: wordnet.get_related_synsets(
            synset, "part_holonym", "member_holonym", "substance_holonym", "topic_domain"
        ),
        _Channel.LEMMA: [~wordnet.get_lemma_id(wordnet.get_entry(sense))],
        _Channel.SYNSET_MEMBER: [~wordnet.get_lemma_id(entry) for entry in members],
    }
    for channel, nodes in nodes_by_channel.items():
        yield from ((node, channel, 1.0) for node in nodes)
    for hypernym in hypernyms:
        yield hypernym, _Channel.SPECIFIC_HYPERNYM, _compute_specificity(hypernym)
    for distance, level in enumerate(levels[1:]):
        channel = _Channel.HIGHER_HYPERNYM if distance else _Channel.SECOND_HYPERNYM
        yield from ((node, channel, _HYPERNYM_DECAY**distance) for node in level)
    yield from _generate_definition_weights(synset)


def _weigh_senses(entries: Sequence[EntryId]) -> list[tuple[float, SenseId]]:
    """Return the most frequent senses of `entries`, each after its smoothed relative frequency."""
    wordnet = load_wordnet()
    counts = [
        (wordnet.sense_counts.item(sense) + 1 / (1 + rank), sense)
        for entry in entries
        for rank, sense in enumerate(wordnet.get_senses(entry))
    ]
    counts = sorted(counts, reverse=True)[:_MAX_SENSE_COUNT]
    total = sum(count for count, _ in counts)
    return [(count / total, sense) for count, sense in counts]


@lru_cache(FORM_CACHE_SIZE // 2)
def build_word_profile(word: str, pos: str | None) -> WordProfile:
    """Return the profile of `word`, which has no nodes if WordNet lacks it as a `pos`."""
    wordnet = load_wordnet()
    rows = []
    lexfiles = np.zeros(_LEXFILE_COUNT + 1, np.float32)
    for frequency, sense in _weigh_senses(find_entries_with_pos(normalize_form(word), pos)):
        synset = wordnet.get_synset(sense)
        levels = list_hypernym_levels(synset)
        scale = math.sqrt(frequency)
        rows += [(n, c, scale * weight) for n, c, weight in _generate_sense_weights(sense, levels)]
        lexfiles[wordnet.lexfiles[synset]] += frequency
        lexfiles[-1] += frequency * len(levels) / 8
    table = np.array(rows).reshape(-1, 3)
    nodes, node_indices = np.unique(table[:, 0].astype(np.int32), return_inverse=True)
    weights = np.zeros((len(nodes), CHANNEL_COUNT), np.float32)
    np.maximum.at(weights, (node_indices, table[:, 1].astype(np.intp)), table[:, 2])
    return WordProfile(nodes, weights, lexfiles)


def compute_link_features(
    first_profiles: Sequence[WordProfile], second_profiles: Sequence[WordProfile]
) -> Array:
    """Return a square matrix of channel products per pair. Swapping a pair transposes it."""
    products = np.zeros((len(first_profiles), CHANNEL_COUNT, CHANNEL_COUNT), np.float32)
    for product, first, second in zip(products, first_profiles, second_profiles, strict=True):
        if len(second.nodes):
            indices = second.nodes.searchsorted(first.nodes)
            is_shared = second.nodes.take(indices, mode="clip") == first.nodes
            np.dot(first.weights[is_shared].T, second.weights[indices[is_shared]], out=product)
    features: Array = np.log1p(20 * products)
    return features
