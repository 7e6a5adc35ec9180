"""Tagging the occurrences of search words, with their line and context."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice
from typing import Any, NamedTuple

from lexcli.corpus.prefilter import WordFilter
from lexcli.io.passages import group_documents
from lexcli.io.writers import RecordBatch
from lexcli.senses.model import SenseModel
from lexcli.types import Passage

type Hit = dict[str, Any]

_HITS_PER_BATCH = 4096
_MAX_SKIPPED_LENGTH = 100_000  # characters between two rows, so that progress is reported


class SearchRow(NamedTuple):
    """A document to tag, or only the length of the passages that the filter ruled out."""

    character_count: int  # of the input since the previous row
    passages: Sequence[Passage] = ()
    words: Sequence[str | None] = ()  # None selects every content word


def filter_passages(
    passages: Iterable[Passage], word_filter: WordFilter | None
) -> Iterator[SearchRow]:
    """Yield the documents to tag. Without `word_filter`, every content word is a target."""
    character_count = 0
    for document in group_documents(passages):
        character_count += sum(len(passage.text) + 1 for passage in document)
        if word_filter is None:
            yield SearchRow(character_count, document, [document[0].word])
        elif words := word_filter.find_words(*document):
            # In a table with a word column, the row's part of speech is that of the row's word.
            document = [p._replace(pos=None) if p.word else p for p in document]
            yield SearchRow(character_count, document, words)
        elif character_count >= _MAX_SKIPPED_LENGTH:
            yield SearchRow(character_count)
        else:
            continue
        character_count = 0


def find_hits(
    model: SenseModel,
    rows: Sequence[SearchRow],
    *,
    pos: str | None,
    fields: Sequence[str],
    context_width: int | None,
    jobs: int | None,
) -> Iterable[RecordBatch]:
    """Yield the hits of `rows` in text order, in at least one batch.

    Args:
        model: The sense model.
        rows: The output of `filter_passages`.
        pos: The value of --pos.
        fields: The fields of `wsd` that each hit has, including `start`, `end` and `p`.
        context_width: The maximum length of `left` and `right`; None omits them and `line`.
        jobs: The number of threads.
    """
    # Each word is tagged in a separate pass, so that its senses do not depend on the other words.
    # Without an offset map, the model's offsets index the passage's text.
    requests = [
        passage._replace(word=word, offset_map=None, ends_document=number == len(row.passages))
        for row in rows
        for word in row.words
        for number, passage in enumerate(row.passages, 1)
    ]
    results = model.predict_per_text(requests, pos=pos, jobs=jobs, fields=fields)
    hits: list[Hit] = []
    for row in rows:
        results_by_word = [list(islice(results, len(row.passages))) for _ in row.words]
        for passage, *records_by_word in zip(row.passages, *results_by_word, strict=True):
            passage_hits = _merge_hits(records_by_word)
            if context_width is not None:
                passage_hits = [_locate_hit(hit, passage, context_width) for hit in passage_hits]
            hits += passage_hits
    yield from batched(hits, _HITS_PER_BATCH) if hits else [()]


def _merge_hits(records_by_word: Iterable[Iterable[Any]]) -> list[Hit]:
    """Return one record for each span: the most probable, if several search words match it."""
    hits_by_span: dict[tuple[int, int], Hit] = {}
    for records in records_by_word:
        for record in records:
            if record["start"] is not None:
                span = (record["start"], record["end"])
                previous_hit = hits_by_span.get(span)
                if previous_hit is None or (record["p"] or 0) > (previous_hit["p"] or 0):
                    hits_by_span[span] = record
    return [hits_by_span[span] for span in sorted(hits_by_span)]


def _locate_hit(hit: Hit, passage: Passage, context_width: int) -> Hit:
    """Return `hit` with its line and context, and with the id and offsets that `wsd` gives."""
    start = hit["start"]
    end = hit["end"]
    margin = 4 * context_width  # allows for runs of whitespace
    left, right = (
        " ".join(_build_display_text(passage, *span).split())
        for span in [(max(0, start - margin), start), (end, end + margin)]
    )
    hit = hit | {
        "line": passage.line or None,
        "left": _truncate_context(left[::-1], context_width)[::-1],
        "word": " ".join(hit["word"].split()),
        "right": _truncate_context(right, context_width),
    }
    if passage.offset_map:
        location = passage.offset_map.locate_span(start, end)
        hit.update(id=location.line, line=location.line, start=location.start, end=location.end)
    return hit


def _build_display_text(passage: Passage, start: int, end: int) -> str:
    if passage.offset_map:
        return passage.offset_map.build_display_text(start, end)
    return passage.text[start:end]


def _truncate_context(text: str, width: int) -> str:
    """Return at most the first `width` characters, ending at a space if they have one."""
    if len(text) <= width:
        return text
    return text[: width + 1].rpartition(" ")[0] or text[:width]
