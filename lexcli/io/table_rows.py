"""The rows of a delimited table. A bad row is yielded too, with its error message."""

import csv
import re
from _csv import Reader
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat
from operator import length_hint, ne

from lexcli.errors import InputError
from lexcli.io.blocks import (
    ParsedLines,
    find_matching_lines,
    find_other_indices,
    find_true_indices,
    reject_short_lines,
)
from lexcli.io.cells import FORMULA_START, add_quotes, remove_formula_guards
from lexcli.io.columns import Sample
from lexcli.io.dialect import Dialect, normalize_column_name, split_cells_leniently
from lexcli.io.limits import MAX_COLUMN_COUNT, MAX_LINE_LENGTH, MAX_ROW_LINE_COUNT
from lexcli.io.line_reader import BLANK_CHARACTERS, Line, LineReader, is_blank

_BLANK_LINE = re.compile(rf'\n[{BLANK_CHARACTERS}"]*\n')
_GUARDED_CELL = re.compile(rf"'(?<!\w'){FORMULA_START}")  # not inside "jack-o'-lantern"
_HEADER_PREFIX_LENGTH = 20  # the letters and digits that mark a line as a possible header
_MAX_QUOTES_PER_LINE = 0.1  # with fewer, the row parser costs less than `csv` for all lines
_CONTINUATION_TIMEOUT = 0.05  # seconds to wait for more of a TSV row that may be complete


def sample_table(reader: LineReader, dialect: Dialect) -> Sample:
    """Skip to the first row of a table, and return the buffered rows without consuming them.

    Raises:
        InputError: The header has more than `MAX_COLUMN_COUNT` columns.
    """
    header_line = dialect.first_row_line - 1
    if len(dialect.header) > MAX_COLUMN_COUNT:
        raise InputError(
            f"{reader.name}:{header_line}: the header has more than {MAX_COLUMN_COUNT:,} columns"
        )
    for line in reader:
        if line[0] > header_line:
            reader.unread_lines([line])
            break
    lines = reader.peek_lines()
    delimiter = dialect.delimiter
    rows = [split_cells_leniently(text, delimiter) for _, text in lines]
    if delimiter != " ":
        with suppress(csv.Error):  # if the quotes are balanced, a field may span lines
            texts = [f"{text}\n" for _, text in lines]
            csv_reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True)
            multiline_rows = [[cell.strip() for cell in row] for row in csv_reader]
            is_more_regular = len(set(map(len, multiline_rows))) < len(set(map(len, rows)))
            if delimiter != "\t" or is_more_regular:
                rows = multiline_rows
    return Sample(
        input_name=reader.name,
        line_number=header_line if dialect.header or not lines else lines[0][0],
        header=dialect.header,
        rows=[row[:MAX_COLUMN_COUNT] for row in rows],
    )


def read_table_rows(
    reader: LineReader, dialect: Dialect, *, strip: bool = False
) -> Iterator[tuple[int, list[str], str | None]]:
    """Yield the line number, cells and error message of each non-blank row.

    Args:
        reader: The input, which `sample_table` has advanced to its first row.
        dialect: Its delimiter and header.
        strip: Whether to remove the whitespace around cells that are not quoted.
    """
    delimiter = dialect.delimiter
    header = list(map(normalize_column_name, dialect.header))
    width = len(header)
    quoted_row_parser = _QuotedRowParser(reader, delimiter, strip=strip)
    first_row_line = dialect.first_row_line if header else 1
    if reader.has_explicit_rows:  # sampling dropped the blank rows at the top
        for line_number, _ in reader.peek_lines(1):
            reader.unread_lines([(number, "") for number in range(first_row_line, line_number)])
    for line_number, text in reader:
        if not text[:1].isalpha() and is_blank(text) and not reader.has_explicit_rows:
            continue
        error_message = None
        if '"' in text:
            cells, error_message = quoted_row_parser.parse_row(line_number, text, width or 2)
        else:
            cells = _split_unquoted(text, delimiter, strip=strip)
        if "'" in text or '"' in text:
            cells = remove_formula_guards(cells, delimiter)
        width = width or min(len(cells), MAX_COLUMN_COUNT)
        while len(cells) > width and len(cells) > 2 and not cells[-1]:
            cells.pop()
        if len(cells) > MAX_COLUMN_COUNT:
            error_message = f"the row has more than {MAX_COLUMN_COUNT:,} columns"
            del cells[max(len(header), 2) :]
        starts_like_header = len(header) > 1 and normalize_column_name(cells[0]) == header[0]
        if starts_like_header and list(map(normalize_column_name, cells)) == header:
            continue  # the header is repeated in concatenated files
        yield line_number, cells, error_message or reader.find_decoding_error(text)


def parse_table_lines(
    reader: LineReader, dialect: Dialect, lines: list[str], width: int
) -> ParsedLines:
    """Split `lines` into `width` columns of stripped cells.

    A line is irregular unless `read_table_rows` would only split, unquote and strip it.
    """
    if rejected_lines := reject_short_lines(lines, width):
        return rejected_lines
    delimiter = dialect.delimiter
    predicates: list[Callable[[str], object]] = [
        reader.find_decoding_error,
        lambda text: "'" in text and _GUARDED_CELL.search(text),
        lambda text: _BLANK_LINE.search(f"\n{text}\n"),
    ]
    if dialect.header:
        header_start = normalize_column_name("".join(dialect.header))[:_HEADER_PREFIX_LENGTH]
        header_pattern = re.compile(r"[\W_]*+".join(header_start))
        predicates.append(lambda text: header_pattern.search(text.lower()))
    if delimiter == " ":
        predicates.append(lambda text: '"' in text or text.split() != re.split("[ \n]", text))
    text = "\n".join(lines)
    is_quoted = text.count('"') > _MAX_QUOTES_PER_LINE * len(lines)
    if not is_quoted:
        predicates.append(lambda text: '"' in text)
    irregular_indices = find_matching_lines(lines, text, predicates)
    split_lines = _split_quoted_lines if is_quoted else _split_unquoted_lines
    cells, ragged_indices = split_lines(lines, delimiter, width)
    irregular_indices.update(ragged_indices)
    columns = [list(map(str.strip, cells[index::width])) for index in range(width)]
    for index, column in enumerate(columns if is_quoted else ()):  # quotes may protect padding
        if column != cells[index::width]:
            padded_indices = find_true_indices(map(ne, column, cells[index::width], strict=True))
            irregular_indices.update(i for i in padded_indices if '"' in lines[i])
    return ParsedLines(list(columns), irregular_indices)


