"""Sense-tagged corpora by name or from a file, with every sense key validated against WordNet."""

import logging
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from lexcli.datasets.catalog import resolve_data_path
from lexcli.datasets.corpora import CORPUS_READERS
from lexcli.datasets.tagged_rows import has_sense_field, read_tagged_rows
from lexcli.errors import InputError
from lexcli.io.json_rows import is_json
from lexcli.io.key_files import find_gold_key_file, read_keys
from lexcli.io.line_reader import open_input
from lexcli.io.raganato import read_raganato
from lexcli.types import Annotation, Passage, SoftLabel
from lexcli.wordnet.database import convert_pos_tag, load_wordnet, parse_key_pos

_DEV_MODULUS = 32  # one document in this many belongs to a corpus's `:dev` split
_MAX_LISTED_COUNT = 10  # instances that a warning names

log = logging.getLogger("lexcli")


def read_tagged_corpus(source: str, encoding: str | None = None) -> list[Passage]:
    """Read a sense-tagged corpus. Keys that WordNet 3.0 lacks are dropped with a warning.

    Args:
        source: A key of `CORPUS_READERS`, optionally followed by `:train` or `:dev`; a JSON Lines
            file; or a Raganato XML file with its gold key file in the same directory.
        encoding: The encoding of a file; by default it is detected.

    Raises:
        InputError: The file is empty, or its instance ids are inconsistent.
        DataError: A named corpus is missing or corrupt.
    """
    if _is_named_corpus(source):
        return _validate_keys(_read_named_corpus(source), source)
    return _validate_keys(_read_file(resolve_data_path(source), encoding), source)


def _is_named_corpus(source: str) -> bool:
    name, _, split = source.partition(":")
    return name in CORPUS_READERS and split in ("", "train", "dev") and not Path(source).is_file()


def is_tagged_corpus(source: str, encoding: str | None = None) -> bool:
    """Return whether `source` is an input for `read_tagged_corpus` rather than labelled pairs."""
    if _is_named_corpus(source):
        return True
    path = resolve_data_path(source)
    if not path.is_file():
        return False
    with open_input(path, encoding) as reader:
        first_line = "".join(line for _, line in reader.peek_lines(1))
        is_xml = first_line.lstrip().startswith("<")
        return is_xml or (is_json(reader) and has_sense_field(first_line))


def _format_list(items: Sequence[str], max_count: int = _MAX_LISTED_COUNT) -> str:
    return ", ".join([*items[:max_count], "..."] if len(items) > max_count else items)


def _map_annotations(
    convert: Callable[[Annotation], Annotation], passages: Iterable[Passage]
) -> list[Passage]:
    return [p._replace(annotations=tuple(map(convert, p.annotations or ()))) for p in passages]


def _read_named_corpus(source: str) -> Iterator[Passage]:
    name, _, split = source.partition(":")
    for passage in CORPUS_READERS[name]():
        document_id = passage.id.partition(".")[0]
        is_dev = zlib.crc32(document_id.encode()) % _DEV_MODULUS == 0
        if not split or is_dev == (split == "dev"):
            annotations = tuple(
                annotation._replace(id=f"{passage.id}.t{index}")
                for index, annotation in enumerate(passage.annotations or ())
            )
            yield passage._replace(annotations=annotations)


def _read_file(path: Path, encoding: str | None) -> list[Passage]:
    with open_input(path, encoding) as reader:
        is_json_lines = is_json(reader)
        passages = list(read_tagged_rows(reader) if is_json_lines else read_raganato(reader))
    if not passages and not reader.error_count:
        raise InputError(f"{path} contains no sense-tagged sentences")
    if not is_json_lines:
        return _attach_gold_keys(passages, path, encoding)
    if reader.error_count:
        log.warning("%s: %d bad rows are skipped", path, reader.error_count)
    return passages


def _attach_gold_keys(passages: list[Passage], path: Path, encoding: str | None) -> list[Passage]:
    key_path = find_gold_key_file(path)
    gold_keys = read_keys(key_path, encoding)
    id_counts = Counter(a.id for passage in passages for a in passage.annotations or ())
    for instance_id, count in id_counts.items():
        if count > 1:
            raise InputError(
                f"{path}: two instances have the id {instance_id!r}: make the ids distinct"
            )
    if unknown_ids := gold_keys.keys() - id_counts:
        raise InputError(f"{key_path} has keys for {min(unknown_ids)!r}, which {path} lacks")
    if unlabelled_ids := [id_ for id_ in id_counts if not gold_keys.get(id_)]:
        log.warning(
            "%s: %d instances have no gold key and are skipped: %s",
            path,
            len(unlabelled_ids),
            _format_list(unlabelled_ids),
        )
    return _map_annotations(
        lambda annotation: annotation._replace(
            pos=convert_pos_tag(annotation.pos or ""), sense_keys=gold_keys.get(annotation.id, ())
        ),
        passages,
    )


def _normalize_keys(keys: Iterable[str]) -> tuple[str, ...]:
    """Return `keys` in WordNet's spelling, without those that it lacks."""
    wordnet = load_wordnet()
    senses = map(wordnet.find_sense, keys)
    return tuple(wordnet.get_sense_key(sense) for sense in senses if sense is not None)


def _normalize_soft_labels(labels: Iterable[SoftLabel]) -> tuple[SoftLabel, ...]:
    """Normalize the keys, drop the labels without a valid key, and rescale the rest to sum to 1."""
    valid_labels = [
        (normalized_keys, probability)
        for keys, probability in labels
        if (normalized_keys := _normalize_keys(keys))
    ]
    total = sum(probability for _, probability in valid_labels)
    return tuple(SoftLabel(keys, probability / total) for keys, probability in valid_labels)


def _validate_keys(passages: Iterable[Passage], source: str) -> list[Passage]:
    """Normalize all sense keys. An annotation without a valid key keeps its part of speech."""
    invalid_tags = []

    def validate_annotation(annotation: Annotation) -> Annotation:
        keys = _normalize_keys(annotation.sense_keys)
        if annotation.sense_keys and not keys:
            invalid_tags.append(f"{annotation.sense_keys[0]} at {annotation.id}")
        pos = annotation.pos or (parse_key_pos(keys[0]) if keys else None)
        soft_labels = annotation.soft_labels
        if soft_labels:
            soft_labels = _normalize_soft_labels(soft_labels) if keys else ()
        return annotation._replace(sense_keys=keys, pos=pos, soft_labels=soft_labels)

    validated_passages = _map_annotations(validate_annotation, passages)
    if invalid_tags:
        log.warning(
            "%s: %d tags have no WordNet 3.0 key and are skipped: %s",
            source,
            len(invalid_tags),
            _format_list(invalid_tags, 1 if _is_named_corpus(source) else _MAX_LISTED_COUNT),
        )
    return validated_passages
