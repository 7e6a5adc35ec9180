"""The spans of words in a window that may be targets: WordNet phrases and annotations."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lexcli.senses.tokenization import Window
from lexcli.types import Annotation
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.phrases import collect_next_keys, list_word_keys

_MAX_FORM_LENGTH = 80  # WordNet's longest lemma has 71 characters


class Span(NamedTuple):
    """Consecutive words of a window, by word index, and their normalized form."""

    start: int
    stop: int  # exclusive
    form: str


def _may_continue_phrase(window: Window, form: str, index: int, *, is_adjacent: bool) -> bool:
    """Return whether a WordNet phrase may start with `form` and then word `index`."""
    next_keys = collect_next_keys(form)
    word = window.words[index].form
    if not next_keys or is_adjacent:
        return bool(next_keys) and (word[0].isalnum() or word in "./")
    # A hyphen or a clitic after the word may change its key, as in "broke Mary's heart".
    return not next_keys.isdisjoint(list_word_keys(word)) or window.get_form(index + 1).startswith(
        ("-", "'", "n't")
    )


def generate_spans(window: Window, start: int, *, phrases_only: bool = True) -> Iterator[Span]:
    """Yield the spans of several words from word index `start`, shortest first.

    Args:
        window: The words.
        start: The index of the first word of every span.
        phrases_only: Stop as soon as no WordNet phrase starts with the span.
    """
    form = window.words[start].form
    for index in range(start + 1, len(window.words)):
        if len(form) > _MAX_FORM_LENGTH:
            return
        word = window.words[index].form
        is_adjacent = window.spans[index][0] == window.spans[index - 1][1]
        if is_adjacent and word in ("-", "_"):
            form += word
            continue
        if not word.strip("-") or (form[-1] == "-" and not is_adjacent):  # a dash, not a hyphen
            return
        if form[-1] in "-_" or word[0] == "'":
            form += word
        elif not phrases_only or _may_continue_phrase(window, form, index, is_adjacent=is_adjacent):
            form += word if is_adjacent else f"_{word}"
        else:
            return
        yield Span(start, index + 1, form)


def find_phrases(window: Window, start: int) -> list[Span]:
    """Return the WordNet phrases that begin at word index `start`, shortest first."""
    if not window.words[start].form[0].isalnum():
        return []
    spans = generate_spans(window, start)
    return [span for span in spans if span.form[-1] != "." and find_entries(span.form)]


def align_annotations(
    window: Window, annotations: Sequence[Annotation]
) -> Iterator[tuple[Annotation, int, int]]:
    """Yield the sorted `annotations` that start in the window's core, with their word indices.

    Yields:
        An annotation, the index of its first word, and the index after its last word.
    """
    start_offsets, end_offsets = zip(*window.spans, strict=True)
    core_offset = end_offsets[window.core.start - 1] if window.core.start else 0
    first_index = bisect_left(annotations, core_offset, key=lambda annotation: annotation.start)
    for index in range(first_index, len(annotations)):
        annotation = annotations[index]
        start = bisect_left(end_offsets, annotation.start + 1)
        if start >= window.core.stop:
            return
        yield annotation, start, max(bisect_left(start_offsets, annotation.end), start + 1)
