"""Lemmatization of a normalized form: WordNet's exception lists first, then suffix rules."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from string import ascii_lowercase

from lexcli.types import PARTS_OF_SPEECH, EntryId, PartOfSpeech
from lexcli.wordnet.database import WordNet, load_wordnet
from lexcli.wordnet.normalization import normalize_hyphens

FORM_CACHE_SIZE = 1 << 16  # bounds memory however many distinct words the input has
OPEN_SPELLINGS = {"per_cent": "percent", "under_way": "underway"}  # one word in WordNet

_SUFFIX_RULES = {  # suffix:replacement
    pos: [rule.split(":") for rule in rules.split()]
    for pos, rules in {
        "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y oes:o",
        "verb": "s: ies:y ses:s xes:x zes:z ches:ch shes:sh oes:o ied:y ed:e ed: ing:e ing:",
        "adj": "er:e est:e er: est: ier:y iest:y",
        "adv": "",
    }.items()
}
_SUFFIXES = {pos: tuple(suffix for suffix, _ in rules) for pos, rules in _SUFFIX_RULES.items()}
_FINAL_LETTERS = frozenset(suffix[-1] for suffixes in _SUFFIXES.values() for suffix in suffixes)
_CLITIC_LEMMAS = {
    ("verb", "'s"): ["be"],
    ("verb", "'re"): ["be"],
    ("verb", "'m"): ["be"],
    ("verb", "'ve"): ["have"],
    ("adv", "n't"): ["not"],
}
# A monosyllable that ends in one vowel and one consonant doubles it: "hoped" is not from "hop".
_DOUBLING_STEM = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_DOUBLED_FORM = re.compile(r"([a-z]+[aeiou]([^aeiouwxy]))\2(?:ed|ing)")
_CORRECTABLE_FORM = re.compile(r"[a-z]{6,24}")  # most shorter strings are one edit from some word
# WordNet writes the variable word of an idiom as a placeholder: lose_one's_temper, lend_oneself.
_POSSESSIVE_SLOT = re.compile(r"(?<=_)(?:my|your|his|her|its|our|their|[a-z]+'s)(?=_|$)")
_REFLEXIVE_SLOT = re.compile(r"(?<=_)(?:my|your|him|her|it|our|them)sel(?:f|ves)(?=_|$)")
_SLOT = re.compile(f"{_POSSESSIVE_SLOT.pattern}|{_REFLEXIVE_SLOT.pattern}")
_INFLECTED_PHRASE_POS = (PartOfSpeech.NOUN, PartOfSpeech.VERB)
_MIN_COMPOUND_LENGTH = 6
_MAX_PHRASE_WORD_COUNT = 9  # no WordNet lemma has more


def _generate_base_forms(word: str, pos: PartOfSpeech) -> Iterator[str]:
    """Yield the spellings that `word` may be an inflection of, in WordNet or not."""
    lemmas = load_wordnet().irregular_lemmas.get((pos, word)) or _CLITIC_LEMMAS.get((pos, word))
    if lemmas:
        yield from lemmas
    elif len(word) > 2 and word.endswith(_SUFFIXES[pos]) and not word.endswith("ss"):
        for suffix, replacement in _SUFFIX_RULES[pos]:
            if word.endswith(suffix):
                base = word[: -len(suffix)] + replacement
                must_double = suffix in ("ed", "ing", "er", "est") and _DOUBLING_STEM.fullmatch(
                    base
                )
                if len(base) > 1 and not must_double:
                    yield base
        # The exception lists lack some doubled consonants: "gutted" is from "gut", "putted" is not.
        if pos == "verb" and (match := _DOUBLED_FORM.fullmatch(word)):
            doubled_stem = match[1] + match[2]
            if not any(load_wordnet().find_entry(doubled_stem + e, pos) for e in ("", "e")):
                yield match[1]


@lru_cache(FORM_CACHE_SIZE // 16)
def _list_base_forms(word: str) -> Mapping[PartOfSpeech, Sequence[str]]:
    """Return the result of `_generate_base_forms` for each part of speech that has one."""
    if not (word[-1:] in _FINAL_LETTERS or word in load_wordnet().irregular_forms or "'" in word):
        return {}
    return {pos: bases for pos in PARTS_OF_SPEECH if (bases := [*_generate_base_forms(word, pos)])}


def _generate_phrase_base_forms(phrase: str, pos: PartOfSpeech) -> Iterator[str]:
    """Yield `phrase`, and then its spellings with one word replaced by a base form."""
    yield phrase
    yield from map(normalize_hyphens, load_wordnet().irregular_lemmas.get((pos, phrase), ()))
    words = phrase.split("_")
    if len(words) <= _MAX_PHRASE_WORD_COUNT and pos in _INFLECTED_PHRASE_POS:
        for index, word in enumerate(words):
            for base in _list_base_forms(word).get(pos, ()):
                yield "_".join([*words[:index], base, *words[index + 1 :]])


def generate_lemma_spellings(form: str, pos: PartOfSpeech) -> Iterable[str]:
    """Return a hyphen-normalized form and the lemmas that it may inflect, in WordNet or not."""
    if "_" in form:
        return _generate_phrase_base_forms(form, pos)
    return (form, *_list_base_forms(form).get(pos, ()))


def collect_lemma_spellings(form: str) -> set[str]:
    """Return the union of `generate_lemma_spellings` over the parts of speech."""
    if "_" not in form:
        return {form}.union(*_list_base_forms(form).values())
    return {
        spelling
        for pos in (
            PARTS_OF_SPEECH if form in load_wordnet().irregular_forms else _INFLECTED_PHRASE_POS
        )
        for spelling in _generate_phrase_base_forms(form, pos)
    }


def generalize_slots(phrase: str) -> list[str]:
    """Return the spellings of a phrase with a placeholder for its possessive or reflexive."""
    if not _SLOT.search(phrase):
        return []
    spellings = [
        _POSSESSIVE_SLOT.sub("one's", phrase),
        _POSSESSIVE_SLOT.sub("someone's", phrase),
        _REFLEXIVE_SLOT.sub("oneself", phrase),
    ]
    return [spelling for spelling in spellings if spelling != phrase]


def generate_inflections(lemma: str, pos: PartOfSpeech) -> Iterator[str]:
    """Yield the spellings that the suffix rules map to `lemma`, real words or not."""
    for suffix, replacement in _SUFFIX_RULES[pos]:
        if lemma.endswith(replacement):
            yield lemma.removesuffix(replacement) + suffix


def _generate_compound_entries(form: str) -> Iterator[EntryId]:
    """Yield the multiword entries of a closed compound such as "ceasefire".

    A verb must be hyphenated in WordNet, since phrasal verbs are never written as one word.
    """
    wordnet = load_wordnet()
    for pos in PARTS_OF_SPEECH:
        for base in generate_lemma_spellings(form, pos):
            if phrase := wordnet.phrases_by_closed_spelling.get(base):
                for entry in wordnet.find_phrase_entries(phrase, pos):
                    if pos != "verb" or "-" in wordnet.get_lemma(entry):
                        yield entry


def _generate_entries(form: str) -> Iterator[EntryId | None]:
    wordnet = load_wordnet()
    phrase = normalize_hyphens(form)
    for pos, exact_entry in zip(PARTS_OF_SPEECH, wordnet.find_lemma_entries(form), strict=True):
        yield exact_entry
        if "_" in phrase:
            for base in _generate_phrase_base_forms(phrase, pos):
                yield from wordnet.find_phrase_entries(base, pos)
        else:
            for base in _list_base_forms(form).get(pos, ()):
                yield wordnet.find_entry(base, pos)


@lru_cache(FORM_CACHE_SIZE)
def find_entries(form: str) -> tuple[EntryId, ...]:
    """Return every entry that a normalized word or phrase can be a form of.

    The entries are sorted by part of speech. Within one, the entry spelt like `form` comes first.
    """
    entries = list(dict.fromkeys([e for e in _generate_entries(form) if e is not None]))
    if "-" in form:  # "co-operate" is "cooperate" in the parts of speech with no hyphenated entry
        pos_indices = {WordNet.get_pos_index(entry) for entry in entries}
        closed_entries = find_entries(form.replace("-", ""))
        entries += [e for e in closed_entries if WordNet.get_pos_index(e) not in pos_indices]
        return tuple(sorted(entries, key=WordNet.get_pos_index))
    if entries:
        return tuple(entries)
    if form in OPEN_SPELLINGS:
        return find_entries(OPEN_SPELLINGS[form])
    for spelling in generalize_slots(form):
        if entries := [entry for entry in _generate_entries(spelling) if entry is not None]:
            return tuple(dict.fromkeys(entries))
    if len(form) >= _MIN_COMPOUND_LENGTH and form.isalpha():
        return tuple(dict.fromkeys(_generate_compound_entries(form)))
    return find_entries(form.rstrip(".")) if form.endswith(".") else ()  # Dr.


def find_entries_with_pos(form: str, pos: str | None) -> tuple[EntryId, ...]:
    """Return the entries of a normalized form with part of speech `pos`, or all if it is None."""
    entries = find_entries(form)
    return tuple(e for e in entries if load_wordnet().get_pos(e) == pos) if pos else entries


@lru_cache(FORM_CACHE_SIZE)
def find_lemmas(form: str) -> tuple[str, ...]:
    """Return a normalized form itself, and then every WordNet lemma that it can be a form of."""
    return tuple(dict.fromkeys([form, *map(load_wordnet().get_lemma, find_entries(form))]))


def suggest_spellings(form: str) -> Iterator[str]:
    """Yield the common lemmas at edit distance 1 from an unknown form, most frequent first.

    The first letter is never edited.
    """
    if not _CORRECTABLE_FORM.fullmatch(form) or find_entries(form):
        return
    edits = set()
    for index in range(1, len(form) + 1):
        head = form[:index]
        tail = form[index:]
        edits |= {head + tail[1:], head + tail[1::-1] + tail[2:]}  # deletion, transposition
        edits |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    yield from sorted(
        edits & _collect_tagged_lemmas(),
        key=lambda lemma: (-max(map(load_wordnet().get_tag_count, find_entries(lemma))), lemma),
    )


@cache
def _collect_tagged_lemmas() -> frozenset[str]:
    wordnet = load_wordnet()
    tagged_entries = wordnet.sense_entries[wordnet.sense_counts > 0]
    return frozenset(map(wordnet.get_lemma, tagged_entries.tolist()))
