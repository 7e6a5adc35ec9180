"""Vectorized lookup of many words in a large vocabulary."""

import os
from collections.abc import Sequence

import numpy as np

from lexcli.storage.arrays import Array

_HASH_CHUNK_SIZE = 1 << 15  # words
_WINDOW_SIZE = 32  # bytes; under 0.2% of WordNet's lemmas are longer
_WINDOW_MASKS = 255 * np.tri(_WINDOW_SIZE, dtype=np.uint8)  # row i keeps the bytes 0 to i
_HASH_MULTIPLIERS = np.frombuffer(os.urandom(2 * _WINDOW_SIZE), np.uint64)  # one per 4 bytes


def _hash_lines(packed: Array) -> Array:
    """Return a multilinear hash of each line. NumPy releases the GIL meanwhile."""
    ends = np.flatnonzero(packed == ord("\n"))
    starts = np.concatenate([[0], ends + 1])[:-1]
    lengths = ends - starts
    padded = np.concatenate([packed, np.zeros(_WINDOW_SIZE, np.uint8)])
    windows = np.ndarray(len(packed), f"V{_WINDOW_SIZE}", padded, strides=(1,))
    hashes = np.empty(len(starts), np.uint64)
    for index in range(0, len(hashes), _HASH_CHUNK_SIZE):
        chunk = slice(index, index + _HASH_CHUNK_SIZE)
        lines = _WINDOW_MASKS.take(lengths[chunk], 0, mode="clip").view(np.uint32)
        lines &= windows[starts[chunk]].view(np.uint32).reshape(lines.shape)
        hashes[chunk] = np.einsum("ij,j", lines, _HASH_MULTIPLIERS)
    for index in np.flatnonzero(lengths >= _WINDOW_SIZE).tolist():
        hashes[index] = hash(packed[starts[index] : ends[index]].tobytes()) % 2**64
    return hashes


def _pack_lines(words: Sequence[str]) -> Array:
    """Pack `words` one per line. Unlike `pack_strings`, accept newlines and surrogates."""
    text = "\n".join(words) + "\n" * bool(words)
    if text.count("\n") > len(words):
        return _pack_lines([word.replace("\n", "\0") for word in words])
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


class WordTable:
    """Maps words to their indices through sorted 64-bit hashes, bucketed by their top bits.

    A dict of this size has several CPU cache misses per lookup. The probability of a hash
    collision is about 1e-13 per lookup.

    Args:
        packed: The vocabulary, as returned by `pack_strings`.
    """

    def __init__(self, packed: Array) -> None:
        hashes = _hash_lines(packed)
        order = hashes.argsort()
        bit_count = len(hashes).bit_length() + 1
        self._hashes = np.append(hashes[order], np.uint64(2**64 - 1))  # with a sentinel
        self._word_indices = np.append(order, -1).astype(np.int32)
        self._shift = np.uint64(64 - bit_count)
        bucket_sizes = np.bincount((hashes >> self._shift).view(np.int64), minlength=1 << bit_count)
        self._bucket_starts = (bucket_sizes.cumsum() - bucket_sizes).astype(np.int32)

    def find_indices(self, words: Sequence[str]) -> Array:
        """Return the vocabulary index of each word, or -1 for an unknown word."""
        hashes = _hash_lines(_pack_lines(words))
        slots = self._bucket_starts.take((hashes >> self._shift).view(np.int64))
        probing = np.flatnonzero(self._hashes.take(slots) < hashes)
        while len(probing):
            slots[probing] += 1
            probing = probing[self._hashes[slots[probing]] < hashes[probing]]
        return np.where(self._hashes.take(slots) == hashes, self._word_indices.take(slots), -1)
