"""A model's sense vectors and priors.

`senses.npz` holds:

    synsets             the sorted ids of the synsets that have a vector; others are never scored
    senses              replaces `synsets` if the senses of a synset have different vectors
    vectors, scales     int8 rows, and the dequantization factor of each; see also `shared_vectors`
    prior               a weight for each of `PRIOR_FEATURES`
    cosine              whether the target's vector is normalized to unit length
    class_scale         the factor that calibrates the part-of-speech logits
    context_token_count consecutive sentences are encoded together, up to this many tokens;
                        0 or absent if the model reads one sentence at a time
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexcli.senses.config import DECODING
from lexcli.senses.priors import PRIOR_FEATURES, Candidates
from lexcli.senses.shared_vectors import load_vectors
from lexcli.storage.arrays import Array, ArrayFile
from lexcli.wordnet.database import WordNet, load_wordnet

SENSE_TABLE_FILE = "senses.npz"
_LOG_COUNT_INDEX = PRIOR_FEATURES.index("log count of lemma")


class SenseScores(NamedTuple):
    """Parallel arrays with an element for each candidate sense."""

    senses: Array
    pos_indices: Array
    log_counts: Array  # of the sense's lemma
    has_row: Array
    prior_logits: Array
    logits: Array  # including `prior_logits`

    def get_slice(self, start: int, stop: int) -> SenseScores:
        """Return views of the senses from index `start` to `stop`."""
        return SenseScores(*[array[start:stop] for array in self])


class SenseTable:
    """Scores candidate senses against a context vector, from the `senses.npz` at `path`."""

    def __init__(self, path: Path) -> None:
        arrays = ArrayFile(path)
        self.row_kind = "senses" if "senses" in arrays else "synsets"
        self.row_ids = arrays[self.row_kind]
        self.vectors = load_vectors(path)
        self.scales = arrays["scales"]
        self.prior_weights = arrays["prior"]
        self.uses_cosine = bool(arrays["cosine"])
        self.pos_logit_scale = float(arrays["class_scale"])
        has_context = "context_token_count" in arrays
        self.context_token_count = int(arrays["context_token_count"]) if has_context else 0

    def find_rows(self, senses: Array) -> tuple[Array, Array]:
        """Return the row index of each sense, and a mask of the senses that have a row."""
        ids = senses if self.row_kind == "senses" else load_wordnet().sense_synsets[senses]
        rows = self.row_ids.searchsorted(ids) % len(self.row_ids)
        return rows, self.row_ids[rows] == ids

    def score_candidates(self, candidates: Candidates, target_vectors: Array) -> SenseScores:
        """Return the logits of `candidates`, whose target indices are rows of `target_vectors`."""
        log_counts = candidates.features[:, _LOG_COUNT_INDEX].astype(np.float64)
        prior_logits = np.vecdot(candidates.features, self.prior_weights)
        prior_logits = prior_logits + DECODING.lemma_count_exponent * log_counts
        rows, has_row = self.find_rows(candidates.senses)
        similarities = np.vecdot(
            self.vectors.take(rows, 0).astype(np.float32),
            target_vectors.take(candidates.target_indices, 0),
        )
        return SenseScores(
            senses=candidates.senses,
            pos_indices=WordNet.get_pos_index(candidates.entries),
            log_counts=log_counts,
            has_row=has_row,
            prior_logits=prior_logits,
            logits=prior_logits + similarities * self.scales[rows] * has_row,
        )
