"""Data set statistics, as in Table 1 of each paper."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lexcli.datasets.catalog import load_catalog
from lexcli.datasets.corpora import CORPUS_READERS
from lexcli.datasets.labelled_pairs import PAIR_READERS, load_pairs
from lexcli.datasets.tagged import is_tagged_corpus, read_tagged_corpus
from lexcli.errors import UsageError
from lexcli.types import LABELS
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.normalization import normalize_form

_LABEL_FIELDS = tuple(map(str, LABELS))
FIELDS = ("data", "pairs", *_LABEL_FIELDS, "words", "sentences", "instances", "senses", "ambiguity")


def _count_pairs(source: str) -> dict[str, float]:
    pairs = load_pairs(source)
    label_counts = Counter(pair.label for pair in pairs)
    words = {normalize_form(word) for pair in pairs for word in pair[:2]}
    return {
        "pairs": len(pairs),
        **{label: label_counts[label] for label in _LABEL_FIELDS},
        "words": len(words),
    }


def _count_senses(source: str) -> dict[str, float]:
    """Count the tags. Ambiguity is the mean number of senses of an instance's lemma."""
    wordnet = load_wordnet()
    passages = read_tagged_corpus(source)
    gold_keys = [
        annotation.sense_keys
        for passage in passages
        for annotation in passage.annotations or ()
        if annotation.sense_keys
    ]
    senses = (wordnet.find_sense(keys[0]) for keys in gold_keys)
    entries = [wordnet.get_entry(sense) for sense in senses if sense is not None]
    candidate_count = sum(len(wordnet.get_senses(entry)) for entry in entries)
    return {
        "words": len(set(entries)),
        "sentences": len(passages),
        "instances": len(gold_keys),
        "senses": len({key for keys in gold_keys for key in keys}),
        "ambiguity": round(candidate_count / max(1, len(entries)), 2),
    }


def compute_statistics(name: str) -> Iterator[dict[str, object]]:
    """Yield a record for each file of the data set `name`, or one record if `name` is a file.

    Raises:
        UsageError: The data set contains neither pairs nor senses.
    """
    sources = [name]
    if not Path(name).is_file() and (entry := load_catalog().get(name)):
        if entry.kind not in ("pairs", "senses"):
            raise UsageError(f"{name} contains {entry.kind}: only pairs and senses have statistics")
        if name not in PAIR_READERS and name not in CORPUS_READERS:
            sources = [file.alias or file.path for file in entry.files if ".key." not in file.path]
    for source in sources:
        counts = _count_senses(source) if is_tagged_corpus(source) else _count_pairs(source)
        yield {**dict.fromkeys(FIELDS), "data": source, **counts}
