"""The prose of an HTML document: a passage for each block, without markup, code or scripts.

A target's id is the number of the line on which it starts. Its offsets index the whole document,
decoded without a byte order mark and with each line ending as one newline.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser

from lexcli.io.line_reader import LineReader
from lexcli.io.passages import create_error_passage
from lexcli.offsets import OffsetMap
from lexcli.types import Passage

_HTML_START = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--(?>.*?-->)\s*+)*+"
    r"<(?:!doctype\s+html|html|head|body|meta|title|main|article|section|div|p|h[1-6]|ul|table)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_INLINE_CODE_TAGS = frozenset("code kbd samp tt var".split())
_EXCLUDED_TAGS = _INLINE_CODE_TAGS.union("iframe math pre script style svg template xmp".split())
_DISPLAYED_TAGS = _INLINE_CODE_TAGS | {"math"}  # excluded, but shown in a concordance
_SPACING_TAGS = frozenset("br img math rt sup svg".split())
_INLINE_TAGS = _INLINE_CODE_TAGS.union(
    _SPACING_TAGS,
    """a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q ruby s small span
    strike strong sub time u wbr""".split(),
)
_CODE_PLACEHOLDER = " * "  # is not a target, and no multiword spans it
_ENTITY_OR_LINE_BREAK = re.compile(r"&#?\w{1,32};|&(?:#\d{1,7}|amp|gt|lt|nbsp|quot)|\n\s*")


class Document:
    """The text of a marked-up file, and the prose blocks that a parser has extracted from it."""

    def __init__(self, reader: LineReader) -> None:
        self.text = reader.read_document()
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", self.text))]
        self._reader = reader
        self._blocks = [OffsetMap()]
        self._offset = 0
        self._excluded_tag = ""
        self._excluded_depth = 0

    def open_element(self, tag: str) -> None:
        """Handle a start tag."""
        self._separate_text(tag)
        if self._excluded_depth:
            self._excluded_depth += tag == self._excluded_tag
        elif tag in _EXCLUDED_TAGS:
            if tag in _INLINE_TAGS:
                self.add_text(_CODE_PLACEHOLDER, self._offset, self._offset)
                self._blocks[-1].add_hidden_text("")
            self._excluded_tag = tag
            self._excluded_depth = 1

    def close_element(self, tag: str) -> None:
        """Handle an end tag."""
        if self._excluded_depth and tag == self._excluded_tag:
            self._excluded_depth -= 1
        self._separate_text(tag)

    def add_text(self, text: str, start: int, end: int) -> None:
        """Add `text`, the prose of the document's span from `start` to `end` in one line."""
        if not self._excluded_depth:
            self._blocks[-1].append(text, start, end, line=bisect_right(self.line_starts, start))
            self._offset = end
        elif self._excluded_tag in _DISPLAYED_TAGS:
            self._blocks[-1].add_hidden_text(text)

    def add_html(self, start: int, end: int) -> None:
        """Parse the document from `start` to `end` as HTML."""
        parser = _DocumentParser(self, start)
        # With ampersands masked, the parser reports each text at its length in the document.
        parser.feed(self.text[start:end].replace("&", "?"))
        parser.close()

    def build_passages(self) -> Iterator[Passage]:
        """Yield a passage for each block that has a letter."""
        for block in self._blocks:
            text = block.build_text()
            if error_message := self._reader.find_decoding_error(text):
                line_number = block.locate_span(0, 1).line
                yield create_error_passage(self._reader, line_number, error_message, line_number)
            elif letter := re.search(r"[^\W\d_]", text):
                line_number = block.locate_span(*letter.span()).line
                yield Passage(text, line_number, line=line_number, offset_map=block)

    def _separate_text(self, tag: str) -> None:
        if tag in _SPACING_TAGS:
            self.add_text(" ", self._offset, self._offset)
        elif tag not in _INLINE_TAGS:
            if self._excluded_tag in _INLINE_CODE_TAGS:  # unclosed code ends with its block
                self._excluded_depth = 0
            if self._blocks[-1].length and not self._excluded_depth:
                self._blocks.append(OffsetMap())


class _DocumentParser(HTMLParser):
    def __init__(self, document: Document, start: int) -> None:
        super().__init__()
        self._document = document
        self._start = start
        self._line_index = bisect_right(document.line_starts, start) - 1

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._document.open_element(tag)

    def handle_endtag(self, tag: str) -> None:
        self._document.close_element(tag)

    def handle_data(self, data: str) -> None:
        document = self._document
        line, column = self.getpos()
        line_start = max(self._start, document.line_starts[self._line_index + line - 1])
        start = line_start + column
        end = start + len(data)
        for match in _ENTITY_OR_LINE_BREAK.finditer(document.text, start, end):
            document.add_text(document.text[start : match.start()], start, match.start())
            replacement = unescape(match[0]) if match[0].startswith("&") else "\n"
            document.add_text(replacement, *match.span())
            start = match.end()
        document.add_text(document.text[start:end], start, end)


def is_html(reader: LineReader) -> bool:
    """Return whether the input starts as an HTML document or fragment does."""
    first_text = "".join(f"{text}\n" for _, text in reader.peek_lines())
    return reader.suffix not in (".tsv", ".csv") and bool(_HTML_START.match(first_text))


def read_html(reader: LineReader) -> Iterator[Passage]:
    """Yield a passage for each block of prose."""
    document = Document(reader)
    document.add_html(0, len(document.text))
    yield from document.build_passages()
