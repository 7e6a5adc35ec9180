"""The thesaurus of the Python API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from lexcli.errors import UsageError
from lexcli.records import CandidateRecord, get_field_names
from lexcli.thesaurus.index import SYNONYM
from lexcli.thesaurus.inflection import generate_regular_lemmas
from lexcli.thesaurus.occurrences import (
    Occurrence,
    WordQuery,
    create_query_senses,
    estimate_sense_counts,
    find_occurrences,
)
from lexcli.thesaurus.offensive import (
    get_inoffensive_synset_name,
    list_excluded_senses,
    mask_offensive_words,
)
from lexcli.thesaurus.ranking import Candidate, CandidateRanker
from lexcli.thesaurus.rewriting import create_replacement, rewrite_sentence
from lexcli.types import LABELS, SenseId
from lexcli.validation import (
    check_boolean,
    check_model_name,
    check_positive_integer,
    check_probability,
    check_signature,
    check_string,
    parse_fields,
)
from lexcli.wordnet.database import load_wordnet, parse_pos
from lexcli.wordnet.morphology import suggest_spellings
from lexcli.wordnet.normalization import normalize_form

if TYPE_CHECKING:
    from lexcli.senses.model import SenseModel

_BATCH_SIZE = 512  # queries whose contexts are encoded together
_COMPARED_ROW_COUNT = 64  # of two sense tables, which differ in every row or in none
OPTIONAL_FIELDS = ("replacement", "sentence")
DEFAULT_FIELDS = get_field_names(CandidateRecord)
# Antonyms have no lower first threshold, since most words have none.
_DEFAULT_MIN_P = 0.75
_DEFAULT_FIRST_SYNONYM_MIN_P = 0.5
# A context divides the probability among senses. These thresholds give an out-of-ten of 0.42 on
# SemEval-2007 and a P@1 of 0.78 on SWORDS; 0.75 and 0.5 give 0.37 and 0.75.
_CONTEXT_SYNONYM_MIN_P = 0.65
_CONTEXT_FIRST_SYNONYM_MIN_P = 0.3


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The validated arguments of `Thesaurus.find` that many queries can share."""

    label: str
    top: int
    min_p: float | None = None
    lexicon: bool = True
    offensive: bool = False
    fields: Sequence[str] = DEFAULT_FIELDS

    def get_min_p(self, rank: int, *, has_context: bool) -> float:
        """Return the minimum probability of the candidate at `rank`, counted from 0."""
        if self.min_p is not None:
            return self.min_p
        if self.label != "synonym":
            return _DEFAULT_MIN_P
        if has_context:
            return _CONTEXT_SYNONYM_MIN_P if rank else _CONTEXT_FIRST_SYNONYM_MIN_P
        return _DEFAULT_MIN_P if rank else _DEFAULT_FIRST_SYNONYM_MIN_P


def create_query(word: str, context: str | None, pos: str | None) -> WordQuery:
    """Return a validated query.

    Raises:
        UsageError: An argument is invalid.
    """
    check_string("word", word)
    check_string("context", context, optional=True)
    pos = parse_pos(pos)
    if not normalize_form(word):
        raise UsageError("the word is empty")
    return WordQuery(word=word, context=context, pos=pos)


