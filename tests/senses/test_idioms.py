import pytest

import lexcli


@pytest.mark.parametrize(
    "text, expected_word, expected_lemma",
    [
        ("She lost her temper with the waiter", "lost her temper", "lose_one's_temper"),
        ("He finally made up his mind", "made up his mind", "make_up_one's_mind"),
        ("Are you pulling my leg?", "pulling my leg", "pull_someone's_leg"),
        ("The news broke Mary’s heart.", "broke Mary’s heart", "break_someone's_heart"),
        ("The sentries were on their guard.", "on their guard", "on_one's_guard"),
        ("The novel lends itself to film.", "lends itself", "lend_oneself"),
        ("We pride ourselves on our service.", "pride ourselves", "pride_oneself"),
        ("My grandfather kicked the bucket last winter", "kicked the bucket", "kick_the_bucket"),
        ("The old dog kicked the bucket yesterday.", "kicked the bucket", "kick_the_bucket"),
        ("She spilled the beans about the party.", "spilled the beans", "spill_the_beans"),
        ("We must face the music.", "face the music", "face_the_music"),
        ("Let's call it a day.", "call it a day", "call_it_a_day"),
    ],
)
def test_idiom_is_one_target(text, expected_word, expected_lemma):
    for records in (lexcli.wsd(text), lexcli.wsd(text, word=expected_lemma.replace("_", " "))):
        assert (expected_word, expected_lemma) in [(r["word"], r["lemma"]) for r in records]


@pytest.mark.parametrize(
    "text, expected_lemma",
    [
        ("He kicked the bucket over and spilled the milk.", "bucket"),
        ("A branch hit the roof rack.", "hit"),
        ("They hold their own elections.", "hold"),
        ("She washed her hands before dinner.", "wash"),
        ("He found himself in a dark room.", "find"),
    ],
)
def test_literal_use_of_an_idiom_is_not_joined(text, expected_lemma):
    assert expected_lemma in [record["lemma"] for record in lexcli.wsd(text)]
