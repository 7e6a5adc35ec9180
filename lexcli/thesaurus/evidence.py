"""The candidates for a word, as weighted votes from WordNet's links and the index's lists.

Votes are gathered once per sense and per word, and cached. A query only reweights them by the
probabilities of its senses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.thesaurus.index import (
    ANTONYM,
    OCCURRENCE_SOURCES,
    SYNONYM,
    ListSource,
    ThesaurusIndex,
    expand_ranges,
    get_word_ids,
)
from lexcli.thesaurus.links import NO_LINKS, find_links
from lexcli.types import PARTS_OF_SPEECH, SenseId
from lexcli.wordnet.database import WordNet

# Every list votes for the pseudo-word ANY, and an empty one also for NONE. Their totals tell the
# ranker how much evidence there is, and how much of it says that no candidate exists.
ANY = -2
NONE = -1
PSEUDO_WORDS = (ANY, NONE)
_CACHE_SIZE = 1 << 12  # senses or words; each takes up to 100 kB
_IS_OCCURRENCE_SOURCE = np.array([source in OCCURRENCE_SOURCES for source in ListSource])


class Channel(IntEnum):
    """The kind of a vote. The ranker has separate inputs for each."""

    SENSE_LIST = 0
    OPPOSITE_SENSE_LIST = 1
    SYNSET_LIST = 2  # of another member of the synset
    NEIGHBOR_LIST = 3  # of a similar sense or a hypernym
    ANTONYM_LIST = 4  # the list of the other relation, of an antonym
    DIRECT_LINK = 5
    CLOSE_LINK = 6
    HYPERNYM_LINK = 7
    DISTANT_LINK = 8
    WORD_LIST = 9  # plus a ListSource: a list of the word, in any sense
    REVERSE_LIST = 15  # plus a ListSource: the candidate's list has the word
    SYNONYM_HOP = 21  # the list of a sense that has the word as a synonym
    ANTONYM_HOP = 22  # the list of the other relation, of a sense that has the word as an antonym
    OPPOSITE_WORD_LIST = 23  # a list of the other relation, of the word in any sense


CHANNEL_COUNT = max(Channel) + 1


@dataclass(frozen=True, kw_only=True)
class WordContext:
    """What the ranker reads of a word's context, apart from the probabilities of its senses.

    Attributes:
        neighbors: The tokens before and after the word.
        vector: The sense model's vector for the word, if it is comparable with the sense vectors.
    """

    neighbors: tuple[str, str]
    vector: Array | None


@dataclass(frozen=True, kw_only=True)
class QuerySenses:
    """The probability distribution over the senses of a query word.

    Attributes:
        form: The normalized word.
        pos: Its part of speech, if the query gives one.
        senses: Its senses, likeliest first; empty if it has none.
        probabilities: The probability of each sense.
        context: The context that gives `probabilities`, or None if tag counts do.
    """

    form: str
    pos: str | None
    senses: Sequence[SenseId]
    probabilities: Sequence[float]
    context: WordContext | None


class Votes(NamedTuple):
    """Parallel arrays with one element per vote."""

    word_ids: Array
    channels: Array
    weights: Array  # of the list or link group that the vote belongs to
    strengths: Array  # of the word within that group, from 0 to 1
    list_ids: Array  # the list that the vote depends on, or -1


def concatenate_votes(groups: Sequence[Votes]) -> Votes:
    """Return the votes of all `groups`, in order."""
    return Votes(*map(np.concatenate, zip(*groups, strict=True)))


class VoteCollector:
    """Collects the votes for a sense or a word. Both methods are cached."""

    def __init__(self, index: ThesaurusIndex) -> None:
        self._index = index
        self.collect_sense_votes = lru_cache(_CACHE_SIZE)(self._collect_sense_votes)
        self.collect_word_votes = lru_cache(_CACHE_SIZE)(self._collect_word_votes)

    def _expand_lists(self, list_ids: Array, channels: Array, weights: Array) -> Votes:
        index = self._index
        sizes = index.list_sizes[list_ids]
        item_indices, rows = expand_ranges(index.list_starts[list_ids], sizes)
        empty_rows = np.flatnonzero(sizes == 0)
        rows = np.concatenate([rows, np.arange(len(sizes)), empty_rows])
        word_ids = np.full(len(rows), ANY, np.int32)
        word_ids[: len(item_indices)] = index.items[item_indices]
        word_ids[len(item_indices) + len(sizes) :] = NONE
        strengths = np.ones(len(rows), np.float32)
        strengths[: len(item_indices)] = index.item_weights[item_indices]
        return Votes(word_ids, channels[rows], weights[rows], strengths, list_ids[rows])

    def _collect_sense_votes(self, sense: SenseId, relation: int) -> Votes:
        links = find_links(sense) if self._index.is_in_wordnet(sense) else NO_LINKS
        list_rows: list[tuple[int, int, float]] = []
        for channel, senses, list_relation in (
            (Channel.SENSE_LIST, [sense], relation),
            (Channel.OPPOSITE_SENSE_LIST, [sense], 1 - relation),
            (Channel.SYNSET_LIST, links.synonyms, relation),
            (Channel.NEIGHBOR_LIST, links.similar + links.hypernyms, relation),
            (Channel.ANTONYM_LIST, links.indirect_antonyms, 1 - relation),
        ):
            list_ids = (self._index.find_sense_list(other, list_relation) for other in senses)
            list_rows += [(list_id, channel, 1.0) for list_id in list_ids if list_id is not None]
        if relation == ANTONYM:
            groups = [links.antonyms, links.indirect_antonyms, [], links.distant_antonyms]
        else:
            groups = [links.synonyms, links.similar, links.hypernyms, links.hyponyms]
        linked_senses = np.array([other for group in groups for other in group], np.int64)
        link_channels = (Channel.DIRECT_LINK + np.arange(len(groups))).repeat([*map(len, groups)])
        link_votes = Votes(
            np.concatenate([get_word_ids(linked_senses), np.full(len(linked_senses), ANY)]),
            np.concatenate([link_channels, link_channels]),
            np.ones(2 * len(linked_senses), np.float32),
            np.concatenate([self._index.sense_fractions[linked_senses]] * 2),
            np.full(2 * len(linked_senses), -1),
        )
        list_ids, channels, weights = np.array(list_rows).reshape(-1, 3).T
        list_votes = self._expand_lists(list_ids.astype(int), channels.astype(int), weights)
        return _compact_votes(concatenate_votes([list_votes, link_votes]))

    def _match_pos(self, list_ids: Array, pos_index: int | None) -> Array:
        """Return which lists may apply to a part of speech."""
        senses = self._index.list_senses[list_ids]
        if pos_index is None:
            return np.ones(len(senses), bool)
        is_match: Array = (senses < 0) | (
            WordNet.get_pos_index(self._index.sense_entries[senses]) == pos_index
        )
        return is_match

    def _collect_word_votes(self, word_id: int, pos_index: int | None, relation: int) -> Votes:
        index = self._index
        word_list_ids = index.find_word_lists(word_id)
        word_list_ids = word_list_ids[self._match_pos(word_list_ids, pos_index)]
        word_list_sources = index.list_sources[word_list_ids]
        is_opposite = word_list_ids % 2 != relation
        word_list_channels = np.where(
            is_opposite, Channel.OPPOSITE_WORD_LIST, Channel.WORD_LIST + word_list_sources
        )
        for channel, list_relation in (
            (Channel.SENSE_LIST, relation),
            (Channel.OPPOSITE_SENSE_LIST, 1 - relation),
        ):
            if (list_id := index.find_senseless_list(word_id, list_relation)) is not None:
                word_list_channels[word_list_ids == list_id] = channel
        # An occurrence has no antonym list, and its loose synonyms say nothing about antonymy.
        is_used = ~_IS_OCCURRENCE_SOURCE[word_list_sources] | ((relation == SYNONYM) & ~is_opposite)

        mention_ids, strengths = index.find_mentions(word_id)
        is_match = self._match_pos(mention_ids, pos_index)
        mention_ids = mention_ids[is_match]
        strengths = strengths[is_match]
        mention_sources = index.list_sources[mention_ids]
        is_reverse = mention_ids % 2 == relation
        reverse_votes = Votes(
            index.list_words[mention_ids[is_reverse]],
            Channel.REVERSE_LIST + mention_sources[is_reverse],
            np.ones(is_reverse.sum(), np.float32),
            strengths[is_reverse],
            mention_ids[is_reverse],
        )
        is_hop = mention_sources == ListSource.SENSE_LISTS
        is_synonym_hop = mention_ids[is_hop] % 2 == SYNONYM
        hop_ids = mention_ids[is_hop] // 2 * 2 + np.where(is_synonym_hop, relation, 1 - relation)
        hop_channels = np.where(is_synonym_hop, Channel.SYNONYM_HOP, Channel.ANTONYM_HOP)
        list_votes = self._expand_lists(
            np.concatenate([word_list_ids[is_used], hop_ids]),
            np.concatenate([word_list_channels[is_used], hop_channels]),
            np.concatenate([np.ones(is_used.sum()), strengths[is_hop]]),
        )
        votes = concatenate_votes([list_votes, reverse_votes])
        if pos_index is not None:  # a list without a sense mixes parts of speech
            is_compatible = (votes.word_ids < 0) | (index.list_senses[votes.list_ids] >= 0)
            is_compatible |= votes.channels == Channel.SENSE_LIST
            entries = votes.word_ids * len(PARTS_OF_SPEECH) + pos_index
            is_compatible |= index.entry_counts[entries] > 0
            votes = Votes(*(column[is_compatible] for column in votes))
        return _compact_votes(votes)


def _compact_votes(votes: Votes) -> Votes:
    dtypes = (np.int32, np.int8, np.float32, np.float32, np.int32)
    return Votes(*(column.astype(dtype) for column, dtype in zip(votes, dtypes, strict=True)))
