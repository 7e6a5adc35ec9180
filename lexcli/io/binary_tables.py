"""Recognizing .xlsx and Parquet by their first bytes, and reading their rows as text."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from shutil import copyfileobj
from typing import IO


@dataclass(frozen=True, kw_only=True)
class BinaryFormat:
    """A binary table format.

    Attributes:
        signatures: The bytes with which a file may start.
        row_format: The text format of the rows: `tsv` or `jsonl`.
        read_rows: Yields the rows, given a seekable file and its name.
    """

    signatures: tuple[bytes, ...]
    row_format: str
    read_rows: Callable[[IO[bytes], str], Iterator[str]]


def _read_xlsx_rows(file: IO[bytes], name: str) -> Iterator[str]:
    from lexcli.io.xlsx import read_xlsx_rows  # slow to import

    return read_xlsx_rows(file, name)


def _read_parquet_rows(file: IO[bytes], name: str) -> Iterator[str]:
    from lexcli.io.parquet_reader import read_parquet_rows  # needs the parquet extra

    return read_parquet_rows(file, name)


_BINARY_FORMATS = (
    BinaryFormat(signatures=(b"PK\x03\x04",), row_format="tsv", read_rows=_read_xlsx_rows),
    # Text may start with PAR1 too. In Parquet, a Thrift field header follows.
    BinaryFormat(signatures=(b"PAR1\x15",), row_format="jsonl", read_rows=_read_parquet_rows),
)


def find_binary_format(first_bytes: bytes) -> BinaryFormat | None:
    """Return the format of a file that starts with `first_bytes`, or None for text."""
    return next((f for f in _BINARY_FORMATS if first_bytes.startswith(f.signatures)), None)


def read_binary_rows(table_format: BinaryFormat, file: IO[bytes], name: str) -> Generator[str]:
    """Yield the rows of `file`. A pipe is copied first, since both formats end with an index."""
    with ExitStack() as stack:
        if not file.seekable():
            from tempfile import TemporaryFile  # slow to import

            copy = stack.enter_context(TemporaryFile())
            copyfileobj(file, copy)
            file = copy
        yield from table_format.read_rows(file, name)
