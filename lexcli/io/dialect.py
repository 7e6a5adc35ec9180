"""Detecting a table's delimiter, header and title lines from its first lines."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lexcli.errors import UsageError
from lexcli.io.cells import remove_formula_guards
from lexcli.io.line_reader import Line, LineReader

_DELIMITERS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " "}
_HEADER_SEARCH_LINE_COUNT = 10
_QUOTED_FIELD = re.compile(r'"[^"]*"')
_EXCEL_HINT = re.compile(r'"?sep=([,;\t])"?')
_SPACED_NAME = re.compile(r"\b(word|term) +([12])\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """A table's delimiter, its column names if it has a header, and its first data line."""

    delimiter: str
    header: Sequence[str] = ()
    first_row_line: int


def normalize_column_name(name: str) -> str:
    """Return `name` in lowercase with only letters and digits: "Word 1" becomes "word1"."""
    return "".join(filter(str.isalnum, name.lower()))


def parse_delimiter(name: str | None) -> str | None:
    """Return the character that a value of --delimiter stands for, or raise UsageError."""
    if name is None:
        return None
    delimiter = "\t" if name == "\\t" else _DELIMITERS.get(name, name)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise UsageError(
            f"--delimiter takes one character or one of {', '.join(_DELIMITERS)}, not {name!r}"
        )
    return delimiter


def split_cells_leniently(text: str, delimiter: str) -> list[str]:
    """Return the stripped cells of one line for detection, tolerating unbalanced quotes."""
    if delimiter == " ":
        text = _SPACED_NAME.sub(r"\1\2", text.strip())
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    return remove_formula_guards([cell.strip() for cell in cells], delimiter)


def _guess_line_delimiter(text: str) -> str | None:
    """Return a tab, else the first comma or semicolon, else a space, if outside quotes."""
    unquoted_text = _QUOTED_FIELD.sub("x", text).strip()
    for pattern in ("\t", "[,;]", " "):
        if match := re.search(pattern, unquoted_text):
            return match[0]
    return None


def _is_title(line: Line, next_line: Line, delimiter: str) -> bool:
    """Return whether a line at the top of a headerless table cannot be a malformed row."""
    line_number, text = line
    next_line_number, next_text = next_line
    cell_count = sum(map(bool, split_cells_leniently(text, delimiter)))
    words = text.split()
    is_set_apart = next_line_number > line_number + 1 or words[0][0] == "#" or words[-1][-1] == ":"
    if delimiter == " ":
        return cell_count != 2 and is_set_apart and len(split_cells_leniently(next_text, " ")) == 2
    return cell_count == 1 and len(words) > 1 and (is_set_apart or len(words) > 2)


def _is_data_row(text: str, header: Sequence[str], delimiter: str, *, is_adjacent: bool) -> bool:
    """Return whether a line above `header` has the shape of the table's rows, unlike a title."""
    cells = [cell for cell in split_cells_leniently(text, delimiter) if cell]
    if len(cells) != sum(map(bool, header)) or cells[0][0] == "#" or cells[0][-1] == ":":
        return False
    is_prose = delimiter == "," and ", " in text
    return all(map(str.isalpha, cells)) or (is_adjacent and not is_prose)


def find_header(
    reader: LineReader, is_header: Callable[[list[str]], bool], delimiter: str | None = None
) -> Dialect | None:
    """Return the dialect if one of the first lines is a header with no data row above it."""
    lines = reader.peek_lines(1 if reader.has_explicit_rows else _HEADER_SEARCH_LINE_COUNT)
    for index, (line_number, text) in enumerate(lines):
        for candidate in delimiter or _DELIMITERS.values():
            header = split_cells_leniently(text, candidate)
            if is_header(header) and not any(
                _is_data_row(above, header, candidate, is_adjacent=number + distance == line_number)
                for distance, (number, above) in enumerate(reversed(lines[:index]), 1)
            ):
                _log_titles(reader, lines[:index])
                return Dialect(delimiter=candidate, header=header, first_row_line=line_number + 1)
    return None


def read_excel_hint(reader: LineReader) -> Dialect | None:
    """Return the dialect that a first line such as `sep=;` declares."""
    for line_number, text in reader.peek_lines(1):
        if hint := _EXCEL_HINT.fullmatch(text):
            return Dialect(delimiter=hint[1], first_row_line=line_number + 1)
    return None


def detect_dialect(reader: LineReader, delimiter: str | None = None) -> Dialect:
    """Return the dialect of a headerless table, with `delimiter` if one is given."""
    if hint := read_excel_hint(reader):
        return replace(hint, delimiter=delimiter or hint.delimiter)
    lines = reader.peek_lines()
    if not delimiter:
        votes = Counter(_guess_line_delimiter(text) for _, text in lines)
        delimiter = max(_DELIMITERS.values(), key=lambda candidate: votes[candidate])
    title_count = 0
    for line, next_line in pairwise(lines[:_HEADER_SEARCH_LINE_COUNT]):
        if reader.has_explicit_rows or not _is_title(line, next_line, delimiter):
            break
        title_count += 1
    _log_titles(reader, lines[:title_count])
    return Dialect(delimiter=delimiter, first_row_line=lines[title_count][0] if lines else 1)


def _log_titles(reader: LineReader, lines: Sequence[Line]) -> None:
    for line_number, text in lines:
        logging.getLogger("lexcli").info(
            "%s:%d: skipped as a title: %.60s", reader.name, line_number, text
        )
