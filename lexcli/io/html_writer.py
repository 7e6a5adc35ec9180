"""A tagged text as one self-contained HTML page, written as its passages arrive.

A target is a `span` whose `data-s` attribute lists its senses as "index:percentage" pairs, or whose
`data-r` attribute is the reason why it has none. Each sense is defined once, by a `data` element
whose position among those elements is its index. User text occurs only escaped, as text or as an
attribute value, and the Content-Security-Policy allows only the page's own script and style.
"""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import TextIO

from lexcli.io.tagged_text import (
    DOUBT_THRESHOLD,
    escape_text,
    is_doubtful,
    split_tagged_text,
)
from lexcli.io.writers import Record
from lexcli.types import Passage

# Browsers lay out only the visible sections, which keeps a novel responsive.
_SECTION_LENGTH = 5000  # characters
_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; \
form-action 'none'; style-src '{style_hash}'; script-src '{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Word senses</title>
<style>{style}</style>
<script>{script}</script>
</head>
<body>
<header>Point at a shaded word, tap it, or reach it with Tab or the arrow keys to see its senses.
A <span class="d">wavy line</span> marks a sense with a probability below {threshold:.0%},
and a <span class="n">dotted line</span> a word without a sense.</header>
<div id="tip" role="tooltip" hidden></div>
<main>
<section>
"""


def _read_asset(name: str) -> str:
    return (files("lexcli") / "data" / "page" / name).read_text("utf-8")


def _hash_source(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"


def _escape_html(text: object) -> str:
    return escape(escape_text(str(text)))


class HtmlWriter:
    """Writes passages and their records as a page. Call `close` after the last passage."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._sense_indices: dict[str, int] = {}  # bounded by the size of the sense inventory
        self._definitions: list[str] = []  # of the senses that are new in the current passage
        self._input_name: str | None = None
        self._section_length = 0
        style = _read_asset("page.css")
        script = _read_asset("page.js")
        file.write(
            _HEAD.format(
                style=style,
                script=script,
                style_hash=_hash_source(style),
                script_hash=_hash_source(script),
                threshold=DOUBT_THRESHOLD,
            )
        )

    def write_passage(
        self, passage: Passage, records: Sequence[Record], input_name: str | None = None
    ) -> None:
        """Write a paragraph, after a heading if `input_name` differs from the previous one.

        Args:
            passage: The text.
            records: Its records, with offsets into `passage.text`.
            input_name: The file that has the passage, if there are several.
        """
        parts = []
        if self._section_length > _SECTION_LENGTH:
            parts.append("</section>\n<section>\n")
            self._section_length = 0
        self._section_length += len(passage.text)
        if input_name != self._input_name:
            parts.append(f"<h2>{_escape_html(input_name)}</h2>\n")
            self._input_name = input_name
        if passage.error_message:
            parts.append(f'<p class="error">{_escape_html(passage.error_message)}</p>\n')
        else:
            segments = split_tagged_text(passage.text.rstrip("\n"), records)
            parts += ["<p>", *(self._format_segment(*segment) for segment in segments), "</p>\n"]
        self._file.write("".join(self._definitions + parts))
        self._definitions.clear()

    def close(self) -> None:
        """End the page."""
        self._file.write("</section>\n</main>\n</body>\n</html>\n")

    def _format_segment(self, text: str, records: Sequence[Record]) -> str:
        text = _escape_html(text)
        if not records:
            return text
        if not records[0]["sense_id"]:
            reason = _escape_html(records[0]["reason"])
            return f'<span class="n" tabindex="0" data-r="{reason}">{text}</span>'
        # Rounding down keeps the percentage of a doubtful word below the threshold.
        percentages = [int(round(100 * record["p"], 2)) for record in records]
        senses = " ".join(
            f"{self._define_sense(record)}:{percentages[rank]}"
            for rank, record in enumerate(records)
            if percentages[rank] or not rank
        )
        class_attribute = ' class="d"' if is_doubtful(records[0]) else ""
        return f'<span{class_attribute} tabindex="0" data-s="{senses}">{text}</span>'

    def _define_sense(self, record: Record) -> int:
        """Return the index of the record's sense, and queue its definition if it is new."""
        sense_id = record["sense_id"]
        if sense_id not in self._sense_indices:
            self._sense_indices[sense_id] = len(self._sense_indices)
            title = f"{record['lemma'].replace('_', ' ')} ({record['pos']})"
            self._definitions.append(
                f'<data hidden value="{_escape_html(sense_id)}" title="{_escape_html(title)}">'
                f"{_escape_html(record['gloss'] or '')}</data>\n"
            )
        return self._sense_indices[sense_id]
