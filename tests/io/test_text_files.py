import pytest

CONLLU = """# sent_id = s1
# text = She didn't saw logs.
1\tShe\tshe\tPRON\t_\t_\t_\t_\t_\t_
2-3\tdidn't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdid\tdo\tAUX\t_\t_\t_\t_\t_\t_
3\tn't\tnot\tPART\t_\t_\t_\t_\t_\t_
4\tsaw\tsaw\tVERB\t_\t_\t_\t_\t_\t_
5\tlogs\tlog\tADV\t_\t_\t_\t_\t_\t_
6\t.\t.\tPUNCT\t_\t_\t_\t_\t_\t_
"""


def select_fields(result, *fields):
    return [tuple(record[field] for field in fields) for record in result.records]


def test_plain_lines_are_numbered_and_keep_their_commas_and_quotes(run_cli):
    result = run_cli(
        "wsd", "--word", "bank", "-f", "jsonl", stdin='"Go, bank it\n\n\tthe bank, I said\n'
    )
    assert select_fields(result, "id", "start") == [(1, 5), (3, 5)]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.txt", '{"text": "the river bank", "word": "bank", "id": "x"}\n'),
        ("a.txt", "Word\tID\tText\nbank\tx\tthe river bank\n"),
        ("a.csv", 'My sentences\nid;sentence;target\nx;"the river bank";bank\n'),
        ("a.tsv", "x\tthe river bank\tbank\n"),
    ],
)
def test_id_and_word_columns_are_read(run_cli, write_file, name, content):
    result = run_cli("wsd", "-i", write_file(content, name), "-f", "jsonl")
    assert select_fields(result, "id", "word", "start") == [("x", "bank", 10)]


def test_id_keeps_its_json_type(run_cli):
    rows = "".join(
        f'{{"id": {row_id}, "text": "dogs"}}\n' for row_id in ("0", '"07"', "[1]", "null")
    )
    assert select_fields(run_cli("wsd", "-f", "jsonl", stdin=rows), "id") == [
        (0,),
        ("07",),
        ([1],),
        (4,),
    ]


@pytest.mark.parametrize(
    "bad_line", ['{"text": 3}', '{"text": "a', "[]", '{"text": "a", "pos": "x"}']
)
def test_bad_row_keeps_its_output_position(run_cli, bad_line):
    result = run_cli(
        "wsd", "-f", "jsonl", stdin=f'{{"text": "dogs"}}\n{bad_line}\n{{"text": "cats"}}\n'
    )
    assert select_fields(result, "id", "lemma") == [(1, "dog"), (2, None), (3, "cat")]
    assert result.status == 1 and "standard input:2: " in result.err


def test_conllu_keeps_its_tokens_lemmas_and_tags(run_cli):
    result = run_cli("wsd", "-f", "jsonl", stdin=CONLLU)
    expected = [("s1.4", 11, "saw", "verb"), ("s1.5", 15, "log", "adv")]
    assert select_fields(result, "id", "start", "lemma", "pos") == expected
    assert select_fields(result, "sense_key") == [("saw%2:35:00::",), (None,)]


def test_xml_input_gives_key_lines(run_cli, raganato_corpus_path):
    gold = raganato_corpus_path.with_name("banks.gold.key.txt").read_text()
    assert run_cli("wsd", "-i", raganato_corpus_path, "-f", "key").out == gold


@pytest.mark.parametrize(
    "content, message",
    [
        ('<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', ":2: entity"),
        ("<corpus>" + "<a>" * 200, "nested more than 100"),
        ("\n\n<corpus>\n<sentence><wf>a</sentence>", ":4: the XML is malformed"),
        ('<?xml version="1.0"?><book/>', "no <sentence>"),
    ],
)
def test_bad_xml_is_refused(run_cli, content, message):
    result = run_cli("wsd", stdin=content)
    assert result.status == 1 and message in result.err
