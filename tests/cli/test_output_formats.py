"""JSON, Parquet and CoNLL-U output, --nested and --fields."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import conllu
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexcli.io.parquet_writer import ParquetWriter

TEXT = "The bank's loan grew.  She gave up.\n\nOf the.\n"
CONLLU = """\
# newdoc id = d
# sent_id = s1
# text = Dogs don't bark.
1\tDogs\tdog\tNOUN\tNNS\tNumber=Plur\t4\tnsubj\t_\tNote=x
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\tVBP\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_
4\tbark\tbark\tVERB\tVB\t_\t0\troot\t_\tSpaceAfter=No
4.1\tbark\tbark\tVERB\tVB\t_\t_\t_\t4:conj\t_
5\t.\t.\tPUNCT\t.\t_\t4\tpunct\t_\t_

"""


@pytest.mark.parametrize(
    ("command", "text"), [("classify", "hot\tcold\nup\n"), ("wsd", TEXT), ("wsd", "")]
)
def test_json_and_parquet_equal_json_lines(run_cli, tmp_path, command, text):
    expected = run_cli(command, "-f", "jsonl", stdin=text).records
    for name in ("out.json", "out.parquet"):
        run_cli(command, "-o", tmp_path / name, stdin=text)
    assert json.loads((tmp_path / "out.json").read_text()) == expected
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected


def test_parquet_schema_fits_every_batch(tmp_path):
    with (tmp_path / "out.parquet").open("wb") as file:
        writer = ParquetWriter(file, ["id", "p", "start"])
        writer.write([{"id": 1, "p": None, "start": None}])
        writer.write([{"id": "\ud800", "p": 1, "start": None, "late": ["a"], "big": 2**70}])
        writer.close()
    table = pq.read_table(tmp_path / "out.parquet")
    string = pa.string()
    assert table.schema.types == [string, pa.float64(), pa.int64(), pa.list_(string), string]
    assert table["id"].to_pylist() == ["1", "\\ud800"]


def test_parquet_without_pyarrow_names_the_extra(run_cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = run_cli("classify", "hot", "cold", "-o", tmp_path / "out.parquet")
    assert result.status == 1
    assert "[parquet]" in result.err


def test_conllu_output_tokenizes_plain_text(run_cli):
    sentences = conllu.parse(run_cli("wsd", "-f", "conllu", stdin=TEXT).out)
    texts = [sentence.metadata["text"] for sentence in sentences]
    assert texts == ["The bank's loan grew.", "She gave up.", "Of the."]
    attributes = [token["misc"] or {} for sentence in sentences for token in sentence]
    records = run_cli("wsd", "-f", "jsonl", stdin=TEXT).records
    expected_keys = [record["sense_key"] for record in records if record["sense_key"]]
    assert [misc["Sense"] for misc in attributes if "Sense" in misc] == expected_keys
    assert sentences[1][1]["misc"]["SenseSpan"] == "2-3"


def test_conllu_output_keeps_conllu_input(run_cli):
    output = run_cli("wsd", "-f", "conllu", stdin=CONLLU).out
    for line, input_line in zip(output.split("\n"), CONLLU.split("\n"), strict=True):
        assert line.startswith(input_line.removesuffix("_"))
    (sentence,) = conllu.parse(output)
    assert sentence[0]["misc"]["Synset"] == "dog.n.01"
    assert run_cli("wsd", "-f", "conllu", stdin=output).out == output


def test_conllu_plus_gets_a_misc_column(run_cli):
    text = "# global.columns = ID FORM UPOS NE\n1\tDogs\tNOUN\tO\n"
    (sentence,) = conllu.parse(run_cli("wsd", "-f", "conllu", stdin=text).out)
    assert (sentence[0]["ne"], sentence[0]["misc"]["Synset"]) == ("O", "dog.n.01")


def test_nested_groups_the_flat_records(run_cli):
    texts = run_cli("wsd", "--nested", stdin=TEXT).records
    assert [text["id"] for text in texts] == [1, 2, 3]
    records = [record for text in texts for record in text["targets"]]
    assert records == run_cli("wsd", "-f", "jsonl", stdin=TEXT).records


@pytest.mark.parametrize(
    "lines",
    [
        ["", "<p>the dog", "a line that does not end with", "", ",", '["a"]', "the"],
        ['{"id": 1}', '{"id": "a", "text": "dog"}', "", "{broken", '{"text": ""}', "[1]"],
    ],
)
def test_nested_answers_each_line_before_the_next(lines):
    with (
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(
            [sys.executable, "-m", "lexcli", "wsd", "--nested"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        try:
            for line in lines:
                print(line, file=process.stdin, flush=True)
                answer = pool.submit(process.stdout.readline).result(timeout=120)
                assert list(json.loads(answer)) == ["id", "targets"]
            process.stdin.close()
            assert process.stdout.read() == ""
        finally:
            process.kill()


def test_nested_survives_invalid_first_lines(run_cli):
    text = '["a"]\n{\n{"id": 7}\n\n{"id": "a", "text": "dog"}\n'
    result = run_cli("wsd", "--nested", "--input-format", "jsonl", stdin=text)
    assert [record["id"] for record in result.records] == [1, 2, 7, 4, "a"]


def test_fields_pass_input_columns_through(run_cli, write_file):
    path = write_file("text,stars,gloss\nThe dog,5,mine\n", "reviews.csv")
    result = run_cli("wsd", "-i", path, "--fields", "stars,word,input_gloss,text,file,supersense")
    assert result.rows == [["5", "dog", "mine", "The dog", str(path), "noun.animal"]]
    result = run_cli("wsd", "-i", path, "--fields", "word,stars", "--nested")
    assert result.records == [{"id": 2, "targets": [{"word": "dog"}], "stars": "5"}]


def test_fields_may_name_a_column_of_later_rows(run_cli):
    text = '{"word1": "hot", "word2": "cold"}\n{"word1": "up", "word2": "down", "n": 1}\n'
    assert run_cli("classify", "--fields", "n,word1", stdin=text).rows == [["", "hot"], ["1", "up"]]


@pytest.mark.parametrize(
    ("arguments", "text", "choice"),
    [
        (["classify", "hot", "cold"], "", "p_antonym"),
        (["classify"], "word1,word2,note\nhot,cold,x\n", "note"),
        (["wsd", "dog"], "", "supersense"),
        (["wsd"], "text\tstars\nThe dog\t5\n", "stars"),
        (["models"], "", "family"),
    ],
)
def test_unknown_field_is_refused_with_the_choices(run_cli, arguments, text, choice):
    result = run_cli(*arguments, "--fields", "nope", stdin=text)
    assert (result.status, result.out) == (2, "")
    assert choice in result.err


def test_terminal_table_shows_the_selected_fields(run_cli):
    result = run_cli("wsd", "dog", "--fields", "synset,gloss", terminal=True)
    assert "dog.n.01" in result.out


@pytest.mark.parametrize(
    "arguments",
    [["--nested", "-f", "csv"], ["-f", "conllu", "--top", "2"], ["-f", "key", "--fields", "id"]],
)
def test_incompatible_options_are_refused(run_cli, arguments):
    assert run_cli("wsd", "dog", *arguments).status == 2
