"""Reading workbooks, Parquet and JSON arrays."""

import io
import json
import struct
import zipfile
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from lexcli.io import line_reader
from lexcli.io.json_arrays import expand_json_array
from lexcli.io.line_reader import open_input

HEADER = ["id", "word1", "word2", "label"]
ROWS = [["a", "hot", "cold", "antonym"], ["b", "big", "large", "synonym"]]


def encode_workbook(rows):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.create_sheet().append(["second", "sheet"])
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def create_objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def encode_parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(create_objects(rows)), file)
    return file.getvalue()


ENCODERS = {
    "t.xlsx": encode_workbook,
    "t.parquet": encode_parquet,
    "objects.json": lambda rows: json.dumps(create_objects(rows)),
    "indented.json": lambda rows: "\ufeff" + json.dumps(create_objects(rows), indent=2),
    "lists.json": json.dumps,
    "indented-lists.json": lambda rows: json.dumps(rows, indent=2),
}


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("classify", [HEADER, *ROWS]),
        ("wsd", [["id", "text"], ["a", 'The "bank",\tclosed.\nIt rained.'], ["b", "Dogs bark."]]),
        ("antonyms", [["note", "word"], ["x", "hot"], ["y", "big"]]),
    ],
)
def test_table_equals_json_lines(run_cli, write_file, name, command, rows):
    lines = "".join(json.dumps(row) + "\n" for row in create_objects(rows))
    expected = run_cli(command, "-f", "jsonl", stdin=lines)
    content = ENCODERS[name](rows)
    assert expected.records
    assert run_cli(command, "-f", "jsonl", "-i", write_file(content, name)) == expected
    assert run_cli(command, "-f", "jsonl", stdin=content) == expected


@pytest.mark.parametrize("name", ENCODERS)
def test_missing_value_is_a_record_with_a_reason(run_cli, write_file, name):
    rows = [["word1", "word2"], ["hot", None], ["hot", "cold"]]
    result = run_cli("classify", "-f", "jsonl", "-i", write_file(ENCODERS[name](rows), name))
    assert result.status == 1
    assert [record["label"] for record in result.records] == ["unknown", "antonym"]
    assert "missing" in result.records[0]["reason"]


@pytest.mark.parametrize("name", ENCODERS)
def test_labelled_pairs_are_read(run_cli, write_file, name):
    path = write_file(ENCODERS[name]([HEADER, *ROWS]), name)
    assert run_cli("eval", "pairs", path, "--fields", "subset,n").rows[0] == ["all", "2"]


def test_every_item_of_an_array_has_a_record(run_cli):
    items = [None, [None, None], ["hot", "cold"], [], 7, ["big", "large"]]
    result = run_cli("classify", "--fields", "label", stdin=json.dumps(items))
    assert result.out.split() == "unknown unknown antonym unknown unknown synonym".split()


def test_array_of_strings_is_one_column(run_cli):
    result = run_cli("wsd", "--fields", "id,word", stdin='["The dog", null, "A cat"]')
    assert result.rows == [["1", "dog"], ["2", ""], ["3", "cat"]]


@pytest.mark.parametrize("text", ["[1] The dog", "[[dog]] barks", '["Sic"] dog', "PAR1 dog"])
def test_prose_is_not_taken_for_a_table(run_cli, text):
    assert ["dog"] in run_cli("wsd", "--fields", "word", stdin=text).rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n["hot", "cold"],\n["big", "lar', "t.json:3: not valid JSON"),
        ('[\n["hot", "cold"]\n["big", "large"]]', "t.json:3: not valid JSON (a comma"),
        ('[["hot", "cold"], ' + "[" * 200_000, "t.json"),
    ],
    ids=["truncated", "comma", "depth"],
)
def test_malformed_array_fails_after_its_valid_rows(run_cli, write_file, content, message):
    result = run_cli("classify", "-i", write_file(content, "t.json"))
    assert result.status == 1
    assert result.rows[0][2] == "antonym"
    assert message in result.err


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    values=st.lists(st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)),
    chunk_size=st.integers(1, 20),
    indent=st.sampled_from([None, 1]),
)
def test_items_do_not_depend_on_chunk_boundaries(tmp_path_factory, values, chunk_size, indent):
    path = tmp_path_factory.getbasetemp() / "chunks.json"
    path.write_text(json.dumps(values, indent=indent))
    with pytest.MonkeyPatch.context() as patch, open_input(path) as reader:
        patch.setattr(line_reader, "_CHUNK_SIZE", chunk_size)
        expand_json_array(reader)
        assert [json.loads(text)["value"] for _, text in reader] == values


def test_workbook_values_are_read_as_displayed(run_cli, write_file):
    rows = [
        ["Pairs to check this week"],
        [],
        ["word1", "word2", "a", "b", "c", "d", "e"],
        [True, False, 3.0, 0.1 + 0.2, date(2026, 1, 2), datetime(2026, 1, 2, 3, 4), "#N/A"],
    ]
    path = write_file(encode_workbook(rows), "t.xlsx")
    assert run_cli("classify", "-i", path, "--fields", "word1,label,a,b,c,d,e").rows == [
        ["true", "antonym", "3", "0.3", "2026-01-02", "2026-01-02T03:04:00", ""]
    ]


def test_default_id_is_the_row_number_of_the_sheet(run_cli, write_file):
    path = write_file(encode_workbook([["text"], ["The\ndog"], [], ["A cat"]]), "t.xlsx")
    assert run_cli("wsd", "-i", path, "--fields", "id,word").rows == [["2", "dog"], ["4", "cat"]]


@pytest.mark.parametrize("declares_size", [True, False])
def test_zip_bomb_is_refused(run_cli, write_file, declares_size):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", b" " * 20_000_000)
    content = file.getvalue()
    if not declares_size:
        content = content.replace(struct.pack("<I", 20_000_000), struct.pack("<I", 100))
    result = run_cli("classify", "-i", write_file(content, "t.xlsx"))
    assert result.status == 1
    assert ("over the limit" if declares_size else "no readable .xlsx") in result.err


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_truncated_file_is_refused(run_cli, write_file, name):
    result = run_cli("classify", "-i", write_file(ENCODERS[name]([HEADER, *ROWS])[:-30], name))
    assert (result.status, result.out) == (1, "")
    assert name in result.err


def test_parquet_values_keep_their_json_types(run_cli, write_file):
    rows = [["word1", "word2", "n", "x", "d"], [b"hot", "cold", 1, float("nan"), date(2026, 1, 2)]]
    path = write_file(encode_parquet(rows), "t.parquet")
    result = run_cli("classify", "-i", path, "-f", "jsonl", "--fields", "label,n,x,d")
    assert result.records == [{"label": "antonym", "n": 1, "x": None, "d": "2026-01-02"}]


def test_code_fence_is_not_a_word(run_cli):
    assert run_cli("antonyms", stdin="```text\nhot\n```\n") == run_cli("antonyms", stdin="hot\n")


def test_pasted_array_is_read(run_cli, write_file):
    path = write_file('```json\n// pairs\n[\n  ["hot", "cold"], // one\n]\n```\n', "t.json")
    assert run_cli("classify", "-i", path, "--fields", "label") == (0, "antonym\n", "")


@pytest.mark.parametrize("name", ENCODERS)
def test_inventory_is_read(run_cli, write_file, name):
    rows = [["id", "lemma", "pos", "gloss"], ["z1", "zorbix", "noun", "a kind of tool"]]
    path = write_file(ENCODERS[name](rows), name)
    result = run_cli("wsd", "the zorbix", "--inventory", path, "--fields", "sense_id")
    assert result.rows == [["z1"]]
