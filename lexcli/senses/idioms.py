"""Idioms that have the syntax of a free phrase: "kick the bucket", "lose one's temper".

The encoder's multiword logit is uninformative for them, because SemCor has few and leaves many
unjoined. So their words are taken as the idiom unless the syntax shows a literal use.
"""

import re

from lexcli.senses.particles import PARTICLES, is_preposition, starts_time_expression
from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window
from lexcli.storage.arrays import Array
from lexcli.types import POS_LABELS, EntryId, PartOfSpeech
from lexcli.wordnet.database import load_wordnet

_PLACEHOLDER = re.compile(r"_(?:some)?one(?:'s|self)")
_ARTICLE = re.compile(r"_(?:a|an|the)_")
_DIRECTIONS = PARTICLES | {"over", "around", "aside"}


def predict_pos_label(window: Window, index: int, tag_logits: Array) -> str:
    """Return the most probable of `POS_LABELS` for word `index`."""
    return POS_LABELS[int(tag_logits[window.word_starts[index], :-1].argmax())]


def is_idiom(entry: EntryId) -> bool:
    """Return whether the lemma of `entry` has a placeholder, or is a verb with an article."""
    lemma = load_wordnet().get_lemma(entry)
    if _PLACEHOLDER.search(lemma):
        return True
    return bool(_ARTICLE.search(lemma)) and load_wordnet().get_pos(entry) == PartOfSpeech.VERB


def is_literal(window: Window, phrase: Span, tag_logits: Array) -> bool:
    """Return whether the syntax around the words of an idiom rules the idiom out."""
    if predict_pos_label(window, phrase.start, tag_logits) == PartOfSpeech.NOUN:
        return True
    next_form = window.get_form(phrase.stop)
    if next_form in _DIRECTIONS:  # "kicked the bucket over"
        return not is_preposition(window, phrase.stop)
    if not next_form[0].isalnum():
        return next_form in ("'s", "-")
    is_modifier = predict_pos_label(window, phrase.stop, tag_logits) == PartOfSpeech.NOUN
    return is_modifier and not starts_time_expression(window, phrase.stop)  # "hit the roof rack"
