"""Word pairs from any kind of table, for every command that reads them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import not_
from pathlib import Path
from typing import Any, NamedTuple, cast

from lexcli.errors import InputError, UsageError
from lexcli.io.blocks import BlockReader, ParsedLines, find_other_indices, find_true_indices
from lexcli.io.columns import is_id_name, make_names_unique
from lexcli.io.dialect import normalize_column_name, parse_delimiter
from lexcli.io.json_arrays import expand_json_array
from lexcli.io.json_rows import is_json, parse_json_lines, read_json_rows, sample_json
from lexcli.io.limits import MAX_COLUMN_COUNT
from lexcli.io.line_reader import LineReader, open_input
from lexcli.io.pair_columns import (
    detect_pair_dialect,
    find_named_columns,
    find_requested_columns,
    is_label,
    is_label_or_number,
    parse_label,
    parse_relation,
    resolve_word_columns,
)
from lexcli.io.passages import strip_string
from lexcli.io.table_rows import parse_table_lines, read_table_rows, sample_table
from lexcli.records import RecordColumns
from lexcli.types import RELATIONS, LabelledPair

# Names of the label column, in groups of decreasing precedence.
_GOLD_NAME_GROUPS = (("label",), ("relation", "gold", "goldlabel", "class"))
_PREDICTION_NAME_GROUPS = (
    ("prediction", "predicted", "predictedlabel", "pred"),
    *_GOLD_NAME_GROUPS,
)
_MAX_SURPLUS_COLUMN_COUNT = 8  # beyond the table's width; further cells stay in the last one


class ReadOptions(NamedTuple):
    """The values of --columns, --delimiter and --encoding. None means detect."""

    columns: str | None = None
    delimiter: str | None = None
    encoding: str | None = None


class PairRow(NamedTuple):
    """One input row."""

    line: int
    word1: str | None
    word2: str | None
    extra_columns: dict[str, Any]  # the other cells, by column name
    error_message: str | None  # set for a bad row, which has already been reported


class PairBlock(NamedTuple):
    """Consecutive valid rows stored by column, which is faster to parse than single rows."""

    first_words: Sequence[str]
    second_words: Sequence[str]
    extra_columns: RecordColumns


def read_pair_blocks(
    reader: LineReader, options: ReadOptions, block_size: int
) -> Iterator[PairRow | PairBlock]:
    """Return the non-blank rows in order, singly or in blocks of up to `block_size` (0: none).

    Bad rows are reported to `reader`.

    Raises:
        InputError: The input is malformed, or its word columns are ambiguous.
        UsageError: An option is invalid.
    """
    requested = _parse_columns(options.columns)
    delimiter = parse_delimiter(options.delimiter)
    if not delimiter:
        expand_json_array(reader)
    if reader.row_format:
        delimiter = "\t" if reader.row_format == "tsv" else None
    if not delimiter and is_json(reader):
        return _read_json_pairs(reader, requested, block_size)
    return _read_table_pairs(reader, requested, delimiter, block_size)


def read_pairs(reader: LineReader, options: ReadOptions = ReadOptions()) -> Iterator[PairRow]:
    """Return the rows of `read_pair_blocks` one at a time."""
    return cast(Iterator[PairRow], read_pair_blocks(reader, options, block_size=0))


def _parse_columns(columns: str | None) -> list[str]:
    if columns is None:
        return []
    requested = [column.strip() for column in columns.split(",")]
    if len(requested) != 2 or len(set(requested) - {"", "0"}) != 2:
        raise UsageError(
            f"--columns takes two names or numbers from 1, such as left,right or 2,3, "
            f"not {columns!r}"
        )
    return requested


def _find_empty_cells(*columns: Sequence[str]) -> Iterator[int]:
    for column in columns:
        if not all(column):
            yield from find_true_indices(map(not_, column))


def _create_block(
    names: Sequence[str], columns: Sequence[Sequence[Any]], word_indices: Sequence[int]
) -> PairBlock:
    extras = {names[i]: column for i, column in enumerate(columns) if i not in word_indices}
    return PairBlock(columns[word_indices[0]], columns[word_indices[1]], extras)


def _read_table_pairs(
    reader: LineReader, requested: Sequence[str], delimiter: str | None, block_size: int
) -> Iterator[PairRow | PairBlock]:
    dialect = detect_pair_dialect(reader, requested, delimiter)
    sample = sample_table(reader, dialect)
    if not sample.rows:
        return
    may_split_phrases = dialect.delimiter == " " and not delimiter and not requested
    word_indices = [0, 1]
    if dialect.header or not may_split_phrases:
        word_indices = resolve_word_columns(sample, requested)
    index1, index2 = word_indices
    min_width = max(word_indices) + 1
    median_width = sorted(map(len, sample.rows))[(len(sample.rows) - 1) // 2]
    table_width = max(len(dialect.header), min_width, median_width)
    max_width = table_width + _MAX_SURPLUS_COLUMN_COUNT

    block_width = min(2 if may_split_phrases else table_width, MAX_COLUMN_COUNT)
    names = make_names_unique([*dialect.header, *[""] * (table_width - len(dialect.header))])

    def parse_lines(lines: list[str]) -> ParsedLines:
        columns, irregular_indices = parse_table_lines(reader, dialect, lines, block_width)
        irregular_indices.update(_find_empty_cells(columns[index1], columns[index2]))
        if block_width > len(dialect.header):  # an empty last cell may be a trailing delimiter
            irregular_indices.update(_find_empty_cells(columns[-1]))
        return ParsedLines(columns, irregular_indices)

    block_reader = BlockReader(reader, parse_lines, block_size if min_width <= block_width else 0)
    for line_number, cells, error_message in read_table_rows(reader, dialect, strip=True):
        extra_columns = {}
        if len(cells) != 2 or min_width != 2:
            if may_split_phrases and len(cells) > 2:
                error_message = error_message or _check_spaced_row(cells, dialect.header)
            while len(cells) > table_width and not cells[-1]:
                cells.pop()
            if len(cells) > max_width:
                cells[max_width - 1 :] = [dialect.delimiter.join(cells[max_width - 1 :])]
            cells += [""] * (min_width - len(cells))
            if len(cells) > len(names):
                names = make_names_unique(names + [""] * (len(cells) - len(names)))
            extra_columns = {names[i]: c for i, c in enumerate(cells) if i not in word_indices}
        word1 = cells[index1].strip()
        word2 = cells[index2].strip()
        if not (word1 and word2):
            error_message = error_message or _describe_missing_word(word1, word2, dialect.delimiter)
        if error_message:
            error_message = reader.report_error(line_number, error_message)
        yield PairRow(line_number, word1 or None, word2 or None, extra_columns, error_message)
        for columns in block_reader.read_blocks():
            yield _create_block(names, columns, word_indices)


def _describe_missing_word(word1: str, word2: str, delimiter: str) -> str:
    if re.search(r"\w[|:]\w| [|:] ", word1):
        return "the row has one field: name what separates its words with --delimiter"
    ordinal = "second" if word1 else "first" if word2 else "first and the second"
    return f"the {ordinal} word is missing (the delimiter is {delimiter!r})"


def _check_spaced_row(cells: Sequence[str], header: Sequence[str]) -> str | None:
    """Return an error message if a space-delimited row has surplus words."""
    is_valid = len(cells) <= len(header) if header else all(map(is_label_or_number, cells[2:]))
    if is_valid:
        return None
    return (
        f"{len(cells)} words with spaces between them may include a phrase: write phrases with "
        "underscores, or select the two words with --columns"
    )


def _read_json_pairs(
    reader: LineReader, requested: Sequence[str], block_size: int
) -> Iterator[PairRow | PairBlock]:
    sample = sample_json(reader)
    word_keys = list(requested) or ["word1", "word2"]
    if len(sample.header) > 1 and (requested or not find_named_columns(sample.header)):
        indices = resolve_word_columns(sample, requested)
        if max(indices) < len(sample.header):
            word_keys = [sample.header[index] for index in indices]
    row_keys: tuple[str, ...] = ()

    def parse_lines(lines: list[str]) -> ParsedLines:
        columns, irregular_indices = parse_json_lines(reader, lines, row_keys)
        for column_index in map(row_keys.index, word_keys):
            words = list(columns[column_index])
            for index in find_other_indices(list(map(type, words)), str):
                words[index] = ""
            columns[column_index] = list(map(str.strip, words))
            irregular_indices.update(_find_empty_cells(columns[column_index]))
        return ParsedLines(columns, irregular_indices)

    block_reader = BlockReader(reader, parse_lines, block_size)
    for line_number, row, error_message in read_json_rows(reader):
        if tuple(row) != row_keys and not any(map(str.isdecimal, requested)):
            keys = list(row)
            indices = (
                find_requested_columns(keys, requested) if requested else find_named_columns(keys)
            )
            if len(indices) == 2:
                word_keys = [keys[index] for index in indices]
        row_keys = tuple(row)
        word1 = strip_string(row.pop(word_keys[0], None))
        word2 = strip_string(row.pop(word_keys[1], None))
        if not error_message and not (word1 and word2):
            error_message = f"{word_keys[1 if word1 else 0]} is missing or is not a string"
        if error_message:
            error_message = reader.report_error(line_number, error_message)
        yield PairRow(line_number, word1, word2, row, error_message)
        if not error_message:
            for columns in block_reader.read_blocks(layout=(row_keys, word_keys)):
                yield _create_block(row_keys, columns, list(map(row_keys.index, word_keys)))


def _find_label_columns(rows: Sequence[PairRow], *, are_predictions: bool) -> list[str]:
    """Return the columns that are named as labels, or else those that contain the most labels."""
    all_names = dict.fromkeys(name for row in rows for name in row.extra_columns)
    names = [name for name in all_names if not is_id_name(name)]
    for label_names in _PREDICTION_NAME_GROUPS if are_predictions else _GOLD_NAME_GROUPS:
        if matches := [name for name in names if normalize_column_name(name) in label_names]:
            return matches
    label_counts = Counter(
        name for row in rows for name, value in row.extra_columns.items() if is_label(str(value))
    )
    max_count = max((label_counts[name] for name in names), default=0)
    matches = [name for name in names if label_counts[name] == max_count]
    # In the output of `classify`, probabilities of 0 and 1 follow the label.
    return ["column3"] if are_predictions and "column3" in matches else matches


def read_labelled_pairs(
    path: Path | str,
    options: ReadOptions = ReadOptions(),
    *,
    are_predictions: bool = False,
    are_relations: bool = False,
) -> list[LabelledPair]:
    """Return all pairs of a file with a label column.

    Args:
        path: The file.
        options: Its columns, delimiter and encoding.
        are_predictions: Whether the labels are a system's output, which may be `unknown`.
        are_relations: Whether the labels are values of `Relation`. A column named `relation` then
            takes precedence.

    Raises:
        InputError: The file has bad rows, which are all reported first, or no gold pairs.
    """
    with open_input(path, options.encoding) as reader:
        rows = list(read_pairs(reader, options))
    label_names = _find_label_columns(rows, are_predictions=are_predictions)
    if are_relations and any("relation" in row.extra_columns for row in rows):
        label_names = ["relation"]
    parse_value = parse_relation if are_relations else parse_label
    choices = ", ".join(RELATIONS) if are_relations else "1 or antonym, 0 or synonym, or neither"
    pairs = []
    for row in rows:
        if row.error_message or not (row.word1 and row.word2):
            continue
        cells = [row.extra_columns.get(name, "") for name in label_names]
        values = [cell for cell in cells if cell != ""]
        labels = set(filter(None, map(parse_value, values)))
        if are_predictions and "unknown" in values:
            labels.add("unknown")
        if len(labels) == 1:
            pairs.append(LabelledPair(row.word1, row.word2, labels.pop()))
        elif labels:
            columns = " or ".join(label_names)
            reader.report_error(row.line, f"{columns} could be the label: name one 'label'")
        else:
            reason = f"{values[0]!r:.40} is not a label" if values else "the label is missing"
            reader.report_error(row.line, f"{reason}: use {choices}")
    if reader.error_count:
        raise InputError(f"{reader.name} has {reader.error_count} bad rows: fix them")
    if not pairs and not are_predictions:
        raise InputError(f"{reader.name} has no pairs")
    return pairs
