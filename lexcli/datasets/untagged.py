"""Untagged text for distillation: the catalog's `prose`, a named corpus or a user's file.

The members of `prose` have one paragraph on each line, and an empty line between documents.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from lexcli.datasets.catalog import read_archive, resolve_data_path
from lexcli.datasets.tagged import is_tagged_corpus, read_tagged_corpus
from lexcli.io.line_reader import open_input
from lexcli.io.texts import read_passages
from lexcli.types import Passage

_PROSE_NAME = "prose"
_OVERLAP_WORD_COUNT = 8
_WORD_PATTERN = re.compile(r"[^\W_]+")


def _read_prose() -> Iterator[Passage]:
    for member_name, content in read_archive(_PROSE_NAME).items():
        for index, text in enumerate(content.decode().split("\n\n")):
            document = f"{member_name}:{index}"
            yield from (Passage(line, document=document) for line in text.splitlines())


def read_untagged_corpus(source: str) -> list[Passage]:
    """Return the passages of `prose`, of a source of `read_tagged_corpus`, or of a text file."""
    if source == _PROSE_NAME and not Path(source).is_file():
        return list(_read_prose())
    if is_tagged_corpus(source):
        return read_tagged_corpus(source)
    with open_input(resolve_data_path(source)) as reader:
        passages = (passage for passage in read_passages(reader) if not passage.error_message)
        return [Passage(passage.text, document=passage.document) for passage in passages]


def _generate_word_runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _WORD_PATTERN.findall(text.casefold())
    return zip(*(islice(words, start, None) for start in range(_OVERLAP_WORD_COUNT)), strict=False)


def remove_overlapping_passages(
    passages: Iterable[Passage], held_out_texts: Iterable[str]
) -> list[Passage]:
    """Return the passages that share no run of eight words with any of `held_out_texts`."""
    word_runs = {run for text in held_out_texts for run in _generate_word_runs(text)}
    return [p for p in passages if word_runs.isdisjoint(_generate_word_runs(p.text))]
