"""Records as Parquet, with one schema that fits all of them.

A Parquet file is unreadable until its footer is written, so the batches are buffered in a
temporary file, and each column's type is chosen from all its values.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from tempfile import TemporaryFile
from types import NoneType
from typing import Any, BinaryIO, get_args, get_origin, get_type_hints, is_typeddict

import pyarrow as pa
import pyarrow.parquet as pq

from lexcli import records
from lexcli.io.writers import RecordBatch, collect_columns, escape_surrogates, format_cell
from lexcli.records import RecordColumns

_ROW_GROUP_SIZE = 65_536  # rows
_MAX_ROW_GROUP_BYTE_COUNT = 1 << 25
_MAX_INTEGER = 2**63 - 1
_ARROW_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({list}): pa.list_(pa.string()),
}  # any other column is text, with JSON for a value that is not a string


def _get_declared_types() -> dict[str, type]:
    """Return the type of each record field, which an all-null column cannot show."""
    types = {}
    for record_type in filter(is_typeddict, vars(records).values()):
        for name, hint in get_type_hints(record_type).items():
            if NoneType in get_args(hint):
                hint = get_args(hint)[0]
            types[name] = get_origin(hint) or hint
    return types


def _find_types(values: Sequence[Any]) -> set[type]:
    """Return the types of `values`, with `str` if one has no Arrow type but text."""
    types = set(map(type, values)) - {NoneType}
    if int in types and any(type(value) is int and abs(value) > _MAX_INTEGER for value in values):
        types.add(str)
    if list in types:
        items = chain.from_iterable(value for value in values if type(value) is list)
        if not all(isinstance(item, str) and item.isprintable() for item in items):
            types.add(str)
    return types


def _create_array(values: Sequence[Any], arrow_type: pa.DataType) -> pa.Array:
    if arrow_type == pa.float64():
        values = [None if value is None else float(value) for value in values]
    try:
        return pa.array(values, arrow_type)
    except pa.ArrowException, UnicodeError, OverflowError:
        texts = [None if v is None else escape_surrogates(format_cell(v)) for v in values]
        return pa.array(texts, arrow_type)


class ParquetWriter:
    """Writes batches of records to a binary file when `close` is called."""

    def __init__(self, file: BinaryIO, fields: Sequence[str]) -> None:
        self._file = file
        self._fields = fields
        self._column_names = dict.fromkeys(fields)
        self._value_types: dict[str, set[type]] = {}
        self._buffered_batches = TemporaryFile("w+", encoding="ascii")  # noqa: SIM115

    def write(self, batch: RecordBatch) -> None:
        """Buffer a batch of records.

        Raises:
            InputError: The records have more columns than the limit.
        """
        columns = collect_columns(batch, self._column_names)
        for name, values in columns.items():
            self._value_types.setdefault(name, set()).update(_find_types(values))
        print(json.dumps(columns, default=list), file=self._buffered_batches)

    def flush(self) -> None:
        """Do nothing: no part of the file can be read before `close`."""

    def close(self) -> None:
        """Write all records, in row groups of bounded size."""
        schema = self._create_schema()
        with self._buffered_batches as lines, pq.ParquetWriter(self._file, schema) as writer:
            lines.seek(0)
            self._write_row_groups(writer, map(json.loads, lines))
        self._file.flush()

    def _create_schema(self) -> pa.Schema:
        declared_types = _get_declared_types()
        fields = []
        for name in self._column_names:
            types = self._value_types.get(name, set())
            declared_type = declared_types.get(name) if name in self._fields else None
            if declared_type and (not types or declared_type is float):
                types = types | {declared_type}
            fields.append(
                (escape_surrogates(name), _ARROW_TYPES.get(frozenset(types), pa.string()))
            )
        return pa.schema(fields)

    def _write_row_groups(self, writer: pq.ParquetWriter, batches: Iterable[RecordColumns]) -> None:
        row_group = []
        row_count = 0
        byte_count = 0
        for batch in batches:
            columns = collect_columns(batch, self._column_names).values()
            arrays = list(map(_create_array, columns, writer.schema.types, strict=True))
            row_group.append(pa.Table.from_arrays(arrays, schema=writer.schema))
            row_count += row_group[-1].num_rows
            byte_count += row_group[-1].nbytes
            if row_count >= _ROW_GROUP_SIZE or byte_count >= _MAX_ROW_GROUP_BYTE_COUNT:
                writer.write_table(pa.concat_tables(row_group))
                row_group = []
                row_count = 0
                byte_count = 0
        if row_count:
            writer.write_table(pa.concat_tables(row_group))
