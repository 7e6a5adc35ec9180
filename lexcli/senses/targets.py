"""Finding the targets of a window, and the WordNet entries that each may be a form of."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lexcli.senses.idioms import predict_pos_label
from lexcli.senses.inventory import Inventory, InventorySense
from lexcli.senses.inventory_targets import extend_span
from lexcli.senses.multiwords import is_multiword
from lexcli.senses.particles import find_requested_particle, find_separated_particle
from lexcli.senses.spans import Span, align_annotations, find_phrases, generate_spans
from lexcli.senses.tokenization import Window
from lexcli.senses.verb_forms import filter_by_verb_form
from lexcli.senses.word_splitting import FINAL_CLITIC, is_address
from lexcli.storage.arrays import Array
from lexcli.types import (
    PARTS_OF_SPEECH,
    Annotation,
    EntryId,
    InstanceId,
    PartOfSpeech,
    Passage,
)
from lexcli.wordnet.database import convert_pos_tag, load_wordnet
from lexcli.wordnet.morphology import (
    FORM_CACHE_SIZE,
    collect_lemma_spellings,
    find_entries,
    find_entries_with_pos,
    find_lemmas,
)
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_PROPER_NOUN_TAGS = ("propn", "nnp", "nnps")
_SEPARATOR = re.compile(r"[-_]")
_MIN_STEM_LENGTH = 2  # the letters that an irregular phrase shares with the start of its lemma


class Target(NamedTuple):
    """A span to disambiguate, with its character offsets and its candidate entries."""

    span: Span
    start: int
    end: int
    id: InstanceId
    entries: tuple[EntryId, ...]
    inventory_senses: tuple[InventorySense, ...] = ()
    lemma: str | None = None  # if the input gives one
    pos: str | None = None  # if the input gives one
    is_requested: bool = False  # selected by the user, so it gets a record even without a sense


def _create_target(
    window: Window,
    span: Span,
    passage: Passage,
    entries: tuple[EntryId, ...],
    inventory_senses: tuple[InventorySense, ...],
) -> Target:
    start = window.spans[span.start][0]
    return Target(
        span, start, window.spans[span.stop - 1][1], passage.id, entries, inventory_senses
    )


@lru_cache(FORM_CACHE_SIZE)
def normalize_requested_word(word: str) -> str:
    """Return the normalized `--word`, without a clitic or punctuation that was copied with it."""
    form = normalize_form(word)
    if find_entries(form):
        return form
    return FINAL_CLITIC.sub("", form.strip("\"'.,;:!?()")) or form


def _match_entries(form: str, requested_form: str) -> tuple[EntryId, ...] | None:
    """Return the entries by which `form` is an occurrence of `requested_form`, or None."""
    if normalize_hyphens(form) == normalize_hyphens(requested_form):
        return find_entries(form)
    return tuple(e for e in find_entries(form) if e in find_entries(requested_form)) or None


def _match_inventory_senses(
    form: str, requested_form: str, inventory: Inventory
) -> tuple[InventorySense, ...]:
    """Return the inventory senses by which `form` is an occurrence of `requested_form`."""
    requested_senses = inventory.find_senses(requested_form)
    return tuple(sense for sense in inventory.find_senses(form) if sense in requested_senses)


def is_form_of(text: str, word: str, inventory: Inventory | None = None) -> bool:
    """Return whether `text` is an occurrence of `word`, by spelling or by lemma."""
    form = normalize_form(text)
    requested_form = normalize_requested_word(word)
    if inventory and _match_inventory_senses(form, requested_form, inventory):
        return True
    return _match_entries(form, requested_form) is not None


@lru_cache(FORM_CACHE_SIZE)
def _may_start_lemma(form: str, lemmas: tuple[str, ...]) -> bool:
    """Return False for most words that start no form of `lemmas`, and for no other word."""
    stems = tuple(spelling[:_MIN_STEM_LENGTH] for spelling in collect_lemma_spellings(form))
    return any(
        lemma.startswith(stems) or _SEPARATOR.sub("", lemma).startswith(stems) for lemma in lemmas
    )


def find_requested_targets(
    window: Window, passage: Passage, inventory: Inventory
) -> Iterator[Target]:
    """Yield the occurrences of `passage.word` in the window's core, by spelling or by lemma."""
    requested_form = normalize_requested_word(passage.word or "")
    particle = normalize_hyphens(requested_form).rpartition("_")[2]
    requested_senses = inventory.find_senses(requested_form)
    lemmas = (*find_lemmas(requested_form), *(sense.lemma for sense in requested_senses))
    for index in window.core:
        if not _may_start_lemma(window.words[index].form, lemmas):
            continue
        spans = [Span(index, index + 1, window.words[index].form)]
        if not requested_form.isalnum():
            spans += generate_spans(window, index, phrases_only=bool(find_entries(requested_form)))
            spans += find_requested_particle(window, index, particle)
        if requested_senses:
            spans += inventory.find_phrases(window, index)
        for span in spans:
            matched_entries = _match_entries(span.form, requested_form)
            senses = requested_senses and _match_inventory_senses(
                span.form, requested_form, inventory
            )
            if matched_entries is None and not senses:
                continue
            entries = filter_by_verb_form(window, index, matched_entries or ())
            if entries or not matched_entries:  # "will found" is not an occurrence of "find"
                entries = tuple(
                    e for e in entries if passage.pos in (None, load_wordnet().get_pos(e))
                )
                senses = tuple(sense for sense in senses if passage.pos in (None, sense.pos))
                target = _create_target(window, span, passage, entries, senses)
                yield target._replace(pos=passage.pos, is_requested=True)
            break


