import json

import pytest

from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.errors import InputError
from lexcli.wordnet.database import load_wordnet

RIVER_BANK_KEY = "bank%1:17:01::"


def format_json_lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


@pytest.mark.parametrize(
    "fields",
    [
        {"sense_key": RIVER_BANK_KEY},
        {"Sense Key": [RIVER_BANK_KEY], "word": "bank"},
        {"sense": RIVER_BANK_KEY.upper(), "word": "Banks"},
        {"synset": "bank.n.01", "start": 10, "end": 15},
        {"sense_key": RIVER_BANK_KEY, "word": "banks", "start": 10},
        {"sense_key": RIVER_BANK_KEY, "start": 10.0, "end": "15"},
    ],
)
def test_field_variants_give_the_same_annotation(write_file, fields):
    (passage,) = read_tagged_corpus(
        str(write_file(format_json_lines({"text": "The river banks fell."} | fields)))
    )
    assert [
        (annotation.start, annotation.end, annotation.sense_keys)
        for annotation in passage.annotations
    ] == [(10, 15, (RIVER_BANK_KEY,))]


def test_rows_with_equal_text_form_one_passage(write_file):
    row = {"id": "s1", "text": "a river bank"}
    rows = format_json_lines(
        row | {"sense_key": RIVER_BANK_KEY}, row | {"sense_key": "river%1:17:00::"}
    )
    (passage,) = read_tagged_corpus(str(write_file(rows)))
    assert [annotation.lemma for annotation in passage.annotations] == ["river", "bank"]
    assert len({annotation.id for annotation in passage.annotations}) == 2


@pytest.mark.parametrize(
    "row, expected_message",
    [
        ({"text": "a bank", "sense_key": "bank%1:99:00::"}, "no WordNet 3.0 sense key"),
        ({"text": "a bank"}, "the sense is missing"),
        ({"text": "a shore", "sense_key": RIVER_BANK_KEY}, "is not in the text"),
        ({"text": "bank to bank", "sense_key": RIVER_BANK_KEY}, "2 times"),
        ({"text": "a bank", "sense_key": RIVER_BANK_KEY, "start": 2, "end": 60}, "offsets"),
        (
            {"text": "a bank", "sense_key": RIVER_BANK_KEY, "word": "bank", "start": 0},
            "not the word",
        ),
        ('{"text": "a bank", ', "not valid JSON"),
    ],
)
def test_invalid_row_is_reported_with_its_line_number(run_cli, write_file, row, expected_message):
    path = write_file(
        format_json_lines({"text": "a bank", "sense_key": RIVER_BANK_KEY}, row), "tagged.jsonl"
    )
    result = run_cli("data", "stats", path, "-f", "jsonl")
    assert result.records[0]["instances"] == 1
    assert (
        "tagged.jsonl:2: " in result.err
        and expected_message in result.err
        and "1 bad rows" in result.err
    )


def test_unknown_keys_are_reported_with_their_instance_id(
    run_cli, raganato_corpus_path, write_file
):
    write_file("d0.s0.t0 bank%1:17:01::\nd0.s1.t0 bank%1:99:00::\n", "x.gold.key.txt")
    result = run_cli("data", "stats", write_file(raganato_corpus_path.read_text(), "x.data.xml"))
    assert "1 tags have no WordNet 3.0 key" in result.err and "d0.s1.t0" in result.err
    assert "6 instances have no gold key" in result.err


def test_synset_name_of_either_nltk_version_gives_the_sense_or_an_error(write_file):
    wordnet = load_wordnet()
    outcomes = set()
    for word in ("big", "huge", "bad", "swelled"):
        for sense in wordnet.get_senses(wordnet.find_entry(word, "adj")):
            synset = wordnet.get_synset(sense)
            first_member = wordnet.get_first_member(synset)
            legacy_name = wordnet.format_synset_name(first_member, nltk_3_9=True)
            for name in {legacy_name, wordnet.get_synset_name(synset)}:
                path = write_file(
                    format_json_lines({"text": f"so {word}", "word": word, "synset": name})
                )
                keys = [
                    annotation.sense_keys
                    for passage in read_tagged_corpus(str(path))
                    for annotation in passage.annotations
                ]
                assert keys in ([], [(wordnet.get_sense_key(sense),)])
                outcomes.add((name == wordnet.get_synset_name(synset), bool(keys)))
    assert outcomes == {(True, True), (True, False), (False, True), (False, False)}


def test_ambiguous_synset_name_asks_for_sense_key(run_cli, write_file):
    path = write_file(
        format_json_lines({"text": "a big day", "word": "big", "synset": "big.s.05"}),
        "tagged.jsonl",
    )
    message = run_cli("data", "stats", path).err
    assert "tagged.jsonl:1: " in message and "NLTK 3.9" in message and "sense_key" in message


@pytest.mark.parametrize(
    "content, name",
    [("", "empty.jsonl"), ("\n \n", "empty.txt"), ("<corpus></corpus>", "empty.data.xml")],
)
def test_empty_file_raises_input_error(write_file, content, name):
    with pytest.raises(InputError, match=name):
        read_tagged_corpus(str(write_file(content, name)))
