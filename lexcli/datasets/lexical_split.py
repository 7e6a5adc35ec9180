"""Lexical splitting: partitioning pairs so that no word occurs in two splits.

Words are the nodes of a graph and pairs are its edges. A local search moves Louvain communities
between splits, from the coarsest level down to single words, while that lowers the cost: the number
of dropped pairs plus the weighted deviation from the requested split sizes.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

import networkx

from lexcli.types import LabelledPair
from lexcli.wordnet.normalization import normalize_pair

_IMBALANCE_WEIGHT = 0.6  # the cost of one pair of deviation; a dropped pair costs 1
_SIZE_TOLERANCE = 0.03  # the relative deviation from a target count that costs nothing
_MAX_SWEEP_COUNT = 6  # per community level
_CYCLE_COUNT = 3
_RESTART_COUNT = 3
_SINGLE_START_PAIR_COUNT = 50_000  # inputs of this size or more are not restarted


class LexicalSplit(NamedTuple):
    """The pairs of each split, and the dropped pairs with the reason for each."""

    parts: list[list[LabelledPair]]
    dropped: list[tuple[LabelledPair, str]]


class _Partition:
    """An assignment of words to splits. Initially every word is in the first split."""

    def __init__(self, edges: Mapping[tuple[str, str], str], weights: Sequence[float]) -> None:
        self._edges = edges
        self._fractions = [weight / sum(weights) for weight in weights]
        self._neighbours: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for (word1, word2), label in edges.items():
            self._neighbours[word1].append((word2, label))
            self._neighbours[word2].append((word1, label))
        self._label_counts = Counter(edges.values())
        self.split_by_word = dict.fromkeys(self._neighbours, 0)
        # The number of retained pairs, by split and label.
        self.pair_counts = Counter((0, label) for label in edges.values())

    def compute_cost(self, pair_counts: Counter[tuple[int, str]]) -> float:
        retained_fraction = pair_counts.total() / max(1, len(self._edges))
        imbalance = 0.0
        for split, fraction in enumerate(self._fractions):
            for label, label_count in self._label_counts.items():
                target = fraction * retained_fraction * label_count
                tolerance = _SIZE_TOLERANCE * target * (1 - fraction)
                deviation = abs(pair_counts[split, label] - target) - tolerance
                imbalance += max(0, deviation) * (1.5 - fraction)  # small splits weigh more
        return _IMBALANCE_WEIGHT * imbalance - pair_counts.total()

    def _move_words(self, words: Collection[str]) -> bool:
        """Move `words` from their common split to the cheapest one. Return whether they moved."""
        current_split = self.split_by_word[next(iter(words))]
        internal_counts: Counter[str] = Counter()
        external_counts: Counter[tuple[int, str]] = Counter()
        for word in words:
            for neighbour, label in self._neighbours[word]:
                if neighbour not in words:
                    external_counts[self.split_by_word[neighbour], label] += 1
                elif word <= neighbour:
                    internal_counts[label] += 1
        is_interior = all(split == current_split for split, _ in external_counts)
        if len(words) == 1 and is_interior and not internal_counts:
            return False
        moves = []
        for split in range(len(self._fractions)):
            counts = self.pair_counts.copy()
            for label in self._label_counts:
                internal_count = internal_counts[label]
                counts[current_split, label] -= (
                    internal_count + external_counts[current_split, label]
                )
                counts[split, label] += internal_count + external_counts[split, label]
            tie_breaker = 1e-9 if split == current_split else 0
            moves.append((self.compute_cost(counts) - tie_breaker, split, counts))
        _, best_split, self.pair_counts = min(moves)
        self.split_by_word.update(dict.fromkeys(words, best_split))
        return best_split != current_split

    def minimize_cost(self, rng: random.Random) -> Self:
        """Run the local search. Communities use retained pairs only, so none spans two splits."""
        words = list(self.split_by_word)
        # Sets of integers iterate in a reproducible order, unlike sets of strings.
        word_ids = {word: index for index, word in enumerate(words)}
        for _ in range(_CYCLE_COUNT if words else 0):
            graph = networkx.Graph(
                [
                    (word_ids[word1], word_ids[word2])
                    for word1, word2 in self._edges
                    if self.split_by_word[word1] == self.split_by_word[word2]
                ]
            )
            singletons = [{word_id} for word_id in word_ids.values()]
            levels = [singletons, *networkx.community.louvain_partitions(graph, seed=rng)]
            for level in reversed(levels):
                communities = [{words[word_id] for word_id in community} for community in level]
                for _ in range(_MAX_SWEEP_COUNT):
                    rng.shuffle(communities)
                    move_count = sum(map(self._move_words, communities))
                    if not move_count:
                        break
        return self


def split_lexically(
    pairs: Sequence[LabelledPair], weights: Sequence[float], seed: int
) -> LexicalSplit:
    """Partition `pairs` into splits with disjoint vocabularies, dropping as few as possible.

    Args:
        pairs: The pairs. Duplicates and pairs with conflicting labels are dropped.
        weights: The relative size of each split.
        seed: The random seed.
    """
    labels_by_pair = defaultdict(set)
    for pair in pairs:
        labels_by_pair[normalize_pair(pair)].add(pair.label)
    edges = {words: min(labels) for words, labels in labels_by_pair.items() if len(labels) == 1}
    rng = random.Random(seed)
    start_count = _RESTART_COUNT if len(edges) < _SINGLE_START_PAIR_COUNT else 1
    partitions = (_Partition(edges, weights).minimize_cost(rng) for _ in range(start_count))
    split_by_word = min(partitions, key=lambda p: p.compute_cost(p.pair_counts)).split_by_word
    result = LexicalSplit([[] for _ in weights], [])
    seen_pairs = set()
    for pair in pairs:
        words = normalize_pair(pair)
        if words not in edges:
            result.dropped.append((pair, "conflicting labels"))
        elif words in seen_pairs:
            result.dropped.append((pair, "repeated"))
        elif split_by_word[words[0]] != split_by_word[words[1]]:
            result.dropped.append((pair, "words in two splits"))
        else:
            result.parts[split_by_word[words[0]]].append(pair)
        seen_pairs.add(words)
    return result
