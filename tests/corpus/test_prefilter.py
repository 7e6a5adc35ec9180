"""The prefilter never rules out a passage in which the sense model would find a target."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.corpus.prefilter import WordFilter
from lexcli.io.line_reader import open_input
from lexcli.io.texts import read_passages
from lexcli.types import Passage
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_lemmas


def is_match(word, text):
    return WordFilter({word: ()}).find_words(Passage(text)) == (word,)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("bank", "Two BANKS closed."),
        ("bank", "The bank’s door—shut."),
        ("bank", "It is a ba\u00adnk."),
        ("bank", "She was bank-\ning there."),
        ("bank", "A \x1b[31mbank\x1b[0m closed."),
        ("bank", "The bank™ closed."),
        ("bank's", "The banks closed."),
        ("mice", "A mouse ran."),
        ("lead", "She led them."),
        ("gut", "They gutted the house."),
        ("walk", "He was walkin' home."),
        ("cafe", "We met at a Café."),
        ("office", "The oﬃce closed."),
        ("be", "It ain't so."),
        ("be", "They're here."),
        ("need", "You needn't go."),
        ("not", "I don't."),
        ("ceasefire", "Two ceasefires held."),
        ("cease-fire", "The ceasefire held."),
        ("co-operated", "He co-operates well."),
        ("give up", "He gave\nup smoking."),
        ("percent", "Ten percent left."),
        ("per cent", "Ten percent left."),
        ("blorft", "A Blorft came."),
        ("911", "Call 911 now."),
        ("ΟΔΟΣ", "The sign says οδος here."),
    ],
)
def test_filter_keeps_each_spelling_that_the_model_finds(sense_model, word, text):
    assert next(sense_model.predict(text, word))["start"] is not None
    assert is_match(word, text)


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("art", "Part of the start."),
        ("bank", "A bankrupt mountebank."),
        ("give up", "He went up."),
    ],
)
def test_filter_rules_out_other_words(word, text):
    assert not is_match(word, text)


def test_filter_keeps_phrases_with_variable_words():
    assert is_match("pick up", "She picked the box up.")
    assert is_match("lose one's temper", "She lost her temper.")


@given(st.data())
def test_filter_keeps_irregular_forms(data):
    form = data.draw(st.sampled_from(sorted(load_wordnet().irregular_forms)))
    text = f"the {form.replace('_', ' ')}."
    for lemma in find_lemmas(form):
        assert is_match(lemma, text) or (lemma.isalnum() and not form.isalnum())


def test_skipping_blocks_keeps_the_matching_paragraphs(write_file):
    sentence = "The old man walked slowly to the {} and looked at the water for a long time. "
    nouns = ["shore", "bank", "gate", "wall", "bridge"] * 8
    paragraphs = [
        textwrap.fill(sentence.format(n) * (1 + i * i % 50), 50) for i, n in enumerate(nouns)
    ]
    path = write_file("\n\n".join(paragraphs))
    word_filter = WordFilter({"bank": ()})

    def read_matches(may_have_target):
        with open_input(path) as reader:
            reader.may_have_target = may_have_target
            return [(p.line, p.text) for p in read_passages(reader) if word_filter.find_words(p)]

    expected = read_matches(None)
    assert len(expected) == 8
    assert read_matches(word_filter.may_have_target) == expected
