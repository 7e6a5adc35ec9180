"""The training, dev and test pairs of a recipe."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.errors import InputError
from lexcli.training.pairs.recipe import WORDNET, PairRecipe
from lexcli.types import LABELS, Label, LabelledPair
from lexcli.wordnet.morphology import find_lemmas
from lexcli.wordnet.normalization import normalize_pair

logger = logging.getLogger("lexcli")


class Splits:
    """Loads the labelled pairs of a recipe.

    Attributes:
        train: The training pairs. `add_sampled_pairs` adds those from WordNet.
        dev_sets: The pairs of each dev set, by its name.
        test_sets: The pairs of each test set, by its name.
        dev: All dev pairs.
        test: All test pairs.
    """

    def __init__(self, recipe: PairRecipe) -> None:
        options = recipe.read_options
        self._is_lexically_disjoint = recipe.lexically_disjoint
        self.dev_sets = {source: load_pairs(source, options) for source in recipe.dev}
        self.test_sets = {source: load_pairs(source, options) for source in recipe.test}
        self.dev = [pair for pairs in self.dev_sets.values() for pair in pairs]
        self.test = [pair for pairs in self.test_sets.values() for pair in pairs]
        sources = [source for source in recipe.train if source != WORDNET]
        pairs = [pair for source in sources for pair in load_pairs(source, options)]
        self.train = self._drop_test_words(pairs, lambda word: [word])

    def _drop_test_words(
        self, pairs: list[LabelledPair], list_forms: Callable[[str], Iterable[str]]
    ) -> list[LabelledPair]:
        if not self._is_lexically_disjoint:
            return pairs
        test_words = {word for pair in self.test for word in normalize_pair(pair)}
        disjoint_pairs = [
            pair
            for pair in pairs
            if all(test_words.isdisjoint(list_forms(word)) for word in normalize_pair(pair))
        ]
        logger.info(
            "%d of %d training pairs contain a test word and are dropped",
            len(pairs) - len(disjoint_pairs),
            len(pairs),
        )
        return self.drop_held_out(disjoint_pairs)

    def drop_held_out(self, pairs: Sequence[LabelledPair]) -> list[LabelledPair]:
        """Return `pairs` without the dev and test pairs."""
        held_out_pairs = set(map(normalize_pair, self.dev + self.test))
        return [pair for pair in pairs if normalize_pair(pair) not in held_out_pairs]

    def filter_sampled_pairs(self, pairs: list[LabelledPair]) -> list[LabelledPair]:
        """Return the pairs, sampled from WordNet or for a teacher, that leak no held-out data."""
        # A sampled word may be an inflected form of a test word.
        return self.drop_held_out(self._drop_test_words(pairs, find_lemmas))

    def add_sampled_pairs(self, pairs: list[LabelledPair]) -> None:
        """Add `pairs` to `train`, and remove every dev and test pair from it."""
        self.train = self.drop_held_out(self.train) + self.filter_sampled_pairs(pairs)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The two or three labels of the training pairs."""
        train_labels = {pair.label for pair in self.train}
        if not train_labels >= {Label.ANTONYM, Label.SYNONYM}:
            raise InputError("the training pairs need both antonyms and synonyms")
        return tuple(map(str, LABELS[: len(train_labels)]))

    @cached_property
    def seen_pairs(self) -> set[tuple[str, str]]:
        """The normalized training pairs."""
        return set(map(normalize_pair, self.train))
