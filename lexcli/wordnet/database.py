"""The compiled WordNet 3.0 index.

Lemmas, senses and synsets have integer ids. An *entry* is a lemma with one part of speech; its id
is `lemma_id * 4 + pos_index`. Senses are sorted by entry and then by WordNet's sense number, so
the senses of an entry form a range.

`wordnet.npz` holds these arrays, each loaded on first use. Strings are UTF-8 lines.

    lemmas                      sorted, lower case, with underscores
    phrases, phrase_lemmas      multiword lemmas with hyphens as underscores, sorted; their ids
    irregular                   "pos form lemma..." lines, from WordNet's exception lists
    aliases                     "key sense" lines, for the few senses that have a second key
    entry_sizes                 senses per entry
    sense_synsets, sense_counts, key_tails      per sense; a key is "lemma%tail"
    names, words, definitions, examples, lexfiles       per synset; tabs separate examples
    {synset,sense}_link_{sizes,kinds,targets}   relations; a kind is an index into RELATIONS
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexcli.errors import UsageError
from lexcli.storage.arrays import Array, ArrayFile, PackedStrings, unpack_strings
from lexcli.storage.model_directory import DATA_PATH
from lexcli.types import PARTS_OF_SPEECH, EntryId, PartOfSpeech, SenseId, SynsetId
from lexcli.validation import check_string

INDEX_PATH = DATA_PATH / "wordnet" / "wordnet.npz"
RELATIONS = {
    "antonym": "!",
    "hypernym": "@",
    "instance_hypernym": "@i",
    "hyponym": "~",
    "instance_hyponym": "~i",
    "member_holonym": "#m",
    "substance_holonym": "#s",
    "part_holonym": "#p",
    "member_meronym": "%m",
    "substance_meronym": "%s",
    "part_meronym": "%p",
    "attribute": "=",
    "derivation": "+",
    "topic_domain": ";c",
    "in_topic_domain": "-c",
    "region_domain": ";r",
    "in_region_domain": "-r",
    "usage_domain": ";u",
    "in_usage_domain": "-u",
    "entailment": "*",
    "cause": ">",
    "also_see": "^",
    "verb_group": "$",
    "similar_to": "&",
    "participle": "<",
    "pertainym": "\\",
}
_RELATION_NAMES = tuple(RELATIONS)
_POS_COUNT = len(PARTS_OF_SPEECH)
_POS_BY_TAG = {
    tag: PartOfSpeech(pos)
    for pos, tags in {
        "noun": "n noun nouns propn nn nns nnp nnps",
        "verb": "v verb verbs vb vbd vbg vbn vbp vbz",
        "adj": "a s j adj adjective adjectives jj jjr jjs",
        "adv": "r adv adverb adverbs rb rbr rbs",
    }.items()
    for tag in tags.split()
}


def parse_key_pos(key: str) -> PartOfSpeech:
    """Return the part of speech of a sense key. Satellites (`%5`) are adjectives."""
    return (*PARTS_OF_SPEECH, PartOfSpeech.ADJECTIVE)[int(key[key.index("%") + 1]) - 1]


def create_sense_tag(keys: list[str]) -> dict[str, Any]:
    """Return the lemma, part of speech and keys of a token that is tagged with sense `keys`."""
    lemma = keys[0].partition("%")[0]
    return {"lemma": lemma, "pos": parse_key_pos(keys[0]).value, "sense_keys": tuple(keys)}


def convert_pos_tag(tag: str) -> PartOfSpeech | None:
    """Return the part of speech of a WordNet, Universal or Penn tag, or None for any other tag."""
    return _POS_BY_TAG.get(tag.strip().lower())


def parse_pos(tag: str | None) -> PartOfSpeech | None:
    """Return the part of speech of a user's `pos` argument, or None if it is empty.

    Raises:
        UsageError: `tag` is not the tag of a WordNet part of speech.
    """
    check_string("pos", tag, optional=True)
    pos = convert_pos_tag(tag or "")
    if tag and not pos:
        choices = ", ".join(PARTS_OF_SPEECH)
        raise UsageError(f"pos {tag!r:.60} is not a part of speech: use {choices}")
    return pos


def _compute_offsets(sizes: Array) -> Array:
    return np.concatenate([np.zeros(1, np.int32), np.cumsum(sizes, dtype=np.int32)])


class _RelationGraph:
    """The typed edges between synsets, or between senses, as adjacency lists."""

    def __init__(self, arrays: ArrayFile, node_type: str) -> None:
        self._offsets = _compute_offsets(arrays[f"{node_type}_link_sizes"]).data
        self._kinds = arrays[f"{node_type}_link_kinds"].data
        self._targets: Sequence[Any] = arrays[f"{node_type}_link_targets"].data

    def find_sources(self, relation: str) -> frozenset[Any]:
        edges = np.flatnonzero(np.asarray(self._kinds) == _RELATION_NAMES.index(relation))
        return frozenset((np.searchsorted(self._offsets, edges, "right") - 1).tolist())

    def find_targets[Id: int](self, source: Id, relations: tuple[str, ...]) -> list[Id]:
        edges = range(self._offsets[source], self._offsets[source + 1])
        return [self._targets[e] for e in edges if _RELATION_NAMES[self._kinds[e]] in relations]


class WordNet:
    """Lemmas, senses, synsets and their relations, accessed by id."""

    def __init__(self, path: Path = INDEX_PATH) -> None:
        self._arrays = ArrayFile(path)
        self._load_strings = cache(lambda name: PackedStrings(self._arrays[name]))
        self._load_graph = cache(lambda node_type: _RelationGraph(self._arrays, node_type))

    @cached_property
    def lemmas(self) -> list[str]:
        """All lemmas, sorted. A lemma's index is its id."""
        return unpack_strings(self._arrays["lemmas"])

    @cached_property
    def entry_starts(self) -> Array:
        """The first sense of each entry, followed by the number of senses."""
        return _compute_offsets(self._arrays["entry_sizes"])

    @cached_property
    def sense_entries(self) -> Array:
        """The entry of each sense."""
        sizes = self._arrays["entry_sizes"]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @cached_property
    def sense_synsets(self) -> Array:
        """The synset of each sense."""
        return self._arrays["sense_synsets"]

    @cached_property
    def sense_counts(self) -> Array:
        """The tag count of each sense in the corpora that set WordNet's sense order."""
        return self._arrays["sense_counts"]

    @cached_property
    def lexfiles(self) -> Array:
        """The lexicographer file of each synset: one of 45 categories, such as noun.animal."""
        return self._arrays["lexfiles"]

    @cached_property
    def irregular_lemmas(self) -> dict[tuple[str, str], list[str]]:
        """The lemmas of each irregular form, by part of speech and form."""
        table: dict[tuple[str, str], list[str]] = {}
        for line in unpack_strings(self._arrays["irregular"]):
            pos, form, *lemmas = line.split()
            table.setdefault((pos, form), []).extend(lemmas)
        return table

    @cached_property
    def irregular_forms(self) -> frozenset[str]:
        """The irregular forms of all parts of speech."""
        return frozenset(form for _, form in self.irregular_lemmas)

    @cached_property
    def _senses_by_alias(self) -> dict[str, SenseId]:
        rows = map(str.split, unpack_strings(self._arrays["aliases"]))
        return {key: SenseId(int(sense)) for key, sense in rows}

    @cached_property
    def phrases(self) -> list[str]:
        """The multiword lemmas with their hyphens as underscores, sorted."""
        return unpack_strings(self._arrays["phrases"])

    @cached_property
    def _phrase_lemma_ids(self) -> Array:
        return self._arrays["phrase_lemmas"]

    @cached_property
    def phrases_by_closed_spelling(self) -> dict[str, str]:
        """Each hyphen-normalized phrase, by its spelling as one word."""
        packed = self._arrays["phrases"]
        return dict(zip(unpack_strings(packed[packed != ord("_")]), self.phrases, strict=True))

    def preload_tagging_data(self) -> None:
        """Load what tagging any text needs, which would otherwise be loaded on first use."""
        for name in ("lemmas", "phrases", "irregular_forms", "entry_starts", "sense_entries"):
            getattr(self, name)
        for name in ("key_tails", "names", "definitions"):
            self._load_strings(name)

    def find_lemma_entries(self, lemma: str) -> Sequence[EntryId | None]:
        """Return the entry, if any, for each part of speech of a lemma spelt as in WordNet."""
        lemma_id = bisect_left(self.lemmas, lemma)
        if lemma_id == len(self.lemmas) or self.lemmas[lemma_id] != lemma:
            return [None] * _POS_COUNT
        starts = self.entry_starts.data
        entries: Iterable[Any] = range(lemma_id * _POS_COUNT, (lemma_id + 1) * _POS_COUNT)
        return [entry if starts[entry] < starts[entry + 1] else None for entry in entries]

    def find_entry(self, lemma: str, pos: str) -> EntryId | None:
        """Return the entry of a lemma spelt as in WordNet; `pos` is a `PartOfSpeech` value."""
        return self.find_lemma_entries(lemma)[PARTS_OF_SPEECH.index(pos)]

    def find_phrase_entries(self, phrase: str, pos: PartOfSpeech) -> Iterator[EntryId]:
        """Yield the entries of a hyphen-normalized phrase, however WordNet hyphenates it."""
        index = bisect_left(self.phrases, phrase)
        while index < len(self.phrases) and self.phrases[index] == phrase:
            entry = self._phrase_lemma_ids.item(index) * _POS_COUNT + PARTS_OF_SPEECH.index(pos)
            if self.get_senses(entry):
                yield entry
            index += 1

    @staticmethod
    def get_lemma_id[Ids: (int, Array)](entry: Ids) -> Ids:
        """Return the index into `lemmas` of an entry, or of each entry of an array."""
        return entry // _POS_COUNT

    @staticmethod
    def get_pos_index[Ids: (int, Array)](entry: Ids) -> Ids:
        """Return the index into `PARTS_OF_SPEECH` of an entry, or of each entry of an array."""
        return entry % _POS_COUNT

    def get_lemma(self, entry: EntryId) -> str:
        """Return the lemma of an entry."""
        return self.lemmas[entry // _POS_COUNT]

    def get_pos(self, entry: EntryId) -> PartOfSpeech:
        """Return the part of speech of an entry."""
        return PARTS_OF_SPEECH[entry % _POS_COUNT]

    def get_senses(self, entry: EntryId) -> Sequence[SenseId]:
        """Return the senses of an entry: consecutive ids, most frequent first."""
        starts = self.entry_starts
        return range(starts.item(entry), starts.item(entry + 1))  # type: ignore[return-value]

    def get_tag_count(self, entry: EntryId) -> int:
        """Return the total tag count of an entry's senses."""
        starts = self.entry_starts
        return int(self.sense_counts[starts.item(entry) : starts.item(entry + 1)].sum())

    def get_entry(self, sense: SenseId) -> EntryId:
        """Return the entry of a sense."""
        return EntryId(self.sense_entries.item(sense))

    def get_sense_lemma(self, sense: SenseId) -> str:
        """Return the lemma of a sense."""
        return self.get_lemma(self.sense_entries.item(sense))

    def get_sense_pos(self, sense: SenseId) -> PartOfSpeech:
        """Return the part of speech of a sense."""
        return self.get_pos(self.sense_entries.item(sense))

    def get_synset(self, sense: SenseId) -> SynsetId:
        """Return the synset of a sense."""
        return SynsetId(self.sense_synsets.item(sense))

    def get_sense_key(self, sense: SenseId) -> str:
        """Return the key of a sense, such as `dog%1:05:00::`."""
        return f"{self.get_sense_lemma(sense)}%{self._load_strings('key_tails')[sense]}"

    def find_sense(self, key: str) -> SenseId | None:
        """Return the sense with this key. A satellite's key may be written with `%3` or `%5`."""
        lemma, _, tail = key.lower().partition("%")
        if tail[:1] not in ("1", "2", "3", "4", "5"):
            return None
        entry = self.find_entry(lemma, parse_key_pos(key))
        if entry is not None:
            for sense in self.get_senses(entry):
                if self._load_strings("key_tails")[sense][1:] == tail[1:]:
                    return sense
        return self._senses_by_alias.get(key.lower())

    def get_synset_name(self, synset: SynsetId) -> str:
        """Return the name of a synset as NLTK writes it, such as `dog.n.01`."""
        return self._load_strings("names")[synset]

    def format_synset_name(self, sense: SenseId, *, nltk_3_9: bool = False) -> str:
        """Return the name by which NLTK finds a sense's synset through that sense's lemma.

        NLTK 3.10 numbers a satellite among the lemma's satellites, and 3.9 among its adjectives.
        """
        entry = self.get_entry(sense)
        letters = [
            self.get_synset_name(self.get_synset(other)).rsplit(".", 2)[1]
            for other in self.get_senses(entry)
            if other <= sense
        ]
        number = letters.count("s") if letters[-1] == "s" and not nltk_3_9 else len(letters)
        return f"{self.get_lemma(entry)}.{letters[-1]}.{number:02d}"

    def get_first_member(self, synset: SynsetId) -> SenseId:
        """Return the sense whose lemma gives a synset its name."""
        lemma = self.get_synset_words(synset)[0].lower()
        return next(s for s in self.get_members(synset) if self.get_sense_lemma(s) == lemma)

    def get_synset_words(self, synset: SynsetId) -> list[str]:
        """Return the lemmas of a synset, with WordNet's capitalization."""
        return self._load_strings("words")[synset].split()

    def get_definition(self, synset: SynsetId) -> str:
        """Return the gloss of a synset without its examples."""
        return self._load_strings("definitions")[synset]

    def get_examples(self, synset: SynsetId) -> list[str]:
        """Return the example sentences of a synset."""
        return list(filter(None, self._load_strings("examples")[synset].split("\t")))

    def get_related_synsets(self, synset: SynsetId, *relations: str) -> list[SynsetId]:
        """Return the synsets that a synset points to by any of `relations`."""
        return self._load_graph("synset").find_targets(synset, relations)

    def get_related_senses(self, sense: SenseId, *relations: str) -> list[SenseId]:
        """Return the senses that a sense points to by any of `relations`, such as `antonym`."""
        return self._load_graph("sense").find_targets(sense, relations)

    @cached_property
    def senses_with_antonyms(self) -> frozenset[SenseId]:
        """The senses that have an antonym."""
        return self._load_graph("sense").find_sources("antonym")

    @cached_property
    def _member_index(self) -> tuple[Array, Array]:
        return np.argsort(self.sense_synsets), _compute_offsets(np.bincount(self.sense_synsets))

    def get_members(self, synset: SynsetId) -> list[SenseId]:
        """Return the senses of a synset, sorted."""
        senses, offsets = self._member_index
        return sorted(senses[offsets[synset] : offsets[synset + 1]].tolist())

    def get_all_members(self, synsets: Iterable[SynsetId]) -> list[SenseId]:
        """Return the senses of several synsets, in the order of `synsets`."""
        return [sense for synset in synsets for sense in self.get_members(synset)]


@cache
def load_wordnet() -> WordNet:
    """Return the WordNet that ships with lexcli. A process loads it once."""
    return WordNet()
