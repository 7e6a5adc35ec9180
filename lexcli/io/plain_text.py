"""Plain text: a passage for each line, or for each paragraph where the text is hard-wrapped.

A target's id is the number of the line on which it starts, and its offsets count from that line's
start. The end of a target that continues on the next line lies past the newline.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, count, groupby, islice, repeat

from lexcli.errors import InputError
from lexcli.io.line_breaks import ends_sentence, find_soft_breaks, measure_indent
from lexcli.io.line_reader import Line, LineReader
from lexcli.io.passages import CONTINUATION_TIMEOUT, create_error_passage
from lexcli.offsets import OffsetMap
from lexcli.types import Passage

# A line, a function that returns whether each line of its batch is continued, and its index there.
type _BatchedLine = tuple[Line, Callable[[], list[bool]], int]

_BATCH_LINE_COUNT = 60  # classified with the preceding batch as context
_MAX_UNPARSED_LENGTH = 4000  # characters; a longer block is rarely one hard-wrapped paragraph
_MAX_PARAGRAPH_LINE_COUNT = 2000  # from half of this, a paragraph is cut where a sentence ends


def read_lines(reader: LineReader) -> Iterator[Passage]:
    """Yield a passage for each line that is not blank."""
    return (_build_passage(reader, [line]) for line in reader if line[1].strip())


def read_paragraphs(reader: LineReader) -> Iterator[Passage]:
    """Yield a passage for each hard-wrapped paragraph, and for each other non-empty line."""
    lines = _batch_lines(reader)
    if reader.may_have_target is None:
        return _join_paragraphs(reader, lines)
    return _join_matching_blocks(reader, lines, reader.may_have_target)


def _join_paragraphs(reader: LineReader, lines: Iterable[_BatchedLine]) -> Iterator[Passage]:
    paragraph: list[Line] = []
    for line, classify_batch, index in lines:
        if line[1].strip():
            paragraph.append(line)
        max_line_count = _MAX_PARAGRAPH_LINE_COUNT // (2 if ends_sentence(line[1]) else 1)
        if paragraph and (not classify_batch()[index] or len(paragraph) >= max_line_count):
            yield _build_passage(reader, paragraph)
            paragraph = []


def _join_matching_blocks(
    reader: LineReader, lines: Iterable[_BatchedLine], may_have_target: Callable[[str], bool]
) -> Iterator[Passage]:
    """Split each block of non-empty lines into paragraphs, unless it is short and has no target."""
    groups = groupby(lines, lambda line: bool(line[0][1].strip()))
    for block in (group for has_text, group in groups if has_text):
        head: list[_BatchedLine] = []
        try:
            head.extend(islice(block, _BATCH_LINE_COUNT))
        except InputError:
            yield from _join_paragraphs(reader, head)
            raise
        text = "\n".join([text[measure_indent(text) :] for (_, text), _, _ in head])
        is_short = len(head) < _BATCH_LINE_COUNT and len(text) < _MAX_UNPARSED_LENGTH
        if is_short and not reader.find_decoding_error(text) and not may_have_target(text):
            line_number = head[0][0][0]
            yield Passage(text, line_number, line=line_number)
        else:
            yield from _join_paragraphs(reader, chain(head, block))


def _batch_lines(reader: LineReader) -> Iterator[_BatchedLine]:
    """Yield each line with its batch, which does not depend on read sizes."""
    previous_lines: list[Line] = []
    pending_lines: list[Line] = []

    def take_pending() -> list[_BatchedLine]:
        lines = previous_lines + pending_lines

        @cache
        def classify_batch() -> list[bool]:
            texts = ["" if reader.find_decoding_error(text) else text for _, text in lines]
            return [*find_soft_breaks(texts), False]

        return list(zip(pending_lines, repeat(classify_batch), count(len(previous_lines))))

    is_interactive = False
    try:
        for line in reader:
            pending_lines.append(line)
            if len(pending_lines) > _BATCH_LINE_COUNT:
                yield from take_pending()[:-1]
                previous_lines = pending_lines[:-1]
                pending_lines = [line]
            # A producer that sends single lines and waits for each answer is not delayed.
            is_single = len(pending_lines) == 1 and not previous_lines
            is_complete = is_single and (is_interactive or ends_sentence(line[1]))
            if not reader.wait_for_line(0 if is_complete else CONTINUATION_TIMEOUT):
                yield from take_pending()
                is_interactive = is_single
                previous_lines = []
                pending_lines = []
    except InputError:
        yield from take_pending()
        raise


def _build_passage(reader: LineReader, lines: Sequence[Line]) -> Passage:
    first_number, first_text = lines[0]
    if error_message := reader.find_decoding_error(first_text):
        return create_error_passage(reader, first_number, error_message, first_number)
    if len(lines) == 1:
        return Passage(first_text, first_number, line=first_number)
    offset_map = OffsetMap()
    line_start = 0
    for line_number, text in lines:
        indent = measure_indent(text)
        line_end = line_start + len(text) + 1
        offset_map.append(
            f"{text[indent:]}\n", line_start + indent, line_end, line=line_number, origin=line_start
        )
        line_start = line_end
    return Passage(offset_map.build_text(), first_number, line=first_number, offset_map=offset_map)
