"""Batching and softmax, shared by both model families."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from lexcli.storage.arrays import Array


def softmax(logits: Array, *, dtype: type = np.float64, smoothing: float = 0.0) -> Array:
    """Return the softmax of each row of `logits`.

    Args:
        logits: A matrix, or one row.
        dtype: The precision of the computation and of the result.
        smoothing: Added to each exponential, of which the largest is 1, before normalization.
    """
    columns: Array = logits.T.astype(dtype, order="C")  # NumPy reduces a short last axis slowly
    exponentials = np.exp(columns - columns.max(0)) + smoothing
    probabilities: Array = (exponentials / exponentials.sum(0)).T
    return probabilities


def bucket_by_length[T](
    items: Iterable[T], get_length: Callable[[T], int], max_token_count: float
) -> Iterator[list[T]]:
    """Yield batches of equal-length items. Without padding, no item affects another's output.

    Args:
        items: Consumed lazily. Their order is preserved within a batch.
        get_length: Returns an item's token count.
        max_token_count: A batch is yielded as soon as another item would exceed this total. The
            incomplete batches follow at the end, longest items first.
    """
    buckets: dict[int, list[T]] = defaultdict(list)
    for item in items:
        length = get_length(item)
        buckets[length].append(item)
        if (len(buckets[length]) + 1) * length > max_token_count:
            yield buckets.pop(length)
    for length in sorted(buckets, reverse=True):
        yield buckets[length]
