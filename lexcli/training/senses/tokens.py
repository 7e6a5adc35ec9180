"""The tokens of a corpus's words for one encoder, and their layout in a padded batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.arrays import Array
from lexcli.training.senses.corpus import compute_starts, expand_ranges
from lexcli.types import LOWER


@dataclass(frozen=True, kw_only=True)
class TokenLayout:
    """Sequences of words as an encoder's input.

    Attributes:
        token_ids: [sequence, token], padded on the right.
        cases: [sequence, token].
        token_mask: [sequence, token]; 1 for a token and 0 for padding.
        word_token_indices: The tokens of all words, as indices into the flattened matrices.
        word_token_counts: The token count of each word.
    """

    token_ids: Array
    cases: Array
    token_mask: Array
    word_token_indices: Array
    word_token_counts: Array


class TokenTable:
    """The token ids and the letter case of each spelling in `vocabulary`, by its index."""

    def __init__(self, vocabulary: Sequence[str], tokenizer: Tokenizer) -> None:
        window_tokenizer = WindowTokenizer(tokenizer)
        words = [*map(window_tokenizer.get_word, vocabulary)]
        self.token_counts = np.array([len(word.token_ids) for word in words], np.int16)
        self._token_starts = compute_starts(self.token_counts)
        self._token_ids = np.fromiter(chain.from_iterable(w.token_ids for w in words), np.int64)
        self.cases = np.array([word.case for word in words], np.int64)
        self._prefix_ids = window_tokenizer.prefix_ids
        self._suffix_ids = window_tokenizer.suffix_ids
        self.special_token_count = len(self._prefix_ids) + len(self._suffix_ids)

    def get_token_ids(self, spellings: Array) -> Array:
        """Return the concatenated token ids of `spellings`."""
        indices = expand_ranges(self._token_starts[spellings], self.token_counts[spellings])
        token_ids: Array = self._token_ids[indices]
        return token_ids

    def create_layout(self, spellings: Array, word_counts: Array) -> TokenLayout:
        """Return the batch in which sequence `i` has the next `word_counts[i]` of `spellings`."""
        token_counts = self.token_counts[spellings].astype(np.int64)
        lengths = np.add.reduceat(token_counts, compute_starts(word_counts))
        width = lengths.max() + self.special_token_count
        token_ids = np.zeros((len(lengths), width), np.int64)
        cases = np.full_like(token_ids, LOWER)
        first_indices = np.arange(len(lengths)) * width + len(self._prefix_ids)
        indices = expand_ranges(first_indices, lengths)
        token_ids[:, : len(self._prefix_ids)] = self._prefix_ids
        token_ids.ravel()[indices] = self.get_token_ids(spellings)
        for offset, token_id in enumerate(self._suffix_ids):
            token_ids.ravel()[first_indices + lengths + offset] = token_id
        cases.ravel()[indices] = np.repeat(self.cases[spellings], token_counts)
        token_mask = np.arange(width) < lengths[:, None] + self.special_token_count
        return TokenLayout(
            token_ids=token_ids,
            cases=cases,
            token_mask=token_mask.astype(np.int64),
            word_token_indices=indices,
            word_token_counts=token_counts,
        )
