"""Blending a cross-encoder with the default model, for models trained with `--blend`."""

import logging
from collections.abc import Sequence

import numpy as np

from lexcli.pairs.scorers import PairScorer
from lexcli.pairs.vocabulary import VocabularyMatch
from lexcli.runtime.batching import softmax
from lexcli.storage.arrays import Array
from lexcli.storage.digests import digest_json
from lexcli.storage.model_directory import ModelDirectory, open_model

_VECTOR_WEIGHT = 0.8  # a lower weight scores slightly better on CogALex, and worse on GRE


def compute_blend_partner_checksum() -> str:
    """Return the value of the manifest's `blend_partner` for the installed default model."""
    return digest_json(open_model("pairs", "default").manifest.files)


def open_blend_partner(directory: ModelDirectory) -> ModelDirectory:
    """Return the default model, with a warning if `directory` was trained with another version."""
    if directory.manifest.blend_partner not in (None, compute_blend_partner_checksum()):
        logging.getLogger("lexcli").warning(
            "%s was trained with --blend against a different default model, so its recorded "
            "scores may not apply: train it again",
            directory.path,
        )
    return open_model("pairs", "default")


def blend_probabilities(cross: Array, vector: Array) -> Array:
    """Return the weighted geometric mean of each two rows or, if one is zero, the other."""
    logits = (1 - _VECTOR_WEIGHT) * np.log(cross + 1e-6) + _VECTOR_WEIGHT * np.log(vector + 1e-6)
    has_both = cross.any(1, keepdims=True) & vector.any(1, keepdims=True)
    return np.where(has_both, softmax(logits), cross + vector)


class BlendedScorer(PairScorer):
    """An ensemble of a cross-encoder (better on synonyms) and vectors (better on rare words)."""

    def __init__(self, cross_scorer: PairScorer, vector_scorer: PairScorer) -> None:
        self._cross_scorer = cross_scorer
        self._vector_scorer = vector_scorer
        self.labels = cross_scorer.labels
        self.batch_size = cross_scorer.batch_size
        self.chunk_size = cross_scorer.chunk_size

    def match_word(self, word: str, /) -> VocabularyMatch | None:
        """Accept a word that either scorer accepts."""
        return self._cross_scorer.match_word(word) or self._vector_scorer.match_word(word)

    def score_pairs(self, first_words: Sequence[str], second_words: Sequence[str]) -> Array:
        """Blend the probabilities of both scorers."""
        return blend_probabilities(
            self._cross_scorer.score_pairs(first_words, second_words),
            self._vector_scorer.score_pairs(first_words, second_words),
        )
