"""Scorers: the networks that map pairs of words to label probabilities."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from operator import gt
from typing import NamedTuple, Protocol

import numpy as np

from lexcli.pairs.vocabulary import (
    WORDS_FILE,
    Vocabulary,
    VocabularyMatch,
    average_rows,
    differ_by_prefix,
    generate_stems,
)
from lexcli.runtime.batching import bucket_by_length, softmax
from lexcli.runtime.session import OnnxSession, resolve_onnx_path
from lexcli.storage.arrays import Array, ArrayFile, encode_pairs, unpack_strings
from lexcli.storage.model_directory import TOKENIZER_FILE, ModelDirectory
from lexcli.storage.word_table import WordTable
from lexcli.wordnet.forms import find_normalized_words
from lexcli.wordnet.morphology import find_entries, suggest_spellings
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_MIN_BULK_LOOKUP_SIZE = 64  # words; a bulk lookup has the fixed cost of this many single ones
MAX_PAIR_TOKEN_COUNT = 32  # a cross-encoder truncates longer inputs
_ONNX_BATCH_SIZE = 1008  # pairs; the fastest of 64 to 2,032 for the default model


class PairScorer(Protocol):
    """The interface between `PairModel` and a network.

    Attributes:
        labels: The label of each output column, beginning with antonym and synonym.
        batch_size: The number of pairs per call of `score_pairs`.
        chunk_size: The number of pairs to read from a stream before any result is written.
    """

    labels: list[str]
    batch_size: int
    chunk_size: int

    def match_word(self, word: str, /) -> VocabularyMatch | None:
        """Return how the scorer represents `word`, or None if it is out of vocabulary."""

    def score_pairs(self, first_words: Sequence[str], second_words: Sequence[str]) -> Array:
        """Return a row of probabilities per pair, or of zeros if a word is out of vocabulary."""


def swap_negated_logits(logits: Array, is_negated: Array) -> Array:
    """Swap the antonym and synonym logits, in place, in the rows of the mask `is_negated`."""
    logits[is_negated, :2] = logits[is_negated, 1::-1]
    return logits


class _MatchedWords(NamedTuple):
    """The vocabulary matches of a batch: all first words, followed by all second words."""

    rows: Array  # -1 for an out-of-vocabulary word
    spellings: list[str]
    is_inexact: Array  # whether the spelling may differ from that of the row
    is_negated: Array
    # The vectors of the words that match several rows, and each word's index into them or -1.
    means: tuple[Array, Array] | None = None


class VectorScorer(PairScorer):
    """A network over two word vectors and one feature: a negating prefix, or a path score."""

    batch_size = 4096
    chunk_size = 8192

    def __init__(self, directory: ModelDirectory) -> None:
        arrays = ArrayFile(directory.get_verified_path(WORDS_FILE))
        self.labels = unpack_strings(arrays["labels"])
        self._vectors = arrays["vectors"]
        self._scales = arrays["scales"]
        has_paths = "path_pairs" in arrays
        self._paths = (arrays["path_pairs"], arrays["path_scores"]) if has_paths else None
        self._session = OnnxSession(resolve_onnx_path(directory))
        self._packed_words = arrays["words"]
        self._last_bytes = self._packed_words[:-1][self._packed_words[1:] == ord("\n")]
        self._saw_wordnet = bool(arrays["saw_wordnet"])

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(unpack_strings(self._packed_words), saw_wordnet=self._saw_wordnet)

    @cached_property
    def _word_table(self) -> WordTable:
        return WordTable(self._packed_words)

    def match_word(self, word: str, /) -> VocabularyMatch | None:
        """Match `word` to rows of the embedding table."""
        return self._vocabulary.match_word(word)

    def _match_words(self, words: Sequence[str]) -> _MatchedWords:
        """Find the words of the table in bulk, and the rest one by one."""
        if len(words) >= _MIN_BULK_LOOKUP_SIZE:
            rows, spellings = find_normalized_words(self._word_table, words)
        else:
            rows = np.full(len(words), -1)
            spellings = list(words)
        is_inexact = rows < 0
        negated_indices = []
        first_rows: dict[int, int] = {}
        row_groups: dict[int, tuple[int, ...]] = {}
        for index in is_inexact.nonzero()[0].tolist():
            if match := self._vocabulary.match_word(words[index]):
                matched_rows, spellings[index], is_match_negated = match
                first_rows[index] = matched_rows[0]
                if is_match_negated:
                    negated_indices.append(index)
                if len(matched_rows) > 1:
                    row_groups[index] = matched_rows
        is_negated = np.zeros(len(spellings), bool)
        if first_rows:
            rows[list(first_rows)] = list(first_rows.values())
            is_negated[negated_indices] = True
        if not row_groups:
            return _MatchedWords(rows, spellings, is_inexact, is_negated)
        mean_indices = np.full(len(spellings), -1)
        mean_indices[list(row_groups)] = np.arange(len(row_groups))
        mean_vectors = average_rows(self._vectors, self._scales, list(row_groups.values()))
        return _MatchedWords(rows, spellings, is_inexact, is_negated, (mean_vectors, mean_indices))

    def _gather_vectors(self, words: _MatchedWords, word_indices: Array) -> Array:
        rows = words.rows[word_indices]
        scales = self._scales[rows][..., None]
        vectors: Array = np.multiply(self._vectors.take(rows, 0), scales, dtype=np.float32)
        if words.means:
            mean_vectors, mean_indices = words.means
            indices = mean_indices[word_indices]
            vectors[indices >= 0] = mean_vectors[indices[indices >= 0]]
        return vectors

    def embed_words(self, words: Sequence[str]) -> tuple[Array, Array]:
        """Return each word's vector (zero if out of vocabulary), and whether it is negated."""
        matches = self._match_words(words)
        vectors = self._gather_vectors(matches, np.arange(len(words)))
        return vectors * (matches.rows >= 0)[:, None], matches.is_negated

    def _compute_prefix_flags(self, words: _MatchedWords, pair_count: int) -> Array:
        """Return `differ_by_prefix` for each pair. Words with different last bytes cannot."""
        last_bytes = self._last_bytes[words.rows].reshape(2, -1)
        may_match = (last_bytes[0] == last_bytes[1]) | words.is_inexact.reshape(2, -1).any(0)
        indices = may_match.nonzero()[0].tolist()
        spellings = words.spellings
        flags = np.zeros(pair_count, np.float32)
        flags[indices] = [
            differ_by_prefix(spellings[i], spellings[i + pair_count]) for i in indices
        ]
        return flags

    def _compute_features(self, words: _MatchedWords, pair_count: int) -> Array:
        if self._paths is None:
            return self._compute_prefix_flags(words, pair_count)
        path_codes, path_scores = self._paths
        codes = encode_pairs(words.rows[:pair_count], words.rows[pair_count:])
        indices = path_codes.searchsorted(codes) % len(path_codes)
        features: Array = path_scores[indices, 0] * (path_codes[indices] == codes)
        return features

    def score_pairs(self, first_words: Sequence[str], second_words: Sequence[str]) -> Array:
        """Score a batch in few NumPy calls, because each call risks a costly thread switch."""
        pair_count = len(first_words)
        words = self._match_words([*first_words, *second_words])
        # Sorting each pair makes its probabilities bit-identical in both input orders.
        comparisons = map(gt, words.spellings, words.spellings[pair_count:], strict=False)
        is_swapped = np.frombuffer(bytes(comparisons), bool)
        word_indices = np.arange(pair_count) + pair_count * np.array([is_swapped, ~is_swapped])
        features = self._compute_features(words, pair_count)[:, None]
        outputs = []
        for start in range(0, pair_count, _ONNX_BATCH_SIZE):
            batch = slice(start, start + _ONNX_BATCH_SIZE)
            first, second = self._gather_vectors(words, word_indices[:, batch])
            outputs.append(self._session(first=first, second=second, feature=features[batch]))
        is_negated = words.is_negated[:pair_count] != words.is_negated[pair_count:]
        logits = swap_negated_logits(np.concatenate(outputs), is_negated)
        is_known = words.rows.reshape(2, -1).min(0) >= 0
        probabilities: Array = softmax(logits) * is_known[:, None]
        return probabilities


