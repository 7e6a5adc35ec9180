"""Length bucketing and softmax."""

import numpy as np
import pytest
import scipy.special

from lexcli.runtime.batching import bucket_by_length, softmax


def test_bucket_by_length_yields_full_batches_first_and_then_the_longest():
    words = ["a", "bb", "ccc", "dd", "ee", "f", "ggggggg"]
    batches = list(bucket_by_length(words, len, max_token_count=5))
    assert batches == [["ccc"], ["bb", "dd"], ["ggggggg"], ["ee"], ["a", "f"]]


def test_softmax_matches_scipy_for_large_logits():
    logits = np.array([[1000.0, 999.0, -5.0], [0.0, 0.0, 0.0]])
    assert softmax(logits) == pytest.approx(scipy.special.softmax(logits, axis=1))
