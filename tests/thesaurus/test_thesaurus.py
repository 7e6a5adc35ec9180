"""The `antonyms` and `synonyms` commands and functions."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lexcli
from lexcli.wordnet.morphology import find_lemmas
from lexcli.wordnet.normalization import normalize_form


def get_candidates(records):
    return [record["candidate"] for record in records]


@pytest.mark.parametrize(
    "function, word, expected",
    [
        (lexcli.antonyms, "terrible", {"good", "wonderful", "great", "pleasant"}),
        (lexcli.antonyms, "enormous", {"tiny", "small"}),
        (lexcli.synonyms, "enormous", {"huge", "immense"}),
        (lexcli.antonyms, "won", {"lose"}),
    ],
)
def test_list_contains_common_candidate(function, word, expected):
    assert expected & set(get_candidates(function(word)))


@pytest.mark.parametrize(
    "context, expected, excluded",
    [("The bag was light", "heavy", "dark"), ("The room was light and airy", "dark", "heavy")],
)
def test_context_selects_sense(context, expected, excluded):
    candidates = get_candidates(lexcli.antonyms("light", context, top=100))
    assert candidates[0] == expected and excluded not in candidates


@settings(max_examples=12)
@given(
    st.sampled_from("good bad large running love give_up tense mice better awful slow rise".split())
)
def test_list_is_sorted_and_excludes_word_and_other_relation(word):
    for function, other_label in ((lexcli.synonyms, "antonym"), (lexcli.antonyms, "synonym")):
        records = [record for record in function(word, top=30) if record["candidate"]]
        assert [r["p"] for r in records] == sorted((r["p"] for r in records), reverse=True)
        for candidate in get_candidates(records):
            assert set(find_lemmas(normalize_form(candidate))).isdisjoint(find_lemmas(word))
            pair = lexcli.classify(word, candidate)
            assert (pair["label"], pair["source"]) != (other_label, "lexicon")


@pytest.mark.parametrize(
    "word, context, reason", [("blorft", None, "knows"), ("hot", "a cold day", "not in the text")]
)
def test_empty_list_has_reason(word, context, reason):
    (record,) = lexcli.antonyms(word, context)
    assert record["candidate"] is None and reason in record["reason"]


@pytest.mark.parametrize(
    "content",
    [
        "hot\n\ngive up\nlight\tThe bag was light\n",
        "\ufeffWord,Context\r\n hot ,\r\ngive up,\r\nlight,The bag was light\r\n",
        '{"word": "hot"}\n{"word": "give up"}\n{"word": "light", "context": "The bag was light"}',
    ],
)
def test_stream_answers_each_row(run_cli, content):
    result = run_cli("antonyms", "--top", 1, stdin=content)
    assert result.status == 0 and [row[0] for row in result.rows] == ["hot", "give up", "light"]
    assert [result.rows[0][1], result.rows[2][1]] == ["cold", "heavy"]


def test_invalid_row_keeps_its_position(run_cli):
    result = run_cli(
        "synonyms", "--top", 1, stdin='{"word": 3}\n{"word": "big", "pos": "x"}\n{"word": "big"}'
    )
    assert result.status == 1 and [row[1] for row in result.rows] == ["", "", "large"]


def test_table_groups_by_sense(run_cli):
    table = run_cli("antonyms", "light", "-f", "table").out
    assert table.count("light.a.01") == 1 and "heavy" in table and "dark" in table


def test_thesaurus_is_picklable():
    copy = pickle.loads(pickle.dumps(lexcli.Thesaurus.load()))
    assert copy.find("antonym", "hot") == lexcli.antonyms("hot")


@settings(max_examples=15)
@given(
    function=st.sampled_from([lexcli.antonyms, lexcli.synonyms]),
    word=st.sampled_from("clean happy run light friend house quickly".split()),
    top=st.integers(1, 20),
    lexicon=st.booleans(),
    min_p=st.sampled_from([0.2, 0.5, 0.8]),
)
def test_shorter_list_is_prefix_of_longer_list(function, word, top, lexicon, min_p):
    records = function(word, top=60, lexicon=lexicon, min_p=min_p)
    assert function(word, top=top, lexicon=lexicon, min_p=min_p) == records[:top]
    probabilities = [record["p"] for record in records if record["candidate"]]
    assert probabilities == sorted(probabilities, reverse=True)
    assert all(p >= min_p for p in probabilities)
