"""Repeated -i options and directories."""

import csv
import io
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command, field, suffix",
    [
        ("classify", "word1", "\tcold"),
        ("wsd", "word", ""),
        ("antonyms --top 1", "word", ""),
        ("synonyms --top 1", "word", ""),
    ],
)
def test_every_input_is_read_in_order(run_cli, write_file, command, field, suffix):
    write_file(f"hot{suffix}\n", "b.txt")
    write_file(f"happy{suffix}\n", "a.txt")
    arguments = [*command.split(), "-f", "jsonl", "-i", "b.txt"]
    records = run_cli(*arguments, "-i", "-", "-i", "a.txt", stdin=f"wet{suffix}\n").records
    expected = [("hot", "b.txt"), ("wet", "-"), ("happy", "a.txt")]
    assert [(record[field], record["file"]) for record in records] == expected
    assert list(records[0]) == [*run_cli(*arguments).records[0], "file"]


def test_directory_is_read_recursively_without_hidden_files(run_cli, write_file):
    for name in ("d/z.tsv", "d/a/b.tsv", "d/b.tsv", "d/.hidden", "d/.git/config"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write_file("hot\tcold\n", name)
    Path("d/a/cycle").symlink_to("..")
    assert run_cli("classify", "-i", "d", "-o", "d/out.csv").status == 0
    rows = csv.DictReader(io.StringIO(Path("d/out.csv").read_text()))
    assert [row["file"] for row in rows] == ["d/a/b.tsv", "d/b.tsv", "d/z.tsv"]


def test_input_column_named_file_is_kept(run_cli, write_file):
    write_file("word1,word2,file\nhot,cold,x\nwet,dry,y\nbig,small,z\n", "a.csv")
    records = run_cli("classify", "-i", "a.csv", "-i", "a.csv", "-f", "jsonl").records
    assert [(r["file"], r["input_file"]) for r in records] == [("a.csv", v) for v in "xyzxyz"]


@pytest.mark.parametrize("name", ["absent.tsv", "empty"])
def test_missing_input_is_reported_before_any_output(run_cli, write_file, name):
    Path("empty").mkdir()
    result = run_cli("classify", "-i", write_file("hot\tcold\n"), "-i", name)
    assert (result.status, result.out) == (1, "") and name in result.err


def test_invalid_file_does_not_drop_the_others(run_cli, write_file):
    write_file(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20, "a.png")
    write_file("hot\tcold\n", "b.tsv")
    result = run_cli("classify", "-i", ".")
    assert (result.status, [row[-1] for row in result.rows]) == (1, ["b.tsv"])
    assert "a.png" in result.err


@pytest.mark.parametrize(
    "arguments",
    ["wsd a.txt", "wsd LICENSE", "wsd d/", "synonyms a.txt", "classify a.txt", "classify a.txt d/"],
)
def test_path_given_as_text_is_refused(run_cli, write_file, arguments):
    write_file("hot", "a.txt")
    write_file("hot", "LICENSE")
    Path("d").mkdir()
    result = run_cli(*arguments.split())
    assert (result.status, result.out) == (2, "") and "use -i" in result.err


def test_word_that_also_names_a_file_is_a_word(run_cli, write_file):
    write_file("", "hot")
    Path("bank").mkdir()
    assert run_cli("antonyms", "hot").rows[0][1] == "cold"
    assert run_cli("wsd", "bank").rows[0][1] == "bank"
