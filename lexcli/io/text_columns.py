"""Finding the text, word, id and part-of-speech columns, for `wsd` and the thesaurus."""

import re
from collections.abc import Mapping, Sequence

from lexcli.io.columns import Sample, create_column_error, find_column, is_id_name
from lexcli.io.dialect import normalize_column_name

_PASSAGE_FIELD_NAMES = {  # of each field, in order of precedence
    "text": ("text", "sentence", "context"),
    "word": ("word", "targetword", "target"),
    "pos": ("pos", "upos", "wordclass", "partofspeech"),
    "id": ("id",),
}
_QUERY_FIELD_NAMES = _PASSAGE_FIELD_NAMES | {
    "word": ("word", "words", "term", "lemma", "targetword", "target")
}
_POS_TAG = re.compile(r"(?i)[nvasrj]|(noun|verb|adj|adv|propn)\w*|(nn|vb|jj|rb)\w{0,2}")
_MIN_SENTENCE_WORD_COUNT = 3


def find_named_fields(names: Sequence[str], primary_field: str) -> dict[str, int]:
    """Return the index of each field in `names`. `primary_field` is `text` or `word`."""
    keys = list(map(normalize_column_name, names))
    indices = {}
    names_by_field = _PASSAGE_FIELD_NAMES if primary_field == "text" else _QUERY_FIELD_NAMES
    for field, field_names in names_by_field.items():
        if matches := [keys.index(name) for name in field_names if name in keys]:
            indices[field] = matches[0]
    id_indices = [index for index, name in enumerate(names) if is_id_name(name)]
    if len(id_indices) == 1:
        indices.setdefault("id", id_indices[0])
    return indices


def _occurs_in(word: str, text: str) -> bool:
    """Return whether `text` has the first word of `word`, or a regular inflection of it."""
    match = re.match(r"[^\W\d_]{2,}", word.casefold())
    if not match or len(word.split()) > 4:
        return False
    stem = re.escape(match[0][:-1])
    inflection = rf"{stem}({re.escape(match[0][-1])}{{1,2}}|i)?(e?s|e?d|ing|e?r|e?st)"
    return bool(re.search(rf"\b({re.escape(match[0])}|{inflection})\b", text.casefold()))


def _measure_occurrence(sample: Sample, word_index: int, text_index: int) -> float:
    """Return the fraction of a column's values that occur in the text of their row."""
    rows = [row for row in sample.rows if len(row) > max(word_index, text_index)]
    matches = [_occurs_in(row[word_index], row[text_index]) for row in rows if row[word_index]]
    return sum(matches) / max(len(matches), 1)


def _list_unassigned_columns(sample: Sample, indices: Mapping[str, int]) -> list[int]:
    return [i for i in range(sample.width) if i not in indices.values() and sample.is_textual(i)]


def _infer_text_column(sample: Sample, indices: Mapping[str, int]) -> int:
    if sample.width <= 1:
        return 0
    candidates = sorted(
        _list_unassigned_columns(sample, indices), key=sample.count_words, reverse=True
    )
    longest_count, second_count, *_ = [*map(sample.count_words, candidates), 0, 0]
    has_second_text = second_count >= _MIN_SENTENCE_WORD_COUNT and not _measure_occurrence(
        sample, candidates[1], candidates[0]
    )
    if longest_count == second_count or has_second_text:
        raise create_column_error(sample, "cannot tell which column is the text", "--text-column")
    return candidates[0]


