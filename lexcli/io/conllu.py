"""CoNLL-U, read for its tokens, lemmas and tags.

A sentence's text is its `# text` comment if the tokens can be found in it, and otherwise the tokens
joined by spaces. A target's id is the sentence's id (or number), a dot, and the token's id.
A `# newdoc` comment starts a document. A sentence that follows none stands alone, since treebanks
without that comment are often shuffled.
In CoNLL-U Plus, a `# global.columns` comment names the columns.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from lexcli.errors import InputError
from lexcli.io.limits import MAX_SENTENCE_TOKEN_COUNT
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import CONTINUATION_TIMEOUT, AnnotatedToken, join_tokens
from lexcli.types import ConlluBlock, Passage

_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_FIRST_COMMENT = re.compile(r"#\s*(sent_id|text\s*=|newdoc|global\.columns)")
_DOCUMENT_COMMENT = re.compile(r"#\s*newdoc\b")


@dataclass(kw_only=True)
class ConlluSentence:
    """A sentence as it is read.

    Attributes:
        comments: The values of `sent_id` and `text`.
        rows: The standard cells of each word, without multiword token ranges and empty nodes.
        error_messages: One for each bad row, which has already been reported.
        line: The line number of the first word.
        columns: The input's column names.
        comment_lines: The comments as written, and each bad row as a comment.
        row_lines: The other lines as written, each with whether it is a word.
    """

    comments: dict[str, str] = field(default_factory=dict)
    rows: list[list[str]] = field(default_factory=list)
    error_messages: list[str] = field(default_factory=list)
    line: int = 0
    columns: Sequence[str] = ()
    comment_lines: list[str] = field(default_factory=list)
    row_lines: list[tuple[str, bool]] = field(default_factory=list)


def is_conllu(reader: LineReader) -> bool:
    """Return whether the input starts with a CoNLL-U comment or token row."""
    texts = [text for _, text in reader.peek_lines()]
    first_row = next((text.split("\t") for text in texts if not text.startswith("#")), [])
    is_token_row = len(first_row) == len(_COLUMNS) and first_row[0].partition("-")[0].isdecimal()
    return is_token_row or any(map(_FIRST_COMMENT.match, texts[:1]))


def read_conllu_sentences(reader: LineReader, min_cell_count: int) -> Iterator[ConlluSentence]:
    """Yield each sentence. A row with fewer than `min_cell_count` cells is a bad row.

    Raises:
        InputError: `global.columns` lacks FORM, or a sentence exceeds the token limit.
    """
    sentence = ConlluSentence()
    columns = _COLUMNS
    for line_number, text in chain(reader, [(0, "")]):
        if not text.strip():
            if sentence.rows or sentence.error_messages:
                sentence.columns = columns
                yield sentence
                sentence = ConlluSentence()
        elif len(sentence.comment_lines) + len(sentence.row_lines) >= MAX_SENTENCE_TOKEN_COUNT:
            raise InputError(
                f"{reader.name}:{line_number}: a sentence has more than "
                f"{MAX_SENTENCE_TOKEN_COUNT:,} tokens: put an empty line after each sentence"
            )
        elif text.startswith("#"):
            sentence.comment_lines.append(text)
            name, _, value = map(str.strip, text[1:].partition("="))
            if name in ("sent_id", "text"):
                sentence.comments[name] = value
            elif name == "global.columns":
                columns = value.upper().split()
                if "FORM" not in columns:
                    raise InputError(f"{reader.name}:{line_number}: global.columns lacks FORM")
        else:
            cells = [cell.strip() for cell in text.split("\t")]
            if columns != _COLUMNS:
                cells = _reorder_cells(cells, columns, len(sentence.rows) + 1)
            error_message = reader.find_decoding_error(text)
            error_message = error_message or _check_row(cells, min_cell_count, columns)
            if error_message:
                sentence.error_messages.append(reader.report_error(line_number, error_message))
                sentence.comment_lines.append(f"# invalid_row = {text}")
                continue
            sentence.row_lines.append((text, cells[0].isdecimal()))
            if cells[0].isdecimal():
                sentence.rows.append(cells)
                sentence.line = sentence.line or line_number


def _reorder_cells(cells: list[str], columns: list[str], token_number: int) -> list[str]:
    """Return the standard columns of a CoNLL-U Plus row, or [] if the row is too short."""
    if len(cells) < len(columns):
        return []
    cell_by_column = {"ID": str(token_number), **dict(zip(columns, cells, strict=False))}
    return [cell_by_column.get(column, "_") for column in _COLUMNS]


def _check_row(cells: list[str], min_cell_count: int, columns: list[str]) -> str | None:
    """Return an error message if `cells` is not a token row."""
    if len(cells) >= min_cell_count and cells[0][:1].isdecimal() and cells[1]:
        return None
    return f"a CoNLL-U token has the fields {' '.join(columns):.200}, with tabs between"


def read_conllu(reader: LineReader) -> Iterator[Passage]:
    """Yield a passage for each sentence, with every token annotated, and one for each bad row.

    If a pipe stalls within a document, the sentences so far are a complete document.
    """
    document = None
    for sentence_number, sentence in enumerate(read_conllu_sentences(reader, min_cell_count=5), 1):
        if any(map(_DOCUMENT_COMMENT.match, sentence.comment_lines)):
            document = f"{reader.name}:{sentence_number}"
        sentence_id = sentence.comments.get("sent_id", str(sentence_number))
        passages = []
        if sentence.rows:
            tokens = [_parse_token(row, sentence_id) for row in sentence.rows]
            block = ConlluBlock(
                columns=sentence.columns,
                comments=sentence.comment_lines,
                rows=sentence.row_lines,
                word_ids=[row[0] for row in sentence.rows],
            )
            passage = join_tokens(tokens, sentence_id)._replace(
                annotates_all_tokens=True, line=sentence.line, conllu_block=block, document=document
            )
            passages.append(_align_tokens(passage, sentence.comments.get("text", "")))
        for error_message in sentence.error_messages:
            passages.append(
                Passage("", sentence_id, error_message=error_message, document=document)
            )
        try:
            if document and not _wait_for_sentence(reader):
                passages[-1] = passages[-1]._replace(ends_document=True)
        except InputError:
            yield from passages
            raise
        yield from passages


def _wait_for_sentence(reader: LineReader) -> bool:
    """Return whether a line that is not blank follows without a stall."""
    while reader.wait_for_line(CONTINUATION_TIMEOUT):
        if reader.skip_blank_line() is None:
            return True
    return False


def _parse_token(row: list[str], sentence_id: str) -> AnnotatedToken:
    lemma, upos, xpos = (None if cell in ("_", "") else cell for cell in row[2:5])
    return row[1], {"lemma": lemma, "pos": upos or xpos, "id": f"{sentence_id}.{row[0]}"}


def _align_tokens(passage: Passage, text: str) -> Passage:
    """Return `passage` with offsets into `text`, or unchanged if its tokens do not match."""
    annotations = []
    end = 0
    for annotation in passage.annotations or ():
        form = passage.text[annotation.start : annotation.end]
        start = text.find(form, end)
        if start < 0 or text[end:start].strip():
            return passage
        end = start + len(form)
        annotations.append(annotation._replace(start=start, end=end))
    return passage._replace(text=text, annotations=tuple(annotations))