class Thesaurus:
    """A ranker of antonyms and synonyms. An instance may be shared by threads or sent to processes.

    Args:
        model: The pair model that scores the candidates of a word without model-labelled lists.
        sense_model: The sense model that reads a context.
    """

    @check_signature
    def __init__(self, model: str | Path = "default", sense_model: str | Path = "default") -> None:
        check_model_name("model", model)
        check_model_name("sense_model", sense_model)
        self._ranker = CandidateRanker(model)
        self._model_name = model
        self._sense_model_name = sense_model

    @classmethod
    @check_signature
    def load(cls, model: str | Path = "default", sense_model: str | Path = "default") -> Thesaurus:
        """Load a thesaurus.

        Args:
            model: A shipped pair model (`default` or `accurate`), or a model directory.
            sense_model: The same for the sense model, which is loaded for the first context.

        Returns:
            The thesaurus, with its index verified against the manifest's checksum.

        Raises:
            LexcliError: An argument is invalid, or a model is missing or damaged.
        """
        return cls(model, sense_model)

    def __reduce__(self) -> tuple[type[Thesaurus], tuple[str | Path, str | Path]]:
        return type(self), (self._model_name, self._sense_model_name)

    @cached_property
    def _sense_model(self) -> SenseModel:
        from lexcli.senses.model import SenseModel

        return SenseModel.load(self._sense_model_name)

    @cached_property
    def _has_comparable_vectors(self) -> bool:
        """Whether the sense model has the sense vectors on which the ranker was trained."""
        actual = self._sense_model.scorer.table.vectors[:_COMPARED_ROW_COUNT]
        expected = self._ranker.extractor.sense_table.vectors[:_COMPARED_ROW_COUNT]
        return np.array_equal(actual, expected)

    @check_signature
    def find(  # noqa: PLR0917
        self,
        label: str,
        word: str,
        context: str | None = None,
        pos: str | None = None,
        top: int = 10,
        min_p: float | None = None,
        lexicon: bool = True,  # noqa: FBT001, FBT002
        *,
        offensive: bool = False,
        fields: Sequence[str] | None = None,
    ) -> list[CandidateRecord]:
        """List the antonyms or synonyms of a word, by descending probability.

        Args:
            label: `antonym` or `synonym`.
            word: A word or phrase.
            context: A text that contains `word` and weights its senses.
            pos: The part of speech of `word`.
            top: The maximum number of candidates. A shorter list is a prefix of a longer one.
            min_p: The minimum probability of a candidate; by default 0.75, but 0.5 for the first
                synonym. Synonyms in a context need 0.65, and the first 0.3.
            lexicon: Whether WordNet's antonym links and synsets count as evidence.
            offensive: Whether slurs, obscenities and insults for groups of people are included.
            fields: The fields of each record, in order; also `replacement` and `sentence`.

        Returns:
            One record for each candidate or, if there is none, one record with a `reason`.

        Raises:
            LexcliError: An argument is invalid, or the sense model cannot be loaded.
        """
        check_string("label", label)
        if label not in ("antonym", "synonym"):
            raise UsageError(f"label must be 'antonym' or 'synonym', not {label!r:.60}")
        query = create_query(word, context, pos)
        check_positive_integer("top", top)
        if min_p is not None:
            check_probability("min_p", min_p)
        check_boolean("lexicon", lexicon)
        check_boolean("offensive", offensive)
        if fields is not None:
            fields = parse_fields(fields, CandidateRecord)
        options = SearchOptions(
            label=label,
            top=int(top),
            min_p=min_p,
            lexicon=bool(lexicon),
            offensive=bool(offensive),
            fields=fields or DEFAULT_FIELDS,
        )
        return next(self.answer_queries([query], options))

    def answer_queries(
        self, queries: Sequence[WordQuery], options: SearchOptions
    ) -> Iterator[list[CandidateRecord]]:
        """Yield the records of each validated query in order. Contexts are encoded in batches."""
        for batch in batched(queries, _BATCH_SIZE):
            context_queries = [query for query in batch if query.context is not None]
            occurrences = {}
            if context_queries:
                modern_senses = self._ranker.index.modern_senses_by_id
                predictions = find_occurrences(self._sense_model, context_queries, modern_senses)
                occurrences = dict(zip(context_queries, predictions, strict=True))
            for query in batch:
                yield [
                    cast("CandidateRecord", {name: values.get(name) for name in options.fields})
                    for values in self._answer_query(query, occurrences.get(query), options)
                ]

    def _find_listed_lemma(self, form: str) -> str | None:
        """Return the lemma of a form that WordNet lacks, if it has model-labelled lists."""
        index = self._ranker.index
        for lemma in (form, *generate_regular_lemmas(form)):
            if index.find_senseless_list(index.find_word_id(lemma), SYNONYM) is not None:
                return lemma
        return None

    def _answer_query(
        self, query: WordQuery, occurrence: Occurrence | None, options: SearchOptions
    ) -> list[dict[str, object]]:
        """Return the fields that are not null, for each record of a query."""
        form = normalize_form(query.word)
        selected_sense = None
        context = occurrence.context if occurrence else None
        if occurrence and context:
            if not self._has_comparable_vectors:
                context = replace(context, vector=None)
            weights = dict(occurrence.sense_probabilities)
            selected_sense = max(weights, key=weights.__getitem__)
        elif weights := estimate_sense_counts(self._ranker.index, form, query.pos):
            if occurrence:
                return [{"word": query.word, "reason": occurrence.reason}]
        elif listed_lemma := self._find_listed_lemma(form):
            form = listed_lemma
        else:
            spelling = self._ranker.extractor.match_spelling(form)
            if not spelling:
                reason = f"neither WordNet nor the model knows {query.word!r}"
                return [{"word": query.word, "reason": reason}]
            if spelling in suggest_spellings(form):  # the pair model corrects it as a typo
                form = spelling
                weights = estimate_sense_counts(self._ranker.index, form, query.pos)
        if not options.offensive:
            wordnet_senses = [*filter(self._ranker.index.is_in_wordnet, weights)]
            for sense in list_excluded_senses(wordnet_senses, selected_sense):
                del weights[sense]
        get_min_p = partial(options.get_min_p, has_context=context is not None)
        candidates = self._ranker.rank(
            create_query_senses(form, query.pos, weights, context),
            LABELS.index(options.label),
            get_min_p(0),
            lexicon=options.lexicon,
            offensive=options.offensive,
        )
        records: list[dict[str, object]] = []
        for candidate in candidates:
            if candidate.p < get_min_p(len(records)):
                break
            records.append(self._describe_candidate(query, occurrence, candidate, options))
            if len(records) == options.top:
                break
        reason = f"no {options.label} has a probability of {get_min_p(0)} or more"
        return records or [{"word": query.word, "reason": reason}]

    def _describe_candidate(
        self,
        query: WordQuery,
        occurrence: Occurrence | None,
        candidate: Candidate,
        options: SearchOptions,
    ) -> dict[str, object]:
        lemma = candidate.lemma.replace("_", " ")
        sense = candidate.sense
        values: dict[str, object] = {
            "word": query.word,
            "candidate": lemma,
            "p": candidate.p,
            "source": candidate.source,
        }
        if sense is not None and not self._ranker.index.is_in_wordnet(sense):
            values["gloss"] = self._ranker.index.get_modern_gloss(sense)
        elif sense is not None:
            wordnet = load_wordnet()
            synset = wordnet.get_synset(sense)
            gloss = wordnet.get_definition(synset)
            if options.offensive:
                values["synset"] = wordnet.get_synset_name(synset)
                values["gloss"] = gloss
            else:
                values["synset"] = get_inoffensive_synset_name(sense)
                values["gloss"] = mask_offensive_words(gloss)
        if not set(options.fields).isdisjoint(OPTIONAL_FIELDS):
            values |= self._substitute_candidate(query, occurrence, lemma, sense)
        return values

    def _substitute_candidate(
        self, query: WordQuery, occurrence: Occurrence | None, lemma: str, sense: SenseId | None
    ) -> dict[str, str | None]:
        """Return `replacement` and, if the word has a span in a context, `sentence`."""
        index = self._ranker.index
        if sense is not None and index.is_in_wordnet(sense):
            wordnet = load_wordnet()  # a name keeps the capitals that it has in the synset
            synset_words = wordnet.get_synset_words(wordnet.get_synset(sense))
            words = (word.replace("_", " ") for word in synset_words)
            lemma = next((word for word in words if word.lower() == lemma), lemma)
        if not query.context or not occurrence or not occurrence.span:
            return {"replacement": create_replacement(lemma, sense, query.word.strip(), index)}
        spans = filter(None, (occurrence.span, occurrence.particle_span))
        surface_form = " ".join(query.context[start:end] for start, end in spans)
        replacement = create_replacement(
            lemma,
            sense,
            surface_form,
            index,
            left_context=query.context[: occurrence.span[0]],
            right_context=query.context[occurrence.span[1] :],
        )
        sentence = rewrite_sentence(query.context, occurrence, replacement)
        return {"replacement": replacement, "sentence": sentence}
