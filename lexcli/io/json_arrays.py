"""A JSON array as a table, streamed item by item.

An array of objects is read as JSON Lines and an array of arrays as TSV, which may have a header.
An array of strings is a table with one column. Rows are numbered from 1.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import NoReturn

from lexcli.errors import InputError
from lexcli.io.cells import join_tsv_cells
from lexcli.io.json_rows import JSON_DECODER
from lexcli.io.limits import MAX_LINE_LENGTH, MAX_NESTING_DEPTH
from lexcli.io.line_reader import LineReader
from lexcli.io.writers import format_cell

type _Item = tuple[object, str]  # a value and its JSON text

# Prose may start with a bracket too: "[1] Smith", "[[Link]]", "["Sic"] he wrote".
_ARRAY_START = re.compile(
    r"""\[\s*(?:null\s*,\s*)*+(?:
        \{\s*["}] | \[\s*(?:"|(?:null|-?[\d.]+)\s*,) | \]\s*\Z
      | "(?:[^"\\]|\\.)*+"\s*(?:,\s*(?:"|null)|\]\s*\Z)
    )""",
    re.VERBOSE,
)
_INCOMPLETE_START = re.compile(r"\[[\s\[{]*")
_START_TIMEOUT = 1.0  # seconds that a pipe has to send the rest of the first item
# Whitespace, comment lines, and the code fence around an array that was pasted from Markdown.
_PADDING = re.compile(r"(?:\s++|(?:```|//|#)[^\n]*+)*+")
_SCALAR_KEY = "value"


def expand_json_array(reader: LineReader) -> None:
    """If the input is a JSON array, make its items the lines of `reader`.

    Raises:
        InputError: The array is malformed, or an item exceeds a limit; also raised by later reads.
    """
    if reader.row_format or not _starts_as_array(reader):
        return
    items = _ArrayParser(reader.name, reader.read_chunks()).parse_items()
    null_count = 0
    first_items = []
    for item in items:
        if item[0] is not None:
            first_items.append(item)
            break
        null_count += 1
    format_row: Callable[[_Item], str] = _format_scalar
    if first_items and isinstance(first_items[0][0], dict):
        format_row = _format_object
    elif first_items and isinstance(first_items[0][0], list):
        format_row = _format_list
    rows = map(format_row, chain(repeat((None, "null"), null_count), first_items, items))
    reader.replace_lines(rows, "tsv" if format_row is _format_list else "jsonl")
    reader.has_explicit_rows = True


def _starts_as_array(reader: LineReader) -> bool:
    text = reader.peek_text()
    while _INCOMPLETE_START.fullmatch(text) and len(text) < MAX_NESTING_DEPTH:
        if not reader.read_ahead(_START_TIMEOUT):
            break
        text = reader.peek_text()
    if reader.suffix == ".json":
        return _PADDING.sub("", text, count=1).startswith("[")
    return bool(_ARRAY_START.match(text))


def _format_object(item: _Item) -> str:
    value, text = item
    return "{}" if value is None else text


def _format_list(item: _Item) -> str:
    value, _ = item
    return join_tsv_cells(map(format_cell, value)) if isinstance(value, list) else ""


def _format_scalar(item: _Item) -> str:
    return f'{{"{_SCALAR_KEY}": {item[1]}}}'


class _ArrayParser:
    """Splits an array into items, with only the current item and chunk in memory."""

    def __init__(self, name: str, chunks: Iterator[str]) -> None:
        self._name = name
        self._chunks = chunks
        self._text = ""
        self._offset = 0
        self._line_number = 1  # of the start of `_text`

    def parse_items(self) -> Iterator[_Item]:
        """Yield the items. Arrays that follow each other, as after `cat`, count as one."""
        while self._peek_character():
            self._expect("[", "text follows the array")
            while self._peek_character() != "]":
                yield self._parse_item()
                if self._peek_character() != "]":
                    self._expect(",", "a comma or the closing bracket is missing")
            self._offset += 1

    def _parse_item(self) -> _Item:
        while True:
            try:
                value, end = JSON_DECODER.raw_decode(self._text, self._offset)
            except json.JSONDecodeError as error:
                # Only the last line can be incomplete, since no token contains a newline.
                error_offset = error.pos - self._offset
                if self._text.find("\n", error.pos) >= 0 or not self._read_more():
                    self._offset += error_offset
                    self._raise_error(f"not valid JSON ({error.msg})")
            except RecursionError:
                self._raise_error(f"the JSON is nested more than {MAX_NESTING_DEPTH} deep")
            except ValueError:
                self._raise_error("a number has too many digits")
            else:
                # A number at the end of the buffer may continue: "1" before ".5" or "e-3".
                is_at_end = isinstance(value, int | float) and len(self._text) - end < 3
                if not is_at_end or not self._read_more():
                    text = self._text[self._offset : end]
                    self._offset = end
                    return value, text

    def _read_more(self) -> bool:
        """Append the next chunk, and drop the parsed text. Return False at the end of input."""
        if len(self._text) - self._offset > MAX_LINE_LENGTH:
            self._raise_error(
                f"an item is malformed or has more than {MAX_LINE_LENGTH:,} characters"
            )
        chunk = next(filter(None, self._chunks), None)
        if chunk is None:
            return False
        self._line_number += self._text.count("\n", 0, self._offset)
        self._text = self._text[self._offset :] + chunk
        self._offset = 0
        return True

    def _peek_character(self) -> str:
        """Skip padding, and return the next character, or "" at the end of input."""
        while True:
            if match := _PADDING.match(self._text, self._offset):
                is_complete = match.end() < len(self._text)
                if is_complete or not self._read_more():
                    self._offset = match.end()
                    return self._text[self._offset : self._offset + 1]

    def _expect(self, character: str, message: str) -> None:
        if self._peek_character() != character:
            self._raise_error(f"not valid JSON ({message})")
        self._offset += 1

    def _raise_error(self, message: str) -> NoReturn:
        line_number = self._line_number + self._text.count("\n", 0, self._offset)
        raise InputError(f"{self._name}:{line_number}: {message}")