def find_annotated_targets(
    window: Window, passage: Passage, inventory: Inventory
) -> Iterator[Target]:
    """Yield the annotations in the window's core that pass the passage's word and POS filters."""
    for annotation, start, stop in align_annotations(window, passage.annotations or ()):
        form = normalize_form(passage.text[annotation.start : annotation.end])
        pos = convert_pos_tag(annotation.pos or "")
        if _is_selected(annotation, form, pos, passage, inventory):
            lemma = normalize_form(annotation.lemma or "")
            entries = _find_annotated_entries(form, lemma, pos)
            if not annotation.lemma:
                entries = filter_by_verb_form(window, start, entries) or entries
            yield Target(
                span=Span(start, stop, form),
                start=annotation.start,
                end=annotation.end,
                id=annotation.id,
                entries=entries,
                inventory_senses=inventory.find_senses(lemma or form, pos),
                lemma=annotation.lemma,
                pos=pos,
                is_requested=bool(pos or passage.word) or not passage.annotates_all_tokens,
            )


def is_unambiguous(target: Target) -> bool:
    """Return whether the input gives a part of speech in which the target has at most one sense."""
    if not target.pos or target.inventory_senses:
        return False
    return sum(len(load_wordnet().get_senses(entry)) for entry in target.entries) < 2


def _is_selected(
    annotation: Annotation, form: str, pos: str | None, passage: Passage, inventory: Inventory
) -> bool:
    tag = annotation.pos
    if passage.annotates_all_tokens and tag and (not pos or tag.lower() in _PROPER_NOUN_TAGS):
        return False
    if passage.pos and pos and pos != passage.pos:
        return False
    if not passage.word or form == normalize_requested_word(passage.word):
        return True
    return is_form_of(annotation.lemma or form, passage.word, inventory)


def _find_annotated_entries(form: str, lemma: str, pos: str | None) -> tuple[EntryId, ...]:
    """Return the entries spelt exactly like `lemma`, or else those of `lemma` or `form`."""
    entries = [load_wordnet().find_entry(lemma, p) for p in PARTS_OF_SPEECH if pos in (None, p)]
    return tuple(e for e in entries if e is not None) or find_entries_with_pos(lemma or form, pos)


def find_content_targets(
    window: Window, passage: Passage, inventory: Inventory, tag_logits: Array
) -> Iterator[Target]:
    """Yield every word of the window's core, joining multiwords according to `tag_logits`.

    The left overlap is scanned too, so that a multiword across two windows is yielded once.
    """
    index = 0
    particle_index = None
    while index < window.core.stop:
        span = Span(index, index + 1, window.words[index].form)
        is_particle = index == particle_index
        if not is_particle:
            for phrase in find_phrases(window, index):
                if is_multiword(window, phrase, tag_logits):
                    span = phrase
            span = extend_span(inventory, window, span, tag_logits)
        entries = find_entries(span.form)
        senses = inventory.find_senses(span.form)
        phrasal_verb = span.stop == index + 1 and find_separated_particle(window, index)
        if phrasal_verb and predict_pos_label(window, index, tag_logits) == PartOfSpeech.VERB:
            particle_index, entries = phrasal_verb
            phrasal_form = f"{span.form}_{window.words[particle_index].form}"
            senses = inventory.find_senses(phrasal_form, PartOfSpeech.VERB)
        if index >= window.core.start and not is_particle and (senses or _is_word(span.form)):
            entries = filter_by_verb_form(window, index, entries) or entries
            yield _create_target(window, span, passage, entries, senses)
        index = span.stop


@lru_cache(FORM_CACHE_SIZE)
def _is_word(form: str) -> bool:
    """Return False for punctuation, addresses, and numbers or codes that WordNet lacks."""
    return form.isalpha() or (
        any(map(str.isalnum, form))
        and not is_address(form)
        and (bool(find_entries(form)) or not any(map(str.isdigit, form)))
    )
