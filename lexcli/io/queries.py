"""The input of `antonyms` and `synonyms`: one word per line, a table or JSON Lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lexcli.io.line_reader import LineReader
from lexcli.io.passages import strip_string
from lexcli.io.text_tables import NO_COLUMNS, TextColumns, read_fields

_CODE_FENCE = re.compile(r"(`{3,}|~{3,})\w*")  # around a list that was pasted from Markdown


class Query(NamedTuple):
    """A word to look up, with its optional context and part of speech."""

    line: int
    word: str | None
    context: str | None
    pos: str | None
    error_message: str | None  # set for a bad row, which has already been reported


def read_queries(reader: LineReader, columns: TextColumns = NO_COLUMNS) -> Iterator[Query]:
    """Yield a query for each non-blank row. Bad rows are reported to `reader`.

    Raises:
        InputError: A column in `columns` does not exist, or the columns are ambiguous.
    """
    for line_number, fields, error_message in read_fields(reader, None, columns, "word") or ():
        values = [fields.get(field) for field in ("word", "text", "pos")]
        word, context, pos = map(strip_string, values)
        if word and not context and _CODE_FENCE.fullmatch(word):
            continue
        if not error_message and not (word and all(isinstance(v, str | None) for v in values)):
            error_message = "the word is missing, or it or its context is not a string"
        if error_message:
            error_message = reader.report_error(line_number, error_message)
        yield Query(line_number, word, context, pos, error_message)
