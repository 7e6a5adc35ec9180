"""The streaming loop: read batches of rows, predict them, and write their records in order."""

import logging
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from lexcli.errors import InputError
from lexcli.io.writers import RecordBatch
from lexcli.runtime.input_batches import BatchReader, InputIdle, RowParser

if TYPE_CHECKING:
    from lexcli.runtime.executor import OrderedExecutor

FILE_FIELD = "file"


class RecordSink(Protocol):
    """The destination of records."""

    def write(self, batch: RecordBatch, /) -> None:
        """Write or buffer a batch of records."""

    def flush(self) -> None:
        """Write any buffered records."""


def get_output_fields(fields: Sequence[str], paths: Sequence[Path]) -> list[str]:
    """Return `fields`, followed by `file` if there are several `paths`."""
    return [*fields, FILE_FIELD] if len(paths) > 1 else list(fields)


def append_input_columns(record: dict[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Add `columns` to a record or a table, with `input_` before each name that is in use."""
    for name, value in columns.items():
        while name in record:
            name = f"input_{name}"
        record[name] = value
    return record


def _insert_file_field(batch: RecordBatch, fields: Sequence[str], path: Path) -> RecordBatch:
    """Return `batch` with the field `file` between `fields` and the input's other columns."""

    def insert_value(record: Mapping[str, Any], value: object) -> dict[str, Any]:
        input_columns = dict(record)
        predicted_fields = {name: input_columns.pop(name) for name in fields}
        return append_input_columns(predicted_fields | {FILE_FIELD: value}, input_columns)

    if isinstance(batch, dict):
        return insert_value(batch, [str(path)] * len(batch[fields[0]]))
    return [insert_value(record, str(path)) for record in batch]


def _add_default_file_field(batch: RecordBatch, path: str) -> RecordBatch:
    """Return `batch` with the field `file`, unless an input column has that name."""
    if isinstance(batch, dict):
        return {FILE_FIELD: [path] * len(next(iter(batch.values()))), **batch}
    return [{FILE_FIELD: path, **record} for record in batch]


def stream_predictions[Row](
    paths: Sequence[Path],
    parser: RowParser[Row],
    executor: OrderedExecutor[list[Row], Iterable[RecordBatch]],
    writer: RecordSink,
    fields: Sequence[str],
    *,
    selected_fields: Sequence[str] | None = None,
) -> int:
    """Write the records of all `paths` in order, flushing whenever the input stalls.

    An invalid file among several is reported, like a bad row, and the others are still read.

    Args:
        paths: The input files; `-` is standard input.
        parser: Parses each file into batches of rows.
        executor: Turns a batch of rows into batches of records.
        writer: Receives the records.
        fields: The fields of a record. With several `paths`, `file` is inserted after them.
        selected_fields: The value of --fields, which may ask for `file` with a single path.

    Returns:
        The exit status: 1 if a row or a file was invalid, otherwise 0.

    Raises:
        InputError: No file could be read to its end.
    """
    batch_paths: deque[Path] = deque()  # the file of each batch in flight

    def write_results(*, wait: bool) -> None:
        for record_batches in executor.collect_results(wait=wait):
            batch_path = batch_paths.popleft()
            for records in record_batches:
                if len(paths) > 1:
                    records = _insert_file_field(records, fields, batch_path)
                elif selected_fields and FILE_FIELD in selected_fields:
                    records = _add_default_file_field(records, str(batch_path))
                writer.write(records)
        if wait:
            writer.flush()

    has_bad_rows = False
    failed_file_count = 0
    for path in paths:
        if str(path) == "-" or not path.is_file():  # opening a pipe may block
            write_results(wait=True)
        batches = BatchReader(path, parser)
        try:
            for batch in batches:
                if not isinstance(batch, InputIdle):
                    batch_paths.append(path)
                    executor.submit(batch)
                write_results(wait=isinstance(batch, InputIdle))
        except InputError as error:
            failed_file_count += 1
            if failed_file_count == len(paths):
                write_results(wait=True)
                raise
            logging.getLogger("lexcli").error("%s", error)
        has_bad_rows |= batches.has_bad_rows
    write_results(wait=True)
    return int(has_bad_rows or failed_file_count > 0)
