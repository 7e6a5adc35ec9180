"""Phrasal verbs whose object separates the verb from its particle, as in "picked it up"."""

from collections.abc import Collection

from lexcli.senses.config import DECODING
from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window
from lexcli.senses.verb_forms import is_adverb
from lexcli.senses.words import DETERMINERS, FUNCTION_WORDS
from lexcli.types import EntryId, PartOfSpeech
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries_with_pos

# After an object in SemCor, these are mostly particles, and "in", "on" or "back" mostly not.
PARTICLES = frozenset("up down out off away".split())
_OBJECT_STARTS = DETERMINERS.union(
    """it them him me us you myself yourself himself herself itself ourselves themselves someone
    something anyone anything everyone everything""".split()
)
_CONNECTIVES = FUNCTION_WORDS - _OBJECT_STARTS
_TIME_MODIFIERS = DETERMINERS | {"last", "next", "every", "each"}
_TIME_LEXFILE = 28  # noun.time


def _find_phrasal_entries(verb: str, particle: str) -> tuple[EntryId, ...]:
    """Return the entries of the phrasal verb that two normalized forms make."""
    return find_entries_with_pos(f"{verb}_{particle}", PartOfSpeech.VERB)


def starts_time_expression(window: Window, index: int) -> bool:
    """Return whether an adverbial such as "Monday" or "the next day" starts at word `index`."""
    wordnet = load_wordnet()
    forms = (word.form for word in window.words[index : index + 3])
    head = next((form for form in forms if form not in _TIME_MODIFIERS), "")
    return any(
        wordnet.lexfiles[wordnet.get_synset(wordnet.get_senses(entry)[0])] == _TIME_LEXFILE
        for entry in find_entries_with_pos(head, PartOfSpeech.NOUN)
    )


def is_preposition(window: Window, index: int) -> bool:
    """Return whether word `index` has an object of its own: "followed her up the hill"."""
    next_form = window.get_form(index + 1)
    if next_form in ("of", "-"):
        return True
    if not next_form[0].isalnum() or next_form in _CONNECTIVES or is_adverb(next_form):
        return False
    # A time is the object in "called us on Monday", but not in "called it off Monday".
    return window.words[index].form in FUNCTION_WORDS or not starts_time_expression(
        window, index + 1
    )


def _find_particle_index(
    window: Window, verb_index: int, particles: Collection[str], max_object_length: int
) -> int | None:
    """Return the index of the first of `particles` that directly follows the verb's object."""
    words = window.words
    clause_verbs: list[str] = []  # the words that may be the verb of a following clause
    has_connective = False
    for index in range(verb_index + 1, min(verb_index + max_object_length + 2, len(words))):
        form = words[index].form
        previous_form = words[index - 1].form
        if index == verb_index + 1:
            if form in particles or form in _CONNECTIVES:
                return None
        elif form in particles and previous_form != "-" and not is_preposition(window, index):
            # In "called a taxi and drove off", the particle belongs to the later verb.
            is_taken = any(_find_phrasal_entries(verb, form) for verb in clause_verbs)
            return None if is_taken else index
        if not form[0].isalnum() and form not in ("-", "'s"):
            return None
        if has_connective and previous_form not in DETERMINERS:
            clause_verbs.append(form)
        has_connective = has_connective or form in _CONNECTIVES or form == "that"
    return None


def find_separated_particle(
    window: Window, verb_index: int
) -> tuple[int, tuple[EntryId, ...]] | None:
    """Return the word index of a verb's particle and the phrasal verb's entries, if it has one.

    The object is short, and starts with a pronoun or a determiner.
    """
    words = window.words
    if window.get_form(verb_index + 1) not in _OBJECT_STARTS:
        return None
    index = _find_particle_index(window, verb_index, PARTICLES, DECODING.max_object_length)
    if index is None:
        return None
    entries = _find_phrasal_entries(words[verb_index].form, words[index].form)
    return (index, entries) if entries else None


def find_requested_particle(window: Window, verb_index: int, particle: str) -> list[Span]:
    """Return the verb's span with the phrasal verb's form, if `particle` follows its object."""
    verb = window.words[verb_index].form
    if _find_phrasal_entries(verb, particle) and _find_particle_index(
        window, verb_index, [particle], DECODING.max_requested_object_length
    ):
        return [Span(verb_index, verb_index + 1, f"{verb}_{particle}")]
    return []
