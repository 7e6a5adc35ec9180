"""Texts and words from any kind of table."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from lexcli.io.columns import (
    NUMBER,
    Sample,
    create_column_error,
    find_column,
    has_metadata_header,
    is_id_header,
    is_metadata_name,
    make_names_unique,
)
from lexcli.io.dialect import (
    Dialect,
    find_header,
    normalize_column_name,
    read_excel_hint,
    split_cells_leniently,
)
from lexcli.io.json_arrays import expand_json_array
from lexcli.io.json_rows import FieldRow, is_json, read_json_rows, sample_json
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import create_error_passage, parse_passage
from lexcli.io.table_rows import read_table_rows, sample_table
from lexcli.io.text_columns import find_named_fields, resolve_fields
from lexcli.types import Passage

_TEXT_NAME = re.compile(
    r"(?i)([a-z]+[_.])?(review|comment|tweet|message|body|content|description|title|headline|"
    r"abstract|summary|question|answer|utterance|post|document|passage|paragraph|example|"
    r"text|sentence)s?(_?(text|body))?"
)


@dataclass(frozen=True, kw_only=True)
class TextColumns:
    """The values of --text-column, --word-column and --id-column: a name or a number from 1.

    With `keeps_input_columns`, each row also carries all its cells by column name.
    """

    text: str | None = None
    word: str | None = None
    id: str | None = None
    keeps_input_columns: bool = dataclasses.field(default=False, compare=False)

    def get_requested(self) -> dict[str, str]:
        """Return the column of each field for which one was given."""
        names = {"text": self.text, "word": self.word, "id": self.id}
        return {field: name.strip() for field, name in names.items() if name is not None}


NO_COLUMNS = TextColumns()
_INPUT_COLUMNS = "input_columns"  # the key of a row's cells among its fields


def _is_named_header(
    cells: Sequence[str], requested: Mapping[str, str], primary_field: str
) -> bool:
    if names := [name for name in requested.values() if not name.isdecimal()]:
        return all(find_column(cells, name) is not None for name in names)
    fields = find_named_fields(cells, primary_field)
    if len(cells) < 2 or primary_field not in fields:
        return False
    # One name beside a sentence is a data row about that word.
    max_word_count = 2 if len(cells) == 2 and primary_field == "word" else 3
    return len(fields) > 1 or all(len(cell.split()) <= max_word_count for cell in cells)


def _is_conventional_header(cells: Sequence[str]) -> bool:
    """Return whether a row has the usual names of an id, or of a text and its label."""
    if len(cells) < 2 or any(len(cell.split()) > 2 for cell in cells):
        return False
    has_text_name = any(map(_TEXT_NAME.fullmatch, cells))
    return is_id_header(cells) or (has_text_name and any(map(is_metadata_name, cells)))


def _detect_delimiter(reader: LineReader, format_name: str | None, *, is_table: bool) -> str | None:
    """Return the delimiter of the first lines, or None if they are plain text."""
    lines = [line.strip() for _, line in reader.peek_lines()]
    if format_name == "tsv" or 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    if is_table and format_name is None and any("\t" in line for line in lines):
        return "\t"
    comma_count, semicolon_count = (
        sum(len(split_cells_leniently(line, delimiter)) > 1 for line in lines) for delimiter in ",;"
    )
    if (
        (format_name or is_table)
        and semicolon_count >= comma_count
        and 2 * semicolon_count > len(lines)
    ):
        return ";"
    if format_name or (is_table and comma_count):
        return ","
    for delimiter in ",;":  # a first line of column names, without the spaces of prose
        names = split_cells_leniently(lines[0], delimiter) if lines and " " not in lines[0] else []
        has_text_name = any(_TEXT_NAME.fullmatch(name) for name in names)
        if len(names) > 1 and (has_text_name or len(find_named_fields(names, "text")) > 1):
            return delimiter
    return None


def _has_header(sample: Sample, requested: Mapping[str, str], primary_field: str) -> bool:
    """Return whether the first row is a header, given that it does not name `primary_field`."""
    first_row = sample.rows[0]
    body = sample.drop_first_row()
    if any(len(cell.split()) > 3 or cell.endswith((".", "!", "?")) for cell in first_row):
        return False
    if has_metadata_header(sample, NUMBER.fullmatch):
        return True
    if primary_field == "word":
        return False
    if any(_TEXT_NAME.fullmatch(cell) for cell in first_row):
        return not any(NUMBER.fullmatch(cell) for cell in first_row)
    text_index = max(range(len(first_row)), key=body.count_words)
    if len(first_row[text_index].split()) > 2 or body.count_words(text_index) < 3:
        return False
    if any(map(is_metadata_name, first_row)):
        return True
    other_indices = set(range(len(first_row))) - {text_index}
    if requested or any(
        NUMBER.fullmatch(first_row[index]) or first_row[index] in body.get_values(index)
        for index in other_indices
    ):
        return False
    if body.has_only(text_index, lambda text: len(text.split()) > 2):
        reason = "cannot tell whether the first row is a header"
        options = "--text-column, with a name if it is and a number if not"
        raise create_column_error(replace(sample, rows=[first_row]), reason, options)
    return False


def _detect_text_dialect(
    reader: LineReader, format_name: str | None, requested: Mapping[str, str], primary_field: str
) -> Dialect | None:
    lines = reader.peek_lines(1)
    if not lines:
        return None
    is_table = bool(requested) or primary_field == "word"
    hint = read_excel_hint(reader)
    delimiter = (
        hint.delimiter if hint else _detect_delimiter(reader, format_name, is_table=is_table)
    )

    def is_header(cells: Sequence[str]) -> bool:
        return _is_named_header(cells, requested, primary_field)

    for candidate in dict.fromkeys([delimiter or "\t", *"\t,;"]):
        field_count = len(
            find_named_fields(split_cells_leniently(lines[0][1], candidate), primary_field)
        )
        may_be_table = format_name or is_table or delimiter or field_count > 1
        if may_be_table and (dialect := find_header(reader, is_header, candidate)):
            return dialect
    if not delimiter and primary_field == "text":
        return None
    if delimiter and (dialect := find_header(reader, _is_conventional_header, delimiter)):
        return dialect
    dialect = hint or Dialect(delimiter=delimiter or "\t", first_row_line=lines[0][0])
    sample = sample_table(reader, dialect)
    if not sample.rows:
        return dialect
    first_row = sample.rows[0]
    # In a bare list, a first line that says "word" is more likely a word than a header.
    is_name = (
        format_name
        and len(first_row) == 1
        and primary_field in find_named_fields(first_row, primary_field)
    )
    if is_name or _has_header(sample, requested, primary_field):
        return replace(dialect, header=first_row, first_row_line=sample.line_number + 1)
    return dialect


def _read_table_fields(
    reader: LineReader, dialect: Dialect, columns: TextColumns, primary_field: str
) -> Iterator[FieldRow]:
    requested = columns.get_requested()
    sample = sample_table(reader, dialect)
    if not sample.rows:
        return
    indices = resolve_fields(sample, requested, primary_field)
    width = max(sample.width, max(indices.values()) + 1)
    if (
        not dialect.header and not requested and primary_field == "word"
    ):  # rejects "hot, cold, warm"
        unassigned_indices = [
            i for i in range(width) if i not in indices.values() and sample.is_textual(i)
        ]
        width = min(unassigned_indices, default=width)
    names = make_names_unique([*dialect.header, *[""] * (width - len(dialect.header))])
    for line_number, cells, error_message in read_table_rows(reader, dialect):
        if any(cell.strip() for cell in cells[width:]):
            error_message = error_message or (
                f"the row has too many fields: give one {primary_field} on each line, "
                "in quotes if it has a delimiter"
            )
        values: dict[str, Any] = {
            field: cells[index] for field, index in indices.items() if index < len(cells)
        }
        if "id" in values:
            values["id"] = values["id"].strip()
        if columns.keeps_input_columns:
            values[_INPUT_COLUMNS] = dict(zip_longest(names, cells[: len(names)]))
        yield line_number, values, error_message


def _read_json_fields(
    reader: LineReader, columns: TextColumns, primary_field: str
) -> Iterator[FieldRow]:
    requested = columns.get_requested()
    sample = sample_json(reader)
    names = sample.header
    # An optional key may be missing from the first objects.
    present_columns = {
        field: column
        for field, column in requested.items()
        if field == primary_field or column.isdecimal() or find_column(names, column) is not None
    }
    indices = resolve_fields(sample, present_columns, primary_field) if names else {}
    selected_keys = {**requested, **{field: names[index] for field, index in indices.items()}}
    is_target_label = "word" in find_named_fields(names, primary_field) and "word" not in indices

    @lru_cache(maxsize=64)
    def map_keys(keys: tuple[str, ...]) -> dict[str, str]:
        """Return the key of each field in an object that has `keys`."""
        if is_target_label:
            keys = tuple(key for key in keys if normalize_column_name(key) != "target")
        key_by_field = {
            field: keys[index]
            for field, index in find_named_fields(keys, primary_field).items()
            if field not in requested
        }
        for field, key in selected_keys.items():
            if key in keys:
                key_by_field = {f: k for f, k in key_by_field.items() if k != key or f == field}
                key_by_field.setdefault(field, key)
        return key_by_field

    for line_number, row, error_message in read_json_rows(reader):
        values = {field: row[key] for field, key in map_keys(tuple(row)).items()}
        if columns.keeps_input_columns:
            values[_INPUT_COLUMNS] = row
        yield line_number, values, error_message


def read_fields(
    reader: LineReader, format_name: str | None, columns: TextColumns, primary_field: str
) -> Iterator[FieldRow] | None:
    """Return the `text`, `word`, `id` and `pos` of each row, or None for plain text.

    Args:
        reader: The input.
        format_name: tsv, csv or jsonl; by default, detected from the name and first lines.
        columns: The columns that options select.
        primary_field: The field that every row needs: `text` or `word`.

    Raises:
        InputError: A selected column does not exist, or the columns are ambiguous.
    """
    requested = columns.get_requested()
    if not format_name:
        expand_json_array(reader)
    format_name = reader.row_format or format_name
    if not format_name and reader.suffix in (".tsv", ".csv"):
        format_name = reader.suffix[1:]
    if format_name == "jsonl" or (not format_name and is_json(reader)):
        return _read_json_fields(reader, columns, primary_field)
    dialect = _detect_text_dialect(reader, format_name, requested, primary_field)
    return _read_table_fields(reader, dialect, columns, primary_field) if dialect else None


def _create_passage(reader: LineReader, row: FieldRow) -> Passage:
    line_number, values, error_message = row
    input_columns = values.pop(_INPUT_COLUMNS, None)
    if not error_message:
        try:
            return parse_passage(values, line_number)._replace(
                line=line_number, input_columns=input_columns
            )
        except ValueError as error:
            error_message = str(error)
    passage_id = line_number if values.get("id") in (None, "") else values["id"]
    passage = create_error_passage(reader, line_number, error_message, passage_id)
    return passage._replace(input_columns=input_columns)


def read_text_table(
    reader: LineReader, format_name: str | None, columns: TextColumns
) -> Iterator[Passage] | None:
    """Return a passage for each row of `read_fields`, or None if the input is not a table."""
    rows = read_fields(reader, format_name, columns, "text")
    return None if rows is None else (_create_passage(reader, row) for row in rows)
