"""What the writers produce is read back unchanged, and rows are as wide as the header."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexcli.errors import UsageError
from lexcli.io.cells import remove_formula_guards
from lexcli.io.line_reader import open_input
from lexcli.io.pairs import read_pairs
from lexcli.io.writers import TextWriter

FIELDS = ("word1", "word2", "note", "comment")
CHARACTERS = "ab1 é,;\"\t\n\\='-|\x1b\u2028"


def generate_records(characters):
    text = st.text(characters, max_size=5)
    word = text.map(lambda value: f"{value}a".strip())
    return st.lists(st.tuples(word, word, text, text), min_size=1, max_size=4).map(
        lambda rows: [dict(zip(FIELDS, row, strict=True)) for row in rows]
    )


def write_records(directory, output_format, records):
    path = directory / f"written.{output_format}"
    with path.open("w", encoding="utf-8", newline="") as file:
        TextWriter(file, output_format, FIELDS, header=True).write(records)
    return path


def load_rows(path):
    with open_input(path, "utf-8") as reader:
        return list(read_pairs(reader))


@settings(max_examples=200)
@given(st.sampled_from(["tsv", "csv", "jsonl"]), generate_records(CHARACTERS))
def test_writer_output_round_trips_through_the_reader(tmp_path_factory, output_format, records):
    rows = load_rows(write_records(tmp_path_factory.getbasetemp(), output_format, records))
    assert [
        {"word1": row.word1, "word2": row.word2, **row.extra_columns} for row in rows
    ] == records


@given(st.sampled_from(["tsv", "csv"]), generate_records(CHARACTERS + "\r\0"))
def test_writer_output_round_trips_through_the_csv_module(tmp_path_factory, output_format, records):
    delimiter = "," if output_format == "csv" else "\t"
    path = write_records(tmp_path_factory.getbasetemp(), output_format, records)
    with path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, delimiter=delimiter)
    expected = [[*record.values()] for record in records]
    assert [remove_formula_guards(row, delimiter) for row in rows] == expected


@pytest.mark.parametrize("name", ["answers.csv", "answers.tsv", "answers.jsonl"])
def test_predictions_for_affixes_are_scored(run_cli, write_file, tmp_path, name):
    gold = write_file("word1,word2,label\n-less,-ful,1\nhot,cold,1\nbig,large,0\n", "gold.csv")
    run_cli("classify", "-i", gold, "-o", tmp_path / name)
    result = run_cli("eval", "pairs", gold, "--predictions", tmp_path / name, "-f", "jsonl")
    assert result.records[0]["unanswered"] == 0


@pytest.mark.parametrize("name", [None, "out.csv", "out.csv.gz"])
def test_late_key_widens_every_row(run_cli, write_file, tmp_path, name):
    row = {"word1": "hot", "word2": "cold", "note": "a\nb"}
    path = write_file(f"{json.dumps(row)}\n" * 9000 + json.dumps(row | {"late": "x"}), "a.jsonl")
    arguments = ["-i", path, "-i", write_file("word1,word2,other\nup,down,y\n"), "-f", "csv"]
    text = run_cli("classify", *arguments, *(["-o", tmp_path / name] if name else [])).out
    if name:
        with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt") as file:
            text = file.read()
    header, *rows = csv.reader(io.StringIO(text))
    assert {*map(len, rows)} == {len(header)} and header[-3:] == ["note", "late", "other"]
    assert [row[-3:] for row in rows[-3:]] == [["a\nb", "", ""], ["a\nb", "x", ""], ["", "", "y"]]


def test_column_after_a_streamed_header_is_refused():
    writer = TextWriter(io.StringIO(), "csv", ["a"], header=True, defer_header=True)
    writer.write([{"a": 1}])
    writer.flush()
    with pytest.raises(UsageError, match=r"'b'.*-o"):
        writer.write([{"a": 1, "b": 2}])


@pytest.mark.parametrize(
    "surplus_cells, status",
    [("\t" * 16_000, 0), ("\tx" * 500, 0), ("\tx" * 16_000, 1)],
    ids=["empty", "wide", "over the limit"],
)
def test_one_wide_row_does_not_widen_the_others(run_cli, write_file, surplus_cells, status):
    result = run_cli(
        "classify", "-i", write_file(f"up\tdown{surplus_cells}\n" + "hot\tcold\n" * 100)
    )
    assert (result.status, len(result.rows)) == (status, 101) and len(result.rows[-1]) <= 16
    if status:
        assert "2,000 columns" in result.err
    else:
        assert result.out.count("x") >= surplus_cells.count("x")


def test_field_past_the_line_limit_is_one_bad_row(write_file):
    field = "up,down\n" * 300
    rows = load_rows(write_file(f'word1,word2,note\nhot,cold,"{field}"\nbig,large,x\n'))
    assert [row.word1 for row in rows] == ["hot", "big"] and "200 lines" in rows[0].error_message


def test_lone_quote_in_tsv_consumes_no_row(write_file):
    rows = load_rows(write_file('low\thigh\t"open\nsad\tglad\t5"\nfar\tnear\ty\n'))
    assert [row.extra_columns["column3"] for row in rows] == ['"open', '5"', "y"]
