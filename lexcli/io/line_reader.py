"""Reading a file or standard input as numbered lines, each as soon as it arrives."""

import gzip
import io
import logging
import re
import select
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import cast

from lexcli.errors import InputError, UsageError
from lexcli.io.binary_tables import find_binary_format, read_binary_rows
from lexcli.io.decoding import Decoder
from lexcli.io.limits import MAX_DOCUMENT_LENGTH, MAX_LINE_LENGTH

type Line = tuple[int, str]  # the line number from 1, and the text without its newline

BLANK_CHARACTERS = r"\s,;\ufeff"  # those of an empty spreadsheet row, besides quotes
_NON_BLANK = re.compile(f'[^{BLANK_CHARACTERS}"]')
_CHUNK_SIZE = 1 << 17  # bytes
_MAX_NUL_COUNT = 3  # per chunk; more indicate a binary file
_STANDARD_INPUT_NAME = "standard input"
_GZIP_MAGIC = b"\x1f\x8b"


def is_blank(text: str) -> bool:
    """Return whether a line is empty, or is an empty row of a spreadsheet."""
    return not _NON_BLANK.search(text) and text.count('"') % 2 == 0


class LineReader:
    """Iterates over the numbered lines of an input, with lookahead and error reporting.

    Attributes:
        name: The input's name in messages.
        is_stream: Whether the input is standard input or a pipe, as opposed to a named file.
        row_format: `tsv` or `jsonl` if the lines are rows that `replace_lines` supplied.
        has_explicit_rows: Whether a blank line is a row of missing values, which is not skipped.
        error_count: The number of bad rows reported so far.
        is_blocked: Whether a read from a pipe or terminal is in progress in some thread.
        is_seekable: Whether the input is a file, as opposed to a pipe or terminal.
        may_have_target: If set, a parser may yield a text for which it returns False unparsed.
    """

    def __init__(
        self, stream: io.BufferedIOBase, name: str, encoding: str | None, *, is_seekable: bool
    ) -> None:
        self.name = name
        self.is_stream = name == _STANDARD_INPUT_NAME or not is_seekable
        self.row_format: str | None = None
        self.has_explicit_rows = False
        self.error_count = 0
        self.is_blocked = False
        self.may_have_target: Callable[[str], bool] | None = None
        self._stream = stream
        self.is_seekable = is_seekable
        self._decoder = Decoder(encoding)
        self._chunks = self._decode_chunks()
        self._lines: deque[str] = deque()  # the last of them is line `_line_count`
        self._rows: Iterator[str] | None = None
        self._row_error: InputError | None = None
        self._partial_line = ""
        self._line_count = 0
        self._skipped_length = 0  # of the blank lines that `peek_lines` dropped, without newlines

    def __iter__(self) -> Iterator[Line]:
        lines = self._lines
        while lines or self._fill_buffer():
            while lines:
                yield self._line_count - len(lines) + 1, lines.popleft()

    @property
    def next_line_number(self) -> int:
        """The number of the first line that has not been consumed."""
        return self._line_count - len(self._lines) + 1

    @property
    def suffix(self) -> str:
        """The lowercase file name extension, ignoring `.gz`; or that of `row_format`."""
        if self.row_format:
            return f".{self.row_format}"
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def has_partial_line(self) -> bool:
        """Whether the start of a line follows the buffered lines."""
        return bool(self._partial_line)

    def replace_lines(self, rows: Iterator[str], row_format: str) -> None:
        """Take `rows` as the lines from now on, numbered from 1. A row may contain newlines.

        This is how a workbook, Parquet or a JSON array reaches the readers of TSV and JSON Lines.
        """
        self.row_format = row_format
        self._rows = rows
        self._lines.clear()
        self._partial_line = ""
        self._line_count = 0

    def report_error(self, line_number: int, message: str) -> str:
        """Count and log a bad row, and return the `reason` of its record."""
        self.error_count += 1
        location = (
            f"{self.name}: row {line_number}" if self.row_format else f"{self.name}:{line_number}"
        )
        logging.getLogger("lexcli").error("%s: %s", location, message)
        return f"{'row' if self.row_format else 'line'} {line_number}: {message}"

    def find_decoding_error(self, text: str) -> str | None:
        """Return an error message if `text` came from bytes that do not fit the encoding."""
        return self._decoder.find_error(text)

    def wait_for_line(self, timeout: float) -> bool:
        """Return whether another line follows, waiting up to `timeout` seconds for each read."""
        while not self._lines:
            if not self.poll_stream(timeout) or not self._fill_buffer():
                return False
        return True

    def peek_lines(self, max_count: int = 50) -> list[Line]:
        """Return the first non-blank lines without consuming them. Block only for the first."""
        while self._lines or self._fill_buffer():
            if self._lines and not is_blank(self._lines[0]):
                break
            if self._lines:
                self._skipped_length += len(self._lines.popleft())
        if self.is_seekable and self._partial_line and len(self._lines) < max_count:
            self._fill_buffer()
            self._fill_buffer()  # at the end of input, this completes an unterminated line
        lines = enumerate(self._lines, self.next_line_number)
        return list(islice((line for line in lines if not is_blank(line[1])), max_count))

    def peek_text(self) -> str:
        """Return the buffered text from its first non-space character, even without a newline."""
        while not (text := self._get_buffered_text().lstrip()):
            self._skipped_length += sum(map(len, self._lines))
            self._lines.clear()
            if not self._fill_buffer():
                break
        return text

    def read_ahead(self, timeout: float) -> bool:
        """Buffer another chunk. Return False if none arrives within `timeout` seconds."""
        return self.poll_stream(timeout) and self._fill_buffer()

    def skip_blank_line(self) -> int | None:
        """Wait for the next line. If it is blank, consume it and return its number."""
        while not self._lines:
            if not self._fill_buffer():
                return None
        if self.row_format or not is_blank(self._lines[0]):
            return None
        self._skipped_length += len(self._lines.popleft())
        return self.next_line_number - 1

    def unread_lines(self, lines: list[Line]) -> None:
        """Put `lines`, which must be the last ones consumed, back at the start of the buffer."""
        self._lines.extendleft(text for _, text in reversed(lines))

    def get_buffered_lines(self) -> list[str]:
        """Return the lines that have been read but not consumed."""
        return list(self._lines)

    def skip_buffered_lines(self, line_count: int) -> None:
        """Consume the first `line_count` lines of `get_buffered_lines`."""
        if line_count == len(self._lines):
            self._lines.clear()
        else:
            for _ in range(line_count):
                self._lines.popleft()

    def read_chunks(self) -> Iterator[str]:
        """Return the rest of the input in chunks, after a newline for each consumed line."""
        consumed_count = self._line_count - len(self._lines)
        return chain(["\n" * consumed_count + self._get_buffered_text()], self._chunks)

    def read_document(self) -> str:
        """Return the whole input, with each character at its offset and a final newline.

        Raises:
            InputError: The input is longer than `MAX_DOCUMENT_LENGTH`.
        """
        document = io.StringIO()
        document.write(" " * self._skipped_length)
        for chunk in self.read_chunks():
            document.write(chunk)
            if document.tell() > MAX_DOCUMENT_LENGTH:
                raise InputError(
                    f"{self.name} has more than {MAX_DOCUMENT_LENGTH:,} characters, the limit "
                    "for HTML and Markdown: split it into several files"
                )
        return document.getvalue() + "\n"

    def _get_buffered_text(self) -> str:
        partial_line = (
            self._partial_line if self._line_count else self._partial_line.removeprefix("\ufeff")
        )
        return "".join(f"{text}\n" for text in self._lines) + partial_line

    def poll_stream(self, timeout: float, *, expects_more: bool = False) -> bool:
        """Return whether the stream becomes readable within `timeout` seconds.

        If it cannot be polled, return whether it stopped in mid-line or the caller `expects_more`.
        """
        if self.is_seekable or self._rows:
            return True
        if not isinstance(self._stream, gzip.GzipFile):
            try:
                return bool(select.select([self._stream], [], [], timeout)[0])
            except OSError, ValueError:  # Windows can poll only sockets
                pass
        return expects_more or bool(self._partial_line)

    def _read_bytes(self) -> bytes:
        try:
            if self.is_seekable:
                return self._stream.read(_CHUNK_SIZE)
            self.is_blocked = True
            return self._stream.read1(_CHUNK_SIZE)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or cut off: {error}") from error
        finally:
            self.is_blocked = False

    def _decode_chunks(self) -> Iterator[str]:
        """Yield the text of each chunk, with universal newlines."""
        newline_decoder = io.IncrementalNewlineDecoder(None, translate=True)
        try:
            for text in self._decoder.decode_chunks(iter(self._read_bytes, b"")):
                if text.count("\0") > _MAX_NUL_COUNT:
                    raise InputError(
                        f"{self.name} is binary, not {self._decoder.encoding} text: save a "
                        "spreadsheet as .xlsx or CSV, or name another encoding with --encoding"
                    )
                yield newline_decoder.decode(text)
        except UnicodeError as error:
            raise InputError(f"{self.name}: {error}: check --encoding") from error
        yield newline_decoder.decode("", final=True)

    def _fill_buffer(self) -> bool:
        """Split the next chunk into lines. Return False at the end of input."""
        if self._rows:
            return self._buffer_rows(self._rows)
        text = next(self._chunks, "\n" if self._partial_line else None)
        if text is None:
            return False
        *lines, remainder = text.split("\n")
        if len(self._partial_line) + len(lines[0] if lines else remainder) > MAX_LINE_LENGTH:
            raise InputError(
                f"{self.name}:{self._line_count + 1}: the line has more than "
                f"{MAX_LINE_LENGTH:,} characters: break it into shorter lines"
            )
        if lines:
            lines[0] = self._partial_line + lines[0]
            self._partial_line = ""
            if not self._line_count:
                lines[0] = lines[0].removeprefix("\ufeff")
            self._lines.extend(lines)
            self._line_count += len(lines)
        self._partial_line += remainder
        return True

    def _buffer_rows(self, rows: Iterator[str]) -> bool:
        """Buffer about a chunk of `rows`. An error is raised after the rows that precede it."""
        if self._row_error:
            raise self._row_error
        length = 0
        try:
            for row in rows:
                if len(row) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self.name}: row {self._line_count + 1} has more than "
                        f"{MAX_LINE_LENGTH:,} characters: split it into several rows"
                    )
                self._line_count += 1
                self._lines.append(row)
                length += len(row) + 1
                if length >= _CHUNK_SIZE:
                    break
        except InputError as error:
            self._row_error = error
            return True
        return length > 0


