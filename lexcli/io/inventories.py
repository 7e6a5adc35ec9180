"""Sense inventories: tables or JSON Lines with one sense in each row.

A table needs a header. The fields, which may also have the names in `_FIELD_BY_NAME`, are:

    lemma       a word or phrase
    gloss       its definition; optional if there are examples
    examples    a list of sentences, or sentences separated by `|`; optional if there is a gloss
    pos         optional
    id          optional
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from lexcli.errors import InputError
from lexcli.io.dialect import find_header, normalize_column_name
from lexcli.io.json_arrays import expand_json_array
from lexcli.io.json_rows import is_json, read_json_rows
from lexcli.io.limits import (
    MAX_INVENTORY_FIELD_LENGTH,
    MAX_INVENTORY_SENSE_COUNT,
    MAX_LEMMA_LENGTH,
)
from lexcli.io.line_reader import LineReader
from lexcli.io.table_rows import read_table_rows, sample_table

_FIELD_BY_NAME = {
    name: field
    for field, names in {
        "id": "id senseid",
        "lemma": "lemma word term headword",
        "pos": "pos partofspeech",
        "gloss": "gloss definition meaning",
        "examples": "examples example",
    }.items()
    for name in names.split()
}
_EXAMPLE_SEPARATOR = re.compile(r"[|\n]")

type _RawRow = tuple[int, Iterable[tuple[str, object]], str | None]  # line number, cells, error


@dataclass(frozen=True, kw_only=True)
class InventoryRow:
    """The fields of one sense, with whitespace normalized. A missing field is empty."""

    line: int
    id: str
    lemma: str
    pos: str
    gloss: str
    examples: tuple[str, ...]


def _find_field(column_name: str) -> str | None:
    name = normalize_column_name(column_name)
    return "examples" if name.rstrip("0123456789") == "example" else _FIELD_BY_NAME.get(name)


def _is_header(cells: Sequence[str]) -> bool:
    fields = set(map(_find_field, cells))
    return "lemma" in fields and not fields.isdisjoint(("gloss", "examples"))


def _read_table(reader: LineReader) -> Iterator[_RawRow]:
    dialect = find_header(reader, _is_header)
    if not dialect:
        line_number = next((number for number, _ in reader.peek_lines(1)), 1)
        raise InputError(
            f"{reader.name}:{line_number}: an inventory needs a header with `lemma`, and `gloss` "
            "or `examples`; `id` and `pos` are optional"
        )
    sample_table(reader, dialect)
    width = len(dialect.header)
    for line_number, cells, error_message in read_table_rows(reader, dialect):
        if not error_message and any(cell.strip() for cell in cells[width:]):
            error_message = (
                f"the row has {len(cells)} fields and the header has {width}: "
                "quote a field that contains the delimiter"
            )
        yield line_number, zip(dialect.header, cells, strict=False), error_message


def _parse_string(field: str, value: object) -> str:
    if value is None or (field == "id" and type(value) is int):
        return "" if value is None else str(value)
    if not isinstance(value, str):
        raise ValueError(f"`{field}` must be a string, not {value!r:.40}")
    max_length = MAX_LEMMA_LENGTH if field == "lemma" else MAX_INVENTORY_FIELD_LENGTH
    if len(value) > max_length:
        raise ValueError(f"`{field}` has {len(value):,} characters: the limit is {max_length:,}")
    return " ".join(value.split())


def _parse_examples(value: object) -> list[str]:
    if isinstance(value, str) and value.lstrip().startswith('["'):
        with suppress(ValueError, RecursionError):  # a JSON list in a table's cell
            value = json.loads(value)
    if isinstance(value, str):
        value = _EXAMPLE_SEPARATOR.split(value)
    values = value if isinstance(value, list) else [value]
    return [example for item in values if (example := _parse_string("examples", item))]


def _parse_row(line_number: int, cells: Iterable[tuple[str, object]]) -> InventoryRow:
    strings = dict.fromkeys(("id", "lemma", "pos", "gloss"), "")
    examples = []
    for name, value in cells:
        field = _find_field(name)
        if field == "examples":
            examples += _parse_examples(value)
        elif field and (not strings[field] or normalize_column_name(name) == field):
            strings[field] = _parse_string(field, value) or strings[field]
    if not any(map(str.isalnum, strings["lemma"])):
        raise ValueError("`lemma` is missing: give the word or phrase that has this sense")
    if not strings["gloss"] and not examples:
        raise ValueError(f"{strings['lemma']!r} has neither `gloss` nor `examples`: give one")
    return InventoryRow(line=line_number, examples=tuple(examples), **strings)


def read_inventory_rows(reader: LineReader) -> Iterator[InventoryRow]:
    """Yield the senses of an inventory.

    Raises:
        InputError: The header is missing, a row is invalid, or a limit is exceeded.
    """
    raw_rows: Iterable[_RawRow]
    expand_json_array(reader)
    if is_json(reader):
        raw_rows = ((number, row.items(), error) for number, row, error in read_json_rows(reader))
    else:
        raw_rows = _read_table(reader)
    for sense_count, (line_number, cells, error_message) in enumerate(raw_rows, 1):
        try:
            if error_message:
                raise ValueError(error_message)
            if sense_count > MAX_INVENTORY_SENSE_COUNT:
                raise ValueError(f"the limit is {MAX_INVENTORY_SENSE_COUNT:,} senses in a file")
            yield _parse_row(line_number, cells)
        except ValueError as error:
            raise InputError(f"{reader.name}:{line_number}: {error}") from error
