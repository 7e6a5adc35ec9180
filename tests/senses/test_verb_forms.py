import pytest

import lexcli


@pytest.mark.parametrize(
    "text, word, expected_lemma",
    [
        ("They will found a new college", "found", "found"),
        ("They found a new college", "found", "find"),
        ("They have already found a new college", "found", "find"),
        ("They won't ever found a college", "found", "found"),
        ("Did she found the company?", "found", "found"),
        ("They plan to fell the oak", "fell", "fell"),
        ("The can fell off the shelf", "fell", "fall"),
        ("You must carefully saw the board", "saw", "saw"),
        ("Whenever I could I saw her", "saw", "see"),
        ("Hens do not lay eggs in winter", "lay", "lay"),
        ("She lay on the bed", "lay", "lie"),
    ],
)
def test_verb_form_selects_the_lemma(sense_model, text, word, expected_lemma):
    start = text.index(word)
    span_item = {"text": text, "start": start, "end": start + len(word)}
    for records in (lexcli.wsd(text), lexcli.wsd(text, word=word), sense_model.predict(span_item)):
        assert [r["lemma"] for r in records if r["word"] == word] == [expected_lemma]


def test_base_form_gets_a_sense_of_its_own_lemma():
    (record,) = lexcli.wsd("They will found a new college", word="found")
    assert record["sense_key"] == "found%2:41:00::"


def test_base_form_is_not_an_occurrence_of_the_other_lemma():
    (record,) = lexcli.wsd("They will found a new college", word="find")
    assert record["reason"] == "'find' is not in the text"
