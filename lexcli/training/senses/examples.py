"""The sentences that a network trains or is evaluated on, and the sequences that they form."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.training.senses.corpus import Corpus, compute_starts, expand_ranges
from lexcli.training.senses.tokens import TokenTable

# Users also give sentences alone. This leaves about a quarter of the tokens without neighbours.
_SINGLE_SENTENCE_PROBABILITY = 0.55


class Sequences(NamedTuple):
    """Runs of words that are each one input of the encoder."""

    word_starts: Array
    word_counts: Array
    token_counts: Array  # with the special tokens

    def select_rows(self, rows: Array) -> Sequences:
        """Return the sequences that an index array or a mask selects."""
        return Sequences(*(column[rows] for column in self))

    def list_word_indices(self) -> Array:
        """Return the corpus index of each word of each sequence."""
        return expand_ranges(self.word_starts, self.word_counts)


@dataclass(frozen=True, kw_only=True)
class Examples:
    """Some sentences of a corpus, tokenized for one encoder.

    Attributes:
        corpus: Holds the sentences.
        tokens: The tokens of `corpus.vocabulary`.
        sentences: Sentence indices. A sentence that is listed twice is trained on twice an epoch.
        context_token_count: The token limit up to which a document's sentences are joined.
        teacher_outputs: In distillation, a `create_output_dtype` row for each word of `corpus`.
        target_vectors: In adaptation, the base model's vector for each target of `corpus`.
    """

    corpus: Corpus
    tokens: TokenTable
    sentences: Array
    context_token_count: int = 0
    teacher_outputs: Array | None = None
    target_vectors: Array | None = None

    def select_sentences(self, rows: Array | slice) -> Examples:
        """Return the examples of `sentences[rows]`."""
        return replace(self, sentences=self.sentences[rows])

    @cached_property
    def single_sentences(self) -> Sequences:
        """A sequence for each of `sentences`."""
        corpus = self.corpus
        word_token_counts = self.tokens.token_counts[corpus.words.spellings]
        token_counts = np.add.reduceat(word_token_counts, corpus.sentence_starts, dtype=np.int64)
        token_counts += self.tokens.special_token_count
        sequences = Sequences(corpus.sentence_starts, corpus.sentences.lengths, token_counts)
        return sequences.select_rows(self.sentences)

    def find_targets(self, sequences: Sequences) -> tuple[Array, Array]:
        """Return the corpus indices of the targets of `sequences`, and each sequence's count."""
        first_targets, counts = self.corpus.find_targets(*sequences[:2])
        return expand_ranges(first_targets, counts), counts

    def pack_sentences(self, rng: np.random.Generator | None = None) -> Sequences:
        """Return sequences of consecutive sentences. With `rng`, some sentences stay alone."""
        singles = self.single_sentences
        if not self.context_token_count or not len(self.sentences):
            return singles
        special_count = self.tokens.special_token_count
        lengths = singles.token_counts - special_count
        can_join = self.corpus.sentences.continues_document[self.sentences]
        can_join &= np.diff(self.sentences, prepend=self.sentences[0]) == 1
        limits = np.full(len(lengths), self.context_token_count)
        if rng:
            limits[rng.random(len(limits)) < _SINGLE_SENTENCE_PROBABILITY] = 0
        first_rows = []
        capacity = 0
        rows = zip(lengths.tolist(), can_join.tolist(), limits.tolist(), strict=True)
        for row, (length, is_joinable, limit) in enumerate(rows):
            if not is_joinable or length > capacity:
                first_rows.append(row)
                capacity = limit
            capacity -= length
        return Sequences(
            singles.word_starts[first_rows],
            np.add.reduceat(singles.word_counts, first_rows),
            np.add.reduceat(lengths, first_rows) + special_count,
        )

    def list_sequences(self, rng: np.random.Generator | None = None) -> Sequences:
        """Return the results of `pack_sentences` that have a target."""
        sequences = self.pack_sentences(rng)
        return sequences.select_rows(self.corpus.find_targets(*sequences[:2])[1] > 0)

    def locate_targets(self, sequences: Sequences) -> tuple[Array, Array]:
        """Return the targets of `sequences`, and each one's start among the sequences' words."""
        targets, counts = self.find_targets(sequences)
        shifts = compute_starts(sequences.word_counts) - sequences.word_starts
        return targets, self.corpus.targets.starts[targets] + np.repeat(shifts, counts)
