"""Training data that a language model generated for lexcli. No person has checked its labels.

The files in `data/synthetic` have these tab-separated columns:

    senses.tsv      a sense key; a sentence with the target word in square brackets
    hyponyms.tsv    a word; its hyponyms; 1 if these exclude each other (are cohyponyms), else 0
    prose.txt       an untagged sentence
    pairs.tsv       a word; its antonyms; its synonyms; words that are only related
    relations.tsv   a word; its antonyms; synonyms; hypernyms; cohyponyms; other related words
    relations-dev.tsv       the same, for evaluation: a random part of the rows of each topic
    thesaurus.tsv   a sense key; its synonyms; its antonyms. Best first; empty if there are none
    thesaurus-extra.tsv     the same for frequent words that WordNet lacks, with the word as the
                    key, and for the senses of frequent words that name a group of people
    thesaurus-modern.tsv    the same for the modern senses, with their ids as keys
    substitutions.tsv   a part of speech; a sentence with a word in square brackets; the candidates
                    that can replace the word there, best first; those that cannot; further words
                    that can
    judgements.tsv  a label; a part of speech; a word, in square brackets if it has a context; the
                    thesaurus candidates that are correct; those that are incorrect
    antonyms-dev.tsv    words in context with their antonyms, for evaluation; see `substitutes.py`

A correct candidate has the word's meaning, or the opposite one. It may still be unable to replace
the word without another change. The sentences of `substitutions.tsv` and `judgements.tsv` are from
`prose.txt`, the modern senses, and the parts of the catalog's `prose` that NOTICE credits.
"""

from collections.abc import Iterator

from lexcli.storage.model_directory import DATA_PATH
from lexcli.types import LABELS, RELATIONS, Annotation, LabelledPair, Passage, Relation
from lexcli.wordnet.database import create_sense_tag
from lexcli.wordnet.normalization import normalize_form

ANTONYMS_DEV_PATH = DATA_PATH / "synthetic" / "antonyms-dev.tsv"


def _read_rows(file_name: str) -> list[list[str]]:
    lines = (DATA_PATH / "synthetic" / file_name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def read_synthetic_senses() -> Iterator[Passage]:
    """Yield sentences for the senses of common words that are rare or absent in SemCor."""
    for line_number, (key, text) in enumerate(_read_rows("senses.tsv"), 1):
        annotation = Annotation(text.index("["), text.index("]") - 1, **create_sense_tag([key]))
        plain_text = text.replace("[", "").replace("]", "")
        yield Passage(plain_text, str(line_number), annotations=(annotation,))


def read_hyponym_lists() -> Iterator[tuple[str, list[str], bool]]:
    """Yield a hypernym, some everyday hyponyms of it, and whether those exclude each other."""
    for hypernym, hyponyms, are_exclusive in _read_rows("hyponyms.tsv"):
        yield hypernym, hyponyms.split(","), are_exclusive == "1"


def read_synthetic_prose() -> Iterator[Passage]:
    """Yield untagged modern sentences from many domains, for distillation."""
    for line_number, (text,) in enumerate(_read_rows("prose.txt"), 1):
        yield Passage(text, str(line_number))


def read_synthetic_pairs() -> Iterator[LabelledPair]:
    """Yield each headword paired with each word that is listed for it."""
    for headword, *columns in _read_rows("pairs.tsv"):
        for label, column in zip(LABELS, columns, strict=True):
            yield from (LabelledPair(headword, word, label.value) for word in column.split())


def _split_words(cell: str) -> list[str]:
    return cell.split(",") if cell else []


def read_synthetic_relations(*, is_dev: bool = False) -> Iterator[LabelledPair]:
    """Yield pairs with a `Relation`: clippings, abbreviations, phrases, modern and common words."""
    relations = [relation for relation in RELATIONS if relation != Relation.HYPONYM]
    for headword, *columns in _read_rows("relations-dev.tsv" if is_dev else "relations.tsv"):
        for relation, column in zip(relations, columns, strict=True):
            for word in _split_words(column):
                yield LabelledPair(normalize_form(headword), normalize_form(word), relation.value)


def read_sense_pairs() -> Iterator[tuple[LabelledPair, int]]:
    """Yield each lemma of `thesaurus.tsv` with each listed word, and that word's rank from 1."""
    for key, synonyms, antonyms in _read_rows("thesaurus.tsv"):
        for label, column in (("antonym", antonyms), ("synonym", synonyms)):
            for rank, word in enumerate(_split_words(column), 1):
                yield LabelledPair(key.partition("%")[0], normalize_form(word), label), rank


def read_sense_lists() -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield a sense key or a word that WordNet lacks, its antonyms and its synonyms."""
    for key, synonyms, antonyms in _read_rows("thesaurus.tsv") + _read_rows("thesaurus-extra.tsv"):
        yield key, _split_words(antonyms), _split_words(synonyms)


def read_modern_lists() -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield the id of each modern sense, its antonyms and its synonyms."""
    for sense_id, synonyms, antonyms in _read_rows("thesaurus-modern.tsv"):
        yield sense_id, _split_words(antonyms), _split_words(synonyms)


def read_substitutions() -> Iterator[tuple[str, str, list[str], list[str], list[str]]]:
    """Yield the columns of each row of `substitutions.tsv`."""
    for pos, text, *cells in _read_rows("substitutions.tsv"):
        fitting, unfitting, further = map(_split_words, cells)
        yield pos, text, fitting, unfitting, further


def read_judgements() -> Iterator[tuple[str, str, str, dict[str, bool]]]:
    """Yield a label, a part of speech, a text, and whether each judged candidate is correct."""
    for label, pos, text, correct, incorrect in _read_rows("judgements.tsv"):
        judgements = dict.fromkeys(_split_words(correct), True)
        yield label, pos, text, judgements | dict.fromkeys(_split_words(incorrect), False)
