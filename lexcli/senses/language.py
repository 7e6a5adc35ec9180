"""Detecting text that is not English.

In any language and on any topic, most short words are among the most frequent ones. So the measure
is the fraction of the short, uncapitalized words of sentences that are not common in English.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lexcli.senses.words import FUNCTION_WORDS
from lexcli.types import Passage
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries

_WORD = re.compile(r"(?<![^\s\"(“，。])[^\W\d_]+(?=[,.;:?!\")”]*(?:\s|$)|[，。])")
_SENTENCE_PUNCTUATION = re.compile(r"[.?!。؟।](?:\W|$)")
_MAX_SHORT_WORD_LENGTH = 4
_MIN_SENTENCE_WORD_COUNT = 4
_SAMPLE_WORD_COUNT = 200
_SAMPLE_PASSAGE_COUNT = 1000
# In samples of English news, fiction, research articles and web documentation, the fraction is
# below 0.3.
_MAX_FOREIGN_FRACTION = 0.5
_MIN_FOREIGN_WORD_COUNT = 4


def check_language(passages: Iterable[Passage], input_name: str) -> Iterator[Passage]:
    """Yield `passages`, and log a warning about `input_name` if their start is not English."""
    passage_iterator = iter(passages)
    sample: list[str] = []
    for passage in islice(passage_iterator, _SAMPLE_PASSAGE_COUNT):
        sample += _find_short_words(passage.text)
        yield passage
        if len(sample) >= _SAMPLE_WORD_COUNT:
            break
    foreign_words = [word for word in sample if not _is_common_english(word)]
    is_frequent = len(foreign_words) > _MAX_FOREIGN_FRACTION * len(sample)
    if is_frequent and len(set(foreign_words)) >= _MIN_FOREIGN_WORD_COUNT:
        logging.getLogger("lexcli").warning(
            "%s is probably not English, so its senses are unreliable: lexcli tags only English",
            input_name,
        )
    yield from passage_iterator


def _find_short_words(text: str) -> list[str]:
    """Return the short words. In caseless scripts, which may lack spaces, any length counts."""
    words = [match[0] for match in islice(_WORD.finditer(text), _SAMPLE_WORD_COUNT)]
    uncased_words = [word for word in words if word.lower() == word.upper()]
    if len(words) < _MIN_SENTENCE_WORD_COUNT or not _SENTENCE_PUNCTUATION.search(text):
        return uncased_words
    short_words = [w for w in words if w.islower() and 1 < len(w) <= _MAX_SHORT_WORD_LENGTH]
    return uncased_words + short_words


def _is_common_english(word: str) -> bool:
    return word in FUNCTION_WORDS or any(
        load_wordnet().get_tag_count(entry) for entry in find_entries(word)
    )
