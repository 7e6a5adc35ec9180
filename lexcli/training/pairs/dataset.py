"""The datasets of a network over word vectors: pairs as indices into an embedding table."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lexcli.datasets.dependency_paths import count_corpus_paths
from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.datasets.relations import list_relation_words, sample_wordnet_pairs
from lexcli.errors import InputError
from lexcli.nn.devices import choose_device
from lexcli.pairs.scorers import swap_negated_logits
from lexcli.pairs.vocabulary import Vocabulary, VocabularyMatch, average_rows, differ_by_prefix
from lexcli.storage.arrays import Array, quantize_rows
from lexcli.training.pairs.counter_fitting import counter_fit_vectors
from lexcli.training.pairs.distillation import create_distillation_pairs
from lexcli.training.pairs.embeddings import normalize_vectors, open_vectors, select_vocabulary
from lexcli.training.pairs.recipe import WORDNET, PairRecipe
from lexcli.training.pairs.splits import Splits
from lexcli.types import LABELS, Label, LabelledPair
from lexcli.wordnet.normalization import normalize_form


@dataclass(frozen=True, kw_only=True)
class PairExamples:
    """The pairs whose words both have vectors. Each tensor has a row for each example.

    Attributes:
        vector_indices: The two words' indices in `PairDatasets.vectors`.
        prefix_feature: 1 if the words differ by a negating prefix, as a column.
        labels: Indices in `LABELS`, with antonym and synonym swapped where `is_negated`.
        is_negated: Whether exactly one word was matched by removing a negating prefix.
        pair_indices: The indices in the list of all pairs, out-of-vocabulary ones included.
        soft_labels: A teacher's probabilities, or else one-hot `labels`.
    """

    vector_indices: Tensor
    prefix_feature: Tensor
    labels: Tensor
    is_negated: Tensor
    pair_indices: Tensor
    soft_labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, indices: Tensor) -> PairExamples:
        return PairExamples(**{name: column[indices] for name, column in vars(self).items()})

    def __add__(self, other: PairExamples) -> PairExamples:
        columns = vars(self).items()
        return PairExamples(**{name: torch.cat([c, vars(other)[name]]) for name, c in columns})


class PairDatasets:
    """The vocabulary, input vectors and encoded examples of a recipe.

    Attributes:
        words: The vocabulary of the saved model.
        quantized_table: The int8 vector and the scale of each of `words`.
        first_source_size: The number of leading columns that come from the first `--vectors`.
        vectors: The input vector of each distinct word in the examples.
        table_rows: For each of `vectors`, the index of its first part in `words`.
        path_counts: The dependency paths of `--corpus`, by pair of table rows.

    Raises:
        InputError: No training pair or no dev pair is in the vocabulary.
    """

    def __init__(self, recipe: PairRecipe) -> None:
        device = choose_device(recipe.device)
        splits = Splits(recipe)
        self.splits = splits
        self.uses_wordnet = WORDNET in recipe.train
        sources = [open_vectors(source, device) for source in recipe.vectors]
        self.words = select_vocabulary(
            sources,
            self._list_required_words(),
            recipe.vocabulary_size,
            prefer_wordnet=self.uses_wordnet,
        )
        if self.uses_wordnet:
            splits.add_sampled_pairs(self._load_source(recipe, WORDNET))
        tables = [normalize_vectors(source, self.words) for source in sources]
        self.first_source_size = tables[0].shape[1]
        vectors = np.hstack(tables)
        if recipe.counter_fitting_data:
            vectors = counter_fit_vectors(vectors, self.words, self._load_constraints(recipe))
        self.quantized_table = quantize_rows(vectors)

        self._vocabulary = Vocabulary(self.words, saw_wordnet=self.uses_wordnet)
        self._vector_indices: dict[VocabularyMatch, int] = {}
        self.train_examples = self._encode_pairs(splits.train)
        self.dev_examples = self._encode_pairs(splits.dev)
        self.test_examples = {
            source: self._encode_pairs(pairs) for source, pairs in splits.test_sets.items()
        }
        if not self.train_examples or not self.dev_examples:
            raise InputError("no training pair, or no dev pair, has a vector for both its words")
        if skipped_count := len(splits.train) - len(self.train_examples):
            logging.getLogger("lexcli").info(
                "%d of %d training pairs have a word with no vector",
                skipped_count,
                len(splits.train),
            )
        if recipe.teacher:
            pairs, probabilities = create_distillation_pairs(
                recipe, splits, self.words, vectors, sources[0].words
            )
            self.train_examples += self._encode_pairs(pairs, probabilities)
        row_groups = [match.rows for match in self._vector_indices]
        self.vectors = torch.as_tensor(
            average_rows(*self.quantized_table, row_groups), device=device
        )
        self.table_rows = torch.tensor([rows[0] for rows in row_groups], device=device)
        word_rows = {self.words[row]: row for row in self.table_rows.tolist()}
        self.path_counts = count_corpus_paths(recipe.corpus, word_rows) if recipe.corpus else {}

    def _list_required_words(self) -> list[str]:
        pairs = self.splits.train
        # A model trained on WordNet is for general use, so held-out words get no priority.
        if not self.uses_wordnet:
            pairs = pairs + self.splits.dev + self.splits.test
        words = [normalize_form(word) for pair in pairs for word in pair[:2]]
        return [*words, *list_relation_words()] if self.uses_wordnet else words

    def _load_source(self, recipe: PairRecipe, source: str) -> list[LabelledPair]:
        if source == WORDNET:
            return sample_wordnet_pairs(self.words, recipe.wordnet_sample_count, seed=0)
        return load_pairs(source, recipe.read_options)

    def _load_constraints(self, recipe: PairRecipe) -> list[LabelledPair]:
        sources = recipe.counter_fitting_data
        pairs = [pair for source in sources for pair in self._load_source(recipe, source)]
        return pairs if recipe.allow_leakage else self.splits.drop_held_out(pairs)

    def get_row_pairs(self, examples: PairExamples) -> list[tuple[int, int]]:
        """Return the two table rows of each example, the lower first."""
        return list(map(tuple, self.table_rows[examples.vector_indices].tolist()))

    def _encode_pairs(
        self, pairs: Sequence[LabelledPair], probabilities: Array | None = None
    ) -> PairExamples:
        rows = []
        for pair_index, pair in enumerate(pairs):
            match1 = self._vocabulary.match_word(pair.word1)
            match2 = self._vocabulary.match_word(pair.word2)
            if not (match1 and match2):
                continue
            is_negated = match1.is_negated != match2.is_negated
            label = LABELS.index(pair.label)
            if is_negated and pair.label != Label.NEITHER:
                label = 1 - label
            vector_indices = [
                self._vector_indices.setdefault(match, len(self._vector_indices))
                for match in sorted([match1, match2])
            ]
            has_prefix = differ_by_prefix(match1.spelling, match2.spelling)
            rows.append((*vector_indices, has_prefix, label, is_negated, pair_index))
        table = np.array(rows, np.int64).reshape(-1, 6)
        labels, negations, pair_indices = table[:, 3:].T
        if probabilities is None:
            probabilities = np.eye(len(LABELS))[labels, : len(self.splits.labels)]
        else:
            probabilities = swap_negated_logits(probabilities[pair_indices], negations > 0)
        return PairExamples(
            vector_indices=torch.tensor(table[:, :2]),
            prefix_feature=torch.tensor(table[:, 2:3]).float(),
            labels=torch.tensor(labels),
            is_negated=torch.tensor(negations > 0),
            pair_indices=torch.tensor(pair_indices),
            soft_labels=torch.Tensor(probabilities),
        )
