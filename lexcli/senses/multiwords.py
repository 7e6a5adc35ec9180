"""Deciding whether the words of a WordNet phrase are one multiword expression in their context.

`phrases.npz` is counted from semcor:train. It holds `lemmas`, the ids of the phrases that occur
there, and how often each was tagged as a multiword (`joined`) or as separate words (`apart`).
"""

from functools import cache
from math import log

import numpy as np

from lexcli.runtime.batching import softmax
from lexcli.senses.candidates import sum_pos_probabilities
from lexcli.senses.config import DECODING
from lexcli.senses.idioms import is_idiom, is_literal
from lexcli.senses.proper_nouns import has_only_proper_senses
from lexcli.senses.shared_files import get_shared_path
from lexcli.senses.spans import Span
from lexcli.senses.tokenization import Window
from lexcli.storage.arrays import Array, ArrayFile
from lexcli.wordnet.database import WordNet
from lexcli.wordnet.morphology import OPEN_SPELLINGS, find_entries

PHRASE_COUNTS_FILE = "phrases.npz"


def get_phrase_lemma_id(phrase: Span) -> int:
    """Return the id of the lemma under which all inflections of a phrase are counted."""
    return WordNet.get_lemma_id(find_entries(phrase.form)[0])


@cache
def _load_log_odds() -> dict[int, float]:
    counts = ArrayFile(get_shared_path(PHRASE_COUNTS_FILE))
    log_odds = np.log((counts["joined"] + 0.5) / (counts["apart"] + 0.5))
    return dict(zip(counts["lemmas"].tolist(), log_odds.tolist(), strict=True))


def is_multiword(window: Window, phrase: Span, tag_logits: Array) -> bool:
    """Return whether `phrase` is one target, given the `tag_logits` of the window's tokens."""
    if phrase.form in OPEN_SPELLINGS or ("_" not in phrase.form and "'" not in phrase.form):
        return True
    words = window.words[phrase.start : phrase.stop]
    entries = find_entries(phrase.form)
    if words[0].case and words[-1].case and has_only_proper_senses(entries):  # Fort Worth
        return True
    log_odds = _load_log_odds().get(get_phrase_lemma_id(phrase), 0)
    is_plausible_idiom = is_idiom(entries[0]) and log_odds > DECODING.min_idiom_log_odds
    if is_plausible_idiom and not is_literal(window, phrase, tag_logits):
        return True
    token_starts = window.word_starts[phrase.start : phrase.stop + 1]
    pos_probabilities = softmax(tag_logits[token_starts[0] : token_starts[-1], :-1].mean(0))
    pos_probability = sum_pos_probabilities(entries, pos_probabilities.tolist())
    word_count = sum(word.form[0].isalnum() for word in words)
    score = (
        tag_logits[token_starts[1:-1], -1].min()
        + DECODING.multiword_pos_weight * log(pos_probability + DECODING.pos_smoothing)
        + DECODING.multiword_count_weight * log_odds
        + DECODING.long_multiword_bonus * (word_count > 2)
    )
    return bool(score > DECODING.multiword_threshold)
