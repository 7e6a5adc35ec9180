"""The input of `wsd --nested` from another program, which expects an answer to every line."""

from collections.abc import Iterator

from lexcli.io.columns import is_id_name
from lexcli.io.json_rows import is_json, parse_json_object
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import create_error_passage
from lexcli.io.text_tables import NO_COLUMNS, TextColumns
from lexcli.io.texts import INPUT_FORMATS, detect_format, read_passages
from lexcli.types import Passage

_LINE_FORMATS = (None, "lines", "tsv", "csv", "jsonl")


def read_requests(
    reader: LineReader, format_name: str | None = None, columns: TextColumns = NO_COLUMNS
) -> Iterator[Passage]:
    """Yield the passages of `read_passages`; from a stream, one for each line, blank or not.

    A stream's lines are never joined into paragraphs, unless `format_name` asks for it.
    """
    if not reader.is_stream or reader.row_format or format_name not in _LINE_FORMATS:
        yield from read_passages(reader, format_name, columns)
        return
    blank_passages = []
    for passage in _read_blank_lines(reader):
        blank_passages.append(passage)
        if not reader.wait_for_line(0):  # the producer waits, so this is no document
            yield from blank_passages
            blank_passages = []
    format_name = format_name or _detect_stream_format(reader, columns)
    if format_name and INPUT_FORMATS[format_name].read and format_name != "lines":
        yield from read_passages(reader, format_name, columns)
        return
    yield from blank_passages
    if format_name == "jsonl":
        yield from _read_invalid_first_lines(reader)
    for passage in read_passages(reader, format_name, columns, joins_lines=False):
        yield passage
        yield from _read_blank_lines(reader)


def _read_blank_lines(reader: LineReader) -> Iterator[Passage]:
    while (line_number := reader.skip_blank_line()) is not None:
        yield Passage("", line_number, annotations=(), line=line_number)


def _read_invalid_first_lines(reader: LineReader) -> Iterator[Passage]:
    """Report the first lines of JSON Lines while they have no text to infer the keys from."""
    for line_number, text in reader:
        passage_id = line_number
        try:
            row = parse_json_object(text)
        except ValueError as error:
            message = f"not a valid JSON object ({error})"
        else:
            if any(isinstance(value, str) and not is_id_name(key) for key, value in row.items()):
                reader.unread_lines([(line_number, text)])
                return
            passage_id = row.get("id", line_number)
            message = "the text is missing: give it in a field named text"
        yield create_error_passage(reader, line_number, message, passage_id)
        yield from _read_blank_lines(reader)


def _detect_stream_format(reader: LineReader, columns: TextColumns) -> str | None:
    """Return the format, which for a single line is not one that needs more lines to answer."""
    lines = reader.peek_lines(2)
    if len(lines) != 1 or reader.has_partial_line:
        return detect_format(reader)
    if is_json(reader):
        return "jsonl" if lines[0][1].lstrip().startswith("{") else None
    is_row = "\t" in lines[0][1] or columns != NO_COLUMNS
    return None if is_row else "lines"
