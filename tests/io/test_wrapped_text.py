import subprocess
import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexcli
from lexcli.io.line_reader import open_input
from lexcli.io.texts import read_passages

PARAGRAPHS = [
    "The old mill stood on the bank of the river, and Mr. Hale gave up hope of selling it when "
    "interest rates rose. His well-known partner, who had lent him the money in spring, sent a "
    "letter to the court and asked for the keys of the building.",
    "Nobody answered the letter for a month. The judge had gone fishing up north, where the "
    "bass were said to be large that year, and the clerk did not open the mail without him.",
]


def select_fields(result, *names):
    return [tuple(record[name] for name in names) for record in result.records]


def read_texts(path, format_name=None):
    with open_input(path) as reader:
        return [" ".join(passage.text.split()) for passage in read_passages(reader, format_name)]


def test_target_has_its_first_line_as_id_and_offsets_from_that_line(run_cli):
    text = "She sat on the\nbank of the river and he gave\n  up hope that interest\nrates fell.\n"
    actual = select_fields(run_cli("wsd", "-f", "jsonl", stdin=text), "id", "word", "start", "end")
    expected = {(2, "bank", 0, 4), (2, "gave up", 25, 34), (3, "interest rates", 15, 29)}
    assert expected <= set(actual)


def test_hyphenated_words_are_rejoined(run_cli):
    text = "The govern-\nment made a con-\ntract with the well-\nknown man-\nager.\n"
    actual = select_fields(run_cli("wsd", "-f", "jsonl", stdin=text), "word")
    assert actual == [("government",), ("made",), ("contract",), ("well-known",), ("manager",)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n  "])
def test_dehyphenated_words_match_their_offsets(newline):
    text = f"The govern-{newline}ment bought a London-{newline}based firm."
    records = lexcli.wsd(text)
    assert {"government", "london", "firm"} <= {record["lemma"] for record in records}
    assert all(text[record["start"] : record["end"]] == record["word"] for record in records)


@given(
    st.integers(20, 120),
    st.sampled_from(
        [("\n\n", "", ""), ("\n", "    ", ""), ("\n\n", "\t", "\t"), ("\n>\n", "> ", "> ")]
    ),
)
def test_wrapping_changes_no_prediction(sense_model, tmp_path_factory, width, layout):
    separator, first_indent, indent = layout
    wrapper = textwrap.TextWrapper(width, first_indent, indent)
    text = separator.join(map(wrapper.fill, PARAGRAPHS)) + "\n"
    path = tmp_path_factory.getbasetemp() / "wrapped.txt"
    path.write_text(text)
    with open_input(path) as reader:
        records = [
            record for record in sense_model.predict(read_passages(reader)) if record["word"]
        ]
    expected = [(record["word"], record["p"]) for record in sense_model.predict(PARAGRAPHS)]
    assert [(record["word"], record["p"]) for record in records] == expected
    lines = text.splitlines(keepends=True)
    for record in records:
        source_span = "".join(lines[record["id"] - 1 :])[record["start"] : record["end"]]
        assert "".join(source_span.replace(">", "").split()) == record["word"].replace(" ", "")


@pytest.mark.parametrize(
    "lines",
    [
        ["The bank raised its rates.", "She sat on the river bank.", "He plays the bass well."],
        ["the bank raised its rates", "she sat on the river bank", "he plays the bass well"],
        ["the bank raised its rates.", "she sat on the river bank", "he plays the bass well."],
        ["Banks Raise Interest Rates", "River Bursts Its Banks Again", "Bass Player Leaves Band"],
        ["the", "of", "interest", "rate", "and", "bank"],
        ["get rid of", "look for", "in front of", "deal with"],
        ["Stuck at the bank again", "love this song!", "who else is up", "rain all day #london"],
    ],
)
def test_records_stay_separate(write_file, lines):
    assert read_texts(write_file("\n".join(lines))) == lines


def test_headings_and_list_items_stay_separate(write_file):
    lines = ["The Mill", *textwrap.wrap(PARAGRAPHS[0], 60), "- interest", "- rates"]
    assert read_texts(write_file("\n".join(lines))) == ["The Mill", PARAGRAPHS[0], *lines[-2:]]


def test_lines_format_joins_nothing(write_file):
    lines = textwrap.wrap(PARAGRAPHS[0], 40)
    assert read_texts(write_file("\n".join(lines)), "lines") == lines


def test_long_paragraph_is_split_into_bounded_passages(write_file):
    texts = read_texts(write_file("and the river ran on to the\n" * 5000))
    assert [text.count("river") for text in texts] == [2000, 2000, 1000]


def test_pipe_gives_the_records_of_a_file(run_cli, write_file):
    text = "".join(f"{textwrap.fill(paragraph, 50)}\n" for paragraph in PARAGRAPHS) * 400
    arguments = ["wsd", "--word", "mill"]
    assert run_cli(*arguments, stdin=text) == run_cli(*arguments, "-i", write_file(text))


def test_unfinished_line_is_answered_while_input_stays_open():
    command = [sys.executable, "-m", "lexcli", "wsd", "--word", "bank"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for number in (1, 2, 3):
            process.stdin.write(b"She sat on the bank of the\n")
            assert process.stdout.readline().startswith(b"%d\tbank" % number)


@pytest.mark.parametrize("dash", ["--", " -- ", " - ", "- ", "—", "---"])
def test_dash_joins_no_words(dash):
    text = f"He walked to the river{dash}and she was a good girl{dash}friend to all."
    assert {"river", "girl", "friend"} <= {record["word"] for record in lexcli.wsd(text)}
