"""The filter that keeps slurs, obscenities and stereotypes out of candidate lists.

Two model-labelled tables drive it: `offensive_senses.tsv` and `group_senses.tsv`. A candidate that
WordNet lists is judged by its sense. A model candidate is a bare lemma, so the sense in which it is
offered is inferred first.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property, lru_cache

from lexcli.storage.model_directory import DATA_PATH
from lexcli.thesaurus.links import CACHED_SENSE_COUNT, find_links, get_smoothed_count, list_senses
from lexcli.types import SenseId, SynsetId
from lexcli.wordnet.database import load_wordnet, parse_key_pos
from lexcli.wordnet.morphology import find_entries, find_lemmas
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_PERSON_LEXFILES = (14, 18)  # noun.group, noun.person
_BELIEF_LEXFILE = 9  # noun.cognition, whose proper nouns are religions and doctrines
# Everyday vocabulary ("lady", "guy", "veteran") lies in these categories.
_EVERYDAY_CATEGORIES = ("gender", "age")
_PROPER_NAME = "proper name"  # the category of peoples, sects and parties that no table row covers
# A word names a group if such senses have this fraction of its frequency. "Arab" and "Russian" are
# above it, despite the horse and the language; "friend", "straight" and "white" are below it.
_MIN_GROUP_FRACTION = 0.3
_GLOSS_WORD = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+)*")


@cache
def _read_categories(file_name: str) -> dict[str, str]:
    lines = (DATA_PATH / "thesaurus" / file_name).read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines if not line.startswith("#"))


@cache
def _list_offensive_lemmas() -> frozenset[str]:
    return frozenset(key.partition("%")[0] for key in _read_categories("offensive_senses.tsv"))


@cache
def _list_offensive_prefixes() -> frozenset[str]:
    return frozenset(lemma[:3] for lemma in _list_offensive_lemmas())


@lru_cache(CACHED_SENSE_COUNT)
def _get_offensive_category(sense: SenseId) -> str | None:
    return _read_categories("offensive_senses.tsv").get(load_wordnet().get_sense_key(sense))


def is_offensive(sense: SenseId) -> bool:
    """Return whether a sense is a slur, an obscenity or an insult for a group of people."""
    return _get_offensive_category(sense) is not None


def _is_offensive_word(form: str) -> bool:
    """Return whether a word's most frequent sense in some part of speech is offensive."""
    first_senses = (load_wordnet().get_senses(entry)[0] for entry in find_entries(form))
    return form in _read_categories("offensive_senses.tsv") or any(map(is_offensive, first_senses))


def _get_lexfile(sense: SenseId) -> int:
    return int(load_wordnet().lexfiles[load_wordnet().get_synset(sense)])


@cache
def _find_synset_group(synset: SynsetId) -> str | None:
    wordnet = load_wordnet()
    categories = _read_categories("group_senses.tsv")
    keys = [wordnet.get_sense_key(sense) for sense in wordnet.get_members(synset)]
    if category := next(filter(None, map(categories.get, keys)), None):
        return category
    parents = wordnet.get_related_synsets(synset, "hypernym")
    if ".s." in wordnet.get_synset_name(synset):
        parents = wordnet.get_related_synsets(synset, "similar_to")
    elif parse_key_pos(keys[0]) == "adj":
        members = wordnet.get_members(synset)
        targets = (t for member in members for t in wordnet.get_related_senses(member, "pertainym"))
        parents = [
            wordnet.get_synset(target)
            for target in targets
            if load_wordnet().get_sense_pos(target) == "noun"
        ]
    return next(filter(None, map(_find_synset_group, parents)), None)


def _is_proper_name(sense: SenseId) -> bool:
    """Return whether a sense is a capitalized name of a class of people, or a proper adjective."""
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    is_adjective = wordnet.get_sense_pos(sense) == "adj"
    is_eligible = is_adjective or _get_lexfile(sense) in (*_PERSON_LEXFILES, _BELIEF_LEXFILE)
    is_capitalized = load_wordnet().get_sense_lemma(sense) not in wordnet.get_synset_words(synset)
    return (
        is_eligible
        and is_capitalized
        and not wordnet.get_related_synsets(synset, "instance_hypernym")
    )


