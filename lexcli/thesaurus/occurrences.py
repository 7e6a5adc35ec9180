"""The span of a query word in its context, and the probabilities of its senses."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lexcli.thesaurus.bigrams import find_neighbors
from lexcli.thesaurus.evidence import QuerySenses, WordContext
from lexcli.thesaurus.index import SYNONYM, ThesaurusIndex
from lexcli.thesaurus.links import get_smoothed_count, list_senses
from lexcli.types import SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.normalization import normalize_hyphens

if TYPE_CHECKING:
    from lexcli.senses.model import SenseModel

type Span = tuple[int, int]

_MAX_SENSE_COUNT = 20
_MIN_SENSE_PROBABILITY = 0.02  # a less probable sense costs time, and no candidate of it is listed
_INFLECTED_FORM_FRACTION = 0.25  # of a lemma's occurrences, for one of its forms: a verb has four
_MIN_LISTED_SENSE_COUNT = 2  # a sense with a list is frequent, even if SemCor lacks it


@dataclass(frozen=True, kw_only=True)
class WordQuery:
    """A word to look up.

    Attributes:
        word: A word or phrase.
        context: A text that contains it.
        pos: Its part of speech.
        span: Its offsets in `context`; by default, those of its first occurrence.
    """

    word: str
    context: str | None = None
    pos: str | None = None
    span: Span | None = None


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    """A word in its context.

    Attributes:
        span: Its offsets, or those of the verb of a separated phrasal verb; None if it is absent.
        particle_span: The offsets of a separated particle.
        sense_probabilities: The probability of each likely sense.
        context: What the ranker reads of the context; None if the word has no sense.
        reason: Why it has no sense.
    """

    span: Span | None
    particle_span: Span | None
    sense_probabilities: Mapping[SenseId, float]
    context: WordContext | None
    reason: str | None


def _find_particle(context: str, record: Mapping[str, Any]) -> Span | None:
    """Return the span of the particle, if `record` is the verb of a separated phrasal verb."""
    particle = (record["lemma"] or "").partition("_")[2]
    word = record["word"] or ""
    if record["pos"] != "verb" or not particle or not word.isalpha():
        return None
    pattern = re.compile(rf"(?<![\w-]){re.escape(particle)}(?![\w-])", re.IGNORECASE)
    match = pattern.search(context, record["end"] or 0)
    return match.span() if match else None


def _create_occurrence(
    text: str, records: Sequence[Mapping[str, Any]], modern_senses: Mapping[str, SenseId]
) -> Occurrence:
    """Return the first occurrence that has senses, or else the first occurrence."""
    first = next((record for record in records if record.get("sense_id")), records[0])
    probabilities = {}
    for record in records:
        probability = record["p"] or 0
        if record["start"] == first["start"] and probability >= _MIN_SENSE_PROBABILITY:
            sense_id = record.get("sense_id") or ""
            sense = modern_senses.get(sense_id) or load_wordnet().find_sense(sense_id)
            if sense is not None:
                probabilities[sense] = probability
    start = first["start"]
    end = first["end"]
    span = None if start is None or end is None else (start, end)
    context = None
    if span and probabilities:
        neighbors = find_neighbors(text, *span)
        context = WordContext(neighbors=neighbors, vector=first["vector"])
    return Occurrence(
        span=span,
        particle_span=_find_particle(text, first),
        sense_probabilities=probabilities,
        context=context,
        reason=first["reason"],
    )


def find_occurrences(
    model: SenseModel, queries: Sequence[WordQuery], modern_senses: Mapping[str, SenseId]
) -> list[Occurrence]:
    """Return the occurrence of each query's word in its context, encoding contexts in batches.

    `modern_senses` maps the id of each modern sense to its number in the thesaurus index.
    """
    from lexcli.senses.model import predict_with_vectors

    items = []
    for query in queries:
        item: dict[str, object] = {"text": query.context, "pos": query.pos}
        if query.span:
            item["start"], item["end"] = query.span
        else:
            item["word"] = query.word
        items.append(item)
    predictions = predict_with_vectors(model, items, top=_MAX_SENSE_COUNT)
    return [
        _create_occurrence(query.context or "", records, modern_senses)
        for query, records in zip(queries, predictions, strict=True)
    ]


def estimate_sense_counts(
    index: ThesaurusIndex, form: str, pos: str | None
) -> dict[SenseId, float]:
    """Return how often each sense of a normalized word is expected to be written in that form."""
    counts = {}
    for sense in list_senses(form, pos) + index.find_modern_senses(form, pos):
        is_lemma = normalize_hyphens(index.get_sense_lemma(sense)) == normalize_hyphens(form)
        count = get_smoothed_count(sense) if index.is_in_wordnet(sense) else 0
        if index.find_sense_list(sense, SYNONYM) is not None:
            count = max(count, _MIN_LISTED_SENSE_COUNT)
        counts[sense] = count * (1 if is_lemma else _INFLECTED_FORM_FRACTION)
    return counts


def create_query_senses(
    form: str, pos: str | None, weights: Mapping[SenseId, float], context: WordContext | None = None
) -> QuerySenses:
    """Return the distribution that is proportional to `weights`, without improbable senses."""
    total = sum(weights.values())
    senses = [sense for sense in weights if weights[sense] >= _MIN_SENSE_PROBABILITY * total]
    senses.sort(key=lambda sense: -weights[sense])
    total = sum(weights[sense] for sense in senses)
    return QuerySenses(
        form=form,
        pos=pos,
        senses=senses,
        probabilities=[weights[sense] / total for sense in senses],
        context=context,
    )
