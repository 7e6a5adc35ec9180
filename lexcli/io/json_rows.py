"""The objects of JSON Lines. A bad row is yielded too, with its error message."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from operator import itemgetter
from typing import Any

import msgspec

from lexcli.errors import InputError
from lexcli.io.blocks import (
    ParsedLines,
    find_matching_lines,
    find_other_indices,
    find_true_indices,
    reject_short_lines,
)
from lexcli.io.columns import Sample
from lexcli.io.limits import MAX_COLUMN_COUNT, MAX_NESTING_DEPTH
from lexcli.io.line_reader import LineReader

type FieldRow = tuple[int, dict[str, Any], str | None]  # line number, values, error message

_JSON_START = re.compile(r'\s*((\[\s*)?\{|\[\s*\[)\s*"')
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
JSON_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None
)  # pandas writes a missing value as NaN
_decode_standard_object = msgspec.json.Decoder(dict).decode


def is_json(reader: LineReader) -> bool:
    """Return whether the input's name or first line indicates JSON."""
    if reader.row_format:
        return reader.row_format == "jsonl"
    starts_as_json = any(_JSON_START.match(text) or text == "{" for _, text in reader.peek_lines(1))
    return starts_as_json or reader.suffix in (".jsonl", ".ndjson", ".json")


def sample_json(reader: LineReader) -> Sample:
    """Return the buffered objects as a table of strings, without consuming them."""
    _reject_json_document(reader)
    lines = reader.peek_lines()
    objects = []
    for _, text in lines:
        with suppress(ValueError):
            objects.append(parse_json_object(text))
    names = list(dict.fromkeys(name for row in objects for name in row))[:MAX_COLUMN_COUNT]
    return Sample(
        input_name=reader.name,
        line_number=lines[0][0] if lines else 1,
        header=names,
        rows=[[_format_sample_cell(row.get(name)) for name in names] for row in objects],
    )


def read_json_rows(reader: LineReader) -> Iterator[FieldRow]:
    """Yield the line number, object and error message of each non-empty line.

    Raises:
        InputError: The input is a multi-line document.
    """
    _reject_json_document(reader)
    for line_number, text in reader:
        if not text.strip():
            continue
        try:
            row = parse_json_object(text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            yield line_number, {}, f"not valid JSON ({error.msg})"
        except ValueError as error:
            yield line_number, {}, str(error)
        else:
            yield line_number, row, reader.find_decoding_error(text)


def parse_json_lines(reader: LineReader, lines: list[str], keys: tuple[str, ...]) -> ParsedLines:
    """Return a column for each of `keys`.

    A line is irregular unless it is an object in standard JSON with just those keys, in order.
    """
    if rejected_lines := reject_short_lines(lines, len(keys)):
        return rejected_lines
    objects: list[dict[str, Any]] = []
    remaining_lines = iter(lines)
    while len(objects) < len(lines):
        try:
            objects.extend(map(_decode_standard_object, remaining_lines))
        except ValueError, RecursionError:
            objects.append({})
    irregular_indices = find_matching_lines(lines, "\n".join(lines), [reader.find_decoding_error])
    if max(map(len, lines)) > 2 * MAX_NESTING_DEPTH:
        irregular_indices.update(find_true_indices(map(_is_nested_too_deeply, lines)))
    placeholder = dict.fromkeys(keys)
    for index in find_other_indices(list(map(tuple, objects)), keys):
        irregular_indices.add(index)
        objects[index] = placeholder
    return ParsedLines([list(map(itemgetter(key), objects)) for key in keys], irregular_indices)


def _reject_json_document(reader: LineReader) -> None:
    for line_number, text in reader.peek_lines(1):
        if not reader.row_format and (text.strip() == "{" or text.lstrip().startswith("[")):
            raise InputError(
                f"{reader.name}:{line_number}: this is a JSON document, not a table: write one "
                'object per line, such as {"word1": "hot", "word2": "cold"}, or an array of '
                "objects; `jq .data` extracts the array under the key `data`"
            )


def _format_sample_cell(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else "0"  # any other type counts as a number


def _is_nested_too_deeply(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_NESTING_DEPTH:
        return False
    brackets = re.finditer(r"[][{}]", _JSON_STRING.sub("", text))
    depths = accumulate(1 if bracket[0] in "[{" else -1 for bracket in brackets)
    return any(depth > MAX_NESTING_DEPTH for depth in depths)


def parse_json_object(text: str) -> dict[str, Any]:
    """Return the object in `text`, or raise ValueError."""
    if _is_nested_too_deeply(text):
        raise ValueError(f"the JSON is nested more than {MAX_NESTING_DEPTH} deep")
    value = JSON_DECODER.decode(text)
    if not isinstance(value, dict):
        raise ValueError("the line is not a JSON object")
    return value
