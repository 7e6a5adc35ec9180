"""Mapping offsets in extracted text back to the input that it was extracted from."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter


@dataclass(frozen=True, kw_only=True, slots=True)
class Location:
    """A span of the input, and the number of the line on which it starts."""

    line: int
    start: int
    end: int


@dataclass(frozen=True, kw_only=True, slots=True)
class _Segment:
    text_start: int
    text_end: int
    input_start: int
    input_end: int
    line: int
    origin: int


class OffsetMap:
    """A text that is assembled from segments of an input, with the input span of each."""

    def __init__(self) -> None:
        self.length = 0
        self._parts: list[str] = []
        self._segments: list[_Segment] = []
        self._hidden_texts: dict[int, list[str]] = {}  # by the `text_start` of their placeholder

    def append(self, text: str, start: int, end: int, *, line: int = 0, origin: int = 0) -> None:
        """Append a segment.

        Args:
            text: A copy of `input[start:end]`, or its replacement, such as an entity's character.
            start: The input offset of the segment.
            end: The input offset after the segment.
            line: The number of the input line on which the segment starts.
            origin: The input offset from which spans that start in this segment are counted.
        """
        if not text:
            return
        self._parts.append(text)
        self._segments.append(
            _Segment(
                text_start=self.length,
                text_end=self.length + len(text),
                input_start=start,
                input_end=end,
                line=line,
                origin=origin,
            )
        )
        self.length += len(text)

    def build_text(self) -> str:
        """Return the concatenated segments."""
        return "".join(self._parts)

    def add_hidden_text(self, text: str) -> None:
        """Record `text` as more of what the last segment is a placeholder for."""
        self._hidden_texts.setdefault(self._segments[-1].text_start, []).append(text)

    def build_display_text(self, start: int, end: int) -> str:
        """Return `text[start:end]`, with the hidden text of each placeholder in its place."""
        parts = []
        for index in range(self._find_index(start), self._find_index(end - 1) + 1):
            offset = self._segments[index].text_start
            part = self._parts[index][max(0, start - offset) : end - offset]
            parts += self._hidden_texts.get(offset, [part]) if part else []
        return "".join(parts)

    def locate_span(self, start: int, end: int) -> Location:
        """Return the input location of `text[start:end]`, which must not be empty."""
        first_segment = self._segments[self._find_index(start)]
        last_segment = self._segments[self._find_index(end - 1)]
        input_start = first_segment.input_start + start - first_segment.text_start
        input_end = last_segment.input_start + end - last_segment.text_start
        if end == last_segment.text_end:
            input_end = last_segment.input_end
        return Location(
            line=first_segment.line,
            start=input_start - first_segment.origin,
            end=input_end - first_segment.origin,
        )

    def _find_index(self, offset: int) -> int:
        return bisect_right(self._segments, offset, key=attrgetter("text_start")) - 1