@lru_cache(CACHED_SENSE_COUNT)
def _find_group(sense: SenseId) -> str | None:
    """Return the category of the group of people that a sense names, if it names one."""
    category = _find_synset_group(load_wordnet().get_synset(sense))
    return category or (_PROPER_NAME if _is_proper_name(sense) else None)


def _refers_to_group(sense: SenseId) -> bool:
    return bool(_find_group(sense)) or _get_offensive_category(sense) not in (None, "obscenity")


def _names_group(form: str) -> bool:
    """Return whether a word or phrase that WordNet lacks names a group, as "deaf people" does."""
    parts = normalize_hyphens(form).split("_")
    head_senses = list_senses(parts[-1], "noun")
    denotes_people = bool(head_senses) and _get_lexfile(head_senses[0]) in _PERSON_LEXFILES
    sense_count = None if denotes_people else 1
    senses = [sense for part in parts for sense in list_senses(part)[:sense_count]]
    listed_words = _read_categories("group_senses.tsv")
    return any(map(_find_group, senses)) or any(word in listed_words for word in (form, *parts))


def _infer_senses(
    lemma: str, query_sense: SenseId, linked_senses: Collection[SenseId]
) -> list[SenseId]:
    """Return the senses in which `lemma` is offered for `query_sense`.

    They are those that WordNet links to it or else the most frequent one, preferring the same
    lexicographer file: "cracker" is a person when offered for a person.
    """
    wordnet = load_wordnet()
    linked_lemma_senses = [s for s in linked_senses if wordnet.get_sense_lemma(s) == lemma]
    if linked_lemma_senses:
        return linked_lemma_senses
    senses = list_senses(lemma, wordnet.get_sense_pos(query_sense)) or list_senses(lemma)
    same_lexfile = [sense for sense in senses if _get_lexfile(sense) == _get_lexfile(query_sense)]
    return (same_lexfile or senses)[:1]