def format_pair_text(word1: str, word2: str) -> str:
    """Return the input text of a cross-encoder."""
    return f"{word1} and {word2}".replace("_", " ")


class CrossScorer(PairScorer):
    """A transformer cross-encoder whose logits are averaged over both orders of a pair."""

    batch_size = 32
    chunk_size = 512

    def __init__(self, directory: ModelDirectory) -> None:
        from tokenizers import Tokenizer

        arrays = ArrayFile(directory.get_verified_path(WORDS_FILE))
        self.labels = unpack_strings(arrays["labels"])
        self._training_words = frozenset(unpack_strings(arrays["words"]))
        self._session = OnnxSession(resolve_onnx_path(directory))
        self._tokenizer = Tokenizer.from_file(str(directory.get_verified_path(TOKENIZER_FILE)))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_PAIR_TOKEN_COUNT)

    def _is_known(self, form: str) -> bool:
        return form in self._training_words or bool(find_entries(form))

    def match_word(self, word: str, /) -> VocabularyMatch | None:
        """Accept words of WordNet and the training data, and their derivations and compounds."""
        form = normalize_form(word)
        if (
            self._is_known(form)
            or all(map(self._is_known, normalize_hyphens(form).split("_")))
            or any(map(self._is_known, generate_stems(form)))
        ):
            return VocabularyMatch((), form)
        return next((VocabularyMatch((), spelling) for spelling in suggest_spellings(form)), None)

    def score_pairs(self, first_words: Sequence[str], second_words: Sequence[str]) -> Array:
        """Score a batch without padding, so that no pair affects the result of another."""
        sequences = []
        is_known = np.zeros((len(first_words), 1), bool)
        for index, pair in enumerate(zip(first_words, second_words, strict=True)):
            match1, match2 = map(self.match_word, pair)
            if match1 and match2:
                is_known[index] = True
                for spellings in permutations([match1.spelling, match2.spelling]):
                    token_ids = self._tokenizer.encode(format_pair_text(*spellings)).ids
                    sequences.append((index, token_ids))
        logits = np.zeros((len(first_words), len(self.labels)))
        for bucket in bucket_by_length(sequences, lambda sequence: len(sequence[1]), math.inf):
            pair_indices, batch = map(np.array, zip(*bucket, strict=True))
            np.add.at(logits, pair_indices, self._session(ids=batch.astype(np.int64)) / 2)
        probabilities: Array = softmax(logits) * is_known
        return probabilities
