"""Which column is which: named, inferred, or refused before any output."""

import pytest

from lexcli.errors import InputError
from lexcli.io.line_reader import open_input
from lexcli.io.pairs import ReadOptions, read_labelled_pairs, read_pairs
from lexcli.io.queries import read_queries
from lexcli.io.text_tables import TextColumns
from lexcli.io.texts import read_passages

BANK = "The bank was closed today"
RIVER = "We sat by the river"


def load_pairs(path, **options):
    with open_input(path) as reader:
        return [(row.word1, row.word2) for row in read_pairs(reader, ReadOptions(**options))]


def load_passages(path, **columns):
    with open_input(path) as reader:
        return [(p.id, p.text, p.word) for p in read_passages(reader, None, TextColumns(**columns))]


def load_queries(path, **columns):
    with open_input(path) as reader:
        return [(q.word, q.context) for q in read_queries(reader, TextColumns(**columns))]


@pytest.mark.parametrize(
    "content",
    [
        "id,left,right\n1,hot,cold\n2,big,large\n",
        "pair_id,a,b\nx,hot,cold\ny,big,large\n",
        "Report\nid,a,b\n1,hot,cold\n2,big,large\n",
        ",a,b\n0,hot,cold\n1,big,large\n",
        "id,source,target,label\n1,hot,cold,1\n2,big,large,0\n",
        "pos,a,b,label\nadj,hot,cold,1\nadj,big,large,0\n",
        "a,b,score\nhot,cold,0.5\nbig,large,0.25\n",
        "w1\thot\tcold\t1\nw2\tbig\tlarge\t0\n",
        "antonym\thot\tcold\nsynonym\tbig\tlarge\n",
        "hot,cold,n/a\nbig,large,3\n",
        '{"id": "x", "a": "hot", "b": "cold"}\n{"id": "y", "a": "big", "b": "large"}\n',
    ],
)
def test_word_columns_are_inferred(write_file, content):
    assert load_pairs(write_file(content)) == [("hot", "cold"), ("big", "large")]


def test_ambiguous_word_columns_stop_before_any_output(run_cli, write_file):
    path = write_file("id,kind,a,b\n1,heat,hot,cold\n2,size,big,large\n", "pairs.csv")
    result = run_cli("classify", "-i", path, "-f", "csv")
    assert (result.status, result.out) == (1, "")
    assert "2 'kind', 3 'a', 4 'b'" in result.err and "--columns" in result.err
    for columns in ("a,b", "3,4"):
        assert load_pairs(path, columns=columns) == [("hot", "cold"), ("big", "large")]


def test_data_row_is_not_a_header_or_title(write_file):
    assert len(load_pairs(write_file("hot\tcold\twarm\ntag\tmark\tlabel\nbig\tlarge\thuge\n"))) == 3
    assert len(load_pairs(write_file("id\tego\t1\nhot\tcold\t1\n"))) == 2
    rows = ["light\tThe bag was light\n", "word\tHe kept it\n", "hot\tThe tea is hot\n"]
    for start in range(3):
        assert len(load_queries(write_file("".join(rows[start:] + rows[:start]), "a.tsv"))) == 3
    assert load_queries(write_file("word\nhot\nword\n", "a.csv")) == [("hot", None), ("word", None)]


def test_id_is_not_a_label(write_file):
    expected = [("hot", "cold", "synonym"), ("up", "down", "antonym")]
    assert (
        read_labelled_pairs(write_file("id,word1,word2,y\n1,hot,cold,0\n0,up,down,1\n")) == expected
    )
    path = write_file("word1,word2,label,prediction\nhot,cold,1,0\nup,down,0,1\n")
    assert read_labelled_pairs(path, are_predictions=True) == expected


@pytest.mark.parametrize(
    "name, template, ids",
    [
        ("a.csv", "review_id,review_body,product\n7,{},phone\n8,{},cable\n", ["7", "8"]),
        ("a.txt", "review_id,review_body,product\n7,{},phone\n8,{},cable\n", ["7", "8"]),
        ("a.csv", "review,sentiment\n{},negative\n{},positive\n", [2, 3]),
        ("a.csv", "Report,,\nreview_id,body,kind\n7,{},x\n8,{},y\n", ["7", "8"]),
        ("a.csv", "review\n{}\n{}\n", [2, 3]),
        ("a.csv", "text,target\n{},0\n{},1\n", [2, 3]),
        ("a.csv", "text;target\n{};spam\n{};ham\n", [2, 3]),
        ("a.csv", "id,context,sentence\n7,finance,{}\n8,nature,{}\n", ["7", "8"]),
        ("a.csv", "doc_id,text\nA17,{}\nA18,{}\n", ["A17", "A18"]),
        ("a.txt", "ham\t{}\nspam\t{}\n", ["ham", "spam"]),
        ("a.tsv", "{}\tnegative\n{}\tpositive\n", [1, 2]),
        ("a.txt", '{{"text": "{}", "target": 0}}\n{{"text": "{}", "target": 1}}\n', [1, 2]),
        ("a.txt", '{{"doc_id": 7, "body": "{}"}}\n{{"body": "{}", "doc_id": 8}}\n', [7, 8]),
    ],
)
def test_text_column_is_inferred_without_a_word_column(write_file, name, template, ids):
    expected = [(ids[0], BANK, None), (ids[1], RIVER, None)]
    assert load_passages(write_file(template.format(BANK, RIVER), name)) == expected


@pytest.mark.parametrize(
    "template",
    ["{}\tclose\n{}\triver\n", "close\t{}\nriver\t{}\n", "text\ttarget\n{}\tclose\n{}\triver\n"],
)
def test_column_whose_values_occur_in_the_texts_is_the_word(write_file, template):
    passages = load_passages(write_file(template.format(BANK, RIVER)))
    assert [passage[1:] for passage in passages] == [(BANK, "close"), (RIVER, "river")]


@pytest.mark.parametrize(
    "content",
    [
        f"key,question,answer,w\nk,{BANK},{RIVER},river\n",
        f'{{"key": "k", "question": "{BANK}", "answer": "{RIVER}", "w": "river"}}\n',
    ],
)
def test_options_select_among_two_text_columns(write_file, content):
    path = write_file(content)
    with pytest.raises(InputError, match=r"2 'question', 3 'answer'.*--text-column"):
        load_passages(path)
    assert load_passages(path, text="answer", word="w", id="key") == [("k", RIVER, "river")]
    assert load_passages(path, text="3", word="4", id="1") == [("k", RIVER, "river")]
    with pytest.raises(InputError, match="no column 'absent'"):
        load_passages(path, text="absent")


def test_first_row_that_may_be_a_header_is_refused(write_file):
    path = write_file(f"satz,klasse\n{BANK},a\n{RIVER},b\n", "a.csv")
    with pytest.raises(InputError, match="whether the first row is a header"):
        load_passages(path)
    assert [len(load_passages(path, text=column)) for column in ("satz", "1")] == [2, 3]


@pytest.mark.parametrize(
    "content", ["id,adjective\n1,hot\n2,big\n", "hot\t52\nbig\t7\n", "1\thot\n2\tbig\n"]
)
def test_numbers_are_neither_words_nor_contexts(write_file, content):
    assert load_queries(write_file(content)) == [("hot", None), ("big", None)]


def test_json_array_of_lists_is_a_table(write_file):
    assert len(load_pairs(write_file('[["hot","cold"],["big","large"]]'))) == 2