def _split_unquoted_lines(
    lines: list[str], delimiter: str, width: int
) -> tuple[list[str], list[int]]:
    """Return `width` cells per line, and the indices of the lines that have another number."""
    ragged_indices = find_other_indices(list(map(str.count, lines, repeat(delimiter))), width - 1)
    if ragged_indices:
        lines = lines.copy()
    for index in ragged_indices:
        lines[index] = delimiter * (width - 1)
    return delimiter.join(lines).split(delimiter), ragged_indices


def _split_quoted_lines(
    lines: list[str], delimiter: str, width: int
) -> tuple[list[str], list[int]]:
    """Do as `_split_unquoted_lines`. A line with an open or malformed quote has no cells."""
    rows: list[list[str]] = []
    # An open quote would join the following lines to its row.
    remaining_lines = iter(["" if line.count('"') % 2 else line for line in lines])
    while len(rows) < len(lines):
        csv_reader = _create_csv_reader(remaining_lines, delimiter)
        with suppress(csv.Error):
            for line_count, row in enumerate(csv_reader, 1):
                if csv_reader.line_num > line_count:
                    break
                rows.append(row)
        # The lines that were read for an invalid or multi-line row.
        rows += [[]] * (len(lines) - length_hint(remaining_lines) - len(rows))
    ragged_indices = find_other_indices(list(map(len, rows)), width)
    for index in ragged_indices:
        rows[index] = [""] * width
    return list(chain.from_iterable(rows)), ragged_indices


def _create_csv_reader(lines: Iterable[str], delimiter: str) -> Reader:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _split_unquoted(text: str, delimiter: str, *, strip: bool) -> list[str]:
    cells = text.split(None if delimiter == " " else delimiter)
    return list(map(str.strip, cells)) if strip else cells


class _QuotedRowParser:
    """Parses rows with quotes. If the quotes are unbalanced, no later line is consumed."""

    def __init__(self, reader: LineReader, delimiter: str, *, strip: bool) -> None:
        self._reader = reader
        self._delimiter = delimiter
        self._strip = strip
        self._padded_quote = re.compile(f'"[ \xa0]+(?={re.escape(delimiter)}|$)')
        self._last_scanned_line = 0  # keeps the search for distant closing quotes linear

    def parse_row(self, line_number: int, text: str, width: int) -> tuple[list[str], str | None]:
        """Return the cells and error message of the row that starts with the line `text`."""
        delimiter = self._delimiter
        variants = [text.strip()] if delimiter == " " else [text, self._padded_quote.sub('"', text)]
        for variant in dict.fromkeys(variants):
            continuation_lines: list[Line] = []
            texts = self._read_row_lines(line_number, variant, width, continuation_lines)
            try:
                cells = next(_create_csv_reader(texts, delimiter))
            except csv.Error:
                self._reader.unread_lines(continuation_lines)
                if len(continuation_lines) > MAX_ROW_LINE_COUNT:
                    self._last_scanned_line = continuation_lines[-1][0]
                continue
            if len(continuation_lines) > MAX_ROW_LINE_COUNT:
                return [cell.partition("\n")[0] for cell in cells], (
                    f"a quoted field runs to line {continuation_lines[-1][0]}, "
                    f"past the limit of {MAX_ROW_LINE_COUNT} lines"
                )
            row_text = "\n".join([variant, *(line[1] for line in continuation_lines)])
            if self._strip:
                for index, cell in enumerate(cells):
                    if cell != cell.strip() and add_quotes(cell) not in row_text:
                        cells[index] = cell.strip()
            return cells, self._reader.find_decoding_error(row_text)
        error_message = None if delimiter == "\t" else "a quote is not closed where its field ends"
        return _split_unquoted(text, delimiter, strip=self._strip), error_message

    def _read_row_lines(
        self, line_number: int, text: str, width: int, continuation_lines: list[Line]
    ) -> Iterator[str]:
        """Yield `text` and then further lines on demand, adding those to `continuation_lines`."""
        yield f"{text}\n"
        tab_count = text.count("\t")
        # In TSV, a lone quote is ordinary text if this row and the next are complete.
        is_complete = self._delimiter == "\t" and tab_count + 1 >= width
        was_scanned = line_number <= self._last_scanned_line
        row_length = 0
        lines = iter(self._reader)
        while row_length < MAX_LINE_LENGTH:
            if was_scanned and len(continuation_lines) >= MAX_ROW_LINE_COUNT:
                return
            if is_complete and not self._reader.wait_for_line(_CONTINUATION_TIMEOUT):
                return
            line = next(lines, None)
            if line is None:
                return
            continuation_lines.append(line)
            if is_complete and line[1].count("\t") == tab_count:
                return
            row_length += len(line[1]) + 1
            yield f"{line[1]}\n"
