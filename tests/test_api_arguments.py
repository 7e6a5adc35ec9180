"""Invalid arguments of the Python API raise `LexcliError` at call time, naming the parameter."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import lexcli
from lexcli.validation import check_signature

NAN = float("nan")
INVALID_VALUES = {
    **dict.fromkeys(["word1", "word2", "text"], (None, NAN, b"hot", ["hot"])),
    **dict.fromkeys(["word", "context"], (NAN, 3, ["hot"])),
    **dict.fromkeys(["model", "name", "sense_model"], (None, ["default"], 3, "", "a\0b")),
    **dict.fromkeys(["top", "jobs"], (0, -1, 1.5, "3", NAN, True)),
    **dict.fromkeys(["lexicon", "offensive"], ("no", None, NAN, np.ones(2))),
    "min_p": (NAN, "0.5", 2, -0.1),
    "fields": ("word", [], [3], ["colour"]),
    "pos": (NAN, 0, "x", ["noun"]),
    "label": ("antonyms", "neither", None),
    "pairs": (None, 3, "hot cold", {"word1": "hot", "word2": "cold"}),
    "unknown_option": (1,),
}
THESAURUS_OPTIONS = "word context pos top min_p lexicon offensive fields"


def find_candidates(**arguments):
    return lexcli.Thesaurus().find(**arguments)


def predict_pairs(**arguments):
    return lexcli.PairModel.load().predict(**arguments)


@pytest.mark.parametrize(
    "function, valid_arguments, parameters",
    [
        (lexcli.classify, {"word1": "a", "word2": "b"}, "word1 word2 pos lexicon model min_p"),
        (lexcli.wsd, {"text": "a bank"}, "text word pos top model"),
        (lexcli.antonyms, {"word": "hot"}, f"{THESAURUS_OPTIONS} model"),
        (lexcli.synonyms, {"word": "hot"}, f"{THESAURUS_OPTIONS} model"),
        (find_candidates, {"label": "antonym", "word": "hot"}, "label"),
        (lexcli.Thesaurus.load, {}, "model sense_model"),
        (lexcli.PairModel.load, {}, "name"),
        (predict_pairs, {"pairs": []}, "pairs pos lexicon jobs min_p"),
    ],
)
def test_invalid_value_names_the_parameter(function, valid_arguments, parameters):
    for name in [*parameters.split(), "unknown_option"]:
        for value in INVALID_VALUES[name]:
            with pytest.raises(lexcli.LexcliError, match=name):
                function(**valid_arguments | {name: value})


def test_numpy_scalars_are_accepted():
    options = {"top": np.int64(1), "min_p": np.float32(0.5), "lexicon": np.True_}
    records = lexcli.antonyms(np.str_("hot"), **options)
    assert [record["candidate"] for record in records] == ["cold"]


def test_type_error_in_function_body_is_not_converted():
    with pytest.raises(TypeError):
        check_signature(lambda: len(3))()


def test_dataframe_is_read_by_rows(pair_model):
    rows = [(1, "hot", "cold"), (2, "big", "large")] * 5000  # more than one chunk
    frame = pd.DataFrame(rows, columns=["id", "word1", "word2"], index=[7] * len(rows))
    labels = [record["label"] for record in pair_model.predict(frame)]
    assert labels == ["antonym", "synonym"] * 5000
    with pytest.raises(lexcli.LexcliError, match="pairs must be an iterable of rows"):
        pair_model.predict(SimpleNamespace(columns=["word1", "word2"]))
