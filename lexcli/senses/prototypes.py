"""Encoding a sense's gloss and examples with a model's own context encoder.

A text is encoded as two unit vectors: that of the lemma in it, and that of the lemma's context.
A gloss is written as "lemma: gloss". A sense's *prototype* is the normalized sum over its texts.

`prototypes.npz` holds the prototypes that the modern senses need, for one network:

    network     the checksum of that network
    digests     sorted: a digest of each sense's lemma, part of speech, gloss and examples
    vectors     a pair of int8 vectors for each digest
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

import numpy as np

from lexcli.runtime.batching import softmax
from lexcli.runtime.session import OnnxSession
from lexcli.senses.config import INVENTORY
from lexcli.senses.inventory import MODERN_SENSES_PATH, Inventory, InventorySense
from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window, WindowTokenizer
from lexcli.storage.arrays import Array, ArrayFile, quantize_rows, save_arrays
from lexcli.storage.model_directory import NETWORK_FILE, ModelDirectory
from lexcli.types import FUNCTION_WORD, POS_LABELS, TAG_LOGIT_COUNT

PROTOTYPES_PATH = MODERN_SENSES_PATH.with_name("prototypes.npz")
_FUNCTION_WORD_INDEX = POS_LABELS.index(FUNCTION_WORD)
_EPSILON = 1e-6


def _normalize_rows(vectors: Array) -> Array:
    norms = np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float32))
    normalized: Array = vectors / (norms[..., None] + _EPSILON)
    return normalized


def compute_context_vector(window: Window, span: Span, output: Array) -> Array:
    """Return the unit mean of the content words' vectors around `span`, weighted by proximity.

    Args:
        window: The encoder's input.
        span: The target, which is not part of its context.
        output: The encoder's output, with a row for each token of `window`.
    """
    starts = window.word_starts
    words = output[starts[0] : starts[-1]]
    distances = np.abs(np.arange(starts[0], starts[-1], dtype=np.float32) - starts[span.start])
    pos_probabilities = softmax(words[:, -TAG_LOGIT_COUNT:-1], dtype=np.float32)
    weights = 1 - pos_probabilities[:, _FUNCTION_WORD_INDEX]
    weights[starts[span.start] - starts[0] : starts[span.stop] - starts[0]] = 0
    weights = (weights + _EPSILON) * np.exp(-distances / INVENTORY.context_decay_length)
    return _normalize_rows(weights @ _normalize_rows(words[:, :-TAG_LOGIT_COUNT]) / weights.sum())


def compute_digest(sense: InventorySense) -> int:
    """Return a 63-bit digest of the fields that determine the prototype of `sense`."""
    text = "\n".join([sense.lemma, sense.pos, sense.gloss, *sense.examples])
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


class PrototypeEncoder:
    """Computes prototypes on demand, unless they ship precomputed for the model's network."""

    def __init__(
        self, directory: ModelDirectory, window_tokenizer: WindowTokenizer, encoder: OnnxSession
    ) -> None:
        self._network_checksum = directory.manifest.files.get(NETWORK_FILE, "")
        self._window_tokenizer = window_tokenizer
        self._encoder = encoder

    @cached_property
    def precomputed_vectors(self) -> dict[int, Array]:
        """The shipped int8 prototypes by digest; empty if they belong to another network."""
        arrays = ArrayFile(PROTOTYPES_PATH)
        if str(arrays["network"]) != self._network_checksum:
            return {}
        return dict(zip(arrays["digests"].tolist(), arrays["vectors"], strict=True))

    def compute_prototype(self, sense: InventorySense) -> Array:
        """Return the unit vectors of the lemma and of its context in the texts of `sense`."""
        vectors = self.precomputed_vectors.get(compute_digest(sense))
        vectors = self._encode_sense(sense) if vectors is None else vectors
        return _normalize_rows(vectors.astype(np.float32))

    def save_prototypes(self, senses: Iterable[InventorySense], path: Path) -> None:
        """Write the prototypes of `senses` in the format of `prototypes.npz`."""
        senses_by_digest = {compute_digest(sense): sense for sense in senses}
        digests = sorted(senses_by_digest)
        vectors = np.array([self._encode_sense(senses_by_digest[digest]) for digest in digests])
        save_arrays(
            path, {"network": self._network_checksum, "digests": digests, "vectors": vectors}
        )

    def _encode_sense(self, sense: InventorySense) -> Array:
        """Return the two vectors of a prototype, each quantized with its own scale."""
        vectors = [
            self._encode_occurrence(*occurrence) for occurrence in self._locate_lemmas(sense)
        ]
        return quantize_rows(np.sum(vectors, axis=0))[0]

    def _encode_occurrence(self, window: Window, span: Span) -> Array:
        output = self._encoder(
            ids=np.array([window.token_ids], np.int64), cases=np.array([window.cases], np.int64)
        )[0]
        lemma_rows = output[window.word_starts[span.start] : window.word_starts[span.stop]]
        lemma_vector = _normalize_rows(lemma_rows[:, :-TAG_LOGIT_COUNT].mean(0))
        return np.array([lemma_vector, compute_context_vector(window, span, output)])

    def _locate_lemmas(self, sense: InventorySense) -> Iterator[tuple[Window, Span]]:
        """Yield the lemma's span in each text. An example that lacks it is treated as a gloss."""
        if sense.gloss:
            yield self._prefix_lemma(sense.lemma, sense.gloss)
        inventory = Inventory([sense])
        for example in sense.examples[: INVENTORY.max_example_count]:
            occurrences = (
                (window, span)
                for window in self._window_tokenizer.split_windows(example, split_sentences=False)
                for index in window.core
                for span in (
                    Span(index, index + 1, window.words[index].form),
                    *inventory.find_phrases(window, index),
                )
                if inventory.find_senses(span.form)
            )
            yield next(occurrences, None) or self._prefix_lemma(sense.lemma, example)

    def _prefix_lemma(self, lemma: str, text: str) -> tuple[Window, Span]:
        prefixed_text = f"{lemma.replace('_', ' ')}: {text}"
        window = next(self._window_tokenizer.split_windows(prefixed_text, split_sentences=False))
        return window, Span(0, sum(start < len(lemma) for start, _ in window.spans), lemma)
