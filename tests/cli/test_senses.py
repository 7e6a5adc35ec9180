"""The `senses` command."""

import pytest


def test_records_have_the_documented_fields(run_cli):
    records = run_cli("senses", "bank", "--pos", "noun", "--wordnet-only", "-f", "jsonl").records
    assert len(records) == 10
    assert " ".join(records[0]) == "lemma pos sense_key synset gloss examples supersense count"
    assert (records[0]["sense_key"], records[0]["supersense"]) == ("bank%1:17:01::", "noun.object")


def test_inflected_form_lists_each_lemma(run_cli):
    rows = run_cli("senses", "leaves", "--fields", "lemma,pos").rows
    assert {("leaf", "noun"), ("leave", "verb")} <= set(map(tuple, rows))


def test_inventory_senses_are_listed(run_cli, write_file):
    path = write_file("id,lemma,pos,gloss\nx1,blorft,noun,a small tool\n", "terms.csv")
    result = run_cli("senses", "blorfts", "--inventory", path, "--fields", "sense_id,gloss")
    assert result.rows == [["x1", "a small tool"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["blorft"], "'blorft' is not in WordNet"),
        (["beautifull"], "did you mean beautiful"),
        (["river", "--pos", "verb"], "only as noun"),
    ],
)
def test_word_without_senses_gives_the_reason(run_cli, arguments, message):
    result = run_cli("senses", *arguments)
    assert (result.status, result.out) == (0, "") and message in result.err


def test_terminal_shows_a_dictionary_entry(run_cli, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    lines = run_cli("senses", "rivers", terminal=True).out.splitlines()
    assert lines[0] == "river (noun)" and lines[1].startswith("  1. a large natural stream")
