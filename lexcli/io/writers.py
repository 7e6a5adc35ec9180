"""Records as TSV, CSV, JSON or key lines. A cell always stays one cell of text."""

import csv
import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import IO, TextIO

from lexcli.errors import InputError, UsageError
from lexcli.io.cells import FORMULA_START, add_formula_guard, quote_cell
from lexcli.io.formatting import (
    CONTROL_CHARACTER,
    CONTROL_RANGES,
    SURROGATE_RANGE,
    CellStyle,
    convert_to_columns,
    encode_json,
    format_json_lines,
    format_rows,
    remove_printable_ascii,
)
from lexcli.io.formatting import Record as Record
from lexcli.io.formatting import RecordBatch as RecordBatch
from lexcli.io.limits import MAX_COLUMN_COUNT
from lexcli.io.output import stat_regular_file
from lexcli.records import RecordColumns, iterate_records

_CONTROL_OR_SEPARATOR = re.compile(f"[\t\n{CONTROL_RANGES}]")
_SURROGATE = re.compile(f"[{SURROGATE_RANGE}]")
_GUARDED_CELL = re.compile(rf"\|'*{FORMULA_START}")
_MAX_DEFERRED_ROW_COUNT = 100_000  # under a second of `classify`, before a stream gets output


def _escape_match(match: re.Match[str]) -> str:
    return match.group().encode("unicode_escape").decode()


def escape_control_characters(text: str) -> str:
    """Return `text` with tabs, newlines and terminal controls as backslash escapes."""
    return text if text.isprintable() else _CONTROL_OR_SEPARATOR.sub(_escape_match, text)


def escape_surrogates(text: str) -> str:
    """Return `text` with lone surrogates, which UTF-8 cannot encode, as backslash escapes."""
    return _SURROGATE.sub(_escape_match, text)


def format_cell(value: object) -> str:
    """Return the text of a table cell: empty for None, and JSON for a value that is no string."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return str(value) if type(value) is int else encode_json(value)


def iterate_batch_records(batch: RecordBatch) -> Iterable[Record]:
    """Return the records of a batch, which may be stored by column."""
    return iterate_records(batch) if isinstance(batch, dict) else batch


def count_records(batch: RecordBatch) -> int:
    """Return the number of records in a batch, which may be stored by column."""
    return len(next(iter(batch.values()), ()) if isinstance(batch, dict) else batch)


def collect_columns(batch: RecordBatch, names: dict[str, None]) -> RecordColumns:
    """Add the new keys of `batch` to the ordered set `names`, and return a column for each name.

    Raises:
        InputError: There are more names than `MAX_COLUMN_COUNT`.
    """
    columns = convert_to_columns(batch)
    records = () if isinstance(batch, dict) else batch
    for mapping in [columns] if columns else records:
        if not mapping.keys() <= names.keys():
            names.update(dict.fromkeys(mapping))
    if len(names) > MAX_COLUMN_COUNT:
        raise InputError(
            f"the output would have more than {MAX_COLUMN_COUNT:,} columns: use -f jsonl"
        )
    if not columns:
        return {name: [record.get(name) for record in records] for name in names}
    missing_values = [None] * count_records(batch)
    return {name: columns.get(name, missing_values) for name in names}


def _format_key_lines(batch: RecordBatch) -> str:
    lines = []
    for record in iterate_batch_records(batch):
        if record["sense_key"]:
            instance_id = "_".join(escape_control_characters(format_cell(record["id"])).split())
            lines.append(f"{instance_id} {record['sense_key']}\n")
    return "".join(lines)


class JsonArrayWriter:
    """Writes batches of records as one JSON array, with a record on each line."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._is_empty = True

    def write(self, batch: RecordBatch) -> None:
        """Write a batch of records."""
        if text := format_json_lines(batch).removesuffix("\n"):
            self._file.write(("[\n" if self._is_empty else ",\n") + text.replace("\n", ",\n"))
            self._is_empty = False

    def flush(self) -> None:
        """Flush the file."""
        self._file.flush()

    def close(self) -> None:
        """End the array."""
        self._file.write("[]\n" if self._is_empty else "\n]\n")