@contextmanager
def open_input(path: Path | str | None, encoding: str | None = None) -> Iterator[LineReader]:
    """Open a file, which may be gzipped, or standard input if `path` is None or "-".

    Raises:
        InputError: The input cannot be opened.
        UsageError: `encoding` is not the name of a text encoding.
    """
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, UnicodeError) as error:
        raise UsageError(
            f"--encoding {encoding!r} is not an encoding: try utf-8 or cp1252"
        ) from error
    with ExitStack() as stack:
        if path is None or str(path) == "-":
            # This reference keeps interpreter shutdown from closing the stream, which would
            # abort the process while a daemon thread is blocked in a read.
            standard_input = sys.stdin
            if standard_input is None:
                raise InputError("standard input is closed: name a file with -i")
            name = _STANDARD_INPUT_NAME
            file = cast(io.BufferedReader, standard_input.buffer)
            if file.isatty():
                eof_keys = "Ctrl-Z, then Enter," if sys.platform == "win32" else "Ctrl-D"
                logging.getLogger("lexcli").info("reading from the terminal; %s ends it", eof_keys)
        else:
            name = str(path)
            try:
                file = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}. Check the path") from error
        stream: io.BufferedIOBase = file
        if not file.isatty() and file.peek(2).startswith(_GZIP_MAGIC):
            stream = stack.enter_context(gzip.GzipFile(fileobj=file))
        is_seekable = file.seekable() and not file.isatty()
        reader = LineReader(stream, name, encoding, is_seekable=is_seekable)
        if not file.isatty() and (table_format := find_binary_format(file.peek(8))):
            rows = stack.enter_context(closing(read_binary_rows(table_format, file, name)))
            reader.replace_lines(rows, table_format.row_format)
        yield reader
