import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.errors import InputError
from lexcli.io.line_reader import open_input
from lexcli.io.pairs import (
    ReadOptions,
    read_labelled_pairs,
    read_pair_blocks,
    read_pairs,
)

PAIRS = [("happy", "sad"), ("null", "none"), ("rôle", "part"), ("nan", "true")]
REFERENCE_TSV = "happy\tsad\nnull\tnone\nrôle\tpart\nnan\ttrue\n"
REFERENCE_CSV = REFERENCE_TSV.replace("\t", ",")
VARIANTS = {
    "commas": REFERENCE_CSV,
    "semicolons": REFERENCE_TSV.replace("\t", ";"),
    "spaces": REFERENCE_TSV.replace("\t", "   "),
    "quoted": "".join(f'"{a}" , "{b}"\n' for a, b in PAIRS),
    "padded": "".join(f" {a} \t\xa0{b} \n" for a, b in PAIRS),
    "bom": REFERENCE_TSV.encode("utf-8-sig"),
    "utf-16": REFERENCE_TSV.encode("utf-16"),
    "utf-16 without bom": REFERENCE_TSV.encode("utf-16-le"),
    "windows": REFERENCE_TSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": REFERENCE_TSV.replace("\n", "\r"),
    "no last newline": REFERENCE_TSV.strip(),
    "gzip": gzip.compress(REFERENCE_TSV.encode("cp1252")),
    "header": "Word 1;WORD_2\n" + REFERENCE_TSV.replace("\t", ";"),
    "spaced header": "Word 1 Word 2\n" + REFERENCE_TSV.replace("\t", " "),
    "column order": "word2,word1\n" + "".join(f"{b},{a}\n" for a, b in PAIRS),
    "title and header": "Pairs, second batch\n\nword1,word2\n" + REFERENCE_CSV,
    "title": "My word pairs\n" + REFERENCE_TSV,
    "empty rows": "\n,\n" + REFERENCE_CSV.replace("\n", "\n,\n\n"),
    "excel hint": "sep=;\n" + REFERENCE_TSV.replace("\t", ";"),
    "joined files": "word1,word2\n" + REFERENCE_CSV.replace("rôle", "\ufeffword1,word2\nrôle"),
    "json lines": "".join(f'{{"word2": "{b}", "Word1": "{a}"}}\n' for a, b in PAIRS),
}


def read_rows(path, **options):
    with open_input(path, options.get("encoding")) as reader:
        return list(read_pairs(reader, ReadOptions(**options)))


@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variant_gives_the_reference_rows(write_file, variant):
    assert [row[1:] for row in read_rows(write_file(VARIANTS[variant]))] == [
        (*p, {}, None) for p in PAIRS
    ]


@pytest.mark.parametrize("variant", ["windows", "utf-16", "gzip", "title and header"])
def test_piped_variant_gives_the_reference_output(run_cli, variant):
    assert (
        run_cli("classify", stdin=VARIANTS[variant])[:2]
        == run_cli("classify", stdin=REFERENCE_TSV)[:2]
    )


def test_encoding_is_detected_after_a_long_ascii_prefix(run_cli, write_file):
    content = ("up\tdown\n" * 20_000 + "rôle\tpart\n").encode("cp1252")
    assert read_rows(write_file(content))[-1].word1 == "rôle"
    piped = run_cli("classify", stdin=content)
    assert (piped.status, len(piped.rows), piped.rows[-1][0]) == (0, 20_001, "rôle")
    assert run_cli("classify", "--encoding", "cp1252", stdin=content).rows[-1][0] == "rôle"


def test_extra_columns_are_copied_to_the_output(run_cli, write_file):
    path = write_file('id,left,label,right\n7,hot,"a, b",cold\n')
    for columns in ("left,right", "Left,4"):
        (record,) = run_cli("classify", "-i", path, "--columns", columns, "-f", "jsonl").records
        assert (record["word2"], record["label"]) == ("cold", "antonym")
        assert list(record.items())[8:] == [("id", "7"), ("input_label", "a, b")]
    assert "no header has" in run_cli("classify", "-i", path, "--columns", "a,b").err


@pytest.mark.parametrize("bad_line", ["lonely", "hot,", '"hot,cold', '"a"b,c'])
def test_bad_row_keeps_its_output_position(run_cli, write_file, bad_line):
    path = write_file(f"up,down\n{bad_line}\nbig,large\n")
    result = run_cli("classify", "-i", path)
    assert [row[2] for row in result.rows] == ["antonym", "unknown", "synonym"]
    assert result.status == 1 and f"{path}:2: " in result.err


def test_bad_first_row_is_not_a_title(write_file):
    assert [
        bool(row.error_message) for row in read_rows(write_file("lonely\n" + REFERENCE_TSV))
    ] == [True] + [False] * 4