class TextWriter:
    """Writes batches of records to a file. Call `close` after the last batch."""

    def __init__(
        self,
        file: TextIO,
        output_format: str,
        fields: Sequence[str],
        *,
        header: bool,
        defer_header: bool = False,
        is_stream: bool = True,
    ) -> None:
        """Create a writer.

        Args:
            file: The destination. Terminal controls are escaped unless it is a regular file.
            output_format: tsv, csv, jsonl or key.
            fields: The first columns. Other keys follow in the order in which they occur.
            header: Whether TSV and CSV begin with the column names.
            defer_header: Buffer rows in a temporary file, because later rows may add columns.
            is_stream: Whether `file` may be read before `close`, so that `flush` must write.
        """
        self._file = file
        self._format = output_format
        self._delimiter = "," if output_format == "csv" else "\t"
        self._escape_pattern = _SURROGATE if stat_regular_file(None, file) else CONTROL_CHARACTER
        self._column_names = dict.fromkeys(fields)
        self._is_stream = is_stream
        self._is_header_pending = header and output_format in ("tsv", "csv")
        self._header_width: int | None = None
        self._deferred_rows: IO[str] | None = None
        self._deferred_row_count = 0
        self._deferred_widths: set[int] = set()
        if defer_header and self._is_header_pending:
            from tempfile import TemporaryFile  # slow to import

            self._deferred_rows = TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115

    def write(self, batch: RecordBatch) -> None:
        """Write a batch of records.

        Raises:
            InputError: The records have more columns than the limit.
            UsageError: A record adds a column after the header was written to a stream.
        """
        if self._format == "jsonl":
            text = format_json_lines(batch)
        elif self._format == "key":
            text = _format_key_lines(batch)
        else:
            text = self._format_rows(batch)
        if self._deferred_rows is None:
            self._write_header()
            self._file.write(text)
            self._file.flush()
            return
        self._deferred_rows.write(text)
        self._deferred_widths.add(len(self._column_names))
        self._deferred_row_count += count_records(batch)
        if self._deferred_row_count > _MAX_DEFERRED_ROW_COUNT:
            self.flush()

    def flush(self) -> None:
        """Write any deferred rows to a stream, which fixes its header."""
        if self._is_stream and self._deferred_row_count:
            self.close()

    def close(self) -> None:
        """Write the header and the deferred rows, each padded to the header's width."""
        self._write_header()
        if self._deferred_rows is not None:
            with self._deferred_rows as rows:
                self._deferred_rows = None
                rows.seek(0)
                if self._deferred_widths <= {len(self._column_names)}:
                    shutil.copyfileobj(rows, self._file)
                else:
                    reader = csv.reader(rows, delimiter=self._delimiter)
                    self._file.writelines(map(self._pad_row, reader))
        self._file.flush()

    def _pad_row(self, cells: list[str]) -> str:
        line = self._delimiter.join(quote_cell(text, self._delimiter) for text in cells)
        return f"{line}{self._delimiter * (len(self._column_names) - len(cells))}\n"

    def _write_header(self) -> None:
        if self._is_header_pending:
            self._file.write(
                self._delimiter.join(map(self._format_cell, self._column_names)) + "\n"
            )
            self._is_header_pending = False
            self._header_width = len(self._column_names)

    def _get_columns(self, batch: RecordBatch) -> list[Sequence[object]]:
        names = self._column_names
        columns = collect_columns(batch, names)
        if self._header_width is not None and len(names) > self._header_width:
            raise UsageError(
                f"the column {list(names)[self._header_width]!r:.60} first occurs after the header "
                "was written: write to a file with -o, or use -f jsonl"
            )
        return list(columns.values())

    def _format_cell(self, value: object) -> str:
        if value is None:
            return ""
        if type(value) is str and value.isalnum():
            return value
        text = self._escape_pattern.sub(_escape_match, format_cell(value))
        if self._format == "csv":
            text = add_formula_guard(text)
        return quote_cell(text, self._delimiter)

    def _format_rows(self, batch: RecordBatch) -> str:
        columns = self._get_columns(batch)
        if self._format == "csv" and len(columns) == 1:  # CSV readers skip an empty line
            return "".join(f"{self._format_cell(value) or '""'}\n" for value in columns[0])
        prefixes = ["", *self._delimiter * (len(columns) - 1)]
        style = CellStyle(self._format_cell, self._format_strings)
        return format_rows(columns, prefixes, "\n", style) if columns else ""

    def _format_strings(self, column: Sequence[str]) -> Sequence[str]:
        if self._is_verbatim(column):
            return column
        texts = {text: self._format_cell(text) for text in set(filterfalse(str.isalnum, column))}
        return list(map(texts.get, column, column, strict=True))

    def _is_verbatim(self, texts: Sequence[str]) -> bool:
        """Return whether no cell needs quotes, escapes or a guard, by scanning them joined."""
        text = "|".join(texts)
        if '"' in text or not remove_printable_ascii(text).isprintable():
            return False
        if " " in text and (" |" in text or "| " in text or text[0] == " " or text[-1] == " "):
            return False
        return self._format != "csv" or not ("," in text or _GUARDED_CELL.search(f"|{text}"))
