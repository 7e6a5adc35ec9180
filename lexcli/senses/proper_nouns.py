"""Evidence from titles, capitalization and WordNet on whether a word is a proper noun."""

from functools import lru_cache

from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window
from lexcli.senses.words import DETERMINERS, FUNCTION_WORDS, TITLES
from lexcli.types import CAPITAL, LOWER, EntryId, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE

_PERSON_LEXFILE = 18  # noun.person


def follows_title(window: Window, span: Span) -> bool:
    """Return whether `span` follows a title such as "Mr." and has the title's letter case."""
    previous_word = window.words[span.start - 1]
    is_title = span.start > 0 and previous_word.form in TITLES
    return is_title and window.words[span.start].case == previous_word.case


def _is_lowercase_sense(sense: SenseId) -> bool:
    wordnet = load_wordnet()
    return wordnet.get_sense_lemma(sense) in wordnet.get_synset_words(wordnet.get_synset(sense))


def _is_proper_sense(sense: SenseId) -> bool:
    """Return whether WordNet capitalizes a sense, and it is not the name of an individual."""
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    is_person = wordnet.lexfiles[synset] == _PERSON_LEXFILE
    is_individual = is_person and wordnet.get_related_synsets(synset, "instance_hypernym")
    return not is_individual and not _is_lowercase_sense(sense)


def _list_senses(entries: tuple[EntryId, ...]) -> list[SenseId]:
    return [sense for entry in entries for sense in load_wordnet().get_senses(entry)]


@lru_cache(FORM_CACHE_SIZE)
def has_only_proper_senses(entries: tuple[EntryId, ...]) -> bool:
    """Return whether every sense is capitalized, as places, organizations and peoples are."""
    return bool(entries) and all(map(_is_proper_sense, _list_senses(entries)))


def is_lowercase_common_word(window: Window, span: Span, entries: tuple[EntryId, ...]) -> bool:
    """Return whether a word is lower case in a sentence with capitals, and in all its senses."""
    return (
        all(word.case == LOWER for word in window.words[span.start : span.stop])
        and any(word.case != LOWER for word in window.words)
        and bool(entries)
        and all(map(_is_lowercase_sense, _list_senses(entries)))
    )


def has_unexplained_capital(window: Window, span: Span, entries: tuple[EntryId, ...]) -> bool:
    """Return whether a word is capitalized for no other reason than being a name.

    Other reasons are the start of a sentence, a heading, an office ("the Governor"), a label
    ("Figure 3"), and WordNet's capital on every sense ("Bolivia") or on a tagged one ("March").
    """
    words = window.words
    if words[span.start].case != CAPITAL or not span.start or span.stop > span.start + 1:
        return False
    previous_form = words[span.start - 1].form
    sense_counts = load_wordnet().sense_counts
    return (
        (previous_form.isalpha() or previous_form == ",")
        and previous_form not in DETERMINERS
        and not window.get_form(span.stop)[0].isdigit()
        and any(
            w.case == LOWER and w.form.isalpha() and w.form not in FUNCTION_WORDS for w in words
        )
        and not has_only_proper_senses(entries)
        and not any(sense_counts[s] and _is_proper_sense(s) for s in _list_senses(entries))
    )
