"""The relation network's training pairs, from WordNet, two dictionaries and the synthetic data."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.datasets.relation_weights import (
    EXCLUSIVE_LEXFILES,
    compute_pair_weights,
    compute_prominence,
)
from lexcli.datasets.relations import find_most_frequent_entry, list_relation_words
from lexcli.datasets.synthetic import (
    read_hyponym_lists,
    read_sense_pairs,
    read_synthetic_pairs,
    read_synthetic_relations,
)
from lexcli.pairs.link_features import list_hypernym_levels
from lexcli.types import LabelledPair, Relation, SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.normalization import normalize_form, normalize_pair

type WordPair = tuple[str, str]
type PairWeights = dict[WordPair, float]


class _Source(NamedTuple):
    """A source's relation, its maximum number of training pairs, and how often each occurs."""

    relation: Relation
    size: int
    repeat_count: int = 1


DATA_SOURCES = ("wordnet", "fallows", "fernald", "written-pairs")  # the credits of `SOURCES`
# By descending reliability: a pair keeps the relation of the first source that has it.
SOURCES = {
    "written_antonym": _Source(Relation.ANTONYM, 8_000, 2),
    "written_synonym": _Source(Relation.SYNONYM, 8_000, 2),
    "written_hypernym": _Source(Relation.HYPERNYM, 8_000, 3),
    "written_cohyponym": _Source(Relation.COHYPONYM, 8_000, 2),
    "written_other": _Source(Relation.OTHER, 8_000, 2),
    "sense_antonym": _Source(Relation.ANTONYM, 12_000),
    "word_antonym": _Source(Relation.ANTONYM, 36_000),
    "sense_synonym": _Source(Relation.SYNONYM, 34_000),
    "word_synonym": _Source(Relation.SYNONYM, 20_000),
    "listed_hypernym": _Source(Relation.HYPERNYM, 5_000),
    "listed_cohyponym": _Source(Relation.COHYPONYM, 4_000),
    "wordnet_antonym": _Source(Relation.ANTONYM, 28_000),
    "wordnet_hypernym": _Source(Relation.HYPERNYM, 36_000),
    "wordnet_synonym": _Source(Relation.SYNONYM, 26_000),
    "dictionary_antonym": _Source(Relation.ANTONYM, 18_000),
    "dictionary_synonym": _Source(Relation.SYNONYM, 10_000),
    "wordnet_cohyponym": _Source(Relation.COHYPONYM, 10_000),
    "wordnet_part": _Source(Relation.OTHER, 2_000),
    "word_neither": _Source(Relation.OTHER, 18_000),
    "wordnet_related": _Source(Relation.OTHER, 8_000),
    "random": _Source(Relation.OTHER, 85_000),
    "shuffled_written_hypernym": _Source(Relation.OTHER, 8_000),
    "shuffled_listed_hypernym": _Source(Relation.OTHER, 4_000),
    "shuffled_wordnet_hypernym": _Source(Relation.OTHER, 14_000),
}
# Shuffled hypernym pairs keep a general word such as "animal" from predicting the relation alone.
_SHUFFLED_PREFIX = "shuffled_"
_MIN_PROMINENCE = 0.45  # excludes the rare senses of polysemous words
_MAX_COHYPONYM_COUNT = 40
_MIXED_POS_PROBABILITY = 0.2  # that the words of a random pair may differ in part of speech


def _collect_listed_pairs() -> dict[str, PairWeights]:
    weights: dict[str, PairWeights] = defaultdict(dict)
    for (word1, word2, label), rank in read_sense_pairs():
        weights[f"sense_{label}"][word1, word2] = 1 / rank
    for name, pairs in (("written", read_synthetic_relations()), ("word", read_synthetic_pairs())):
        for word1, word2, label in pairs:
            weights[f"{name}_{label}"][normalize_form(word1), normalize_form(word2)] = 1
    for word1, word2, label in load_pairs("fallows") + load_pairs("fernald"):
        weights[f"dictionary_{label}"][word1, word2] = 1
    for hypernym, hyponyms, are_exclusive in read_hyponym_lists():
        forms = list(map(normalize_form, hyponyms))
        weights["listed_hypernym"] |= dict.fromkeys(product(forms, [normalize_form(hypernym)]), 1)
        if are_exclusive:
            weights["listed_cohyponym"] |= dict.fromkeys(combinations(forms, 2), 1)
    return weights


