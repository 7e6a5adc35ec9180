"""Rendering records as a terminal table, with one header and no truncated values.

The first rows set the columns. Cells wrap at spaces only. A value that has no column, or that
does not fit in the line, is printed below its row as `name: value`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TextIO

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style

from lexcli.io.writers import (
    Record,
    RecordBatch,
    escape_control_characters,
    format_cell,
    iterate_batch_records,
)

_LAYOUT_ROW_COUNT = 200  # rows that are buffered to choose the columns
_FILE_WIDTH = 200  # of a table that does not go to a terminal
_MAX_SHORT_WIDTH = 24  # a wider column holds prose, and is the first to move below the row
_MIN_PROSE_WIDTH = 20
_MAX_TOKEN_WIDTH = 30  # a longer token, such as a URL, does not set its column's minimum width
_MOVED_VALUE_MARKER = "↓"
_INDENT = "    "
_STYLES = {"word": "bold cyan", "label": "bold", "f1": "bold", "reason": "dim", "id": "dim"}
_SCORE_FIELD = re.compile(r"(.*_)?(p|precision|recall|f1|sd|share)|p_.*|a|b|change|low|high")
_VALUE_TOKEN = re.compile(r" *[^ ]+")
_NAME_TOKEN = re.compile(r" *[^ _]+_*|_+")


@dataclass(frozen=True, kw_only=True)
class _Column:
    name: str
    width: int
    min_width: int
    is_numeric: bool


def _format_value(value: object, *, is_score: bool) -> str:
    if is_score and isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, str):  # a literal backslash must differ from an escaped control
        value = value.replace("\\", "\\\\")
    return escape_control_characters(format_cell(value))


def _wrap_tokens(tokens: Sequence[str], width: int) -> list[str]:
    """Join `tokens` into lines of at most `width` cells. A wider token stays whole."""
    lines: list[str] = []
    for token in tokens:
        if lines and cell_len(lines[-1] + token) <= width:
            lines[-1] += token
        else:
            lines.append(token.lstrip(" "))
    return lines


def _get_max_token_width(text: str) -> int:
    return max(map(cell_len, text.split(" ")))


def _get_min_table_width(columns: Sequence[_Column], gap: int) -> int:
    return sum(column.min_width + gap for column in columns) - gap


def _shrink_columns(columns: Sequence[_Column], gap: int, line_width: int) -> list[_Column]:
    """Narrow the widest columns, down to their minimum, until the table fits `line_width`."""
    widths = [max(min(column.width, line_width), column.min_width) for column in columns]
    for _ in range(sum(widths) + gap * (len(widths) - 1) - line_width):
        indices = [
            index for index, column in enumerate(columns) if widths[index] > column.min_width
        ]
        if not indices:
            break
        widths[max(indices, key=widths.__getitem__)] -= 1
    return [replace(column, width=width) for column, width in zip(columns, widths, strict=True)]


def _choose_layout(columns: Sequence[_Column], line_width: int) -> tuple[list[_Column], int]:
    """Return the columns that fit in `line_width`, and the gap between them."""
    columns = list(columns)[:line_width]
    while True:
        with_whole_names = [
            replace(
                column,
                min_width=max(column.min_width, cell_len(escape_control_characters(column.name))),
            )
            for column in columns
        ]
        for candidates, gap in ((with_whole_names, 2), (with_whole_names, 1), (columns, 1)):
            if _get_min_table_width(candidates, gap) <= line_width:
                return _shrink_columns(candidates, gap, line_width), gap
        prose_columns = [column for column in columns[1:] if column.width > _MAX_SHORT_WIDTH]
        columns.remove((prose_columns or columns)[-1])


def _merge_reason_into_gloss(record: Record) -> Record:
    """Show `reason` in the `gloss` column, so that the table has one wide column."""
    reason = record["reason"] and f"({record['reason']})"
    return {**record, "gloss": record["gloss"] or reason, "reason": None}


def _group_by_sense(records: Sequence[Record]) -> list[Record]:
    """Group one word's candidates under the first row of each sense."""
    groups: dict[tuple[str, str], list[Record]] = {}
    for record in records:
        group = groups.setdefault((record["synset"], record["gloss"]), [])
        if group:
            record = {**record, "word": None, "synset": None, "gloss": None}
        group.append(record)
    return [record for group in groups.values() for record in group]


