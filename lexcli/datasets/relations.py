"""Three-way training pairs, sampled from WordNet's relations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from lexcli.datasets.relation_weights import compute_pair_weights
from lexcli.types import EntryId, LabelledPair
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries

_RELATION_FRACTIONS = {"antonym": 0.27, "synonym": 0.27, "related": 0.16}
_RANDOM_FRACTION = 0.3
_MIXED_POS_PROBABILITY = 0.25  # that the words of a random pair may differ in part of speech
_INFLECTION_PROBABILITY = 0.15  # that both words of a pair are inflected


def list_relation_words() -> list[str]:
    """Return the lemmas that users are likely to query, regardless of corpus frequency."""
    wordnet = load_wordnet()
    lemmas = dict.fromkeys(
        wordnet.get_lemma(entry)
        for sense, entry in enumerate(wordnet.sense_entries.tolist())
        if wordnet.get_pos(entry) != "noun"
        or wordnet.sense_counts[sense]
        or sense in wordnet.senses_with_antonyms
    )
    return [lemma for lemma in lemmas if not any(map(str.isdigit, lemma)) and lemma.count("_") < 2]


def find_most_frequent_entry(word: str) -> EntryId:
    """Return the most frequent entry of the surface form `word`, or entry 0 if it has none."""
    return max(find_entries(word), key=load_wordnet().get_tag_count, default=EntryId(0))


def find_most_frequent_lemma(word: str) -> str:
    """Return the most frequent lemma of the surface form `word`, or `word` if it has none."""
    return load_wordnet().get_lemma(find_most_frequent_entry(word)) if find_entries(word) else word


def sample_wordnet_pairs(words: Sequence[str], size: int, seed: int) -> list[LabelledPair]:
    """Sample antonyms, synonyms, related words and random words, with replacement.

    Args:
        words: The vocabulary.
        size: The approximate number of pairs.
        seed: The random seed.
    """
    rng = np.random.default_rng(seed)
    weights = compute_pair_weights(set(words))
    pairs: list[LabelledPair] = []
    for relation, fraction in _RELATION_FRACTIONS.items():
        if candidates := sorted(weights[relation]):
            probabilities = np.array([weights[relation][pair] for pair in candidates])
            probabilities /= probabilities.sum()
            indices = rng.choice(len(candidates), int(size * fraction), p=probabilities)
            label = "neither" if relation == "related" else relation
            pairs += [LabelledPair(*candidates[index], label) for index in indices.tolist()]
    # Random pairs mostly reuse those words, and mostly within a part of speech, so that neither a
    # single word nor its part of speech predicts the label.
    pool = [word for pair in pairs for word in pair[:2]]
    pool += [words[index] for index in rng.integers(len(words), size=len(pool) // 8 + 1).tolist()]
    pos_by_word = {w: load_wordnet().get_pos(find_most_frequent_entry(w)) for w in set(pool)}
    pool_by_pos = defaultdict(list)
    for word in pool:
        pool_by_pos[pos_by_word[word]].append(word)
    for draw1, draw2, pos_draw in rng.random((int(size * _RANDOM_FRACTION), 3)).tolist():
        word1 = _select_word(pool, draw1)
        partners = pool if pos_draw < _MIXED_POS_PROBABILITY else pool_by_pos[pos_by_word[word1]]
        word2 = _select_word(partners, draw2)
        pair = min(word1, word2), max(word1, word2)
        if word1 != word2 and pair not in weights["antonym"] and pair not in weights["synonym"]:
            pairs.append(LabelledPair(*pair, "neither"))
    identity_stride = max(1, 50 * len(words) // size)
    pairs += [LabelledPair(word, word, "synonym") for word in words[::identity_stride]]
    return list(_inflect_pairs(pairs, words, rng))


def _select_word(words: Sequence[str], uniform_draw: float) -> str:
    return words[int(uniform_draw * len(words))]


def _inflect_pairs(
    pairs: Sequence[LabelledPair], words: Sequence[str], rng: np.random.Generator
) -> Iterator[LabelledPair]:
    forms_by_lemma = defaultdict(list)
    for word in words:
        if (lemma := find_most_frequent_lemma(word)) != word:
            forms_by_lemma[lemma].append(word)
    draws = rng.random((len(pairs), 3)).tolist()
    for (word1, word2, label), (inflection_draw, draw1, draw2) in zip(pairs, draws, strict=True):
        if inflection_draw < _INFLECTION_PROBABILITY:
            word1 = _select_word(forms_by_lemma.get(word1, [word1]), draw1)
            word2 = _select_word(forms_by_lemma.get(word2, [word2]), draw2)
        yield LabelledPair(word1, word2, label)
