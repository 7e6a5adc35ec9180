"""The registry of `wsd`'s input formats, and format detection."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from lexcli.errors import UsageError
from lexcli.io.conllu import is_conllu, read_conllu
from lexcli.io.html import is_html, read_html
from lexcli.io.json_arrays import expand_json_array
from lexcli.io.line_reader import LineReader
from lexcli.io.plain_text import read_lines, read_paragraphs
from lexcli.io.raganato import is_raganato, read_raganato
from lexcli.io.text_tables import NO_COLUMNS, TextColumns, read_text_table
from lexcli.types import Passage


@dataclass(frozen=True, kw_only=True)
class InputFormat:
    """A value of --input-format.

    Attributes:
        read: Yields the passages of an input. None for a table, which `read_text_table` reads.
        suffixes: The lowercase file name extensions that select the format.
        detect: Returns whether `reader.peek_lines()` shows the format, if no suffix matches.
    """

    read: Callable[[LineReader], Iterator[Passage]] | None = None
    suffixes: tuple[str, ...] = ()
    detect: Callable[[LineReader], bool] = lambda _reader: False


def _read_markdown(reader: LineReader) -> Iterator[Passage]:
    from lexcli.io.markdown import read_markdown  # slow to import

    return read_markdown(reader)


INPUT_FORMATS: Mapping[str, InputFormat] = {
    "text": InputFormat(read=read_paragraphs),
    "lines": InputFormat(read=read_lines),
    "html": InputFormat(read=read_html, suffixes=(".html", ".htm", ".xhtml"), detect=is_html),
    "markdown": InputFormat(read=_read_markdown, suffixes=(".md", ".markdown", ".mdown", ".mkd")),
    "tsv": InputFormat(),
    "csv": InputFormat(),
    "jsonl": InputFormat(),
    "conllu": InputFormat(read=read_conllu, suffixes=(".conllu", ".conllup"), detect=is_conllu),
    "xml": InputFormat(read=read_raganato, detect=is_raganato),
}


def read_passages(
    reader: LineReader,
    format_name: str | None = None,
    columns: TextColumns = NO_COLUMNS,
    *,
    joins_lines: bool = True,
) -> Iterator[Passage]:
    """Return an iterator over the passages of an input.

    Args:
        reader: The input.
        format_name: A key of `INPUT_FORMATS`; by default, detected from the name and first lines.
        columns: The columns to read, if the input is a table.
        joins_lines: Whether input that is detected as plain text may be hard-wrapped.

    Raises:
        InputError: The input is malformed or ambiguous.
        UsageError: `columns` names a column, and the input is not a table.
    """
    if format_name in (None, "jsonl"):
        expand_json_array(reader)
    has_lines = bool(reader.peek_lines(1))
    format_name = reader.row_format or format_name or detect_format(reader)
    read = INPUT_FORMATS[format_name].read if format_name else None
    if read is None:
        passages = read_text_table(reader, format_name, columns)
        if passages is not None:
            return passages
    if has_lines and columns != NO_COLUMNS:
        raise UsageError(
            f"{reader.name} is not read as a table, so it has no columns: "
            "give --input-format tsv, csv or jsonl"
        )
    return (read or (read_paragraphs if joins_lines else read_lines))(reader)


def detect_format(reader: LineReader) -> str | None:
    """Return a key of `INPUT_FORMATS`, or None for a table or plain text."""
    for name, input_format in INPUT_FORMATS.items():
        if reader.suffix in input_format.suffixes:
            return name
    for name, input_format in INPUT_FORMATS.items():
        if input_format.detect(reader):
            return name
    return None
