"""Removing the line breaks within a paragraph, and the hyphens that wrapping added."""

import re

from lexcli.offsets import OffsetMap
from lexcli.senses.words import FUNCTION_WORDS
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form

_LINE_BREAK = re.compile(r"(?<!\s)(?:[^\S\n]*+\n)[^\S\n]*+(?=\S)")
_HYPHENS = "-\u2010\u00ad"
_LAST_WORD = re.compile(r"[^\W_]*$")
_FIRST_WORD = re.compile(r"[^\W_]*")
_MAX_WORD_LENGTH = 40
_MIN_PART_LENGTH = 3  # shorter WordNet lemmas are mostly abbreviations, which look like syllables
_HYPHENATED_PREFIXES = frozenset("anti co ex inter mid multi non post pre re semi sub un".split())


def unwrap_text(text: str) -> OffsetMap:
    """Return `text` with each single line break removed or replaced by a space."""
    offset_map = OffsetMap()
    start = 0
    for match in _LINE_BREAK.finditer(text):
        end = match.start()
        separator = " "
        if end > 1 and text[end - 1] in _HYPHENS:
            left = _LAST_WORD.findall(text[max(0, end - _MAX_WORD_LENGTH) : end - 1])[0]
            right = _FIRST_WORD.findall(text[match.end() : match.end() + _MAX_WORD_LENGTH])[0]
            if left and right:
                if text[end - 1] == "\u00ad" or _is_one_word(left, right):
                    end -= 1
                    separator = ""
                elif right not in ("and", "or"):  # a suspended hyphen keeps its space
                    separator = ""
        offset_map.append(text[start:end], start, end)
        offset_map.append(separator, *match.span())
        start = match.end()
    offset_map.append(text[start:], start, len(text))
    return offset_map


def _is_one_word(left: str, right: str) -> bool:
    """Return whether `left` and `right` are syllables, as opposed to the parts of a compound."""
    if not (left + right).isalpha() or (right[0].isupper() and not (left + right).isupper()):
        return False
    left = normalize_form(left)
    right = normalize_form(right)
    if left + right in FUNCTION_WORDS:
        return True
    if closed_entries := find_entries(left + right):
        return not all("-" in load_wordnet().get_lemma(entry) for entry in closed_entries)
    is_left_word = _is_word(left) or left in _HYPHENATED_PREFIXES
    return not (find_entries(f"{left}-{right}") or (is_left_word and _is_word(right)))


def _is_word(form: str) -> bool:
    return form in FUNCTION_WORDS or (len(form) >= _MIN_PART_LENGTH and bool(find_entries(form)))
