"""Dynamic batching of an input's rows: a batch ends when it is full or when the input stalls.

Parsers are ordinary blocking generators. Each batch is parsed in a short-lived thread, so the
caller can take the rows parsed so far while that thread waits for a pipe.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from lexcli.io.line_reader import LineReader, open_input

# Seconds between checks for a stall. The interval doubles while no rows arrive.
_MIN_POLL_INTERVAL = 0.0005
_MAX_POLL_INTERVAL = 0.02


@dataclass(frozen=True, kw_only=True)
class RowParser[Row]:
    """How a command parses an input into batches of rows.

    Attributes:
        read_rows: Yields the rows of an input.
        encoding: The value of --encoding.
        measure_row: Returns the size of a row, such as its number of characters.
        batch_size: The total size at which a batch is full.
    """

    read_rows: Callable[[LineReader], Iterable[Row]]
    encoding: str | None
    measure_row: Callable[[Row], int] = lambda _row: 1
    batch_size: int


class InputIdle:
    """Marks that the input has stalled, so all rows so far must be answered and flushed."""


class BatchReader[Row]:
    """Iterates over the batches of one input, with `InputIdle` wherever it stalls.

    An error of the parser is raised after the rows that precede it.
    """

    def __init__(self, path: Path, parser: RowParser[Row]) -> None:
        self._parser = parser
        self._reader: LineReader | None = None
        self._rows = self._read_rows(path)
        self._pending_rows: deque[Row] = deque()
        self._is_exhausted = False
        self._error: Exception | None = None

    @property
    def has_bad_rows(self) -> bool:
        """Whether any row of the input has been reported."""
        return bool(self._reader and self._reader.error_count)

    def __iter__(self) -> Iterator[list[Row] | InputIdle]:
        while not self._is_exhausted:
            thread = Thread(target=self._parse_batch, daemon=True)
            thread.start()
            is_flushed = False
            poll_interval = _MIN_POLL_INTERVAL
            while thread.is_alive():
                thread.join(poll_interval)
                poll_interval = min(2 * poll_interval, _MAX_POLL_INTERVAL)
                is_stalled = self._reader and self._reader.is_blocked
                if is_stalled and (self._pending_rows or not is_flushed):
                    yield from self._take_batch()
                    yield InputIdle()
                    is_flushed = True
                    poll_interval = _MIN_POLL_INTERVAL
            yield from self._take_batch()
        if self._error:
            raise self._error

    def _read_rows(self, path: Path) -> Iterator[Row]:
        with open_input(path, self._parser.encoding) as self._reader:
            yield from self._parser.read_rows(self._reader)

    def _parse_batch(self) -> None:
        size = 0
        try:
            for row in self._rows:
                self._pending_rows.append(row)
                size += self._parser.measure_row(row)
                if size >= self._parser.batch_size:
                    return
        except Exception as error:
            self._error = error
        self._is_exhausted = True

    def _take_batch(self) -> Iterator[list[Row]]:
        """Yield the pending rows, if any. The parser thread may append more meanwhile."""
        if row_count := len(self._pending_rows):
            yield [self._pending_rows.popleft() for _ in range(row_count)]
