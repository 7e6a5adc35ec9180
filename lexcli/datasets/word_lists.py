"""Readers of the dictionary and word counts from which the thesaurus index is compiled."""

from collections.abc import Iterator

from lexcli.datasets.catalog import get_verified_path
from lexcli.io.line_reader import open_input
from lexcli.wordnet.normalization import normalize_form


def _read_lines(name: str) -> list[str]:
    with open_input(get_verified_path(name), "utf-8") as reader:
        return [line for _, line in reader]


def read_fallows() -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each headword of Fallows's dictionary, with its antonyms and its synonyms."""
    for line in _read_lines("fallows"):
        headword, *columns = line.split(",")
        if len(columns) == 2:
            synonyms, antonyms = (
                [normalize_form(w) for w in column.split("#") if w] for column in columns
            )
            yield normalize_form(headword), antonyms, synonyms


def read_subtitle_counts() -> dict[str, int]:
    """Return the number of occurrences of each frequent word form in film subtitles."""
    return {form: int(count) for form, count in map(str.split, _read_lines("subtitle-counts"))}
