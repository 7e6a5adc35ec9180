"""The senses of a word, their WordNet links and their smoothed tag counts."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from lexcli.types import SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries_with_pos

CACHED_SENSE_COUNT = 1 << 14


class SenseLinks(NamedTuple):
    """Senses, by their relation to one sense. WordNet lists the first two and implies the rest."""

    antonyms: list[SenseId]
    synonyms: list[SenseId]
    similar: list[SenseId]  # similar adjectives, grouped verbs and "see also" links
    hypernyms: list[SenseId]
    hyponyms: list[SenseId]
    indirect_antonyms: list[SenseId]  # the synsets of the antonyms of its synset and head adjective
    distant_antonyms: list[SenseId]  # the adjectives that are similar to those

    def list_related(self, *, antonyms: bool) -> list[SenseId]:
        """Return all senses that WordNet lists or implies as antonyms, or else as synonyms."""
        if antonyms:
            return self.indirect_antonyms + self.distant_antonyms
        return self.synonyms + self.similar + self.hyponyms + self.hypernyms


NO_LINKS = SenseLinks([], [], [], [], [], [], [])


def _list_antonyms(senses: Iterable[SenseId]) -> list[SenseId]:
    wordnet = load_wordnet()
    return [
        antonym
        for sense in senses
        if sense in wordnet.senses_with_antonyms
        for antonym in wordnet.get_related_senses(sense, "antonym")
    ]


@lru_cache(CACHED_SENSE_COUNT)
def find_links(sense: SenseId) -> SenseLinks:
    """Return the links of a sense."""
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    members = wordnet.get_members(synset)
    heads = []
    if ".s." in wordnet.get_synset_name(synset):
        heads = wordnet.get_all_members(wordnet.get_related_synsets(synset, "similar_to"))
    opposite_synsets = dict.fromkeys(map(wordnet.get_synset, _list_antonyms(members + heads)))
    satellites = [
        satellite
        for opposite_synset in opposite_synsets
        for satellite in wordnet.get_related_synsets(opposite_synset, "similar_to")
    ]
    similar_synsets = wordnet.get_related_synsets(synset, "similar_to", "also_see", "verb_group")
    return SenseLinks(
        antonyms=_list_antonyms([sense]),
        synonyms=[member for member in members if member != sense],
        similar=wordnet.get_all_members(similar_synsets),
        hypernyms=wordnet.get_all_members(wordnet.get_related_synsets(synset, "hypernym")),
        hyponyms=wordnet.get_all_members(wordnet.get_related_synsets(synset, "hyponym")),
        indirect_antonyms=wordnet.get_all_members(opposite_synsets),
        distant_antonyms=wordnet.get_all_members(satellites),
    )


def list_senses(form: str, pos: str | None = None) -> list[SenseId]:
    """Return the senses of every lemma that the normalized `form` can be a form of."""
    wordnet = load_wordnet()
    entries = find_entries_with_pos(form, pos)
    return [sense for entry in entries for sense in wordnet.get_senses(entry)]


def get_smoothed_count(sense: SenseId) -> float:
    """Return the tag count of a sense, plus a pseudo-count of 1 / rank."""
    wordnet = load_wordnet()
    rank = 1 + sense - wordnet.get_senses(wordnet.get_entry(sense))[0]
    return float(wordnet.sense_counts.item(sense) + 1 / rank)
