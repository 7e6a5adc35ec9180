"""An empty DataFrame cell gives a record with a reason."""

import numpy as np
import pandas as pd
import pytest

MISSING_VALUES = [None, float("nan"), np.float32("nan"), pd.NA]


@pytest.mark.parametrize("value", MISSING_VALUES)
def test_missing_word_is_unknown(pair_model, value):
    pairs = [("hot", value), {"word1": value, "word2": value}, ("hot", "cold")]
    records = list(pair_model.predict(pairs))
    assert [(record["word2"], record["label"]) for record in records] == [
        (None, "unknown"),
        (None, "unknown"),
        ("cold", "antonym"),
    ]
    assert [record["reason"] for record in records[:2]] == ["word2 is missing", "word1 is missing"]


@pytest.mark.parametrize("value", MISSING_VALUES)
def test_missing_text_has_a_reason(sense_model, value):
    records = sense_model.predict([value, {"id": "a", "text": value}, "dog"])
    assert [(record["id"], record["reason"]) for record in records] == [
        (1, "the text is missing"),
        ("a", "the text is missing"),
        (3, None),
    ]
