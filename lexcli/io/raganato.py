"""The XML of Raganato et al. (2017).

Each `<sentence id>` holds `<wf>` tokens and `<instance id lemma pos>` targets. A sentence's text
is its tokens joined by spaces. The sentences of a `<text>` are one document. A file may have
several root elements.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NoReturn
from xml.parsers import expat

from lexcli.errors import InputError
from lexcli.io.limits import MAX_LINE_LENGTH, MAX_NESTING_DEPTH
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import CONTINUATION_TIMEOUT, AnnotatedToken, join_tokens
from lexcli.types import Passage

_TOKEN_TAGS = ("wf", "instance")
_XML_START = re.compile(r"\s*<(\?xml|!DOCTYPE|corpus|text|sentence)\b")


class _SentenceParser:
    """An incremental parser that appends each complete sentence to `passages`."""

    def __init__(self, name: str) -> None:
        self.passages: list[Passage] = []
        self.sentence_count = 0
        self.instance_count = 0
        self._name = name
        self._open_elements: list[dict[str, str]] = []
        self._text_parts: list[str] = []
        self._tokens: list[AnnotatedToken] | None = None
        self._has_token_element = False
        self._sentence_line = 0
        self._text_count = 0
        self._document: str | None = None
        self._skipped_line_count = 0  # before the current root's document
        self._start_document()

    def _start_document(self) -> None:
        self._expat_parser = expat.ParserCreate("utf-8")
        self._expat_parser.buffer_text = True
        self._expat_parser.StartElementHandler = self._start_element
        self._expat_parser.EndElementHandler = self._end_element
        self._expat_parser.CharacterDataHandler = lambda text: self._text_parts.append(text)
        self._expat_parser.EntityDeclHandler = lambda *_: self.raise_error(
            "entity declarations are not supported"
        )
        self._fed_size = 0
        self._unparsed = b""

    def feed(self, data: bytes, *, is_final: bool) -> None:
        """Parse the next bytes. Whatever follows a root element starts another document."""
        while True:
            if not self._fed_size:  # XML allows nothing before its declaration
                stripped_data = data.lstrip()
                self._skipped_line_count += data.count(b"\n", 0, len(data) - len(stripped_data))
                data = stripped_data
            self._fed_size += len(data)
            self._unparsed += data
            unparsed_start = self._fed_size - len(self._unparsed)
            try:
                self._expat_parser.Parse(data, is_final)
            except expat.ExpatError as error:
                message = expat.ErrorString(error.code)
                if message != expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:
                    self.raise_error(f"the XML is malformed ({message})")
                data = self._unparsed[self._expat_parser.ErrorByteIndex - unparsed_start :]
                self._skipped_line_count += error.lineno - 1
                self._start_document()
            else:
                parsed_size = max(0, self._expat_parser.CurrentByteIndex - unparsed_start)
                self._unparsed = self._unparsed[parsed_size:]
                return

    def end_document(self) -> None:
        """Mark the last sentence as the end of its document."""
        if self.passages:
            self.passages[-1] = self.passages[-1]._replace(ends_document=True)

    def is_document_open(self) -> bool:
        """Return whether the next sentence may continue the document of the last in `passages`."""
        return any(last.document and not last.ends_document for last in self.passages[-1:])

    def raise_error(self, message: str) -> NoReturn:
        """Raise InputError with the current line number."""
        raise InputError(f"{self._name}:{self._get_line_number()}: {message}")

    def _get_line_number(self) -> int:
        return self._skipped_line_count + self._expat_parser.CurrentLineNumber

    def _take_text(self) -> str:
        text = "".join(self._text_parts).strip()
        self._text_parts = []
        return text

    def _add_untokenized_text(self) -> None:
        """Keep the text between a sentence's token elements as context."""
        text = self._take_text()
        if text and self._tokens is not None:
            self._tokens.append((text, None))

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        self._open_elements.append(attributes)
        if self._tokens is None or tag in _TOKEN_TAGS:
            self._add_untokenized_text()
        if len(self._open_elements) > MAX_NESTING_DEPTH:
            self.raise_error(f"elements are nested more than {MAX_NESTING_DEPTH} deep")
        is_in_sentence = self._tokens is not None
        if (tag == "sentence" and is_in_sentence) or (tag in _TOKEN_TAGS and not is_in_sentence):
            self.raise_error(f"<{tag}> is misplaced: each token must be inside one <sentence>")
        if tag == "sentence":
            self._sentence_line = self._get_line_number()
            self._tokens = []
            self._has_token_element = False
        elif tag == "text" and not is_in_sentence:
            self._text_count += 1
            self._document = f"{self._name}:{self._text_count}"
        elif tag == "instance" and not attributes.get("id"):
            self.raise_error("an <instance> has no id")

    def _end_element(self, tag: str) -> None:
        attributes = self._open_elements.pop()
        if self._tokens is None:
            if tag == "text":
                self._document = None
                self.end_document()
        elif tag == "sentence":
            self._add_untokenized_text()
            if self._tokens and not self._has_token_element:
                self.raise_error(
                    "the <sentence> has text but no tokens: put each in <wf> or <instance>, "
                    "or tag the text between the tags with --input-format html"
                )
            passage = join_tokens(self._tokens, attributes.get("id"))
            self.passages.append(
                passage._replace(
                    line=self._sentence_line, wordnet_only=True, document=self._document
                )
            )
            self.sentence_count += 1
            self._tokens = None
        elif tag in _TOKEN_TAGS:
            fields: dict[str, Any] = {key: attributes.get(key) for key in ("lemma", "pos", "id")}
            form = self._take_text() or fields["lemma"] or "_"
            self._has_token_element = True
            self.instance_count += tag == "instance"
            self._tokens.append((form, fields if tag == "instance" else None))


def is_raganato(reader: LineReader) -> bool:
    """Return whether the input starts as XML."""
    return any(_XML_START.match(text) for _, text in reader.peek_lines(1))


def read_raganato(reader: LineReader) -> Iterator[Passage]:
    """Yield each sentence, with the file's part-of-speech tags unchanged.

    If a pipe stalls within a `<text>`, the sentences so far are a complete document.

    Raises:
        InputError: The XML is malformed, exceeds a limit or has no instances.
    """
    parser = _SentenceParser(reader.name)
    unclosed_length = 0
    for chunk in chain(reader.read_chunks(), [None]):
        sentence_count = parser.sentence_count
        try:
            if message := reader.find_decoding_error(chunk or ""):
                parser.raise_error(f"from here on the text is {message}")
            parser.feed((chunk or "").encode(), is_final=chunk is None)
        except InputError:
            yield from parser.passages
            raise
        has_sentence = parser.sentence_count > sentence_count
        unclosed_length = 0 if has_sentence else unclosed_length + len(chunk or "")
        if unclosed_length > MAX_LINE_LENGTH or (
            parser.is_document_open()
            and not reader.poll_stream(CONTINUATION_TIMEOUT, expects_more=True)
        ):
            parser.end_document()
        ready_count = len(parser.passages) - parser.is_document_open()  # the last may yet end it
        yield from parser.passages[:ready_count]
        del parser.passages[:ready_count]
        if unclosed_length > MAX_LINE_LENGTH:
            parser.raise_error(f"a sentence takes more than {MAX_LINE_LENGTH:,} characters")
    if not parser.sentence_count:
        parser.raise_error("the XML has no <sentence>, so it is not in Raganato's format")
    if not parser.instance_count:
        parser.raise_error("the XML has no <instance>, so it has no target")
