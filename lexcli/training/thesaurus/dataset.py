"""The ranker's training examples, from CoInCo and the model-labelled substitutions and lists.

Most words that users look up have lists, but most of WordNet's senses have none. Some examples
therefore hide the query word's lists, so that the ranker also learns to do without them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

import numpy as np

from lexcli.datasets.substitutes import (
    SubstitutionItem,
    parse_bracketed_item,
    read_substitution_items,
)
from lexcli.datasets.synthetic import read_substitutions
from lexcli.evaluation.substitutes import create_item_query
from lexcli.progress import track_progress
from lexcli.senses.model import SenseModel
from lexcli.storage.arrays import Array
from lexcli.thesaurus.evidence import QuerySenses
from lexcli.thesaurus.features import FeatureExtractor
from lexcli.thesaurus.index import OCCURRENCE_SOURCES, SYNONYM, ListSource, ThesaurusIndex
from lexcli.thesaurus.occurrences import (
    create_query_senses,
    estimate_sense_counts,
    find_occurrences,
)
from lexcli.training.thesaurus.index import (
    ListPair,
    get_sense_lemma,
    list_modern_senses,
    weigh_by_rank,
)
from lexcli.wordnet.database import WordNet
from lexcli.wordnet.normalization import normalize_form

# Without a context, a candidate is correct if it fits any of this many occurrences of the word.
_OCCURRENCE_COUNT = 8
_MIN_LISTED_PROBABILITY = 0.7  # of the senses that have lists, for those to give labels
_HIDDEN_FRACTION = 0.3  # of the examples hide lists
_SENSELESS_FRACTION = 0.02  # of the examples without context also hide the word's senses
_VECTORLESS_FRACTION = 0.05  # of those with context hide its vector, as another sense model does


@dataclass(frozen=True, kw_only=True)
class AnnotatedQuery:
    """A word in context, with its substitutes.

    Attributes:
        distribution: The word and its senses.
        source: COINCO or FITTING.
        weights: The weight of each substitute, up to 1.
        judgements: Whether each judged candidate fits. CoInCo has none.
    """

    distribution: QuerySenses
    source: ListSource
    weights: Mapping[str, float]
    judgements: Mapping[str, bool]

    def create_list_pairs(self) -> list[ListPair]:
        """Return the substitutes, and any rejected candidates, as lists for the index."""
        sense = self.distribution.senses[0]
        word = get_sense_lemma(sense)
        lists = {self.source: self.weights}
        if rejected := {other: 1.0 for other, fits in self.judgements.items() if not fits}:
            lists[ListSource.UNFITTING] = rejected
        return [
            ListPair(word=word, source=source, sense=sense, antonyms={}, synonyms=weights)
            for source, weights in lists.items()
        ]


@dataclass(frozen=True, kw_only=True)
class TrainingExample:
    """One shortlist with its targets.

    Attributes:
        features: The ranker's input.
        labels: The probability that each candidate is correct, or -1 where it is unknown.
        preferences: How strongly each candidate should lead.
        source: Where `preferences` come from. With FITTING, `labels` are judgements too.
    """

    features: Array
    labels: Array
    preferences: Array
    source: ListSource


def predict_distributions(
    sense_model: SenseModel, items: Sequence[SubstitutionItem]
) -> list[QuerySenses]:
    """Return the sense model's distribution for each item."""
    occurrences = find_occurrences(
        sense_model, [*map(create_item_query, items)], list_modern_senses()
    )
    return [
        create_query_senses(
            normalize_form(item.word), item.pos, occurrence.sense_probabilities, occurrence.context
        )
        for item, occurrence in zip(items, occurrences, strict=True)
    ]


def _is_dev_sentence(sentence: str, dev_items: Sequence[tuple[str, int]]) -> bool:
    """Return whether `sentence` covers the target offset in one of the whitespace-free contexts."""
    sentence = "".join(sentence.split())
    return any(
        sentence in context[max(0, offset + 1 - len(sentence)) : offset + len(sentence)]
        for context, offset in dev_items
    )


def _read_coinco_queries(sense_model: SenseModel) -> Iterator[AnnotatedQuery]:
    """Yield the CoInCo occurrences, except in the sentences of SWORDS dev."""
    dev_items = [
        ("".join(item.context.split()), len("".join(item.context[: item.start].split())))
        for item in read_substitution_items("swords-dev")
    ]
    items = read_substitution_items("coinco")
    sentences = {item.context for item in items}
    dev_sentences = {sentence for sentence in sentences if _is_dev_sentence(sentence, dev_items)}
    items = [item for item in items if item.context not in dev_sentences]
    for item, distribution in zip(items, predict_distributions(sense_model, items), strict=True):
        max_count = max(item.substitutes.values())
        weights = {normalize_form(word): n / max_count for word, n in item.substitutes.items()}
        yield AnnotatedQuery(
            distribution=distribution, source=ListSource.COINCO, weights=weights, judgements={}
        )


def _read_judged_queries(sense_model: SenseModel) -> Iterator[AnnotatedQuery]:
    rows = list(read_substitutions())
    items = [parse_bracketed_item(pos, text, {}) for pos, text, *_ in rows]
    distributions = predict_distributions(sense_model, items)
    for (_, _, fitting, unfitting, further), distribution in zip(rows, distributions, strict=True):
        judgements = {normalize_form(word): word in fitting for word in fitting + unfitting}
        yield AnnotatedQuery(
            distribution=distribution,
            source=ListSource.FITTING,
            weights=weigh_by_rank(fitting + further),
            judgements=judgements,
        )