def _infer_passage_fields(sample: Sample, indices: dict[str, int]) -> None:
    """Add the fields of a passage that no option or header names to `indices`."""
    is_text_inferred = "text" not in indices
    if is_text_inferred:
        indices["text"] = _infer_text_column(sample, indices)
    text_index = indices["text"]
    if sample.header:
        return
    for index in _list_unassigned_columns(sample, indices):
        if "word" in indices or abs(index - text_index) > 1:
            continue
        fraction = _measure_occurrence(sample, index, text_index)
        precedes_pos = index > text_index and sample.has_only(index + 1, _POS_TAG.fullmatch)
        if fraction > 0.5 or precedes_pos:
            indices["word"] = index
        elif fraction > 0.25 and is_text_inferred:
            reason = f"only some values of column {index + 1} occur in their texts"
            options = "--word-column to tag those words, or --text-column alone to tag all"
            raise create_column_error(sample, reason, options)
    if text_index > 0 and 0 not in indices.values():
        indices.setdefault("id", 0)
    next_index = max(indices.values()) + 1
    if "word" in indices and sample.has_only(next_index, _POS_TAG.fullmatch):
        indices["pos"] = next_index
    for index in _list_unassigned_columns(sample, indices):
        is_ragged = any(len(row) <= index for row in sample.rows)
        if is_text_inferred and (is_ragged or sample.count_words(index) >= 2):
            reason = f"column {index + 1} may be part of the text"
            options = "--input-format lines to read whole lines, or --text-column"
            raise create_column_error(sample, reason, options)


def _infer_query_fields(sample: Sample, indices: dict[str, int]) -> None:
    """Add the fields of a query that no option or header names to `indices`."""
    unassigned_indices = _list_unassigned_columns(sample, indices)
    if "word" not in indices:
        is_regular = len(set(map(len, sample.rows))) == 1
        short_indices = [
            i for i in unassigned_indices if sample.count_words(i) < _MIN_SENTENCE_WORD_COUNT
        ]
        word_candidates = [i for i in short_indices if not sample.has_only(i, _POS_TAG.fullmatch)]
        if len(word_candidates) > 1 and (
            sample.header or (is_regular and len(unassigned_indices) > 2)
        ):
            reason = "cannot tell which column is the word"
            raise create_column_error(sample, reason, "--word-column")
        first_index = unassigned_indices[0] if unassigned_indices else 0
        is_reversed = len(unassigned_indices) == 2 and (
            _measure_occurrence(sample, unassigned_indices[1], first_index)
            > _measure_occurrence(sample, first_index, unassigned_indices[1])
        )
        if sample.header and word_candidates:
            first_index = word_candidates[0]
        indices["word"] = unassigned_indices[1] if is_reversed else first_index
    if sample.header:
        return
    for index in _list_unassigned_columns(sample, indices):
        if sample.has_only(index, _POS_TAG.fullmatch):
            indices.setdefault("pos", index)
        elif index == indices["word"] + 1 or _measure_occurrence(sample, indices["word"], index):
            indices.setdefault("text", index)
    if sample.width <= 1:  # later rows may have a context
        indices.setdefault("text", 1)


def resolve_fields(
    sample: Sample, requested_columns: Mapping[str, str], primary_field: str
) -> dict[str, int]:
    """Return the column index of each field.

    Args:
        sample: The header and first rows.
        requested_columns: The columns that options select, by field.
        primary_field: The field that every row needs: `text` or `word`.

    Raises:
        InputError: A requested column does not exist, or the columns are ambiguous.
    """
    names = sample.header
    indices: dict[str, int] = {}
    for field, column in requested_columns.items():
        index = find_column(names, column)
        if index is None or (index >= sample.width and (names or sample.rows)):
            raise create_column_error(sample, f"there is no column {column!r}", f"--{field}-column")
        indices[field] = index
    for field, index in find_named_fields(names, primary_field).items():
        if index not in indices.values():
            indices.setdefault(field, index)
    if primary_field == "word":
        _infer_query_fields(sample, indices)
        return indices
    _infer_passage_fields(sample, indices)
    if names and "word" in indices and "word" not in requested_columns:
        # Classification data also calls its label `target`.
        index = indices["word"]
        is_label = normalize_column_name(names[index]) == "target" and sample.get_values(index)
        if is_label and _measure_occurrence(sample, index, indices["text"]) < 0.5:
            del indices["word"]
    return indices
