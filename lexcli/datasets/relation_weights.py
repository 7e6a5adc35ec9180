"""Sampling weights of the word pairs that WordNet's relations connect.

A pair's weight is that of its kind of link, times the prominence of both senses, so direct links
between frequent senses weigh most.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from lexcli.types import SenseId, SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries

# The lexicographer files of animals, artifacts, body parts, foods, locations, natural objects,
# plants and substances. Their co-hyponyms differ; those of abstract nouns are often synonyms.
_CONCRETE_LEXFILES = frozenset({5, 6, 8, 13, 15, 17, 20, 27})
_ENUMERATION_LEXFILES = frozenset({18, 23, 28})  # people, quantities, times: co-hyponyms differ too
EXCLUSIVE_LEXFILES = _CONCRETE_LEXFILES | _ENUMERATION_LEXFILES
_MAX_CO_HYPONYM_COUNT = 40
_MAX_CLUSTER_SIZE = 120  # a larger cluster of similar adjectives enumerates colours or numbers
_PART_RELATIONS = ("part_meronym", "member_meronym", "substance_meronym", "in_topic_domain")

# The relation that holds between every sense of one group and every sense of another; its weight.
type _Link = tuple[str, Sequence[SenseId], Sequence[SenseId], float]


def _get_related_members(synset: SynsetId, *relations: str) -> list[SenseId]:
    wordnet = load_wordnet()
    return wordnet.get_all_members(wordnet.get_related_synsets(synset, *relations))


def _get_near_synonyms(synset: SynsetId) -> list[SenseId]:
    if load_wordnet().lexfiles[synset] in _CONCRETE_LEXFILES:
        return _get_related_members(synset, "similar_to", "verb_group")
    return _get_related_members(synset, "similar_to", "verb_group", "hyponym")


def _generate_links(
    synset: SynsetId, adverbs_by_adjective: Mapping[SenseId, list[SenseId]]
) -> Iterator[_Link]:
    wordnet = load_wordnet()

    def get_derivatives(senses: Sequence[SenseId]) -> list[SenseId]:
        derivatives = []
        for sense in senses:
            derivatives += wordnet.get_related_senses(sense, "derivation")
            derivatives += adverbs_by_adjective.get(sense, ())
        return derivatives

    members = wordnet.get_members(synset)
    derivatives = get_derivatives(members)
    similar = _get_near_synonyms(synset)
    pos = wordnet.get_pos(wordnet.get_entry(members[0]))
    is_adjective = pos == "adj"
    yield "synonym", members, members, 1.0
    yield "synonym", members, similar, {"adj": 0.6, "verb": 0.25}.get(pos, 0.12)
    yield "synonym", members, _get_related_members(synset, "also_see"), 0.5
    yield "synonym", derivatives, derivatives, 0.2
    if is_adjective and len(similar) > _MAX_CLUSTER_SIZE:
        yield "related", similar, similar, 3 / len(similar) ** 0.5
    elif is_adjective:
        yield "synonym", similar, similar, 3 / (6 + len(similar))
    for sense in members:
        for antonym in wordnet.get_related_senses(sense, "antonym"):
            antonym_synset = wordnet.get_synset(antonym)
            antonyms = wordnet.get_members(antonym_synset)
            indirect = _get_near_synonyms(antonym_synset)
            yield "antonym", [sense], [antonym], 4.0
            yield "antonym", members, antonyms, 1.5
            yield "antonym", members, indirect, 1.0 if is_adjective else 0.25
            yield "antonym", members, _get_related_members(antonym_synset, "also_see"), 1.0
            yield "antonym", derivatives, get_derivatives(antonyms), 0.6
            yield "antonym", derivatives, get_derivatives(indirect), 0.15 if is_adjective else 0.03
            size_penalty = (1 + len(similar) * len(indirect)) ** 0.35
            yield "antonym", similar, indirect, (1.0 if is_adjective else 0.15) / size_penalty
    yield "related", members, _get_related_members(synset, *_PART_RELATIONS), 1.0
    hyponyms = wordnet.get_related_synsets(synset, "hyponym")
    is_concrete = wordnet.lexfiles[synset] in _CONCRETE_LEXFILES
    if is_concrete:
        yield "related", members, wordnet.get_all_members(hyponyms), 0.3
    if wordnet.lexfiles[synset] in EXCLUSIVE_LEXFILES:
        co_hyponyms = map(wordnet.get_members, hyponyms[:_MAX_CO_HYPONYM_COUNT])
        for senses1, senses2 in combinations(co_hyponyms, 2):
            yield "related", senses1, senses2, (2 if is_concrete else 1) / len(hyponyms) ** 0.5


def _generate_gloss_pairs(
    synset: SynsetId, vocabulary: Collection[str]
) -> Iterator[tuple[str, str]]:
    """Pair a synset's first lemma with the words of its gloss that are unlikely to be synonyms."""
    wordnet = load_wordnet()
    lemma = wordnet.get_synset_words(synset)[0].lower()
    if lemma not in vocabulary:
        return
    pos = wordnet.get_pos(wordnet.get_entry(wordnet.get_members(synset)[0]))
    is_concrete = wordnet.lexfiles[synset] in _CONCRETE_LEXFILES
    gloss = " ".join([wordnet.get_definition(synset), *wordnet.get_examples(synset)])
    for word in re.findall(r"\b[a-z]{4,}\b", gloss):
        if word in vocabulary and word[:4] != lemma[:4]:
            pos_labels = set(map(wordnet.get_pos, find_entries(word)))
            if pos_labels and (is_concrete or pos not in pos_labels):
                yield lemma, word


