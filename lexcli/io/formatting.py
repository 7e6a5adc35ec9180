"""Converting batches of records to lines of text, a column at a time.

A Python call per cell would take longer than the prediction of a pair.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from json.encoder import encode_basestring
from operator import methodcaller
from types import NoneType
from typing import Any, NamedTuple

from lexcli.io.probability_column import ProbabilityColumn
from lexcli.records import RecordColumns

Record = Mapping[str, Any]
RecordBatch = Sequence[Record] | RecordColumns

SURROGATE_RANGE = "\ud800-\udfff"
CONTROL_RANGES = (
    f"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069{SURROGATE_RANGE}"
)
CONTROL_CHARACTER = re.compile(f"[{CONTROL_RANGES}]")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
_SAMPLE_SIZE = 32  # cells that show whether a column repeats its values
_MIN_LOOKUP_CELL_COUNT = 2000  # a shorter column does not amortize the table of texts

encode_json = json.JSONEncoder(ensure_ascii=False).encode


class CellStyle(NamedTuple):
    """How an output format writes values.

    Attributes:
        format_value: Formats any value, and a number as `repr` does.
        format_strings: Formats a column in the same way, or raises TypeError unless it has only
            strings.
    """

    format_value: Callable[[Any], str]
    format_strings: Callable[[Sequence[str]], Sequence[str]]


def remove_printable_ascii(text: str) -> str:
    """Return the other characters of `text`, five times as fast as `isprintable` scans them."""
    remainder = text.encode(errors="surrogatepass").translate(None, _PRINTABLE_ASCII)
    return remainder.decode(errors="surrogatepass")


def convert_to_columns(batch: RecordBatch) -> RecordColumns | None:
    """Return `batch` by column, or None unless its records have the same keys in the same order."""
    if isinstance(batch, dict):
        return batch
    if len(key_tuples := set(map(tuple, batch))) != 1:
        return None
    columns = zip(*map(methodcaller("values"), batch), strict=True)
    return dict(zip(key_tuples.pop(), columns, strict=True))


def _format_column(
    column: Sequence[Any], prefix: str, style: CellStyle
) -> list[Sequence[str] | str]:
    """Return the parts of a column's cells: `prefix` and the texts, joined where that is free."""
    null = style.format_value(None)
    if isinstance(column, ProbabilityColumn) and len(column) >= _MIN_LOOKUP_CELL_COUNT:
        return [column.format_values(prefix, null)]
    with suppress(TypeError):  # a list or a dict cannot be hashed
        if len(set(column[:_SAMPLE_SIZE])) <= _SAMPLE_SIZE // 2:
            values = set(column)
            if set(map(type, values)) <= {str, NoneType}:  # unlike 1 and True, never equal
                texts = {value: prefix + style.format_value(value) for value in values}
                return [texts.popitem()[1] if len(texts) == 1 else [texts[v] for v in column]]
    with suppress(TypeError):
        return [prefix, style.format_strings(column)]
    if set(map(type, column)) <= {int, float, NoneType}:
        return [prefix, [null if value is None else repr(value) for value in column]]
    return [prefix, list(map(style.format_value, column))]


def format_rows(
    columns: Sequence[Sequence[Any]], prefixes: Sequence[str], suffix: str, style: CellStyle
) -> str:
    """Return the text of all rows: each cell after its column's prefix, and then `suffix`."""
    fields = [
        field
        for column, prefix in zip(columns, prefixes, strict=True)
        for field in _format_column(column, prefix, style)
        if field
    ]
    fields.append(suffix)
    parts = [field if isinstance(field, str) else "" for field in fields] * len(columns[0])
    for index, field in enumerate(fields):
        if not isinstance(field, str):
            parts[index :: len(fields)] = field
    return "".join(parts)


_JSON_STYLE = CellStyle(encode_json, lambda column: list(map(encode_basestring, column)))


def format_json_lines(batch: RecordBatch) -> str:
    """Return a line of JSON for each record, with terminal controls escaped."""
    if columns := convert_to_columns(batch):
        prefixes = [f"{', ' if i else '{'}{encode_json(name)}: " for i, name in enumerate(columns)]
        text = format_rows(list(columns.values()), prefixes, "}\n", _JSON_STYLE)
    else:
        text = "".join(f"{encode_json(record)}\n" for record in batch)
    if not CONTROL_CHARACTER.search(remove_printable_ascii(text)):
        return text
    return CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
