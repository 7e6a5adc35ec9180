"""The domain types that every layer shares."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple, NewType

from lexcli.offsets import OffsetMap

EntryId = NewType("EntryId", int)  # a WordNet lemma with one part of speech
SenseId = NewType("SenseId", int)
SynsetId = NewType("SynsetId", int)
type InstanceId = Any  # the id of a passage or annotation: any JSON value, copied to its records


class Label(StrEnum):
    """The relation between two words. Models return their probabilities in this order."""

    ANTONYM = "antonym"
    SYNONYM = "synonym"
    NEITHER = "neither"


class Relation(StrEnum):
    """The values of the `relation` field, in the order of the relation network's outputs."""

    ANTONYM = "antonym"
    SYNONYM = "synonym"
    HYPERNYM = "hypernym"  # the second word is the more general
    HYPONYM = "hyponym"
    COHYPONYM = "cohyponym"
    OTHER = "other"


class PartOfSpeech(StrEnum):
    """WordNet's parts of speech, in the order in which entries are numbered."""

    NOUN = "noun"
    VERB = "verb"
    ADJECTIVE = "adj"
    ADVERB = "adv"


LABELS = tuple(Label)
RELATIONS = tuple(Relation)
PARTS_OF_SPEECH = tuple(PartOfSpeech)

# For each token, a context encoder outputs its context vector and then the tag logits: one for each
# of POS_LABELS, and one for the token's word continuing a multiword.
PROPER_NAME = "name"
FUNCTION_WORD = "other"
POS_LABELS: tuple[str, ...] = (*PARTS_OF_SPEECH, PROPER_NAME, FUNCTION_WORD)
TAG_LOGIT_COUNT = len(POS_LABELS) + 1

CASES = range(3)  # the ids of the encoder's letter case embedding
LOWER, CAPITAL, UPPER = CASES


class SoftLabel(NamedTuple):
    """One annotator's sense keys, and their probability in the training target."""

    sense_keys: tuple[str, ...]
    probability: float


class Annotation(NamedTuple):
    """A span of a passage, with the lemma, tag and gold sense keys that the input gives it."""

    start: int
    end: int
    lemma: str | None = None
    pos: str | None = None
    id: InstanceId = None
    sense_keys: tuple[str, ...] = ()
    soft_labels: tuple[SoftLabel, ...] = ()  # if given, the training target; they sum to 1


class ConlluBlock(NamedTuple):
    """The lines of a CoNLL-U sentence, kept so that they can be written again."""

    columns: Sequence[str]
    comments: Sequence[str]
    rows: Sequence[tuple[str, bool]]  # each line, and whether it is a word of `word_ids`
    word_ids: Sequence[str]  # one for each annotation of the passage


class Passage(NamedTuple):
    """A text and its targets: `annotations` if given, else `word`, else every content word."""

    text: str
    id: InstanceId = None
    word: str | None = None
    pos: str | None = None
    annotations: tuple[Annotation, ...] | None = None
    annotates_all_tokens: bool = False  # includes function words, which are not targets
    joins_tokens: bool = False  # a multiword expression may span several of those annotations
    wordnet_only: bool = False  # the shipped modern senses are not candidates
    error_message: str | None = None  # why the input row could not be parsed
    line: int = 0  # the line number in the input, for error messages
    offset_map: OffsetMap | None = None  # from offsets in `text` to lines and offsets in the file
    input_columns: Mapping[str, Any] | None = None  # the cells of its row, if they are requested
    conllu_block: ConlluBlock | None = None
    document: str | None = None  # consecutive passages that share it are one document's sentences
    ends_document: bool = False  # the next passage is not its context, whatever its `document`

    def continues_document(self, previous: Passage | None) -> bool:
        """Return whether this passage and the one before it are context for each other."""
        if previous is None or previous.ends_document:
            return False
        return self.document is not None and self.document == previous.document


class LabelledPair(NamedTuple):
    """Two words and their gold relation, which is the value of a `Label` or a `Relation`."""

    word1: str
    word2: str
    label: str
