import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.io.limits import MAX_SYNONYM_TERM_COUNT
from lexcli.io.line_reader import open_input
from lexcli.io.solr import is_solr, read_solr_pairs

SYNONYMS = "# shop\n\nbig, large, huge\nsneakers, trainers => shoes, sneakers\n# end\n"


def read_word_pairs(path):
    with open_input(path) as reader:
        return [(row.word1, row.word2) for row in read_solr_pairs(reader)]


def test_classify_checks_every_pair_of_each_group_and_rule(run_cli):
    result = run_cli("classify", "-f", "jsonl", stdin=SYNONYMS)
    assert (result.status, result.err) == (0, "")
    assert [(r["word1"], r["word2"], r["line"]) for r in result.records] == [
        ("big", "large", 3),
        ("big", "huge", 3),
        ("large", "huge", 3),
        ("sneakers", "shoes", 4),
        ("trainers", "shoes", 4),
        ("trainers", "sneakers", 4),
    ]
    assert result.records[0]["label"] == "synonym"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("input.txt", "pc => computer\n", True),
        ("input.txt", "pc,laptop=>computer\nbig,large\n", True),
        ("input.txt", "big, large, huge\n# colours\nred, scarlet, crimson\n", True),
        ("input.txt", "# sizes\nbig, large, huge\nsmall, little\n", True),
        ("synonyms_en.txt", "big, large, huge\nsmall, little\n", True),
        ("input.txt", "big, large, huge\nsmall, little\n", False),
        ("synonyms.txt", "big, large, adjective\nsmall, little, adjective\n", False),
        ("synonyms.txt", "big,large,0\nsmall,little\n", False),
        ("input.txt", "# sizes\nbig,large,first\nsmall,little,second\n", False),
        ("input.txt", "big,large,first\nsmall,little,old => new\n", False),
        ("input.txt", "word1,word2\nbig,large,old => new\n", False),
        ("input.txt", "big\tlarge\told => new\n", False),
        ("input.txt", '{"word1": "big", "word2": "=>"}\n', False),
        ("input.csv", "big,large,old => new\n", False),
        ("input.txt", "# only a comment\n", False),
    ],
)
def test_detection_needs_evidence_against_a_table(write_file, name, content, expected):
    with open_input(write_file(content, name)) as reader:
        assert is_solr(reader) == expected


@pytest.mark.parametrize(
    ("options", "content", "row_count"),
    [
        ([], "big,large,huge\n", 1),
        (["--input-format", "solr"], "big,large,huge\n", 3),
        ([], "big,large,a => b\n", 3),
        (["--input-format", "table"], "big,large,a => b\n", 1),
        (["--columns", "1,2"], "big,large,a => b\n", 1),
    ],
)
def test_options_override_detection(run_cli, options, content, row_count):
    assert len(run_cli("classify", *options, stdin=content).rows) == row_count


def test_table_options_conflict_with_the_solr_format(run_cli):
    result = run_cli("classify", "--input-format", "solr", "--columns", "1,2", stdin=SYNONYMS)
    assert result.status == 2
    assert "--columns" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a => b => c", "more than one =>"),
        ("=> b", "each side"),
        ("alone", "one term"),
        (",".join(f"w{i}" for i in range(MAX_SYNONYM_TERM_COUNT + 1)), "the limit is 200"),
    ],
)
def test_bad_line_is_reported_and_the_others_are_answered(run_cli, line, message):
    result = run_cli("classify", "-f", "jsonl", stdin=f"pc => computer\n{line}\nbig, large\n")
    assert result.status == 1
    assert "standard input:2:" in result.err
    assert [record["line"] for record in result.records] == [1, 2, 3]
    assert message in result.records[1]["reason"]


@given(
    st.lists(st.text("ab,=>#\\ ", min_size=1).map(str.strip).filter(bool), min_size=2, unique=True)
)
def test_escaped_terms_round_trip(tmp_path_factory, terms):
    path = tmp_path_factory.getbasetemp() / "escaped.txt"
    path.write_text(", ".join(re.sub(r"[,=#\\]", r"\\\g<0>", term) for term in terms))
    assert read_word_pairs(path) == list(combinations(terms, 2))
