"""Labelled word pairs from a file, or from a named data set in the registry `PAIR_READERS`."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from lexcli.datasets.catalog import get_verified_path, resolve_data_path
from lexcli.datasets.synthetic import (
    read_hyponym_lists,
    read_sense_pairs,
    read_synthetic_pairs,
    read_synthetic_relations,
)
from lexcli.datasets.word_lists import read_fallows
from lexcli.errors import UsageError
from lexcli.io.pairs import ReadOptions, read_labelled_pairs
from lexcli.types import LABELS, LabelledPair
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form

_FERNALD_SYNONYMS = re.compile(r"^([A-Z][A-Z -]+)\b.*\n\s*Synonyms:\n\n( (?s:.*?))\n\n", re.M)
_FERNALD_ANTONYMS = re.compile(r"^Antonyms:\n\n( .*?)\n\n", re.M | re.S)


def read_fernald() -> Iterator[LabelledPair]:
    """Yield each headword's synonyms and antonyms, and one in five synonym-antonym pairs."""
    text = get_verified_path("fernald").read_text(encoding="utf-8")
    for entry in re.split(r"\n +\*(?: +\*)+\n", text):
        if synonym_match := _FERNALD_SYNONYMS.search(entry):
            antonym_match = _FERNALD_ANTONYMS.search(entry)
            headword = normalize_form(synonym_match[1])
            synonyms = _split_word_list(synonym_match[2])
            antonyms = _split_word_list(antonym_match[1]) if antonym_match else []
            yield from (LabelledPair(headword, word, "synonym") for word in synonyms)
            yield from (LabelledPair(headword, word, "antonym") for word in antonyms)
            for index, synonym in enumerate(synonyms):
                for antonym in antonyms[index % 5 :: 5]:
                    yield LabelledPair(synonym, antonym, "antonym")


def _split_word_list(text: str) -> list[str]:
    return [normalize_form(word) for word in re.split(r"[,.]", text) if word.strip()]


def read_fallows_pairs() -> Iterator[LabelledPair]:
    """Yield the antonyms and synonyms of Fallows's dictionary, if WordNet has both words.

    That condition drops the words that were misread when the book was scanned.
    """
    for headword, *columns in read_fallows():
        for label, words in zip(("antonym", "synonym"), columns, strict=True):
            if find_entries(headword):
                yield from (LabelledPair(headword, w, label) for w in words if find_entries(w))


def _read_written_relations(*, is_dev: bool) -> Iterator[LabelledPair]:
    """Yield the pairs except hypernyms, which range from synonyms to `neither`."""
    for pair in read_synthetic_relations(is_dev=is_dev):
        if pair.label != "hypernym":
            yield pair if pair.label in LABELS else pair._replace(label="neither")


def _read_written_cohyponyms() -> Iterator[LabelledPair]:
    """Yield the first two words of each list of hyponyms that exclude each other."""
    for _, hyponyms, are_exclusive in read_hyponym_lists():
        if are_exclusive:
            yield LabelledPair(hyponyms[0], hyponyms[1], "neither")


def read_cogalex() -> Iterator[LabelledPair]:
    """Yield the CogALex pairs except hypernyms, which correspond to none of the three labels."""
    for pair in read_labelled_pairs(get_verified_path("cogalex"), are_relations=True):
        if pair.label != "hypernym":
            yield pair._replace(label="neither") if pair.label == "other" else pair


def read_gre() -> Iterator[LabelledPair]:
    """Yield each question's word with each choice. The correct choice is labelled antonym."""
    for line in get_verified_path("gre").read_text(encoding="utf-8").splitlines():
        word, *choices, _, answer = line.split()
        for choice in choices:
            yield LabelledPair(
                word.rstrip(":"), choice, "antonym" if choice == answer else "neither"
            )


PAIR_READERS: Mapping[str, Callable[[], Iterator[LabelledPair]]] = {
    "fernald": read_fernald,
    "fallows": read_fallows_pairs,
    "written-pairs": read_synthetic_pairs,
    "written-thesaurus": lambda: (pair for pair, _ in read_sense_pairs()),
    "written-relations": partial(_read_written_relations, is_dev=False),
    "written-dev": partial(_read_written_relations, is_dev=True),
    "written-cohyponyms": _read_written_cohyponyms,
    "cogalex": read_cogalex,
    "gre": read_gre,
}
_CHOICE_COUNTS = {"gre": 5}


def _is_named_dataset(source: str) -> bool:
    return source in PAIR_READERS and not Path(source).is_file()


def get_choice_count(source: str) -> int | None:
    """Return the number of pairs per question if `source` is a multiple-choice data set."""
    return _CHOICE_COUNTS.get(source) if _is_named_dataset(source) else None


def load_pairs(source: str, options: ReadOptions = ReadOptions()) -> list[LabelledPair]:
    """Read labelled pairs.

    Args:
        source: A file path, a key of `PAIR_READERS`, or the path or alias of a catalog file.
        options: The columns, delimiter and encoding of a file.
    """
    if _is_named_dataset(source):
        return list(PAIR_READERS[source]())
    return read_labelled_pairs(resolve_data_path(source), options)


def load_relation_pairs(source: str, options: ReadOptions = ReadOptions()) -> list[LabelledPair]:
    """Read pairs that are labelled with values of `Relation`, from a file or all of `cogalex`.

    Raises:
        UsageError: `source` is another named data set, which has no such labels.
    """
    is_named = _is_named_dataset(source)
    if is_named and source != "cogalex":
        raise UsageError(f"{source} has no hypernym labels: give cogalex or a file")
    path = get_verified_path(source) if is_named else resolve_data_path(source)
    return read_labelled_pairs(path, options, are_relations=True)
