"""The prose of CommonMark with tables: no markup, code, link targets or front matter.

Ids and offsets are those of HTML. The parser gives only the lines of each block, so an inline
rule records the offset at which each inline token starts.
"""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lexcli.io.html import Document
from lexcli.io.line_reader import LineReader
from lexcli.offsets import OffsetMap
from lexcli.types import Passage

_FRONT_MATTER = re.compile(
    r"\s*+(?:---|\+\+\+) *\n(?=#|\[|[\w\"' -]{1,80}[:=]).*?\n(?:---|\+\+\+|\.\.\.) *(?=\n|$)",
    re.DOTALL,
)


def read_markdown(reader: LineReader) -> Iterator[Passage]:
    """Yield a passage for each paragraph, heading, list item and table cell."""
    document = Document(reader)
    text = _mask_text(document.text)
    parser = MarkdownIt("js-default", {"html": True}).disable(["inline", "text_join"])
    parser.inline.ruler.before("text", "offset", _record_offset)
    references: dict[str, object] = {}
    offset = 0
    for block in parser.parse(text, references):
        first_line, stop_line = block.map or (0, 0)
        if block.type == "html_block":
            document.add_html(document.line_starts[first_line], document.line_starts[stop_line])
        elif block.type == "inline" and block.content:
            offset = max(offset, document.line_starts[first_line])
            offset_map = _map_content(block.content, text, offset)
            tokens = parser.inline.parse(offset_map.build_text(), parser, references, [])
            _add_tokens(document, tokens, offset_map)
            offset = offset_map.locate_span(0, offset_map.length).end
        else:
            document.close_element("p")
    yield from document.build_passages()


def _mask_text(text: str) -> str:
    """Blank the front matter, and replace what the parser would rewrite. Offsets are kept."""
    if front_matter := _FRONT_MATTER.match(text):
        text = re.sub(".", " ", front_matter[0]) + text[front_matter.end() :]
    return text.replace("\\|", "\\/").replace("\0", "\ufffd")


def _record_offset(state: StateInline, silent: bool) -> bool:  # noqa: FBT001
    """Push a token with the current offset. markdown-it defines this signature."""
    if not silent:
        state.push("offset", "", 0).meta["offset"] = state.pos
    return False


def _map_content(content: str, text: str, offset: int) -> OffsetMap:
    """Find the lines of a block, which lack list and quotation markers, in `text[offset:]`."""
    offset_map = OffsetMap()
    for index, line in enumerate(content.split("\n")):
        if index:
            newline_offset = text.index("\n", offset)
            offset = newline_offset + 1
            offset_map.append("\n", newline_offset, offset)
        stripped_line = line.strip()
        start = text.index(stripped_line, offset)
        offset = start + len(stripped_line)
        offset_map.append(stripped_line, start, offset)
    return offset_map


def _add_tokens(document: Document, tokens: list[Token], offset_map: OffsetMap) -> None:
    offset = 0
    for token in tokens:
        if token.type == "offset":
            offset = token.meta["offset"]
        elif token.type in ("text", "text_special", "softbreak", "html_inline"):
            content = "\n" if token.type == "softbreak" else token.content
            length = len(token.markup if token.type == "text_special" else content)
            if not length:
                continue
            location = offset_map.locate_span(offset, offset + length)
            if token.type == "html_inline":
                document.add_html(location.start, location.end)
            else:
                document.add_text(content, location.start, location.end)
        else:
            document.open_element(token.tag)
            if token.type == "code_inline":
                document.add_text(token.content, 0, 0)  # excluded text has no offsets
            document.close_element(token.tag)
