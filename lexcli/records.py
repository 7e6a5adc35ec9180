"""The records that commands print and the Python API returns.

A record is a plain dict. Every field is always present, and is None where it does not apply.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NotRequired, TypedDict

DECIMAL_PLACES = 4  # of every probability and score
RecordColumns = dict[str, Sequence[Any]]  # a batch of records in column-major form


class PairRecord(TypedDict):
    """The predicted relation between two words.

    Attributes:
        word1: The first word, as given.
        word2: The second word, as given.
        label: `antonym`, `synonym`, `neither` or `unknown`.
        p_antonym: The probability of `antonym`. It is 1 or 0 for a pair that WordNet lists.
        p_synonym: The probability of `synonym`.
        p_neither: The probability of `neither`; None for a two-class model.
        source: `lexicon` if WordNet lists the pair, or `model`.
        reason: Why the label is `unknown`, or the WordNet senses that determined the label.
        relation: Optional. `antonym`, `synonym`, `hypernym` (`word2` is the more general),
            `hyponym`, `cohyponym`, `other` or `unknown`.
        p_relation: Optional. The probability of `relation`.
    """

    word1: str | None
    word2: str | None
    label: str
    p_antonym: float | None
    p_synonym: float | None
    p_neither: float | None
    source: str | None
    reason: str | None
    relation: NotRequired[str]
    p_relation: NotRequired[float | None]


RELATION_FIELDS = ("relation", "p_relation")


class SenseRecord(TypedDict):
    """One predicted sense of one target word.

    A sense outside WordNet 3.0 has no `sense_key`, `synset`, `supersense`, `offset` or `ili`. The
    fields from `sense_id` on are present only if `fields` names them.

    Attributes:
        id: The input's id, with its JSON type; otherwise its line or item number, from 1.
        word: The target as written in the text.
        start: The character offset of the target, so that `text[start:end] == word`.
        end: The character offset after the target.
        lemma: The WordNet lemma, with underscores in a multiword expression.
        pos: The part of speech: `noun`, `verb`, `adj` or `adv`.
        sense_key: The sense key, such as `bank%1:17:01::`.
        synset: The synset's name in NLTK's notation, such as `bank.n.01`.
        gloss: The synset's definition.
        p: The calibrated joint probability of the part of speech and the sense.
        reason: Why there is no `sense_key`.
        sense_id: The sense key, or the id that the sense has in its inventory.
        supersense: The synset's lexicographer file, such as `noun.animal`.
        p_supersense: The total probability of the target's senses that have this supersense.
        offset: The synset's offset and type, such as `02084071-n`.
        ili: The synset's interlingual index, such as `i46360`.
        sentence: The sentence that contains the target.
    """

    id: Any
    word: str | None
    start: int | None
    end: int | None
    lemma: str | None
    pos: str | None
    sense_key: str | None
    synset: str | None
    gloss: str | None
    p: float | None
    reason: str | None
    sense_id: NotRequired[str | None]
    supersense: NotRequired[str | None]
    p_supersense: NotRequired[float | None]
    offset: NotRequired[str | None]
    ili: NotRequired[str | None]
    sentence: NotRequired[str | None]


class SenseEntryRecord(TypedDict):
    """One sense of a word, as a dictionary lists it.

    The fields from `sense_id` on are present only if `fields` names them.

    Attributes:
        lemma: The lemma, with underscores in a multiword expression.
        pos: The part of speech: `noun`, `verb`, `adj` or `adv`.
        sense_key: The sense key; None for a sense outside WordNet 3.0.
        synset: The synset's name in NLTK's notation.
        gloss: The definition.
        examples: The example sentences.
        supersense: The synset's lexicographer file, such as `noun.animal`.
        count: How often the sense is tagged in the corpora that set WordNet's sense order.
        sense_id: The sense key, or the id that the sense has in its inventory.
        offset: The synset's offset and type, such as `02084071-n`.
        ili: The synset's interlingual index, such as `i46360`.
    """

    lemma: str
    pos: str
    sense_key: str | None
    synset: str | None
    gloss: str
    examples: list[str]
    supersense: str | None
    count: int | None
    sense_id: NotRequired[str]
    offset: NotRequired[str | None]
    ili: NotRequired[str | None]


class CandidateRecord(TypedDict):
    """One antonym or synonym of a query word.

    Attributes:
        word: The query word, as given.
        candidate: The antonym or synonym: a lemma or a phrase, with spaces between its words.
        p: The calibrated probability that the candidate is correct.
        source: `lexicon` if WordNet lists the candidate, or `model`.
        synset: The synset of the sense of `word` to which the candidate applies; None for a
            modern sense.
        gloss: That sense's definition.
        reason: Why there is no candidate.
        replacement: Optional. The candidate, with the inflection and letter case of the word.
        sentence: Optional. The context, with `replacement` substituted for the word.
    """

    word: str | None
    candidate: str | None
    p: float | None
    source: str | None
    synset: str | None
    gloss: str | None
    reason: str | None
    replacement: NotRequired[str | None]
    sentence: NotRequired[str | None]


class ScoreRecord(TypedDict):
    """The scores of one system on one subset of a test set.

    Attributes:
        system: The name of the model, prediction file or baseline.
        subset: `all`, or the label, dataset, part of speech or other group that was scored.
        n: The number of items in the subset.
        precision: The fraction of the predictions that are correct.
        recall: The fraction of the gold items that were predicted correctly.
        f1: The harmonic mean of precision and recall.
        unanswered: The number of items without a prediction, which lower recall.
    """

    system: str
    subset: str
    n: int
    precision: float
    recall: float
    f1: float
    unanswered: int


def get_field_names(record_type: type) -> tuple[str, ...]:
    """Return the default fields of a record type, in output order."""
    optional_keys = getattr(record_type, "__optional_keys__", ())
    return tuple(name for name in record_type.__annotations__ if name not in optional_keys)


def iterate_records(columns: RecordColumns) -> Iterator[Any]:
    """Convert a column-major batch to records, without a Python-level call per row."""
    rows = zip(*columns.values(), strict=True)
    return map(dict, map(zip, repeat(tuple(columns)), rows))