def test_three_spaced_words_are_ambiguous(write_file):
    path = write_file("give up surrender\nhot cold 1\n")
    assert [row.error_message and "--columns" in row.error_message for row in read_rows(path)] == [
        True,
        None,
    ]
    assert read_rows(path, columns="1,3")[0][1:3] == ("give", "surrender")


@pytest.mark.parametrize(
    "content",
    [
        "hot\tcold\t1\nbig\tlarge\t0\n",
        "Label;Word 2;Word 1\nANTONYM;cold;hot\nSynonym;large;big\n",
        "left,right,label\nhot,cold,1.0\nbig,large,0.0\n",
        '{"word1":"hot","word2":"cold","label":1}\n{"word1":"big","word2":"large","label":"syn"}',
    ],
)
def test_label_spellings_are_normalized(write_file, content):
    assert read_labelled_pairs(write_file(content)) == [
        ("hot", "cold", "antonym"),
        ("big", "large", "synonym"),
    ]


def test_training_data_with_a_bad_label_is_refused(run_cli, write_file):
    result = run_cli("eval", "pairs", write_file("hot\tcold\t1\nbig\tlarge\tmaybe\n"))
    assert result.status == 1 and ":2: 'maybe' is not a label" in result.err


@pytest.mark.parametrize(
    "content, message",
    [
        (b"\x7fELF" + bytes(range(256)) * 9, "binary"),
        ("a" * 10_000_001, "10,000,000 characters"),
        (gzip.compress(REFERENCE_TSV.encode() * 50)[:-12], "cut off"),
        ('{\n"pairs": []\n}', "one object per line"),
    ],
    ids=["binary", "long line", "cut gzip", "json document"],
)
def test_unreadable_input_raises_input_error(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_rows(write_file(content))


def test_stray_nul_drops_no_row(write_file):
    assert len(read_rows(write_file(REFERENCE_TSV + "a\0b\tc\n"))) == 5


def test_deep_json_is_a_bad_row(write_file):
    (row,) = read_rows(write_file('{"word1": ' + "[" * 100_000))
    assert "nested more than 100" in row.error_message


CELLS = st.text(st.sampled_from('ab é,;"\t\n=[]'), min_size=1).map(lambda c: c[:2] + "a" + c[2:])


@given(st.lists(st.tuples(CELLS, CELLS), max_size=8), st.sampled_from(",;"))
def test_csv_module_output_round_trips(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("word1", "word2"), *rows])
    assert [row[1:3] for row in read_rows(path)] == [(a.strip(), b.strip()) for a, b in rows]


@given(st.lists(st.text(st.sampled_from("abc \t,;\x1b\x85\u2028é"), max_size=12), max_size=12))
def test_non_blank_lines_give_rows_in_order(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "rows.txt"
    lines = ["word1\tword2", *lines]
    path.write_text("\n".join(lines), encoding="utf-8")
    non_blank_numbers = [n for n, line in enumerate(lines, 1) if {*line} & {*"abc\x1bé"}]
    assert [row.line for row in read_rows(path, encoding="utf-8")] == non_blank_numbers


def test_formulas_and_control_characters_are_escaped(run_cli):
    row = '{"word1": "=1+1", "word2": "[red]a\\tb\\n\\u001b[2J", "n": -1, "note": "@x"}\n'
    (cells,) = csv.reader(io.StringIO(run_cli("classify", stdin=row).out), delimiter="\t")
    assert cells[:2] == ["=1+1", "[red]a\tb\n\\x1b[2J"]
    header, cells = csv.reader(io.StringIO(run_cli("classify", "-f", "csv", stdin=row).out))
    assert (header[0], cells[0], cells[-2:]) == ("word1", "'=1+1", ["-1", "'@x"])
    table = run_cli("classify", "-f", "table", stdin=row).out
    assert "[red]a" in table and "\x1b" not in table


JSON_ROW = '{"word1": "up", "word2": " down", "n": [1]}'


def test_json_rows_with_equal_keys_form_a_block(write_file):
    with open_input(write_file(f"{JSON_ROW}\n" * 3)) as reader:
        _, block = read_pair_blocks(reader, ReadOptions(), block_size=1000)
    assert block == (["up"] * 2, ["down"] * 2, {"n": [[1]] * 2})


def test_unquoted_rows_form_a_block(write_file):
    with open_input(write_file("id,word1,word2\n1,up,down\n2, hot,cold\n3,in,out\n")) as reader:
        _, block = read_pair_blocks(reader, ReadOptions(), block_size=1000)
    assert block == (["hot", "in"], ["cold", "out"], {"id": ["2", "3"]})
