"""SemCor with the labels of two language models (Glite, LLM-Relabeled SemCor).

The release has Raganato's instance ids and no text. Its `detailed` rows give each instance's
original key, so each document is aligned with SemCor on the sequence of its lemmas.
"""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from lexcli.datasets.catalog import read_archive
from lexcli.types import Annotation, Passage, SoftLabel

# The probabilities of the original label, GPT-5.5's and Gemma 4's in the training target.
_LABEL_PROBABILITIES = (0.2, 0.5, 0.3)
_SHINGLE_LENGTH = 4  # consecutive lemmas that identify a document


class _Instance(NamedTuple):
    lemma: str
    gpt_keys: tuple[str, ...]
    gemma_keys: tuple[str, ...]


def _read_lines(members: Mapping[str, bytes], name_substring: str) -> Iterator[str]:
    for member_name, content in members.items():
        if name_substring in member_name:
            yield from gzip.decompress(content).decode().splitlines()


def _read_documents() -> list[list[_Instance]]:
    members = read_archive("semcor-relabelled")
    gemma_keys = {row[0]: tuple(row[1:]) for row in map(str.split, _read_lines(members, "gemma"))}
    documents = defaultdict(list)
    for row in map(json.loads, _read_lines(members, "detailed")):
        original_keys = tuple(row["gold_sense_keys"])
        documents[row["document_id"]].append(
            _Instance(
                lemma=original_keys[0].partition("%")[0],
                gpt_keys=(row["gpt55_label"],) if row["gpt55_label"] else original_keys,
                gemma_keys=gemma_keys.get(row["instance_id"]) or original_keys,
            )
        )
    return list(documents.values())


def _create_shingles(lemmas: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(lemmas[index : index + _SHINGLE_LENGTH]) for index in range(len(lemmas))]


def _relabel_annotation(annotation: Annotation, instance: _Instance | None) -> Annotation:
    if instance is None:
        return annotation
    labels = (annotation.sense_keys, instance.gpt_keys, instance.gemma_keys)
    soft_labels = tuple(map(SoftLabel, labels, _LABEL_PROBABILITIES, strict=True))
    return annotation._replace(sense_keys=instance.gpt_keys, soft_labels=soft_labels)


def relabel_semcor(semcor: Iterable[Passage]) -> Iterator[Passage]:
    """Yield SemCor's sentences with GPT-5.5's sense keys, and all three labels as soft labels.

    Args:
        semcor: The original sentences, in order. An annotation that does not align is unchanged.
    """
    documents = _read_documents()
    document_index_by_shingle = {
        shingle: document_index
        for document_index, instances in enumerate(documents)
        for shingle in _create_shingles([instance.lemma for instance in instances])
    }
    for _, group in groupby(semcor, lambda passage: passage.id.partition(".")[0]):
        passages = list(group)
        targets = [(p.id, a) for p in passages for a in p.annotations or () if a.sense_keys]
        lemmas = [annotation.sense_keys[0].partition("%")[0] for _, annotation in targets]
        votes = Counter(
            document_index_by_shingle[shingle]
            for shingle in _create_shingles(lemmas)
            if shingle in document_index_by_shingle
        )
        instances = documents[votes.most_common(1)[0][0]] if votes else []
        instance_lemmas = [instance.lemma for instance in instances]
        matcher = SequenceMatcher(None, lemmas, instance_lemmas, autojunk=False)
        instance_by_target = {
            targets[block.a + offset]: instances[block.b + offset]
            for block in matcher.get_matching_blocks()
            for offset in range(block.size)
        }
        for passage in passages:
            annotations = tuple(
                _relabel_annotation(annotation, instance_by_target.get((passage.id, annotation)))
                for annotation in passage.annotations or ()
            )
            yield passage._replace(annotations=annotations)
