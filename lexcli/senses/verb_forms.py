"""Choosing between the lemmas of a verb that is both a base form and an inflection, as "found" is.

The preceding words determine the verb form: "will found" is "found", and "has found" is "find".
"""

from functools import lru_cache

from lexcli.senses.tokenization import Window
from lexcli.senses.words import DETERMINERS, MODALS
from lexcli.types import EntryId, PartOfSpeech
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_entries, find_entries_with_pos
from lexcli.wordnet.normalization import normalize_hyphens

_BASE_FORM_AUXILIARIES = MODALS - {"'d"} | {"cannot", "do", "does", "did"}  # "'d" may be "had"
_PARTICIPLE_AUXILIARIES = frozenset("have has had having 've am is are was were be been".split())
_SUBJECT_PRONOUNS = frozenset("i you he she it we they".split())
_MAX_LOOKBEHIND = 5  # words


@lru_cache(FORM_CACHE_SIZE)
def _is_base_and_inflection(form: str) -> bool:
    has_several_lemmas = len(find_entries_with_pos(form, PartOfSpeech.VERB)) > 1
    return has_several_lemmas and load_wordnet().find_entry(form, PartOfSpeech.VERB) is not None


def is_adverb(form: str) -> bool:
    """Return whether the most frequent entry of `form` is an adverb."""
    wordnet = load_wordnet()
    entry = max(find_entries(form), key=wordnet.get_tag_count, default=None)
    return entry is not None and wordnet.get_pos(entry) == PartOfSpeech.ADVERB


def _requires_base_form(window: Window, verb_index: int) -> bool | None:
    """Return True if a verb must be a base form, False if it must be inflected, or else None."""
    preceding_words = window.words[max(0, verb_index - _MAX_LOOKBEHIND) : verb_index]
    forms = ["", "", ""] + [word.form for word in preceding_words if not is_adverb(word.form)]
    subject = forms.pop() if forms[-1] in _SUBJECT_PRONOUNS else None  # "Did they found it?"
    if forms[-1] in _BASE_FORM_AUXILIARIES:
        is_noun = forms[-2] in DETERMINERS - {"this", "that", "these", "those"}  # "The can fell."
        ends_clause = subject and forms[-2] in _SUBJECT_PRONOUNS  # "When I could I saw her."
        return None if is_noun or ends_clause else True
    if subject:
        return False if subject in ("he", "she") else None
    if forms[-1] in _PARTICIPLE_AUXILIARIES:
        return False
    return True if forms[-1] == "to" else None


def filter_by_verb_form(
    window: Window, word_index: int, entries: tuple[EntryId, ...]
) -> tuple[EntryId, ...]:
    """Return `entries` without the verbs whose form is ungrammatical in its context.

    Args:
        window: The context.
        word_index: The first word of the target.
        entries: The target's candidate entries, which may be multiwords.
    """
    form = window.words[word_index].form
    if not _is_base_and_inflection(form):
        return entries
    is_base_form = _requires_base_form(window, word_index)
    if is_base_form is None:
        return entries
    wordnet = load_wordnet()
    return tuple(
        entry
        for entry in entries
        if wordnet.get_pos(entry) != PartOfSpeech.VERB
        or (normalize_hyphens(wordnet.get_lemma(entry)).partition("_")[0] == form) == is_base_form
    )
