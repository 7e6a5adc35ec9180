"""English inflection: regular rules, and the index's table of exceptions to them."""

import re
from collections.abc import Iterator, Mapping, Sequence

type InflectionTable = Mapping[tuple[str, str], Sequence[str]]

FORMS = {
    "noun": ("plural",),
    "verb": ("past", "participle", "gerund", "third_person"),
    "adj": ("comparative", "superlative"),
    "adv": ("comparative", "superlative"),
}
_MIN_LEMMA_LENGTH = 3
_DEGREE_ADVERBS = {"comparative": "more", "superlative": "most"}
_PREPOSITIONS = frozenset("of in on at for to by with from off out up".split())
_CONSONANT_Y = re.compile(r".*[^aeiou]y")
_CLOSED_MONOSYLLABLE = re.compile(r"(?:[^aeiou]*|s?qu)[aeiou][^aeiouwxy]")


def _add_s(word: str) -> str:
    if _CONSONANT_Y.fullmatch(word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "z", "ch", "sh")) else f"{word}s"


def generate_regular_forms(word: str, pos: str) -> list[str]:
    """Return the regular FORMS of a word. An adjective or adverb has none: it takes "more"."""
    if pos == "noun":
        return [_add_s(word)]
    if pos != "verb":
        return []
    stem = word + word[-1] if _CLOSED_MONOSYLLABLE.fullmatch(word) else word.removesuffix("e")
    past = f"{word[:-1]}ied" if _CONSONANT_Y.fullmatch(word) else f"{stem}ed"
    gerund = f"{word}ing" if word.endswith(("ee", "oe", "ye")) else f"{stem}ing"
    return [past, past, gerund, _add_s(word)]


def generate_regular_lemmas(form: str) -> Iterator[str]:
    """Yield the strings of which `form` is a regular plural or verb form."""
    for length in range(len(form) - 1, _MIN_LEMMA_LENGTH - 1, -1)[:4]:
        for lemma in (form[:length], form[:length] + "e"):
            if form in generate_regular_forms(lemma, "verb"):
                yield lemma


def _get_head_index(words: Sequence[str], pos: str) -> int:
    """Return the index of the word that a phrase inflects: "give up", "point of view"."""
    if pos == "verb":
        return 0
    modifier_indices = (i for i in range(1, len(words)) if words[i] in _PREPOSITIONS)
    return next(modifier_indices, len(words)) - 1


def inflect_lemma(lemma: str, pos: str, form_name: str, table: InflectionTable) -> str:
    """Return a form of a word or phrase.

    Args:
        lemma: A lemma, with spaces between its words.
        pos: Its part of speech.
        form_name: One of `FORMS[pos]`.
        table: The irregular forms.
    """
    form_index = FORMS[pos].index(form_name)
    if forms := table.get((lemma, pos)):
        return forms[form_index]
    if form_name in _DEGREE_ADVERBS:
        return f"{_DEGREE_ADVERBS[form_name]} {lemma}"
    words = lemma.split()
    head_index = _get_head_index(words, pos)
    prefix, hyphen, head = words[head_index].rpartition("-")
    forms = table.get((head, pos)) or generate_regular_forms(head or prefix, pos)
    words[head_index] = prefix + hyphen + forms[form_index]
    return " ".join(words)


def identify_forms(surface_form: str, lemma: str, pos: str, table: InflectionTable) -> list[str]:
    """Return the names of the FORMS that `surface_form` may be; none if it is only the lemma.

    Args:
        surface_form: A word or phrase in lower case, with spaces between its words.
        lemma: Its lemma, likewise.
        pos: Its part of speech.
        table: The irregular forms.
    """
    names = [name for name in FORMS[pos] if inflect_lemma(lemma, pos, name, table) == surface_form]
    is_lemma = re.sub(r"\W", "", surface_form) == re.sub(r"\W", "", lemma)
    if names or is_lemma or surface_form in ("am", "are", "'m", "'re", "'ve"):
        return names
    # A variant that the table lacks, such as "travelled", "learnt", "were" or "cactuses".
    if pos != "verb":
        return [FORMS[pos][-1 if surface_form.endswith("st") else 0]]
    head = surface_form.split()[0]
    if head.endswith(("ing", "in'")):
        return ["gerund"]
    return ["third_person"] if head.endswith("s") else ["past", "participle"]
