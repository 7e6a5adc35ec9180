"""Distinguishing the line breaks of hard-wrapped text from those that end a paragraph or a record.

Wrapped text breaks in mid-sentence, before a word that would not have fitted. Each break adds
evidence for or against wrapping; a block of lines is classified by its sum and the adjacent ones.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

_SENTENCE_END = re.compile(r"[.?!…][\"')\]’”*_]{0,4}(?:\s|$)")
_OPENING_PUNCTUATION = "\"'([‘“*_"
_CLOSING_PUNCTUATION = "\"')]’”*_"
_LIST_MARKER = re.compile(r"[-*+•]|\(?\d{1,2}[.)]|#{1,6}")
_HYPHENATED = re.compile(r"[^\W\d_][-\u00ad\u2010]$")
# Words that end no record, and words that end no sentence but may end a phrase ("consist of").
_DETERMINERS_AND_CONJUNCTIONS = frozenset("the a an and or but its their our your my".split())
_PREPOSITIONS = frozenset("of to in for with from by at as into than that".split())

# Approximate log likelihood ratios of wrapped text to one record per line. These and the limits
# were set on Wikipedia, news and fiction wrapped at 20 to 120 columns, against their sentences,
# headings and words one per line.
_INCOMPLETE_EVIDENCE = 2.5
_CONTINUATION_EVIDENCE = 0.8
_FULL_LINE_EVIDENCE = -0.5
_SHORT_LINE_EVIDENCE = -1.5
_FRAGMENT_EVIDENCE = -2.0  # the lines do not both start and end as a sentence does
_LOWER_CASE_SENTENCE_EVIDENCE = -1.0
_MAX_NEIGHBOUR_EVIDENCE = 8.0
_FULL_FRACTION = 0.8  # of the width; `fmt` and proportional fonts leave lines this short
_RAGGED_FRACTION = 0.6  # of the width; a shorter line is joined only if it is incomplete
_OVERLONG_FRACTION = 1.3  # of the width; a longer line was not wrapped
_MAX_WIDTH = 200


@dataclass(frozen=True, kw_only=True, slots=True)
class _LineBreak:
    length: int  # of the line before the break
    extended_length: int  # of that line with the next word added
    ends_sentence: bool
    is_incomplete: bool  # the line ends in a word or punctuation that needs a continuation
    starts_lower: bool  # the next line starts in lower case
    is_continued: bool  # the sentence is open and the next line starts in lower case
    starts_block: bool  # the next line has a list marker or a paragraph's indent
    has_one_word: bool


def find_soft_breaks(lines: Sequence[str]) -> list[bool]:
    """Return, for every line but the last, whether the next line continues its paragraph."""
    is_punctuated = any(map(_SENTENCE_END.search, lines))
    breaks = [_extract_features(*pair, is_punctuated=is_punctuated) for pair in pairwise(lines)]
    mid_sentence_breaks = [
        line_break
        for line_break in breaks
        if line_break
        and (line_break.is_continued or line_break.is_incomplete)
        and not line_break.has_one_word
    ]
    if not mid_sentence_breaks:
        return [False] * len(breaks)
    # The 95th and 5th percentiles ignore outliers.
    width = sorted(line_break.length for line_break in mid_sentence_breaks)[
        len(mid_sentence_breaks) * 19 // 20
    ]
    extended_lengths = sorted(line_break.extended_length for line_break in mid_sentence_breaks)
    full_length = min(width + 1, extended_lengths[len(mid_sentence_breaks) // 20])
    is_cased = is_punctuated and any(line != line.lower() for line in lines)

    def sum_evidence(block: Sequence[_LineBreak | None]) -> float:
        return sum(
            _compute_evidence(line_break, width, is_cased=is_cased)
            for line_break in block
            if line_break
        )

    total_evidence = sum_evidence(breaks)
    non_blank_lines = [line for line in lines if line.strip()]
    is_fragment = _starts_lower(non_blank_lines[0]) or not ends_sentence(non_blank_lines[-1])
    prior = _FRAGMENT_EVIDENCE if is_fragment else 0.0
    soft_breaks: list[bool] = []
    for _, group in groupby(breaks, bool):
        block = list(group)
        block_evidence = sum_evidence(block)
        neighbour_evidence = max(
            -_MAX_NEIGHBOUR_EVIDENCE, min(total_evidence - block_evidence, _MAX_NEIGHBOUR_EVIDENCE)
        )
        is_wrapped = prior + block_evidence + neighbour_evidence > 0
        soft_breaks += [
            is_wrapped and _is_soft_break(line_break, width, full_length) for line_break in block
        ]
    return soft_breaks


def ends_sentence(line: str) -> bool:
    """Return whether a line ends in final punctuation."""
    return line.rstrip().rstrip(_CLOSING_PUNCTUATION).endswith((".", "?", "!", "…"))


def measure_indent(line: str) -> int:
    """Return the length of the whitespace and mail quotation marks that start a line."""
    return len(line) - len(line.lstrip(" \t\f\xa0>"))


def _starts_lower(text: str) -> bool:
    return text.lstrip().lstrip(_OPENING_PUNCTUATION)[:1].islower()


def _extract_features(line: str, next_line: str, *, is_punctuated: bool) -> _LineBreak | None:
    """Return None where wrapping is ruled out: at an empty line, or after a very long one."""
    line = line.rstrip()
    indent = measure_indent(line)
    next_indent = measure_indent(next_line)
    words = line[indent:].rsplit(maxsplit=1)
    next_words = next_line[next_indent:].split(maxsplit=1)
    if not words or not next_words or len(line) > _MAX_WIDTH:
        return None
    if line.count(">", 0, indent) != next_line.count(">", 0, next_indent):
        return None
    is_sentence_end = ends_sentence(line)
    starts_lower = _starts_lower(next_words[0])
    is_continued = starts_lower and not is_sentence_end
    last_word = words[-1].lower() if line.isupper() and len(words[-1]) > 1 else words[-1]
    is_incomplete = (
        last_word in _DETERMINERS_AND_CONJUNCTIONS
        or (is_punctuated and last_word in _PREPOSITIONS)
        or (is_punctuated and is_continued and last_word.endswith(","))
        or (is_continued and bool(_HYPHENATED.search(last_word)))
    )
    has_marker = bool(_LIST_MARKER.fullmatch(next_words[0]))
    return _LineBreak(
        length=len(line),
        extended_length=len(line) + 1 + len(next_words[0]),
        ends_sentence=is_sentence_end,
        is_incomplete=is_incomplete,
        starts_lower=starts_lower,
        is_continued=is_continued,
        starts_block=not is_incomplete
        and (has_marker or (is_sentence_end and next_indent > indent)),
        has_one_word=len(words) == 1,
    )


def _compute_evidence(line_break: _LineBreak, width: int, *, is_cased: bool) -> float:
    is_full = line_break.extended_length > _FULL_FRACTION * width
    if line_break.has_one_word and not line_break.ends_sentence:
        return _FULL_LINE_EVIDENCE
    if line_break.is_incomplete:
        return _INCOMPLETE_EVIDENCE
    if is_cased and line_break.ends_sentence and line_break.starts_lower:
        return _LOWER_CASE_SENTENCE_EVIDENCE
    if not is_full:
        return 0.0 if line_break.ends_sentence or line_break.starts_block else _SHORT_LINE_EVIDENCE
    if line_break.is_continued and is_cased:
        return _CONTINUATION_EVIDENCE
    return _FULL_LINE_EVIDENCE


def _is_soft_break(line_break: _LineBreak | None, width: int, full_length: int) -> bool:
    if line_break is None or line_break.starts_block:
        return False
    return (
        line_break.is_incomplete
        or (
            line_break.extended_length >= full_length
            and line_break.length < _OVERLONG_FRACTION * width
        )
        or (line_break.is_continued and line_break.extended_length > _RAGGED_FRACTION * width)
    )