def _collect_taxonomy_pairs(vocabulary: Collection[str]) -> dict[str, PairWeights]:
    """Return the pairs of the WordNet sources, weighted by sense frequency and by proximity."""
    wordnet = load_wordnet()
    members: dict[SynsetId, list[tuple[float, str]]] = defaultdict(list)
    senses = zip(wordnet.sense_entries.tolist(), wordnet.sense_synsets.tolist(), strict=True)
    for prominence, (entry, synset) in zip(compute_prominence(), senses, strict=True):
        if prominence > _MIN_PROMINENCE and wordnet.get_lemma(entry) in vocabulary:
            members[synset].append((prominence**2, wordnet.get_lemma(entry)))
    hypernym_weights: PairWeights = defaultdict(float)
    part_weights = {}
    hyponyms = defaultdict(list)
    for synset, words in members.items():
        for whole in wordnet.get_related_synsets(synset, "part_holonym", "substance_holonym"):
            for (weight1, word1), (weight2, word2) in product(words, members.get(whole, ())):
                part_weights[word1, word2] = weight1 * weight2
        levels = list_hypernym_levels(synset)
        for hypernym in levels[0] if levels else ():
            hyponyms[hypernym].append(max(words))
        # The two highest levels, such as "entity", would dominate the sample.
        for distance, level in enumerate(levels[:-2] if len(levels) > 4 else levels):
            general_words = [word for hypernym in level for word in members.get(hypernym, ())]
            for (weight1, word1), (weight2, word2) in product(words, general_words):
                weight = weight1 * weight2 / 2**distance
                hypernym_weights[word1, word2] = max(hypernym_weights[word1, word2], weight)
    cohyponym_weights = {}
    for hypernym, words in hyponyms.items():
        scale = (1 if wordnet.lexfiles[hypernym] in EXCLUSIVE_LEXFILES else 0.1) / len(words)
        for (weight1, word1), (weight2, word2) in combinations(words[:_MAX_COHYPONYM_COUNT], 2):
            cohyponym_weights[word1, word2] = weight1 * weight2 * scale
    return {
        "wordnet_hypernym": hypernym_weights,
        "wordnet_cohyponym": cohyponym_weights,
        "wordnet_part": part_weights,
    }


def _shuffle_pairs(pairs: Sequence[WordPair], size: int, rng: np.random.Generator) -> PairWeights:
    """Combine random first words with random second words, mostly of one part of speech."""
    wordnet = load_wordnet()
    get_pos = cache(lambda word: wordnet.get_pos(find_most_frequent_entry(word)))
    second_words = [word2 for _, word2 in pairs]
    words_by_pos = defaultdict(list)
    for word1, word2 in pairs:
        words_by_pos[get_pos(word1)].append(word2)
    shuffled_pairs: PairWeights = {}
    for draw1, draw2, pos_draw in rng.random((size, 3)).tolist():
        word, _ = pairs[int(draw1 * len(pairs))]
        is_mixed = pos_draw < _MIXED_POS_PROBABILITY
        partners = second_words if is_mixed else words_by_pos[get_pos(word)]
        shuffled_pairs[word, partners[int(draw2 * len(partners))]] = 1
    return shuffled_pairs


def collect_relation_pairs() -> dict[str, PairWeights]:
    """Return the normalized pairs, with sampling weights, of `SOURCES` except the random ones."""
    weights = _collect_listed_pairs()
    vocabulary = {word for pairs in weights.values() for pair in pairs for word in pair}
    weights |= _collect_taxonomy_pairs(vocabulary)
    for name, pairs in compute_pair_weights(vocabulary.union(list_relation_words())).items():
        weights[f"wordnet_{name}"] = pairs
    return weights


def _draw_pairs(weights: PairWeights, size: int, rng: np.random.Generator) -> list[WordPair]:
    """Return up to `size` pairs, drawn by weight without replacement."""
    pairs = list(weights)
    sort_keys = rng.exponential(size=len(pairs)) / list(weights.values())  # Efraimidis and Spirakis
    return [pairs[index] for index in sort_keys.argsort()[:size].tolist()]


def sample_relation_pairs(
    weights: Mapping[str, PairWeights], held_out_pairs: Collection[WordPair], seed: int
) -> list[LabelledPair]:
    """Return the training pairs of all `SOURCES`, labelled with values of `Relation`.

    A pair has one relation, except that a hypernym may also be listed as a synonym.

    Args:
        weights: The result of `collect_relation_pairs`.
        held_out_pairs: The normalized pairs to exclude.
        seed: The random seed.
    """
    rng = np.random.default_rng(seed)
    first_relations: dict[WordPair, Relation] = {}
    samples: dict[str, list[WordPair]] = {}
    for name, (relation, size, _) in SOURCES.items():
        if name == "random":
            all_pairs = [pair for pairs in samples.values() for pair in pairs]
            source_weights = _shuffle_pairs(all_pairs, size, rng)
        elif name.startswith(_SHUFFLED_PREFIX):
            source_weights = _shuffle_pairs(samples[name.removeprefix(_SHUFFLED_PREFIX)], size, rng)
        else:
            source_weights = weights[name]
        compatible = {relation, Relation.SYNONYM} if relation == Relation.HYPERNYM else {relation}
        candidates = {
            pair: weight
            for pair, weight in source_weights.items()
            if pair[0] != pair[1]
            and (key := normalize_pair(pair)) not in held_out_pairs
            and first_relations.setdefault(key, relation) in compatible
        }
        samples[name] = _draw_pairs(candidates, size, rng)
    return [
        LabelledPair(*pair, source.relation)
        for name, source in SOURCES.items()
        for pair in samples[name] * source.repeat_count
    ]
