"""Constructors of `Passage` that the text readers share, and grouping passages by document."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lexcli.errors import InputError
from lexcli.io.line_reader import LineReader
from lexcli.io.text_columns import find_named_fields
from lexcli.types import Annotation, InstanceId, Passage

CONTINUATION_TIMEOUT = 0.25  # seconds that a pipe has to send more of a paragraph or document
_MAX_DOCUMENT_LENGTH = 50_000  # characters that are held in memory together

# A surface form, and the keyword arguments of its `Annotation` if it has one.
type AnnotatedToken = tuple[str, dict[str, Any] | None]


def join_tokens(tokens: Iterable[AnnotatedToken], passage_id: InstanceId) -> Passage:
    """Return a passage whose text is the tokens joined by spaces."""
    forms = []
    annotations = []
    start = 0
    for form, fields in tokens:
        if fields is not None:
            annotations.append(Annotation(start, start + len(form), **fields))
        forms.append(form)
        start += len(form) + 1
    return Passage(" ".join(forms), passage_id, annotations=tuple(annotations))


def parse_passage(row: Mapping[str, Any], line_number: int) -> Passage:
    """Return the passage in the named fields of `row`. Its id defaults to `line_number`.

    Raises:
        ValueError: The text is missing, or a field has the wrong type.
    """
    values = list(row.values())
    fields = {field: values[index] for field, index in find_named_fields(list(row), "text").items()}
    if fields.get("text") is None:
        raise ValueError("the text is missing: give it in a field named text")
    for field in ("text", "word", "pos"):
        if not isinstance(fields.get(field), str | None):
            raise ValueError(f"the {field} is not a string")
    return Passage(
        text=fields["text"],
        id=line_number if fields.get("id") in (None, "") else fields["id"],
        word=strip_string(fields.get("word")),
        pos=strip_string(fields.get("pos")),
    )


def strip_string(value: object) -> str | None:
    """Return `value` without surrounding whitespace, or None if it is blank or not a string."""
    return (value.strip() or None) if isinstance(value, str) else None


def create_error_passage(
    reader: LineReader, line_number: int, message: str, passage_id: InstanceId
) -> Passage:
    """Report a bad row to `reader`, and return the passage that represents it in the output."""
    reason = reader.report_error(line_number, message)
    return Passage("", passage_id, error_message=reason, line=line_number)


def group_documents(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    """Yield the passages of each document, which a batch must not separate.

    A long document is split at offsets that depend only on its own sentences.
    """
    group: list[Passage] = []
    length = 0
    try:
        for passage in passages:
            if group and not passage.continues_document(group[-1]):
                yield group
                group = []
            length = len(passage.text) + 1 + (length if group else 0)
            if passage.document is not None and length > _MAX_DOCUMENT_LENGTH:
                passage = passage._replace(ends_document=True)
            group.append(passage)
            if passage.document is None or passage.ends_document:
                yield group
                group = []
    except InputError:
        if group:
            yield group
        raise
    if group:
        yield group
