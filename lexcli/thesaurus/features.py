"""The shortlist of candidates for a query, and the ranker's input for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.storage.arrays import Array
from lexcli.storage.model_directory import open_model
from lexcli.thesaurus.bigrams import BIGRAM_FEATURE_COUNT, BIGRAM_FILE, BigramTable
from lexcli.thesaurus.evidence import (
    ANY,
    CHANNEL_COUNT,
    PSEUDO_WORDS,
    Channel,
    QuerySenses,
    VoteCollector,
    Votes,
    concatenate_votes,
)
from lexcli.thesaurus.index import (
    FREQUENCY_SCALE,
    INDEX_FILE,
    OCCURRENCE_SOURCES,
    ListSource,
    ThesaurusIndex,
    expand_ranges,
)
from lexcli.types import PARTS_OF_SPEECH
from lexcli.wordnet.database import WordNet, load_wordnet

if TYPE_CHECKING:
    from lexcli.pairs.model import PairModel

SHORTLIST_SIZE = 48  # not counting WordNet's direct links, which are always scored
# Totals of votes: by weight, by strength, by sense similarity, and by the probability of the sense.
VOTE_FEATURE_COUNT = 4 * CHANNEL_COUNT
# Columns that calibration reads: the pair model's two log probabilities, and the query's values.
PAIR_COLUMNS = slice(VOTE_FEATURE_COUNT, VOTE_FEATURE_COUNT + 2)
POS_COLUMNS = slice(-10, -6)
MODERN_PROBABILITY_COLUMN = -5
HAS_LISTS_COLUMN = -4
HAS_CONTEXT_COLUMN = -3
TOP_PROBABILITY_COLUMN = -2
IS_ROW_COLUMN = -1
_COMPARED_SENSE_COUNT = 12  # a candidate's first senses, compared with those of the query word
# The pair model is consulted, and loaded, only if the senses that have lists are less probable.
_MIN_LISTED_PROBABILITY = 0.3
_SCANNED_WORD_COUNT = 4000  # frequent words that the pair model scans for a word without votes

# The weight of each channel in the shortlist. The ranker does not use them.
_SHORTLIST_WEIGHTS = np.ones(CHANNEL_COUNT)
_SHORTLIST_WEIGHTS[Channel.SENSE_LIST] = 20
_SHORTLIST_WEIGHTS[Channel.DISTANT_LINK] = 0.3
_SHORTLIST_WEIGHTS[[Channel.OPPOSITE_SENSE_LIST, Channel.OPPOSITE_WORD_LIST]] = 0
_SHORTLIST_WEIGHTS[Channel.WORD_LIST + ListSource.UNFITTING] = 0
_SHORTLIST_WEIGHTS[Channel.REVERSE_LIST + ListSource.UNFITTING] = 0


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    """The candidates for one query.

    Attributes:
        word_ids: The id of each candidate.
        senses: The query word's sense that each candidate goes with, or -1.
        features: A row for each of PSEUDO_WORDS, and then for each candidate.
    """

    word_ids: Array
    senses: Array
    features: Array


class FeatureExtractor:
    """Builds shortlists.

    Sense similarity always comes from the default sense model's table, on which the ranker was
    trained, whichever model reads the context.

    Args:
        get_path: Returns the path of a file of the thesaurus, by name.
        pair_model_name: The model that scores the candidates of a word without sense lists.
    """

    def __init__(
        self, get_path: Callable[[str], Path], pair_model_name: str | Path = "default"
    ) -> None:
        self._get_path = get_path
        self.index = ThesaurusIndex(get_path(INDEX_FILE))
        self._pair_directory = open_model("pairs", pair_model_name)
        self._collector = VoteCollector(self.index)
        self.sense_table = SenseTable(
            open_model("senses", "default").get_verified_path(SENSE_TABLE_FILE)
        )
        # Counts are floored, so that a list that training hides cannot be inferred from them.
        self._list_counts = np.maximum(self.index.count_mentions(ListSource.SENSE_LISTS), 2)
        self._occurrence_counts = np.array([*map(self.index.count_mentions, OCCURRENCE_SOURCES)])

    @cached_property
    def _bigrams(self) -> BigramTable:
        return BigramTable(self._get_path(BIGRAM_FILE))

    @cached_property
    def _pair_model(self) -> PairModel:
        from lexcli.pairs.model import PairModel

        return PairModel(self._pair_directory)

    @cached_property
    def _default_pair_model(self) -> PairModel:
        from lexcli.pairs.model import PairModel

        is_default = self._pair_directory.path == open_model("pairs", "default").path
        return self._pair_model if is_default else PairModel.load()

    @cached_property
    def _frequent_word_ids(self) -> Array:
        """Excludes phrases, whose mean vectors are close to that of any word."""
        word_ids = np.argsort(-self._list_counts, kind="stable")[:_SCANNED_WORD_COUNT]
        return word_ids[[self.index.get_word(word_id).isalpha() for word_id in word_ids.tolist()]]

    def match_spelling(self, form: str) -> str | None:
        """Return the spelling that the default pair model reads `form` as, if it can read it."""
        match = self._default_pair_model.scorer.match_word(form)
        return match.spelling if match else None

    def _get_unit_vectors(self, senses: Array) -> Array:
        """Return each sense's unit vector, or zeros if the table has none."""
        is_in_wordnet = (senses >= 0) & (senses < self.index.wordnet_sense_count)
        rows, has_row = self.sense_table.find_rows(senses * is_in_wordnet)
        vectors = self.sense_table.vectors.take(rows, 0).astype(np.float32)
        norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))
        vectors *= ((has_row & is_in_wordnet) / np.maximum(norms, 1))[..., None]
        return vectors

    def _gather_votes(self, query: QuerySenses, relation: int) -> tuple[Votes, Array]:
        """Return the votes weighted by probability, and the index of each vote's query sense."""
        groups = [self._collector.collect_sense_votes(sense, relation) for sense in query.senses]
        weights = list(query.probabilities)
        sense_indices = list(range(len(groups)))
        entries = [self.index.sense_entries.item(sense) for sense in query.senses]
        for entry in dict.fromkeys(entries):
            groups.append(
                self._collector.collect_word_votes(*divmod(entry, len(PARTS_OF_SPEECH)), relation)
            )
            pairs = zip(entries, query.probabilities, strict=True)
            weights.append(sum(probability for other, probability in pairs if other == entry))
            sense_indices.append(entries.index(entry))
        if not entries:
            word_id = self.index.find_word_id(query.form)
            word_id = self.index.word_count if word_id is None else word_id
            pos_index = PARTS_OF_SPEECH.index(query.pos) if query.pos else None
            groups.append(self._collector.collect_word_votes(word_id, pos_index, relation))
            weights.append(1.0)
            sense_indices.append(0)
        sizes = [len(group.word_ids) for group in groups]
        votes = concatenate_votes(groups)
        votes = votes._replace(weights=votes.weights * np.array(weights).repeat(sizes))
        return votes, np.array(sense_indices).repeat(sizes)

    def _scan_frequent_words(self, query: QuerySenses, relation: int) -> Array:
        """Return the ids of the frequent words that the pair model relates most to the word."""
        word_ids = self._frequent_word_ids
        if query.pos:
            entries = word_ids * len(PARTS_OF_SPEECH) + PARTS_OF_SPEECH.index(query.pos)
            word_ids = word_ids[self.index.entry_counts[entries] > 0]
        words = [self.index.get_word(word_id) for word_id in word_ids.tolist()]
        scores = self._default_pair_model.compute_probabilities([query.form] * len(words), words)[
            :, relation
        ]
        best_indices = np.argsort(-scores, kind="stable")[: SHORTLIST_SIZE // 2]
        return word_ids[best_indices[scores[best_indices] > 0]]

    def _select_candidates(self, query: QuerySenses, relation: int, votes: Votes) -> Array:
        """Return the sorted ids of the shortlist, which starts with PSEUDO_WORDS."""
        word_ids, rows = np.unique(votes.word_ids, return_inverse=True)
        values = votes.weights * votes.strengths * _SHORTLIST_WEIGHTS[votes.channels]
        scores = np.bincount(rows, values, len(word_ids)) * (word_ids >= 0)
        best_indices = np.argsort(-scores, kind="stable")[:SHORTLIST_SIZE]
        parts = [
            np.array(PSEUDO_WORDS),
            word_ids[best_indices[scores[best_indices] > 0]],
            votes.word_ids[votes.channels == Channel.DIRECT_LINK],
        ]
        if not query.senses and not len(votes.word_ids):
            parts.append(self._scan_frequent_words(query, relation))
        # A plain `np.unique` would import numpy.ma, which takes 20 ms.
        return np.array(sorted(set(np.concatenate(parts).tolist())))

    def extract(
        self,
        query: QuerySenses,
        relation: int,
        *,
        lexicon: bool = True,
        hidden_list_ids: Sequence[int] = (),
    ) -> Shortlist:
        """Return the shortlist of a query.

        Args:
            query: The word and its sense probabilities.
            relation: ANTONYM or SYNONYM.
            lexicon: Whether WordNet's direct links vote.
            hidden_list_ids: Lists that do not vote. Training hides those that give its labels.
        """
        votes, sense_indices = self._gather_votes(query, relation)
        if hidden_list_ids or not lexicon:
            is_visible = ~np.isin(votes.list_ids, hidden_list_ids)
            is_visible &= lexicon | (votes.channels != Channel.DIRECT_LINK)
            votes = Votes(*(column[is_visible] for column in votes))
            sense_indices = sense_indices[is_visible]
        is_list_vote = (votes.word_ids == ANY) & (votes.channels == Channel.SENSE_LIST)
        has_lists = bool(votes.weights[is_list_vote].sum() >= _MIN_LISTED_PROBABILITY)
        word_ids = self._select_candidates(query, relation, votes)
        rows = word_ids.searchsorted(votes.word_ids) % len(word_ids)
        selected_indices = np.flatnonzero(word_ids[rows] == votes.word_ids)
        votes = Votes(*(column[selected_indices] for column in votes))
        rows = rows[selected_indices]
        sense_indices = sense_indices[selected_indices]

        senses = np.array(query.senses) if query.senses else np.array([-1])
        probabilities = np.array(query.probabilities or [0], np.float32)
        directions = self._compute_directions(query, senses, probabilities)
        candidate_ids = word_ids[len(PSEUDO_WORDS) :]
        candidate_senses = senses[_attribute_senses(votes, rows, sense_indices, len(word_ids))]
        pos_indices = WordNet.get_pos_index(self.index.sense_entries[candidate_senses])
        entries = candidate_ids * len(PARTS_OF_SPEECH) + pos_indices
        lemma = self.index.get_sense_lemma(query.senses[0]) if query.senses else query.form
        words = [self.index.get_word(word_id) for word_id in candidate_ids.tolist()]
        columns = [
            *self._compare_spellings(lemma, words, has_lists=has_lists),
            *self._describe_words(entries, hidden_list_ids),
            *self._compare_senses(entries, directions),
            *self._describe_fit(query, lemma, words),
            *(pos_indices == np.arange(len(PARTS_OF_SPEECH))[:, None]) & bool(query.senses),
        ]
        query_values = [
            directions[0] @ directions[1],
            probabilities @ (senses >= self.index.wordnet_sense_count),
            has_lists,
            query.context is not None,
            probabilities[0],
            1,
        ]
        query_start = VOTE_FEATURE_COUNT + len(columns)
        features = np.zeros((len(word_ids), query_start + len(query_values)), np.float32)
        cells = rows * CHANNEL_COUNT + votes.channels
        strengths = votes.weights * votes.strengths
        matches = self._compare_list_senses(votes.list_ids, senses, probabilities, directions)
        features[:, :VOTE_FEATURE_COUNT] = np.hstack(
            [
                np.bincount(cells, values, len(word_ids) * CHANNEL_COUNT).reshape(len(word_ids), -1)
                for values in (votes.weights, strengths, *(strengths * matches))
            ]
        )
        features[len(PSEUDO_WORDS) :, VOTE_FEATURE_COUNT:query_start] = np.array(columns).T
        features[:, query_start:] = query_values
        return Shortlist(word_ids=candidate_ids, senses=candidate_senses, features=features)

    def _compute_directions(self, query: QuerySenses, senses: Array, probabilities: Array) -> Array:
        """Return the expected unit vector of the sense, and that of the context or else zeros."""
        directions = np.zeros((2, self.sense_table.vectors.shape[1]), np.float32)
        directions[0] = probabilities @ self._get_unit_vectors(senses)
        if query.context and query.context.vector is not None:
            directions[1] = query.context.vector / np.linalg.norm(query.context.vector)
        return directions

    def _describe_fit(self, query: QuerySenses, lemma: str, words: list[str]) -> Array:
        if query.context is None:
            return np.zeros((BIGRAM_FEATURE_COUNT, len(words)))
        return self._bigrams.describe_fit(lemma, words, query.context.neighbors)

    def _describe_words(self, entries: Array, hidden_list_ids: Sequence[int]) -> list[Array]:
        """Return the frequency features of the candidates."""
        word_ids = WordNet.get_lemma_id(entries)
        entry_counts = self.index.entry_counts[entries].astype(np.float32)
        counts_by_pos = self.index.entry_counts.reshape(-1, len(PARTS_OF_SPEECH))[word_ids]
        word_counts = counts_by_pos.sum(1, np.float32)
        occurrence_counts = self._occurrence_counts[:, word_ids]
        for list_id in hidden_list_ids:
            if (source := self.index.list_sources[list_id]) in OCCURRENCE_SOURCES:
                is_mentioned = (word_ids[:, None] == self.index.get_items(list_id)).any(1)
                occurrence_counts[OCCURRENCE_SOURCES.index(source)] -= is_mentioned
        return [
            self.index.frequencies[word_ids] / FREQUENCY_SCALE,
            np.log1p(entry_counts),
            entry_counts / np.maximum(word_counts, 1),
            word_counts > 0,
            np.log(self._list_counts[word_ids]),
            *np.log1p(occurrence_counts),
        ]

    def _compare_senses(self, entries: Array, directions: Array) -> list[Array]:
        """Return the similarities of each candidate's senses to both `directions`."""
        entry_starts = load_wordnet().entry_starts
        starts = entry_starts.take(entries, mode="clip")
        sense_counts = entry_starts.take(entries + 1, mode="clip") - starts
        senses, rows = expand_ranges(starts, sense_counts.clip(max=_COMPARED_SENSE_COUNT))
        columns = senses - starts[rows]
        cosines = np.zeros((2, len(entries), _COMPARED_SENSE_COUNT), np.float32)
        cosines[:, rows, columns] = (directions @ self._get_unit_vectors(senses).T).clip(0)
        fractions = np.zeros_like(cosines[0])
        fractions[rows, columns] = self.index.sense_fractions[senses]
        max_cosines = cosines.max(2)
        closest_fractions = fractions[np.arange(len(entries)), cosines.sum(0).argmax(1)]
        return [
            *max_cosines,
            *(cosines * fractions).sum(2),
            (max_cosines[1] - directions[0] @ directions[1]) * (max_cosines[1] > 0),
            max_cosines[0] > 0,
            closest_fractions,
            np.log1p(sense_counts),
        ]

    def _compare_list_senses(
        self, list_ids: Array, senses: Array, probabilities: Array, directions: Array
    ) -> Array:
        """Return the squared similarity of each list's sense to the query, and its probability."""
        list_senses = np.where(list_ids < 0, -1, self.index.list_senses[list_ids])
        list_senses, indices = np.unique(list_senses, return_inverse=True)
        direction = directions[1] if directions[1].any() else directions[0]
        similarities = (self._get_unit_vectors(list_senses) @ direction).clip(0) ** 2
        list_probabilities = (list_senses[:, None] == senses) @ probabilities
        return np.array([similarities[indices], list_probabilities[indices]])

    def _compare_spellings(self, lemma: str, words: list[str], *, has_lists: bool) -> list[Array]:
        """Return the pair model's features and the string features of the candidates."""
        probabilities = np.zeros((2, len(words)))
        if not has_lists:
            lemmas = [lemma] * len(words)
            probabilities = self._pair_model.compute_probabilities(lemmas, words)[:, :2].T
        return [
            *np.log1p(1000 * probabilities),
            *probabilities,
            np.array([word.count("_") for word in words]),
            np.array([lemma in word or word in lemma for word in words]),
            np.array([word == lemma for word in words]),
        ]


def _attribute_senses(votes: Votes, rows: Array, sense_indices: Array, row_count: int) -> Array:
    """Return, for each candidate, the index of the query sense that votes most for it.

    A sense's list and direct links outweigh any other votes.
    """
    is_explicit = (votes.channels == Channel.SENSE_LIST) | (votes.channels == Channel.DIRECT_LINK)
    values = votes.weights * np.where(is_explicit, 1e4, _SHORTLIST_WEIGHTS[votes.channels])
    values[votes.channels >= Channel.WORD_LIST] *= 1e-2
    sense_count = int(sense_indices.max(initial=0)) + 1
    totals = np.bincount(rows * sense_count + sense_indices, values, row_count * sense_count)
    best_indices: Array = totals.reshape(row_count, sense_count)[len(PSEUDO_WORDS) :].argmax(1)
    return best_indices
