"""The rows of a Parquet file as JSON objects, read in batches."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from lexcli.errors import InputError
from lexcli.io.columns import make_names_unique
from lexcli.io.limits import MAX_COLUMN_COUNT

_BATCH_ROW_COUNT = 256
_BUFFER_SIZE = 1 << 20  # bytes of each column; without it, a whole row group is read at once
_encode_json = msgspec.json.Encoder(enc_hook=str).encode  # NaN is null; a date is ISO 8601


def read_parquet_rows(file: IO[bytes], name: str) -> Iterator[str]:
    """Yield each row as a line of JSON Lines.

    Raises:
        InputError: The file is damaged, or has too many columns.
    """
    try:
        with pq.ParquetFile(file, buffer_size=_BUFFER_SIZE, pre_buffer=False) as table:
            names = make_names_unique(table.schema_arrow.names)
            if len(names) > MAX_COLUMN_COUNT:
                raise InputError(f"{name} has more than {MAX_COLUMN_COUNT:,} columns")
            for batch in table.iter_batches(_BATCH_ROW_COUNT, use_threads=False):
                for values in zip(*map(_convert_column, batch.columns), strict=True):
                    yield _encode_json(dict(zip(names, values, strict=True))).decode()
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is damaged or cut off: {error!s:.200}") from error


def _convert_column(column: pa.Array) -> list[object]:
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        with suppress(pa.ArrowInvalid):  # some writers store text as untyped bytes
            column = column.cast(pa.string())
    elif pa.types.is_timestamp(column.type):  # Python has no nanoseconds
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    values: list[object] = column.to_pylist()
    return values
