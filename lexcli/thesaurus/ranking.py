"""From a word's sense probabilities to its ranked and filtered candidates."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexcli.pairs.wordnet_lookup import look_up_pair
from lexcli.records import DECIMAL_PLACES
from lexcli.runtime.session import OnnxSession
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH, ModelDirectory
from lexcli.thesaurus.evidence import PSEUDO_WORDS, QuerySenses
from lexcli.thesaurus.features import FeatureExtractor
from lexcli.thesaurus.index import ANTONYM, remove_separators
from lexcli.thesaurus.links import find_links, list_senses
from lexcli.thesaurus.offensive import CandidateFilter, is_offensive
from lexcli.types import LABELS, SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_lemmas

RANKER_FILES = ("antonyms.onnx", "synonyms.onnx")  # by relation
THESAURUS_FAMILY = "thesaurus"
THESAURUS_PATH = SHIPPED_MODELS_PATH / THESAURUS_FAMILY


class Candidate(NamedTuple):
    """A lemma, its probability, where it comes from, and the query sense that it goes with."""

    lemma: str
    p: float
    source: str
    sense: SenseId | None


def _list_spellings(form: str) -> set[str]:
    return set(map(remove_separators, find_lemmas(form)))


class CandidateRanker:
    """Scores shortlists with the ranker networks.

    Args:
        pair_model_name: As in `FeatureExtractor`.
    """

    def __init__(self, pair_model_name: str | Path) -> None:
        get_path = ModelDirectory(THESAURUS_PATH).get_verified_path
        self.extractor = FeatureExtractor(get_path, pair_model_name)
        self.index = self.extractor.index
        self._load_network = cache(lambda relation: OnnxSession(get_path(RANKER_FILES[relation])))

    def _score_candidates(
        self, query: QuerySenses, relation: int, *, lexicon: bool
    ) -> Iterator[tuple[int, float, SenseId]]:
        """Yield the word id, probability and query sense of each candidate, best first."""
        shortlist = self.extractor.extract(query, relation, lexicon=lexicon)
        if len(shortlist.word_ids):
            network = self._load_network(relation)
            logits = network(features=shortlist.features[None])[0, len(PSEUDO_WORDS) :]
            order = np.argsort(-logits, kind="stable")
            probabilities = (1 + np.tanh(logits.astype(np.float64) / 2)) / 2
            columns = (shortlist.word_ids, probabilities.round(DECIMAL_PLACES), shortlist.senses)
            yield from zip(*(column[order].tolist() for column in columns), strict=True)

    def _create_filter(self, query: QuerySenses, relation: int) -> CandidateFilter:
        pos = self.index.get_sense_pos(query.senses[0]) if query.context else query.pos
        senses = list_senses(query.form, pos) or [*filter(self.index.is_in_wordnet, query.senses)]
        forms = [query.form]
        if not query.senses:
            forms.append(self.extractor.match_spelling(query.form) or query.form)
        return CandidateFilter(forms, senses, antonyms=relation == ANTONYM)

    def _is_listed(self, query: QuerySenses, word_id: int, sense: SenseId, relation: int) -> bool:
        """Return whether the model-labelled list of `sense`, or of the word, has `word_id`."""
        if query.senses:
            list_id = self.index.find_sense_list(sense, relation)
        else:
            list_id = self.index.find_senseless_list(self.index.find_word_id(query.form), relation)
        return list_id is not None and word_id in self.index.get_items(list_id).tolist()

    def rank(
        self,
        query: QuerySenses,
        relation: int,
        min_p: float,
        *,
        lexicon: bool,
        offensive: bool,
    ) -> Iterator[Candidate]:
        """Yield the candidates with a probability of at least `min_p`, best first.

        Omit forms of the word itself or of an earlier candidate, words that WordNet has in
        the other relation and, unless `offensive` is set, offensive words.
        """
        excluded_spellings = _list_spellings(query.form)
        get_filter = cache(lambda: self._create_filter(query, relation))
        for word_id, probability, sense in self._score_candidates(query, relation, lexicon=lexicon):
            if probability < min_p:
                return
            lemma = self.index.get_word(word_id)
            spellings = _list_spellings(lemma)
            if not spellings.isdisjoint(excluded_spellings):
                continue
            if (answer := look_up_pair(query.form, lemma)) and answer[0] != LABELS[relation]:
                continue
            linked_senses = []
            wordnet_sense = sense if self.index.is_in_wordnet(sense) else None
            if lexicon and wordnet_sense is not None:
                links = find_links(sense)
                direct_senses = links.antonyms if relation == ANTONYM else links.synonyms
                linked_senses = [
                    other
                    for other in direct_senses
                    if load_wordnet().get_sense_lemma(other) == lemma
                ]
            if offensive:
                is_allowed = True
            elif linked_senses:
                is_allowed = not any(map(is_offensive, linked_senses))
            else:
                is_listed = self._is_listed(query, word_id, sense, relation)
                is_allowed = get_filter().is_allowed(lemma, wordnet_sense, is_listed=is_listed)
            if is_allowed:
                excluded_spellings |= spellings
                source = "lexicon" if linked_senses else "model"
                yield Candidate(lemma, probability, source, sense if sense >= 0 else None)