def read_annotated_queries(sense_model: SenseModel) -> list[AnnotatedQuery]:
    """Return the occurrences of CoInCo and `substitutions.tsv` that have senses."""
    queries = chain(_read_coinco_queries(sense_model), _read_judged_queries(sense_model))
    return [query for query in queries if query.distribution.senses]


def _compute_list_targets(
    index: ThesaurusIndex, query: QuerySenses, relation: int, word_ids: Array
) -> tuple[Array, Array]:
    """Return the labels and the preferences that the lists of the query's senses imply."""
    memberships: dict[int, float] = defaultdict(float)
    preferences: dict[int, float] = defaultdict(float)
    listed_probability = 0.0
    list_ids = [index.find_sense_list(sense, relation) for sense in query.senses]
    if not query.senses:
        list_ids = [index.find_senseless_list(index.find_word_id(query.form), relation)]
    for list_id, probability in zip(list_ids, query.probabilities or [1.0], strict=True):
        if list_id is not None:
            listed_probability += probability
            for rank, word_id in enumerate(index.get_items(list_id).tolist(), 1):
                memberships[word_id] += probability
                preferences[word_id] += probability / rank
    preference_array = np.array([preferences[word_id] for word_id in word_ids.tolist()])
    if listed_probability < _MIN_LISTED_PROBABILITY:
        return np.full(len(word_ids), -1), 0 * preference_array
    labels = np.array([memberships[word_id] for word_id in word_ids.tolist()]) / listed_probability
    if not query.context:
        labels = 1 - (1 - labels) ** _OCCURRENCE_COUNT
    return labels.clip(0, 1), preference_array


def _sample_hidden_lists(index: ThesaurusIndex, query: QuerySenses, random: Random) -> list[int]:
    """Return no list, or those of the likeliest sense, or the sense lists of the whole word."""
    if not query.senses or random.random() >= _HIDDEN_FRACTION:
        return []
    list_ids = index.find_word_lists(
        WordNet.get_lemma_id(index.sense_entries.item(query.senses[0]))
    )
    hidden_sources = [ListSource.SENSE_LISTS, *OCCURRENCE_SOURCES]
    if query.context and random.random() < 0.5:
        list_ids = list_ids[index.list_senses[list_ids] == query.senses[0]]
    elif random.random() < 0.5:  # a rare word has no list from any source but the dictionaries
        hidden_sources.append(ListSource.WORD_LISTS)
    return [*list_ids[np.isin(index.list_sources[list_ids], hidden_sources)].tolist()]


def _list_context_free_queries(index: ThesaurusIndex, random: Random) -> list[QuerySenses]:
    """Return a query for each word that has a sense list; a third of them give a part of speech."""
    is_sense_list = index.list_sources == ListSource.SENSE_LISTS
    senses = index.list_senses[is_sense_list & (index.list_senses >= 0)].tolist()
    senseless_word_ids = index.list_words[is_sense_list & (index.list_senses < 0)].tolist()
    queries = [
        create_query_senses(index.get_word(word_id), None, {}) for word_id in senseless_word_ids
    ]
    for lemma, pos in dict.fromkeys(
        (index.get_sense_lemma(sense), index.get_sense_pos(sense)) for sense in senses
    ):
        query_pos = pos if random.random() < 1 / 3 else None
        counts = estimate_sense_counts(index, lemma, query_pos)
        queries.append(create_query_senses(lemma, query_pos, counts))
    return queries


def _hide_inputs(query: QuerySenses, random: Random, *, hides_lists: bool) -> QuerySenses:
    """Return `query`, at times without its context's vector or without its senses."""
    if query.context:
        hides_vector = random.random() < _VECTORLESS_FRACTION
        return (
            replace(query, context=replace(query.context, vector=None)) if hides_vector else query
        )
    if hides_lists and random.random() < _SENSELESS_FRACTION / _HIDDEN_FRACTION:
        return replace(query, senses=[], probabilities=[])
    return query


def generate_examples(
    extractor: FeatureExtractor,
    annotated_queries: Sequence[tuple[AnnotatedQuery, Sequence[int]]],
    relation: int,
    seed: int,
) -> Iterator[TrainingExample]:
    """Yield the examples of one relation.

    Args:
        extractor: Has the index that holds the lists.
        annotated_queries: The occurrences, each with the ids of its own lists in the index.
        relation: ANTONYM or SYNONYM.
        seed: Selects the hidden lists.
    """
    index = extractor.index
    random = Random(seed)
    rows: list[tuple[QuerySenses, AnnotatedQuery | None, Sequence[int]]] = [
        *((annotated.distribution, annotated, ids) for annotated, ids in annotated_queries),
        *((query, None, ()) for query in _list_context_free_queries(index, random)),
    ]
    for query, annotated, own_list_ids in track_progress(rows, "Extracting features", len(rows)):
        hidden_list_ids = _sample_hidden_lists(index, query, random)
        shortlist = extractor.extract(
            _hide_inputs(query, random, hides_lists=bool(hidden_list_ids)),
            relation,
            hidden_list_ids=list({*hidden_list_ids, *own_list_ids}),
        )
        labels, preferences = _compute_list_targets(index, query, relation, shortlist.word_ids)
        source = ListSource.SENSE_LISTS
        if annotated and relation == SYNONYM:
            source = annotated.source
            words = [*map(index.get_word, shortlist.word_ids.tolist())]
            preferences = np.array([annotated.weights.get(word, 0) for word in words])
            if source == ListSource.FITTING:
                labels = np.array([annotated.judgements.get(word, -1) for word in words])
        if (labels >= 0).any() or preferences.any():
            yield TrainingExample(
                features=shortlist.features, labels=labels, preferences=preferences, source=source
            )