def compute_prominence() -> list[float]:
    """Return each sense's relative frequency within its lemma, damped and scaled by the lemma's."""
    wordnet = load_wordnet()
    ranks = np.arange(len(wordnet.sense_entries)) - wordnet.entry_starts[wordnet.sense_entries]
    smoothed_counts = wordnet.sense_counts + 1 / (1 + ranks)
    lemma_ids = wordnet.get_lemma_id(wordnet.sense_entries)
    lemma_counts = np.bincount(lemma_ids, smoothed_counts)[lemma_ids]
    return list((smoothed_counts / lemma_counts) ** 0.5 * lemma_counts**0.2)


def compute_pair_weights(vocabulary: Collection[str]) -> dict[str, dict[tuple[str, str], float]]:
    """Return the weight of each sorted pair of `vocabulary`, under exactly one relation.

    The relations are `antonym`, `synonym` and `related`.
    """
    wordnet = load_wordnet()
    prominence = compute_prominence()
    sense_lemmas = list(map(wordnet.get_lemma, wordnet.sense_entries.tolist()))
    sense_pos = list(map(wordnet.get_pos, wordnet.sense_entries.tolist()))
    adverbs_by_adjective = defaultdict(list)
    for sense in map(SenseId, range(len(sense_pos))):
        if sense_pos[sense] == "adv":
            for adjective in wordnet.get_related_senses(sense, "pertainym"):
                adverbs_by_adjective[adjective].append(sense)
    weights: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)

    def add_pair(relation: str, word1: str, word2: str, weight: float) -> None:
        pair = (word1, word2) if word1 < word2 else (word2, word1)
        if word1 != word2 and weight > weights[relation].get(pair, 0):
            weights[relation][pair] = weight

    for synset in map(SynsetId, range(len(wordnet.lexfiles))):
        for relation, *sides, link_weight in _generate_links(synset, adverbs_by_adjective):
            known_sides = ([s for s in side if sense_lemmas[s] in vocabulary] for side in sides)
            for sense1, sense2 in product(*known_sides):
                if sense_pos[sense1] == sense_pos[sense2]:
                    weight = link_weight * prominence[sense1] * prominence[sense2]
                    add_pair(relation, sense_lemmas[sense1], sense_lemmas[sense2], weight)
        for lemma, word in _generate_gloss_pairs(synset, vocabulary):
            add_pair("related", lemma, word, 0.25 * prominence[wordnet.get_members(synset)[0]])
    antonyms = weights["antonym"]
    synonyms = weights["synonym"]
    for pair in antonyms.keys() & synonyms.keys():
        weaker = antonyms if antonyms[pair] < synonyms[pair] else synonyms
        del weaker[pair]
    for pair in antonyms | synonyms:
        weights["related"].pop(pair, None)
    return weights
