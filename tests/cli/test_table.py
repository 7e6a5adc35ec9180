"""Tables on an 80-column terminal."""

import io
import os
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from lexcli.cli.table import TableWriter


class Terminal(io.StringIO):
    def isatty(self):
        return True


def render_table(batches, width=80):
    terminal = Terminal()
    with patch.dict(os.environ, {"COLUMNS": str(width), "LINES": "24", "TERM": "dumb"}):
        writer = TableWriter(terminal, list(batches[0][0]))
    for batch in batches:
        writer.write(batch)
        writer.flush()
    return terminal.getvalue()


_VALUES = (
    st.none()
    | st.integers(0, 10**9)
    | st.from_regex(r"[a-z漢]{1,15}( [a-z]{1,9}){0,6}", fullmatch=True)
)
_RECORDS = st.dictionaries(st.sampled_from([f"column_{n}" for n in range(30)]), _VALUES, min_size=1)


@given(
    st.lists(st.lists(_RECORDS, min_size=1, max_size=3), min_size=1, max_size=3),
    st.integers(50, 120),
)
def test_table_keeps_tokens_whole_within_the_line_width(batches, width):
    text = render_table(batches, width)
    values = [value for batch in batches for record in batch for value in record.values()]
    expected_tokens = {
        token for value in values if value is not None for token in str(value).split()
    }
    assert expected_tokens <= set(text.split())
    assert max(map(cell_len, text.split("\n"))) <= width
    assert sum("─" in line for line in text.split("\n")) <= 1


def test_comparison_fits_in_one_line_per_row():
    scores = ("a", "b", "fixed_share", "broken_share", "change", "low", "high", "p")
    record = {"subset": "antonym", "n": 60, "fixed": 10, "broken": 2} | dict.fromkeys(scores, 0.25)
    last_line = render_table([[record]]).splitlines()[-1]
    assert last_line.split() == ["antonym", "60", "10", "2", *["0.250"] * 8]


def test_overflowing_values_move_below_their_row():
    long_word = "x" * 100
    first_batch = [{"word1": "hot", "reason": None}]
    lines = render_table([first_batch, [{"word1": long_word, "reason": "unknown"}]]).splitlines()
    assert " ".join(lines[2:]).split() == ["hot", "↓", "reason:", "unknown", "word1:", long_word]


def test_only_scores_are_rounded():
    assert render_table([[{"rate": 0.0001, "f1": 0.12345}]]).split()[-2:] == ["0.0001", "0.123"]


def test_table_of_several_batches_has_one_header(run_cli):
    rows = "word1,word2,id\nhappy,sad,item-000123\nhot,cold,item-000124\n"
    output = run_cli("classify", "-f", "table", stdin=rows).out
    assert output.count("word1") == 1 and "item-000124" in output


def test_backslash_differs_from_escaped_tab():
    text = render_table([[{"path": "C:\\temp"}, {"path": "C:\temp"}]])
    assert text.split()[-2:] == [r"C:\\temp", r"C:\temp"]
