"""Incremental decoding of UTF-8, UTF-16 and Windows-1252, with errors located by line."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_ISOLATED_BYTE = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])")
# A UTF-8 sequence, unless it is also plausible Windows-1252: É or é before closing punctuation.
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xe8\xea-\xf4][\x80-\xbf]{2}")
_ERROR_MARKER = "\udfff"  # replaces invalid bytes; valid input has no lone surrogates

codecs.register_error("lexcli", lambda error: (_ERROR_MARKER, error.end))


def _detect_encoding(sample: bytes) -> str:
    import chardet

    # One invalid byte makes a detector rule out UTF-8, so isolated bytes are masked.
    # If only ASCII remains, `prefer_superset` reports Windows-1252.
    detection = chardet.detect(
        _ISOLATED_BYTE.sub(b"?", sample), include_encodings=_ENCODINGS, prefer_superset=True
    )
    return codecs.lookup(detection["encoding"] or "utf-8").name


class Decoder:
    """Decodes one input as `encoding`, or as detected from its first chunk that is not ASCII."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding
        self._is_detected = encoding is None

    def decode_chunks(self, chunks: Iterator[bytes]) -> Iterator[str]:
        """Yield the text of each chunk. Invalid bytes are marked for `find_error`."""
        if self.encoding is None:
            for chunk in chunks:
                if b"\0" in chunk or not chunk.isascii():
                    break
                yield chunk.decode()
            else:
                return
            if not chunk[-1:].isascii():  # the chunk may end inside a character
                chunk += next(chunks, b"")
            self.encoding = _detect_encoding(chunk)
            chunks = chain([chunk], chunks)
        yield from codecs.iterdecode(chunks, self.encoding, "lexcli")

    def find_error(self, text: str) -> str | None:
        """Return an error message if `text` came from bytes that do not fit the encoding."""
        if text.isascii():
            return None
        is_ambiguous = self._is_detected and self.encoding == "cp1252"
        if is_ambiguous and _UTF8_SEQUENCE.search(text.encode("cp1252", "replace")):
            return "UTF-8, in input that also has other bytes: name the encoding with --encoding"
        if _ERROR_MARKER in text:
            return f"not valid {self.encoding}: name the encoding with --encoding"
        return None
