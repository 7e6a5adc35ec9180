"""Sense-tagged text as JSON Lines, with one object per target word.

The fields are:

    text            the sentence
    sense_key       the gold key or a list of keys; or else `synset`, such as "bank.n.01",
                    as NLTK 3.9 or 3.10 names it
    start, end      the target's offsets; or else `word`, or else the key's lemma, if it occurs once
    id              optional; by default the line number
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from lexcli.datasets.examples import find_occurrences
from lexcli.io.dialect import normalize_column_name
from lexcli.io.json_rows import read_json_rows
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import parse_passage
from lexcli.types import Annotation, Passage, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form

_SENSE_FIELDS = ("sensekey", "sensekeys", "key", "keys", "sense", "synset")


def has_sense_field(line: str) -> bool:
    """Return whether a line of JSON has a field that gives the sense."""
    names = re.findall(r'"([\w -]{1,12})"\s*:', line)
    return any(normalize_column_name(name) in _SENSE_FIELDS for name in names)


def _parse_senses(fields: Mapping[str, object], word: str | None) -> list[SenseId]:
    value = next(filter(None, map(fields.get, _SENSE_FIELDS)), None)
    names = value.split() if isinstance(value, str) else value
    if not names or not isinstance(names, list) or not all(isinstance(n, str) for n in names):
        raise ValueError("the sense is missing: give it in a field named sense_key")
    return [_resolve_sense(name, word) for name in names]


def _resolve_sense(name: str, word: str | None) -> SenseId:
    """Return the sense whose key is `name`, or the sense of `word` in the synset `name`."""
    wordnet = load_wordnet()
    if (keyed_sense := wordnet.find_sense(name)) is not None:
        return keyed_sense
    matches = {}
    for entry in find_entries(normalize_form(word or "")):
        for sense in wordnet.get_senses(entry):
            synset = wordnet.get_synset(sense)
            first_member = wordnet.get_first_member(synset)
            legacy_name = wordnet.format_synset_name(first_member, nltk_3_9=True)
            if name.lower() in (wordnet.get_synset_name(synset), legacy_name):
                matches[synset] = sense
    if not matches:
        raise ValueError(f"{name!r:.60} is no WordNet 3.0 sense key, nor a synset of the word")
    if len(matches) > 1:
        alternatives = " or ".join(
            f"{wordnet.get_sense_key(sense)} ({wordnet.get_definition(synset):.40})"
            for synset, sense in matches.items()
        )
        raise ValueError(
            f"{name!r} differs between NLTK 3.9 and 3.10: set sense_key to {alternatives}"
        )
    return matches.popitem()[1]


def _parse_offset(value: object) -> object:
    """Convert 14.0 and "14", as spreadsheets export them, to 14. Return other values unchanged."""
    match = re.fullmatch(r"(\d{1,9})(\.0)?", str(value).strip())
    return int(match[1]) if match else value


def _parse_span(fields: Mapping[str, object], passage: Passage) -> tuple[int, int] | None:
    start = _parse_offset(fields.get("start"))
    end = _parse_offset(fields.get("end"))
    if start is None:
        return None
    if end is None and type(start) is int and passage.word:
        end = start + len(passage.word)
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(passage.text):
        raise ValueError(
            f"start {start!r:.20} and end {end!r:.20} must be the word's offsets in the text"
        )
    span_text = passage.text[start:end]
    form = normalize_form(span_text)
    expected_form = normalize_form(passage.word or form)
    has_common_entry = set(find_entries(form)).intersection(find_entries(expected_form))
    if not form or (form != expected_form and not has_common_entry):
        raise ValueError(f"text[{start}:{end}] is {span_text!r:.40}, not the word")
    return start, end


def _find_unique_span(passage: Passage, lemma: str, senses: Sequence[SenseId]) -> tuple[int, int]:
    word = passage.word or lemma
    matches = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", passage.text, re.IGNORECASE)
    spans = [match.span() for match in matches] if passage.word else []
    spans = spans or [annotation[:2] for annotation in find_occurrences(passage.text, senses)]
    if not spans:
        raise ValueError(f"{word!r:.40} is not in the text")
    if len(spans) > 1:
        raise ValueError(f"{word!r:.40} is in the text {len(spans)} times: give start and end")
    return spans[0]


def _parse_row(row: Mapping[str, object], line_number: int) -> tuple[str, Annotation]:
    wordnet = load_wordnet()
    passage = parse_passage(row, line_number)
    fields = {normalize_column_name(name): value for name, value in row.items()}
    span = _parse_span(fields, passage)
    senses = _parse_senses(fields, passage.text[slice(*span)] if span else passage.word)
    entry = wordnet.get_entry(senses[0])
    lemma = wordnet.get_lemma(entry)
    start, end = span or _find_unique_span(passage, lemma, senses)
    keys = tuple(map(wordnet.get_sense_key, senses))
    return passage.text, Annotation(
        start, end, lemma, wordnet.get_pos(entry), str(passage.id), keys
    )


def _read_instances(reader: LineReader) -> Iterator[Passage]:
    seen_ids = set()
    for line_number, row, error_message in read_json_rows(reader):
        try:
            if error_message:
                raise ValueError(error_message)
            text, annotation = _parse_row(row, line_number)
        except ValueError as error:
            reader.report_error(line_number, str(error))
            continue
        if annotation.id in seen_ids:  # the field may identify the sentence, not the instance
            annotation = annotation._replace(id=f"{annotation.id}#{line_number}")
        seen_ids.add(annotation.id)
        yield Passage(text, line_number, annotations=(annotation,), line=line_number)


def read_tagged_rows(reader: LineReader) -> Iterator[Passage]:
    """Yield one passage per run of rows with equal text. Report invalid rows to `reader`."""
    for _, group in groupby(_read_instances(reader), attrgetter("text")):
        instances = list(group)
        annotations = [a for instance in instances for a in instance.annotations or ()]
        annotations.sort(key=attrgetter("start"))
        yield instances[0]._replace(annotations=tuple(annotations))
