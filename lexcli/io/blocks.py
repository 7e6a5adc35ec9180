"""Parsing the regular lines of an input in bulk, between lines that need a row parser."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from operator import ne
from typing import Any, NamedTuple

from lexcli.io.line_reader import LineReader

_MAX_CELL_COUNT = 1 << 19  # four times the characters of a chunk, so only ragged lines reach it


class ParsedLines(NamedTuple):
    """The cells of some lines, each parsed as a whole row.

    Attributes:
        columns: Each has a cell per line.
        irregular_indices: The lines whose cells are meaningless, and which need the row parser.
    """

    columns: list[Sequence[Any]]
    irregular_indices: set[int]


def reject_short_lines(lines: Sequence[str], width: int) -> ParsedLines | None:
    """Return all lines as irregular if `width` cells for each would far exceed their size."""
    if width * len(lines) <= _MAX_CELL_COUNT:
        return None
    return ParsedLines([()] * width, set(range(len(lines))))


def find_true_indices(flags: Iterable[object]) -> Iterator[int]:
    """Yield the index of each true value."""
    return compress(count(), flags)


def find_other_indices[T](values: Sequence[T], expected: T) -> list[int]:
    """Return the indices of the values that differ from `expected`."""
    if values.count(expected) == len(values):
        return []
    return list(find_true_indices(map(ne, values, repeat(expected))))


def find_matching_lines(
    lines: Sequence[str], text: str, predicates: Collection[Callable[[str], object]]
) -> set[int]:
    """Return the indices of the lines that satisfy any of `predicates`.

    A predicate that holds for a line must hold for `text`, which joins all lines with newlines
    and is tested first.
    """
    return {
        index
        for predicate in predicates
        if predicate(text)
        for index in find_true_indices(map(predicate, lines))
    }


class BlockReader:
    """Takes runs of regular lines from a reader that a row parser also consumes.

    Args:
        reader: The input.
        parse_lines: Is called once for the buffered lines of each chunk.
        block_size: The maximum number of lines in a block. With 0, no line is taken.
    """

    def __init__(
        self, reader: LineReader, parse_lines: Callable[[list[str]], ParsedLines], block_size: int
    ) -> None:
        self._reader = reader
        self._parse_lines = parse_lines
        self._block_size = block_size
        self._line_numbers = range(0)
        self._columns: list[Sequence[Any]] = []
        self._run_ends: list[int] = []
        self._layout: object = None

    def read_blocks(self, layout: object = None) -> Iterator[list[Sequence[Any]]]:
        """Consume the buffered lines before the next irregular one, and yield their columns.

        Args:
            layout: The state on which `parse_lines` depends. Lines that were parsed in another
                state are not taken.
        """
        line_number = self._reader.next_line_number
        if line_number not in self._line_numbers:
            if not (self._block_size and (lines := self._reader.get_buffered_lines())):
                return
            self._line_numbers = range(line_number, line_number + len(lines))
            self._columns, irregular_indices = self._parse_lines(lines)
            self._run_ends = [*sorted(irregular_indices), len(lines)]
            self._layout = layout
        elif layout != self._layout:
            return
        run_start = line_number - self._line_numbers.start
        run_end = self._run_ends[bisect_left(self._run_ends, run_start)]
        self._reader.skip_buffered_lines(run_end - run_start)
        for start in range(run_start, run_end, self._block_size):
            rows = slice(start, min(start + self._block_size, run_end))
            yield [column[rows] for column in self._columns]
