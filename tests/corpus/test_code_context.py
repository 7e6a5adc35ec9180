"""A concordance shows inline code as context, but never searches it."""

import pytest


@pytest.mark.parametrize(
    "name, text",
    [
        ("page.md", "Call `bank(a & b)`, then visit the bank (`ls`) 2 * 3.\n"),
        (
            "page.html",
            "<p>Call <code><b>bank</b>(a &amp; b)</code>, then visit the bank "
            "(<kbd>ls</kbd>) <svg><title>icon</title></svg>2 * 3.</p>",
        ),
    ],
)
def test_context_shows_inline_code(run_cli, write_file, name, text):
    result = run_cli("concordance", "bank", "-i", write_file(text, name), "--fields", "left,right")
    assert result.rows == [["Call bank(a & b), then visit the", "(ls) 2 * 3."]]
