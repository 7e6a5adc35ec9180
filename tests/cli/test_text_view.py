"""The running text that `wsd` prints on a terminal."""

import pytest
from rich.cells import cell_len

TEXT = "She sat on the bank of the river."


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for name, value in {"COLUMNS": "60", "LINES": "24", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)


def test_terminal_shows_numbered_targets_above_their_senses(run_cli):
    lines = run_cli("wsd", TEXT, terminal=True).out.splitlines()
    assert lines[0] == "She sat¹ on the bank² of the river³."
    assert any(line.split()[:3] == ["2", "bank", "noun"] for line in lines)
    assert max(map(cell_len, lines)) <= 60


@pytest.mark.parametrize("options", [["-f", "table"], ["--word", "bank"]])
def test_table_is_kept_for_one_word_or_on_request(run_cli, options):
    output = run_cli("wsd", TEXT, *options, terminal=True).out
    assert "─" in output and "¹" not in output


def test_long_paragraph_is_split_at_sentences_without_losing_text(run_cli):
    output = run_cli("wsd", " ".join([TEXT] * 20), "-f", "text").out
    assert output.count("She sat¹ on") == 3
    assert output.count("She") == 20


def test_markup_and_control_characters_stay_text(run_cli):
    output = run_cli("wsd", "The [red]:dog:[/red] \x1b]0;x\x07 ran.", terminal=True).out
    assert "\x1b" not in output and "\\x1b" in output
    assert "The [red" in output and ":dog" in output
