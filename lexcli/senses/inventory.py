"""Senses that WordNet lacks, from the user's inventory files and from the shipped modern senses.

The modern senses are a TSV file without quoting, whose columns are `id`, `lemma`, `pos`, `gloss`
and `examples`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lexcli.errors import InputError, UsageError
from lexcli.senses.spans import Span, generate_spans
from lexcli.senses.tokenization import Window
from lexcli.senses.word_splitting import WORD_PATTERN
from lexcli.storage.model_directory import DATA_PATH
from lexcli.types import PARTS_OF_SPEECH, PartOfSpeech, SenseId
from lexcli.wordnet.database import load_wordnet, parse_pos
from lexcli.wordnet.morphology import (
    FORM_CACHE_SIZE,
    collect_lemma_spellings,
    generate_lemma_spellings,
)
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

MODERN_SENSES_PATH = DATA_PATH / "modern" / "senses.tsv"


class InventorySense(NamedTuple):
    """A sense outside WordNet. It has a gloss, examples, or both."""

    id: str
    lemma: str  # normalized
    pos: PartOfSpeech
    gloss: str
    examples: tuple[str, ...]
    is_name: bool = False  # the inventory capitalizes the lemma
    is_shipped: bool = False


type Sense = SenseId | InventorySense


def get_sense_pos(sense: Sense) -> PartOfSpeech:
    """Return the part of speech of a sense of WordNet or of an inventory."""
    return sense.pos if isinstance(sense, InventorySense) else load_wordnet().get_sense_pos(sense)


def read_inventories(paths: Iterable[Path]) -> list[InventorySense]:
    """Return the senses of inventory files. The default part of speech is `noun`.

    Raises:
        InputError: A file is unreadable, invalid or empty, or a lemma has two senses with one id.
    """
    senses = []
    locations: dict[tuple[str, str, str], str] = {}
    sense_counts = Counter[str]()
    for path in dict.fromkeys(paths):
        from lexcli.io.inventories import read_inventory_rows
        from lexcli.io.line_reader import open_input

        with open_input(path) as reader:
            rows = list(read_inventory_rows(reader))
        if not rows:
            raise InputError(f"{path} has no senses: add a row with a lemma and its gloss")
        for row in rows:
            location = f"{path}:{row.line}"
            try:
                pos = parse_pos(row.pos.rstrip(".")) or PartOfSpeech.NOUN
            except UsageError as error:
                raise InputError(f"{location}: {error}") from error
            lemma = normalize_form(row.lemma)
            id_prefix = f"{path.name.partition('.')[0]}:{lemma}.{pos}"
            sense_counts[id_prefix] += 1
            sense_id = row.id or f"{id_prefix}.{sense_counts[id_prefix]}"
            first_location = locations.setdefault((sense_id, lemma, pos), location)
            if first_location != location:
                raise InputError(
                    f"{location}: {row.lemma!r} already has a sense with the id {sense_id!r:.60}, "
                    f"at {first_location}: make the ids distinct"
                )
            is_name = row.lemma != row.lemma.lower()
            senses.append(InventorySense(sense_id, lemma, pos, row.gloss, row.examples, is_name))
    return senses


@cache
def load_modern_senses() -> list[InventorySense]:
    """Return the modern senses that ship with lexcli."""
    lines = MODERN_SENSES_PATH.read_text(encoding="utf-8").splitlines()[1:]
    return [
        InventorySense(
            id=sense_id,
            lemma=lemma.replace(" ", "_"),
            pos=PartOfSpeech(pos),
            gloss=gloss,
            examples=tuple(examples.split("|")),
            is_shipped=True,
        )
        for sense_id, lemma, pos, gloss, examples in (line.split("\t") for line in lines)
    ]


def add_modern_senses(user_senses: list[InventorySense]) -> list[InventorySense]:
    """Return `user_senses`, and the modern senses of every other lemma and part of speech.

    A modern sense would otherwise split the probability with a user's sense that it duplicates.
    """
    user_entries = {(sense.lemma, sense.pos) for sense in user_senses}
    return user_senses + [s for s in load_modern_senses() if (s.lemma, s.pos) not in user_entries]


def _list_keys(lemma: str) -> tuple[str, ...]:
    """Return the lookup keys of a lemma: "e-book" also matches "e book" and "ebook"."""
    return (normalize_hyphens(lemma), lemma.replace("-", "")) if "-" in lemma else (lemma,)


def _split_words(lemma: str) -> list[str]:
    """Return the words of a lemma, with a hyphen between words, which makes the count maximal."""
    if lemma.isalpha():
        return [lemma]
    return [match[0] for match in WORD_PATTERN.finditer(lemma.replace("_", "-"))]


class Inventory:
    """Finds the senses of any inflected form, in the order of `senses`."""

    def __init__(self, senses: Sequence[InventorySense]) -> None:
        self._senses_by_key = defaultdict[str, list[InventorySense]](list)
        self._phrase_lengths: dict[str, int] = {}  # the maximum word count, by first word
        for sense in senses:
            for key in _list_keys(sense.lemma):
                self._senses_by_key[key].append(sense)
            first_word, *other_words = _split_words(sense.lemma)
            if other_words:
                length = max(1 + len(other_words), self._phrase_lengths.get(first_word, 0))
                self._phrase_lengths[first_word] = length
        self.find_senses = lru_cache(FORM_CACHE_SIZE)(self._find_senses)
        self._get_phrase_length = lru_cache(FORM_CACHE_SIZE)(self._find_phrase_length)

    def _find_senses(self, form: str, pos: str | None = None) -> tuple[InventorySense, ...]:
        """Return the senses of a normalized form with part of speech `pos`, or all if None."""
        keys = self._senses_by_key.keys()
        if not keys or all(map(keys.isdisjoint, map(collect_lemma_spellings, _list_keys(form)))):
            return ()
        return tuple(
            dict.fromkeys(
                sense
                for candidate_pos in PARTS_OF_SPEECH
                if pos in (None, candidate_pos)
                for key in _list_keys(form)
                for spelling in generate_lemma_spellings(key, candidate_pos)
                for sense in self._senses_by_key.get(spelling, ())
                if sense.pos == candidate_pos
            )
        )

    def _find_phrase_length(self, form: str) -> int:
        return max(self._phrase_lengths.get(s, 0) for s in collect_lemma_spellings(form))

    def find_phrases(self, window: Window, start: int) -> Iterator[Span]:
        """Yield the spans of several words from word index `start` that have senses."""
        if max_length := self._get_phrase_length(window.words[start].form):
            spans = islice(generate_spans(window, start, phrases_only=False), max_length)
            yield from (span for span in spans if self.find_senses(span.form))
