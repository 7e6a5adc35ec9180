"""A text together with its records, for the formats that show running text."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from lexcli.io.writers import Record, escape_control_characters

DOUBT_THRESHOLD = 0.5  # `p` is calibrated, so below this a sense is more often wrong than right
_LINE_CONTENT = re.compile(r"[^\t\n]+")


def is_doubtful(record: Record) -> bool:
    """Return whether the record has a sense that is probably wrong."""
    return record["p"] is not None and record["p"] < DOUBT_THRESHOLD


def escape_text(text: str) -> str:
    """Return `text` with control characters other than tabs and newlines as backslash escapes."""
    if text.isprintable():
        return text
    return _LINE_CONTENT.sub(lambda match: escape_control_characters(match[0]), text)


def split_tagged_text(text: str, records: Iterable[Record]) -> Iterator[tuple[str, list[Record]]]:
    """Yield the consecutive segments of `text`, each with its records if it is a target.

    Args:
        text: The text that the records' offsets index.
        records: In text order. A target that overlaps the previous one is omitted.
    """
    offset = 0
    for (start, end), target_records in groupby(records, itemgetter("start", "end")):
        if start is not None and start >= offset:
            yield text[offset:start], []
            yield text[start:end], list(target_records)
            offset = end
    yield text[offset:], []
