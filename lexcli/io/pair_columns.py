"""Finding the header, the two word columns and the labels of a table of pairs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lexcli.io.columns import (
    NUMBER,
    Sample,
    create_column_error,
    find_column,
    has_metadata_header,
    is_id_header,
    is_id_name,
    is_metadata_name,
)
from lexcli.io.dialect import (
    Dialect,
    detect_dialect,
    find_header,
    normalize_column_name,
    split_cells_leniently,
)
from lexcli.io.line_reader import LineReader
from lexcli.io.table_rows import sample_table

_LABEL_BY_SPELLING = {
    **dict.fromkeys("1 1.0 1,0 ant antonym antonyms antonymy opposite".split(), "antonym"),
    **dict.fromkeys("0 0.0 0,0 syn synonym synonyms synonymy".split(), "synonym"),
    **dict.fromkeys("neither random unrelated hyp".split(), "neither"),
}
_RELATION_BY_SPELLING = {
    **{key: "other" if label == "neither" else label for key, label in _LABEL_BY_SPELLING.items()},
    **dict.fromkeys("hyp hyper hypernym hypernyms hypernymy".split(), "hypernym"),
    **dict.fromkeys("hypo hyponym hyponyms hyponymy".split(), "hyponym"),
    **dict.fromkeys("cohyponym co-hyponym coord".split(), "cohyponym"),
    "other": "other",
}
_WORD_NAME_PATTERNS = (
    re.compile("(word|term|lemma)(1|a|one)|w1|first(word|term)"),
    re.compile("(word|term|lemma)(2|b|two)|w2|second(word|term)"),
)
_CONVENTIONAL_WORD_NAMES = (("left", "right"), ("source", "target"))


def parse_label(value: object) -> str | None:
    """Return the label that `value` spells, such as `antonym` for 1, or None."""
    return _LABEL_BY_SPELLING.get(str(value).strip().lower())


def parse_relation(value: object) -> str | None:
    """Return the relation that `value` spells, such as `hypernym` for HYP, or None."""
    return _RELATION_BY_SPELLING.get(str(value).strip().lower())


def is_label(value: str) -> bool:
    """Return whether `value` is a gold label or a prediction."""
    return bool(parse_label(value)) or value == "unknown"


def is_label_or_number(value: str) -> bool:
    """Return whether `value` is a label or a number, and therefore not a word."""
    return is_label(value) or bool(NUMBER.fullmatch(value))


def find_requested_columns(names: Sequence[str], requested: Sequence[str]) -> list[int]:
    """Return the indices of both `requested` columns, or [] if either is missing."""
    indices = [find_column(names, column) for column in requested]
    return [] if None in indices else [index for index in indices if index is not None]


def find_named_columns(names: Sequence[str]) -> list[int]:
    """Return the indices of those of `word1` and `word2` that are in `names`, in any spelling."""
    keys = list(map(normalize_column_name, names))
    indices = []
    for pattern in _WORD_NAME_PATTERNS:
        indices += [index for index, key in enumerate(keys) if pattern.fullmatch(key)][:1]
    return indices


def resolve_word_columns(sample: Sample, requested: Sequence[str]) -> list[int]:
    """Return the indices of the two word columns.

    Raises:
        InputError: The `requested` columns do not exist, or the columns are ambiguous.
    """
    names = sample.header
    if requested:
        if indices := find_requested_columns(names, requested):
            return indices
        reason = f"no header has the columns {' and '.join(requested)}"
        raise create_column_error(sample, reason, "--columns")
    indices = find_named_columns(names)
    if len(indices) == 2:
        return indices
    for conventional_names in _CONVENTIONAL_WORD_NAMES:
        if indices := find_requested_columns(names, conventional_names):
            return indices
    candidates = [
        index
        for index in range(sample.width)
        if sample.is_textual(index)
        and not (names and is_metadata_name(names[index]))
        and not (len(sample.rows) > 1 and sample.has_only(index, is_label))
    ]
    starts_with_words = (
        len(candidates) < 2
        or candidates[:2] == [0, 1]
        or (not names and sample.has_only(2, is_label))
    )
    if starts_with_words and not any(map(is_id_name, names[:2])):
        return [0, 1]
    if len(candidates) != 2:
        raise create_column_error(sample, "cannot tell which columns are the words", "--columns")
    return candidates


def detect_pair_dialect(
    reader: LineReader, requested: Sequence[str], delimiter: str | None
) -> Dialect:
    """Return the dialect of a table of pairs, given the values of --columns and --delimiter."""
    texts = [text for _, text in reader.peek_lines()]
    last_cells = [re.split(r"[\t,; ]", text.strip())[-1].strip('"') for text in texts]

    def is_named_header(cells: list[str]) -> bool:
        if not all(map(str.isdecimal, requested)):
            return bool(find_requested_columns(cells, requested))
        if len(cells) > 2 and normalize_column_name(cells[-1]) == "label":
            first_rows = [split_cells_leniently(texts[0], d) for d in delimiter or "\t,; "]
            if cells in first_rows or any(map(is_label, last_cells)):
                return True
        return len(find_named_columns(cells)) == 2

    def is_header_with_id(cells: list[str]) -> bool:
        return len(cells) > 2 and is_id_header(cells) and not is_label(cells[-1])

    if dialect := find_header(reader, is_named_header, delimiter):
        return dialect
    headerless_dialect = detect_dialect(reader, delimiter)
    if dialect := find_header(reader, is_header_with_id, headerless_dialect.delimiter):
        return dialect
    sample = sample_table(reader, headerless_dialect)
    if sample.width > 2 and has_metadata_header(sample, is_label_or_number):
        return replace(
            headerless_dialect, header=sample.rows[0], first_row_line=sample.line_number + 1
        )
    return headerless_dialect