class TableWriter:
    """Writes batches of records as one table, without `hidden_fields` and empty columns."""

    def __init__(
        self,
        file: TextIO,
        fields: Sequence[str],
        hidden_fields: Sequence[str] = (),
        *,
        compact: bool = True,
    ) -> None:
        """Create a writer. With `compact`, reasons share a column and candidates are grouped."""
        self._is_compact = compact
        console = Console(file=file, width=None if file.isatty() else _FILE_WIDTH)
        self._file = file
        self._line_width = console.width
        self._color_system = ColorSystem.STANDARD if console.color_system else None
        self._no_color = console.no_color
        self._fields = fields
        self._score_fields = set(filter(_SCORE_FIELD.fullmatch, fields))
        self._hidden_fields = hidden_fields
        self._pending_records: list[Record] = []
        self._columns: list[_Column] | None = None
        self._gap = 1

    def write(self, batch: RecordBatch) -> None:
        """Print a batch, or buffer it while there are too few rows to choose the columns."""
        records = list(iterate_batch_records(batch))
        if self._is_compact and "gloss" in self._fields and "reason" in self._fields:
            records = list(map(_merge_reason_into_gloss, records))
        if self._is_compact and "candidate" in self._fields:
            records = _group_by_sense(records)
        self._pending_records += records
        if self._columns is not None or len(self._pending_records) >= _LAYOUT_ROW_COUNT:
            self.flush()

    def flush(self) -> None:
        """Print the buffered records, after the header if they are the first."""
        records = self._pending_records
        self._pending_records = []
        rows = [self._format_record(record) for record in records]
        lines = []
        if rows and self._columns is None:
            self._columns, self._gap = _choose_layout(
                self._measure_columns(records, rows), self._line_width
            )
            lines += self._render_header(self._columns)
        for row in rows:
            lines += self._render_row(self._columns or [], row)
        self._file.writelines(f"{line}\n" for line in lines)
        self._file.flush()

    def close(self) -> None:
        """Print the buffered records."""
        self.flush()

    def _format_record(self, record: Record) -> dict[str, str]:
        texts = {
            name: _format_value(value, is_score=name in self._score_fields)
            for name, value in record.items()
            if name not in self._hidden_fields
        }
        return {name: text for name, text in texts.items() if text}

    def _measure_columns(
        self, records: Sequence[Record], rows: Sequence[Mapping[str, str]]
    ) -> list[_Column]:
        texts_by_name: dict[str, list[str]] = {name: [] for name in self._fields}
        for row in rows:
            for name, text in row.items():
                texts_by_name.setdefault(name, []).append(text)
        columns = []
        for name, texts in texts_by_name.items():
            if not texts:
                continue
            width = max(map(cell_len, [escape_control_characters(name), *texts]))
            min_widths = [
                width for width in map(_get_max_token_width, texts) if width <= _MAX_TOKEN_WIDTH
            ]
            min_widths += map(cell_len, _NAME_TOKEN.findall(escape_control_characters(name)))
            min_widths.append(_MIN_PROSE_WIDTH if width > _MAX_SHORT_WIDTH else 1)
            is_numeric = all(isinstance(record.get(name), int | float | None) for record in records)
            columns.append(
                _Column(name=name, width=width, min_width=max(min_widths), is_numeric=is_numeric)
            )
        return columns

    def _render_header(self, columns: Sequence[_Column]) -> list[str]:
        cells = [
            _wrap_tokens(_NAME_TOKEN.findall(escape_control_characters(column.name)), column.width)
            for column in columns
        ]
        rule = "─" * (sum(column.width + self._gap for column in columns) - self._gap)
        return [*self._join_cells(columns, cells, style="bold"), rule]

    def _render_row(self, columns: Sequence[_Column], row: Mapping[str, str]) -> list[str]:
        texts = {column.name: row.get(column.name, "") for column in columns}
        moved_texts = {name: text for name, text in row.items() if name not in texts}
        # A token that is wider than its column widens it, in this row only.
        row_columns = list(columns)
        spare_width = self._line_width - _get_min_table_width(columns, self._gap)
        for index, column in enumerate(columns):
            token_width = _get_max_token_width(texts[column.name])
            extra_width = token_width - column.min_width
            if extra_width > spare_width:
                moved_texts[column.name] = texts[column.name]
                texts[column.name] = _MOVED_VALUE_MARKER
            elif extra_width > 0:
                spare_width -= extra_width
                row_columns[index] = replace(column, min_width=token_width)
        row_columns = _shrink_columns(row_columns, self._gap, self._line_width)
        cells = [
            _wrap_tokens(_VALUE_TOKEN.findall(texts[column.name]), column.width)
            for column in row_columns
        ]
        return self._join_cells(row_columns, cells) + self._render_moved_values(moved_texts)

    def _render_moved_values(self, texts: Mapping[str, str]) -> list[str]:
        width = self._line_width - len(_INDENT)
        tokens = []
        for name, text in texts.items():
            entry = f"{escape_control_characters(name)}: {text}"
            entry_tokens = [entry] if cell_len(entry) <= width else _VALUE_TOKEN.findall(entry)
            tokens += [f"   {entry_tokens[0]}", *entry_tokens[1:]]
        return [_INDENT + line for line in _wrap_tokens(tokens, width)]

    def _join_cells(
        self, columns: Sequence[_Column], cells: Sequence[list[str]], style: str | None = None
    ) -> list[str]:
        lines = []
        for line_index in range(max(map(len, cells), default=0)):
            parts = []
            for column, cell_lines in zip(columns, cells, strict=True):
                text = cell_lines[line_index] if line_index < len(cell_lines) else ""
                padding = " " * (column.width - cell_len(text))
                text = self._apply_style(text, style or _STYLES.get(column.name, "none"))
                parts.append(padding + text if column.is_numeric else text + padding)
            lines.append((" " * self._gap).join(parts).rstrip(" "))
        return lines

    def _apply_style(self, text: str, definition: str) -> str:
        style = Style.parse(definition)
        if self._no_color:
            style = style.without_color
        return style.render(text, color_system=self._color_system)


def write_score_table(file: TextIO, records: Sequence[Record]) -> None:
    """Print a row for each system, with P, R and F1 on each dataset. `~` means not significant."""
    rows: dict[str, dict[str, str]] = {}
    for record in records:
        scores = " ".join(
            f"{record[name]:.3f}"
            for name in ("precision", "recall", "f1")
            if record[name] is not None
        )
        if record["f1_sd"]:
            scores += f" ±{record['f1_sd']:.3f}"
        if record.get("within_noise"):
            scores += "~"
        row = rows.setdefault(record["system"], {"system": record["system"]})
        row[f"{record['subset']}: P R F1"] = scores.replace("0.", ".")
    writer = TableWriter(file, ["system"])
    writer.write(list(rows.values()))
    writer.flush()
    if any(record.get("within_noise") for record in records):
        print(
            "~ the difference from the full model is within the variation across seeds", file=file
        )
