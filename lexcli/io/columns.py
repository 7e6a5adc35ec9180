"""Column inference that all table readers share.

A column that an option or a header names is used. Otherwise the first rows must allow only one
interpretation, or the reader raises the error of `create_column_error`.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lexcli.errors import InputError, UsageError
from lexcli.io.dialect import normalize_column_name

NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*([eE][-+]?\d+)?%?")
_ID_NAME = re.compile(r"(?i:(\w+[ _.-]|doc|sent|row|item)?id|uu?id|guid|idx)|\w*[a-z]I[dD]")
_SNAKE_CASE_NAME = re.compile(r"[^\W\d]\w*_\w+")
_WORD = re.compile(r"[^\W\d_]+(?:['’_-][^\W\d_]+)*")
_DIGIT = re.compile(r"\d")
_MAX_LISTED_COLUMN_COUNT = 20  # in an error message
_METADATA_NAMES = frozenset(
    """
    category class count date freq frequency gold goldlabel index key label line n no nr num number
    p pos pred predicted prediction prob probability rank rating relation row score sentiment sim
    similarity stars tag time timestamp type unnamed0 value weight year
    """.split()
)


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The header, if any, and the first rows of a table that starts at `line_number`."""

    input_name: str
    line_number: int
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def width(self) -> int:
        """The number of columns, without trailing empty ones."""
        if self.header:
            return len(self.header)
        return max((i + 1 for row in self.rows for i, cell in enumerate(row) if cell), default=0)

    def drop_first_row(self) -> Sample:
        """Return a copy without the first row."""
        return replace(self, rows=self.rows[1:])

    def get_values(self, index: int) -> list[str]:
        """Return the non-empty cells of a column."""
        return [row[index] for row in self.rows if index < len(row) and row[index]]

    def has_only(self, index: int, predicate: Callable[[str], object]) -> bool:
        """Return whether a column has values, and all of them satisfy `predicate`."""
        values = self.get_values(index)
        return bool(values) and all(map(predicate, values))

    def count_words(self, index: int) -> float:
        """Return the mean number of words in the non-empty cells of a column."""
        values = self.get_values(index)
        return sum(len(_WORD.findall(value)) for value in values) / max(len(values), 1)

    def is_textual(self, index: int) -> bool:
        """Return whether a column may contain words or text, rather than ids or numbers."""
        values = self.get_values(index)
        if self.header and is_id_name(self.header[index]):
            return False
        if len(values) > 1 and self.count_words(index) < 3 and self.has_only(index, _DIGIT.search):
            return False
        return any(map(_WORD.search, values))


def is_id_name(name: str) -> bool:
    """Return whether a column name is `id`, `doc_id`, `reviewId` or similar."""
    return bool(_ID_NAME.fullmatch(name.strip()))


def is_metadata_name(name: str) -> bool:
    """Return whether `name` is conventional for a column of ids, numbers or labels."""
    return normalize_column_name(name) in _METADATA_NAMES or is_id_name(name)


def is_id_header(cells: Sequence[str]) -> bool:
    """Return whether a row has an id column's name, and all its cells could be names."""
    are_names = all(len(cell.split()) <= 3 and not NUMBER.fullmatch(cell) for cell in cells)
    return are_names and any(map(is_id_name, cells))


def has_metadata_header(sample: Sample, is_value: Callable[[str], object]) -> bool:
    """Return whether the first row has a name above values, such as `score` above numbers.

    Args:
        sample: At least one row of a table in which no header has been found.
        is_value: Recognizes numbers and labels.
    """
    body = sample.drop_first_row()
    for index, name in enumerate(sample.rows[0]):
        is_pandas_index = index == 0 and not name
        is_name = is_metadata_name(name) or _SNAKE_CASE_NAME.fullmatch(name) or is_pandas_index
        if is_name and not is_value(name) and body.has_only(index, is_value):
            return True
    return False


def find_column(names: Sequence[str], column: str) -> int | None:
    """Return the index of `column`, a name or a number from 1, or None if no name matches.

    Raises:
        UsageError: `column` is 0.
    """
    if column.isdecimal():
        if not int(column):
            raise UsageError("columns are numbered from 1, not 0")
        return int(column) - 1
    if column in names:
        return names.index(column)
    keys = list(map(normalize_column_name, names))
    key = normalize_column_name(column)
    return keys.index(key) if key and key in keys else None


def make_names_unique(names: Sequence[str]) -> list[str]:
    """Return `names` with the column number added to each empty or repeated name."""
    unique_names: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        if name in unique_names:
            name = f"{name}_{number}"
        unique_names[name or f"column{number}"] = None
    return list(unique_names)


def create_column_error(sample: Sample, reason: str, options: str) -> InputError:
    """Return the error that lists the columns of `sample` and the `options` that select them."""
    names = sample.header or max(sample.rows, key=len, default=())
    columns = [f"{number} {name[:30]!r}" for number, name in enumerate(names, 1)]
    if len(columns) > _MAX_LISTED_COLUMN_COUNT:
        columns[_MAX_LISTED_COLUMN_COUNT:] = ["..."]
    return InputError(
        f"{sample.input_name}:{sample.line_number}: {reason}. The columns are "
        f"{', '.join(columns)}: give {options}, by name or by number from 1"
    )
