"""The rules for targets that have inventory senses."""

from lexcli.senses.idioms import predict_pos_label
from lexcli.senses.inventory import Inventory, InventorySense
from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window
from lexcli.senses.words import FUNCTION_WORDS
from lexcli.storage.arrays import Array
from lexcli.types import CAPITAL, PartOfSpeech
from lexcli.wordnet.morphology import find_entries


def extend_span(inventory: Inventory, window: Window, span: Span, tag_logits: Array) -> Span:
    """Return the longest inventory phrase that starts with `span`, or else `span`.

    A user's phrase is joined wherever its part of speech allows. For a phrase with only shipped
    senses that WordNet also has, `is_multiword` has already decided.
    """
    for phrase in inventory.find_phrases(window, span.start):
        senses = inventory.find_senses(phrase.form)
        if phrase.stop <= span.stop or (
            find_entries(phrase.form) and all(sense.is_shipped for sense in senses)
        ):
            continue
        is_noun_use = (  # "a spin up the coast"
            "_" in phrase.form
            and all(sense.pos == PartOfSpeech.VERB for sense in senses)
            and predict_pos_label(window, span.start, tag_logits) == PartOfSpeech.NOUN
        )
        if not is_noun_use:
            span = phrase
    return span


def is_inventory_term(window: Window, span: Span, senses: tuple[InventorySense, ...]) -> bool:
    """Return whether a span keeps its `senses` although it looks like a name or a function word.

    The encoder takes many unknown words for names, and a user's term may be one.
    """
    if span.form in FUNCTION_WORDS:
        return False
    is_capitalized = span.start > 0 and window.words[span.start].case == CAPITAL
    if find_entries(span.form):
        return any(sense.is_name for sense in senses)
    return not is_capitalized or not all(sense.is_shipped for sense in senses)