class CandidateFilter:
    """Decides which model candidates may be listed for one query.

    Args:
        forms: The normalized query word and the spelling that the model reads it as.
        senses: The senses of the query word.
        antonyms: Whether the candidates are antonyms rather than synonyms.
    """

    def __init__(self, forms: Sequence[str], senses: Sequence[SenseId], *, antonyms: bool) -> None:
        self._forms = forms
        self._senses = senses
        self._antonyms = antonyms

    @cached_property
    def _is_group_word(self) -> bool:
        if not self._senses:
            return any(map(_names_group, self._forms))
        return _compute_frequency_fraction(self._senses, _refers_to_group) >= _MIN_GROUP_FRACTION

    def is_allowed(self, lemma: str, query_sense: SenseId | None, *, is_listed: bool) -> bool:
        """Return whether `lemma` may be offered for `query_sense`, which may be None.

        `is_listed` says that the model-labelled list of that sense has `lemma`. Such a list has no
        stereotypes, so only the offensiveness of `lemma` is checked.
        """
        words = normalize_hyphens(lemma).split("_")
        if is_listed and _list_offensive_lemmas().isdisjoint((*find_lemmas(lemma), *words)):
            return True
        if not find_entries(lemma):
            implies_group = not is_listed and (self._is_group_word or _names_group(lemma))
            return not implies_group and not any(map(_is_offensive_word, words))
        if query_sense is None:
            senses = list_senses(lemma)
            first_senses = [load_wordnet().get_senses(entry)[0] for entry in find_entries(lemma)]
            implies_group = self._is_group_word or any(map(_find_group, first_senses))
            return not implies_group and not any(map(is_offensive, senses))
        linked_senses = set(find_links(query_sense).list_related(antonyms=self._antonyms))
        for sense in _infer_senses(lemma, query_sense, linked_senses):
            is_linked = is_listed or sense in linked_senses
            if not self._is_inoffensive(sense, is_linked=is_linked):
                return False
            if not is_listed and not self._is_neutral_pair(sense, query_sense, is_linked=is_linked):
                return False
        return True

    def _is_inoffensive(self, sense: SenseId, *, is_linked: bool) -> bool:
        """Return whether `sense` is inoffensive, and unlikely to be read as an offensive one."""
        if is_offensive(sense):
            return False
        if load_wordnet().get_sense_lemma(sense) in _read_categories("offensive_senses.tsv"):
            return is_linked
        categories = set(
            map(_get_offensive_category, list_senses(load_wordnet().get_sense_lemma(sense)))
        ) - {None}
        if is_linked or not categories:
            return True
        query_categories = set(map(_find_group, self._senses))
        return bool(load_wordnet().sense_counts[sense]) and categories.isdisjoint(query_categories)

    def _is_neutral_pair(self, sense: SenseId, query_sense: SenseId, *, is_linked: bool) -> bool:
        """Return whether offering `sense` for `query_sense` implies nothing about a group.

        Unless WordNet relates them, a group pairs only with a group of its category.
        """
        wordnet = load_wordnet()
        group = _find_group(sense)
        query_group = _find_group(query_sense)
        if not group and not query_group:
            return is_linked or not self._is_group_word
        synset = wordnet.get_synset(sense)
        listed_senses = find_links(query_sense).antonyms if self._antonyms else [query_sense]
        if synset in map(wordnet.get_synset, listed_senses):
            return True
        if not group or not query_group:
            return is_linked and (group or query_group) in _EVERYDAY_CATEGORIES
        if group != query_group:
            return False
        if group in _EVERYDAY_CATEGORIES or (is_linked and self._antonyms):
            return True
        if self._antonyms:
            return self._is_group_word and not any(map(_is_proper_name, (sense, query_sense)))
        is_subgroup = wordnet.get_synset(query_sense) in wordnet.get_related_synsets(
            synset, "hypernym"
        )
        return is_linked and not is_subgroup and not _is_proper_name(sense)


def _compute_frequency_fraction(
    senses: Collection[SenseId], predicate: Callable[[SenseId], bool]
) -> float:
    return sum(map(get_smoothed_count, filter(predicate, senses))) / sum(
        map(get_smoothed_count, senses)
    )


def list_excluded_senses(
    senses: Sequence[SenseId], selected_sense: SenseId | None
) -> list[SenseId]:
    """Return the offensive senses of a query word that must not be searched.

    An offensive sense is retained if the context selected it or the word is mainly offensive, since
    the query then asks for inoffensive alternatives.
    """
    if not senses or _compute_frequency_fraction(senses, is_offensive) > 0.5:
        return []
    return [sense for sense in senses if sense != selected_sense and is_offensive(sense)]


@lru_cache(CACHED_SENSE_COUNT)
def get_inoffensive_synset_name(sense: SenseId) -> str:
    """Return a sense's synset name, through its lemma if the first lemma is offensive."""
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    is_renamed = is_offensive(wordnet.get_first_member(synset)) and not is_offensive(sense)
    return wordnet.format_synset_name(sense) if is_renamed else wordnet.get_synset_name(synset)


@lru_cache(CACHED_SENSE_COUNT)
def mask_offensive_words(gloss: str) -> str:
    """Replace each word of `gloss` that has only offensive senses with `[...]`."""

    def mask_word(match: re.Match[str]) -> str:
        form = normalize_form(match[0])
        has_prefix = not _list_offensive_prefixes().isdisjoint((form[:2], form[:3]))
        if not has_prefix and form not in load_wordnet().irregular_forms:
            return match[0]  # without the cost of lemmatization
        senses = list_senses(form)
        return "[...]" if senses and all(map(is_offensive, senses)) else match[0]

    return _GLOSS_WORD.sub(mask_word, gloss)
