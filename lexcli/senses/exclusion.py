"""Excluding the targets that are names, function words or homographs in their context."""

from collections.abc import Iterator, Sequence

from lexcli.senses.candidates import collect_pos_indices, sum_pos_probabilities
from lexcli.senses.config import DECODING
from lexcli.senses.idioms import is_idiom
from lexcli.senses.inventory_targets import is_inventory_term
from lexcli.senses.proper_nouns import (
    follows_title,
    has_only_proper_senses,
    has_unexplained_capital,
    is_lowercase_common_word,
)
from lexcli.senses.targets import Target
from lexcli.senses.tokenization import Window
from lexcli.senses.words import FUNCTION_WORDS, ROLES
from lexcli.types import FUNCTION_WORD, POS_LABELS, PROPER_NAME, EntryId, PartOfSpeech
from lexcli.wordnet.morphology import find_entries

_NOUN_INDEX = POS_LABELS.index(PartOfSpeech.NOUN)
_NAME_INDEX = POS_LABELS.index(PROPER_NAME)
_FUNCTION_WORD_INDEX = POS_LABELS.index(FUNCTION_WORD)


def _is_content_use(entries: tuple[EntryId, ...], pos_probabilities: list[float]) -> bool:
    """Return whether a listed function word is a content word in its context.

    A noun ("his will") is recognized more reliably than an adverb ("came in").
    """
    return sum_pos_probabilities(entries, pos_probabilities) >= DECODING.confident_probability or (
        pos_probabilities[_NOUN_INDEX] > DECODING.majority_probability
        and _NOUN_INDEX in collect_pos_indices(entries)
    )


def find_exclusion_reasons(
    window: Window, targets: Sequence[Target], pos_rows: Sequence[list[float]]
) -> Iterator[str | None]:
    """Yield for each target what it is instead of a content word, such as "a name", or None.

    A name with no adjacent name keeps its sense if WordNet has it as a place, an organization or
    a people. So does a rare lower-case word that the encoder classifies as a name.

    Args:
        window: The context.
        targets: The targets in `window`.
        pos_rows: Each target's probabilities of `POS_LABELS`.
    """
    name_spans = [
        target.span
        for target, pos_probabilities in zip(targets, pos_rows, strict=True)
        if pos_probabilities[_NAME_INDEX] > DECODING.majority_probability
    ]
    name_starts = {span.start for span in name_spans}
    name_stops = {span.stop for span in name_spans}
    for target, pos_probabilities in zip(targets, pos_rows, strict=True):
        span = target.span
        entries = target.entries
        p_name = pos_probabilities[_NAME_INDEX]
        p_function_word = pos_probabilities[_FUNCTION_WORD_INDEX]
        is_isolated = span.start not in name_stops and span.stop not in name_starts
        is_role = span.form in ROLES and span.start not in name_stops
        threshold = (
            DECODING.confident_probability if target.is_requested else DECODING.exclusion_threshold
        )
        is_term = target.inventory_senses and is_inventory_term(
            window, span, target.inventory_senses
        )
        if target.pos or (target.is_requested and target.lemma) or is_role or is_term:
            yield None
        elif span.stop > span.start + 1 and any(map(is_idiom, entries)):
            yield None  # its pooled probabilities are dominated by its function words
        elif span.form in FUNCTION_WORDS and not _is_content_use(entries, pos_probabilities):
            yield "a function word"
        elif (
            follows_title(window, span)
            or (
                p_name > DECODING.capitalized_name_threshold
                and has_unexplained_capital(window, span, entries)
            )
            or (p_name > DECODING.majority_probability and not (is_isolated or target.is_requested))
        ):
            yield "a name"
        elif p_name + p_function_word <= threshold:
            yield None
        elif p_name <= p_function_word:
            yield "a function word or auxiliary"
        elif is_isolated and (
            is_lowercase_common_word(window, span, entries) or has_only_proper_senses(entries)
        ):
            yield None
        else:
            yield "a name"


def is_homograph(target: Target, pos_probabilities: list[float]) -> bool:
    """Return whether a match of `--word` is another word's form, as "a saw" is not "see"."""
    if not target.is_requested or target.pos or target.lemma:
        return False
    other_indices = collect_pos_indices(find_entries(target.span.form))
    other_indices -= collect_pos_indices(target.entries)
    other_indices -= {POS_LABELS.index(sense.pos) for sense in target.inventory_senses}
    return sum(pos_probabilities[i] for i in other_indices) > DECODING.confident_probability
