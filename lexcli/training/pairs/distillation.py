"""Knowledge distillation: hard unlabelled pairs, and a teacher model's probabilities for them.

Nearest neighbours are hard because synonyms, antonyms and merely related words all have similar
vectors. Two-hop pairs are hard because the relations are not reliably transitive.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from lexcli.datasets.relations import find_most_frequent_lemma
from lexcli.evaluation.pairs import predict_probabilities
from lexcli.pairs.model import PairModel
from lexcli.pairs.scorers import CrossScorer
from lexcli.storage.array_cache import load_or_compute
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import open_model
from lexcli.training.identity import identify_model
from lexcli.training.pairs.recipe import ARCHITECTURES, PairRecipe
from lexcli.training.pairs.splits import Splits
from lexcli.types import LABELS, Label, LabelledPair
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_pair

_LABELS_VERSION = 1  # increase when a model gives other probabilities for the same pair
_DEFAULT_PAIR_COUNT = 50_000
_MAX_LEMMA_COUNT = 30_000  # the most frequent lemmas, among which neighbours are searched
_NEIGHBOUR_COUNT = 24
_SEARCH_BATCH_SIZE = 1024


def sample_neighbour_pairs(
    words: Sequence[str],
    vectors: Array,
    words_by_frequency: Sequence[str],
    pair_count: int,
    excluded_pairs: Collection[tuple[str, str]],
) -> list[tuple[str, str]]:
    """Sample nearest neighbours, with higher weights for frequent and for similar words.

    Args:
        words: The vocabulary.
        vectors: A row for each of `words`.
        words_by_frequency: The most frequent first; if empty, the order of `words` is used.
        pair_count: The maximum number of pairs.
        excluded_pairs: Normalized pairs that must not be returned.
    """
    rows = {word: row for row, word in enumerate(words)}
    candidates = (
        word
        for word in words_by_frequency or words
        if word in rows and len(word) > 2 and word.isalpha() and find_entries(word)
    )
    lemmas = [w for w in candidates if find_most_frequent_lemma(w) == w][:_MAX_LEMMA_COUNT]
    table = vectors[[rows[lemma] for lemma in lemmas]]
    table -= table.mean(0)
    table /= np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9)
    weights: dict[tuple[str, str], float] = {}
    for start in range(0, len(lemmas), _SEARCH_BATCH_SIZE):
        for index, cosines in enumerate(table[start : start + _SEARCH_BATCH_SIZE] @ table.T, start):
            partition = np.argpartition(-cosines, min(_NEIGHBOUR_COUNT, len(lemmas) - 1))
            nearest = partition[:_NEIGHBOUR_COUNT]
            for rank, neighbour in enumerate(nearest[np.argsort(-cosines[nearest])].tolist()):
                word1, word2 = sorted((lemmas[index], lemmas[neighbour]))
                if word1[:4] != word2[:4] and (word1, word2) not in excluded_pairs:
                    weights[word1, word2] = 1 / ((rank + 3) * (max(index, neighbour) + 2000))
    # Weighted sampling without replacement (Efraimidis and Spirakis 2006).
    sort_keys = np.random.default_rng(0).exponential(size=len(weights)) / list(weights.values())
    pairs = list(weights)
    return [pairs[index] for index in sort_keys.argsort()[:pair_count]]


def sample_two_hop_pairs(
    labelled_pairs: Sequence[LabelledPair],
    pair_count: int,
    excluded_pairs: Collection[tuple[str, str]],
) -> list[tuple[str, str]]:
    """Sample up to `pair_count` pairs that are two antonym or synonym edges apart."""
    neighbours = defaultdict(list)
    for pair in labelled_pairs:
        word1, word2 = normalize_pair(pair)
        if pair.label != Label.NEITHER:
            neighbours[word1].append(word2)
            neighbours[word2].append(word1)
    words = list(neighbours)
    if not words:
        return []
    pairs = []
    for uniform_samples in np.random.default_rng(0).random((3 * pair_count, 3)).tolist():
        walk = []
        candidates = words
        for sample in uniform_samples:
            walk.append(candidates[int(sample * len(candidates))])
            candidates = neighbours[walk[-1]]
        word1, word2 = normalize_pair((walk[0], walk[-1]))
        if word1 != word2 and (word1, word2) not in excluded_pairs:
            pairs.append((word1, word2))
    return list(dict.fromkeys(pairs))[:pair_count]


def compute_teacher_probabilities(teacher_name: str, pairs: Sequence[tuple[str, str]]) -> Array:
    """Return a model's unblended probabilities, with zeros for unknown words. Cached on disk."""
    directory = open_model("pairs", teacher_name)

    def compute_probabilities() -> Array:
        uses_vectors = ARCHITECTURES[directory.manifest.arch].uses_vectors
        teacher = PairModel(directory, None if uses_vectors else CrossScorer(directory))
        return predict_probabilities(teacher, pairs)

    cache_key = [_LABELS_VERSION, identify_model(directory), list(pairs)]
    return load_or_compute("labels", cache_key, compute_probabilities)


def create_distillation_pairs(
    recipe: PairRecipe,
    splits: Splits,
    words: Sequence[str],
    vectors: Array,
    words_by_frequency: Sequence[str],
) -> tuple[list[LabelledPair], Array]:
    """Return hard pairs with the labels of `recipe.teacher`, and its probabilities for them.

    Pairs for which most of the probability is outside `splits.labels` are dropped.
    """
    assert recipe.teacher
    pair_count = recipe.distillation_pair_count or _DEFAULT_PAIR_COUNT
    pairs = sample_neighbour_pairs(
        words, vectors, words_by_frequency, pair_count // 2, splits.seen_pairs
    )
    pairs += sample_two_hop_pairs(
        splits.train, pair_count - len(pairs), splits.seen_pairs.union(pairs)
    )
    unlabelled_pairs = [LabelledPair(*pair, Label.NEITHER) for pair in pairs]
    pairs = [pair[:2] for pair in splits.filter_sampled_pairs(unlabelled_pairs)]
    probabilities = compute_teacher_probabilities(recipe.teacher, pairs)[:, : len(splits.labels)]
    indices = np.flatnonzero(probabilities.sum(1) > 0.5)
    probabilities = probabilities[indices] / probabilities[indices].sum(1, keepdims=True)
    predictions = zip(indices.tolist(), probabilities.argmax(1).tolist(), strict=True)
    return [LabelledPair(*pairs[i], LABELS[label]) for i, label in predictions], probabilities
