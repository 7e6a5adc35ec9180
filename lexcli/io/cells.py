"""Quoting and the spreadsheet formula guard, shared by the table readers and writers."""

import csv
import re
from collections.abc import Iterable

from lexcli.io.limits import MAX_LINE_LENGTH

FORMULA_START = r"(?:\s*[=+@\uff1d\uff0b\uff0d\uff20-]|\t)"
_FORMULA = re.compile(f"'*{FORMULA_START}")
_NUMBER = re.compile(r"'*[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_UNSAFE_TSV_CELL = re.compile(r'[\t\n\r"]')
_NEEDS_QUOTES = {"\t": re.compile(r'[\t\n\r]|\A"'), ",": re.compile(r'[,"\n\r]')}

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))


def _is_formula(text: str) -> bool:
    """Test for a formula after any leading apostrophes, so that guarding is reversible."""
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def add_formula_guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    return f"'{text}" if _is_formula(text) else text


def remove_formula_guards(cells: list[str], delimiter: str) -> list[str]:
    """Undo `add_formula_guard` in a row, if `delimiter` is one that CSV files use."""
    if delimiter not in ",;":
        return cells
    return [cell[1:] if cell[:1] == "'" and _is_formula(cell) else cell for cell in cells]


def add_quotes(text: str) -> str:
    """Return `text` as a quoted field."""
    return '"' + text.replace('"', '""') + '"'


def join_tsv_cells(cells: Iterable[str]) -> str:
    """Return `cells` as a row of TSV, for a reader that strips padding around a word."""
    return "\t".join(add_quotes(cell) if _UNSAFE_TSV_CELL.search(cell) else cell for cell in cells)


def quote_cell(text: str, delimiter: str) -> str:
    """Quote `text` if a reader would otherwise split it, unquote it or strip it as padding."""
    needs_quotes = _NEEDS_QUOTES[delimiter].search(text) or text != text.strip()
    return add_quotes(text) if needs_quotes else text
