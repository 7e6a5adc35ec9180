import pytest

import lexcli


def test_requested_phrasal_verb_gets_its_sense_at_the_verb():
    (record,) = lexcli.wsd("They called the wedding off", word="call off")
    assert (record["word"], record["start"], record["end"]) == ("called", 5, 11)
    assert record["sense_key"] == "call_off%2:41:00::"


@pytest.mark.parametrize(
    "text, word",
    [
        ("They called off the wedding.", "call off"),
        ("They called their daughter's long-awaited wedding off last week.", "call off"),
        ("They called the trip to the show off because of the rain.", "called off"),
        ("He turned the radio on the shelf on.", "turn on"),
        ("Please turn the kitchen light up slightly.", "turn up"),
        ("She took the engine and the gearbox apart.", "take apart"),
        ("We picked Mary up the next day.", "pick up"),
        ("He put his coat on and left.", "put on"),
    ],
)
def test_requested_phrasal_verb_matches_around_its_object(text, word):
    (record,) = lexcli.wsd(text, word=word)
    assert record["pos"] == "verb"
    assert record["lemma"].endswith("_" + word.split()[1])


@pytest.mark.parametrize(
    "text, word",
    [
        ("They called a taxi and drove off.", "call off"),
        ("They called the dog off the porch.", "call off"),
        ("They called because the wedding was off.", "call off"),
        ("She called the office on Monday.", "call on"),
        ("He put the book on the table.", "put on"),
        ("He turned the key, but the lights stayed off.", "turn off"),
        ("They called. The wedding is off.", "call off"),
    ],
)
def test_preposition_or_particle_of_another_verb_does_not_match(text, word):
    (record,) = lexcli.wsd(text, word=word)
    assert record["reason"] == f"{word!r} is not in the text"
