"""Normalization of the spelling variants of a word to the spelling of WordNet's lemmas."""

import re
import unicodedata
from collections.abc import Sequence

_TRANSLATION_TABLE = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'),
        **dict.fromkeys("\u2010\u2011", "-"),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", ""),
        "æ": "ae",
        "œ": "oe",
        "ø": "o",
        "ß": "ss",
    }
)
_SEPARATORS = re.compile(r"[-_]+")


def normalize_characters(text: str) -> str:
    """Return `text` without accents, invisible characters or curly quotes, preserving case."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text.translate(_TRANSLATION_TABLE))
    return "".join(c for c in decomposed if unicodedata.category(c) not in ("Mn", "Cs"))


def normalize_form(word: str) -> str:
    """Return a word or phrase spelt as WordNet's lemmas are: lower case, with underscores."""
    if word.isascii() and word.isalpha():
        return word.lower()
    return "_".join(normalize_characters(word.lower()).replace("_", " ").split())


def normalize_hyphens(lemma: str) -> str:
    """Return a normalized phrase with its hyphens replaced by underscores."""
    return _SEPARATORS.sub("_", lemma) if "-" in lemma else lemma


def normalize_pair(pair: Sequence[str]) -> tuple[str, str]:
    """Return the two words of a pair, normalized and sorted."""
    form1 = normalize_form(pair[0])
    form2 = normalize_form(pair[1])
    return (form1, form2) if form1 < form2 else (form2, form1)
