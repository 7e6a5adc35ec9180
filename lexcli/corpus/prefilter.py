"""Ruling out the passages that lack a word, far faster than they can be tokenized.

The filter has false positives, which the sense model removes, and no false negatives. Text is
*folded* to lowercase letters without accents, with a space for every other character, and compared
with a superset of the word's folded forms.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, lru_cache
from string import ascii_letters

from lexcli.senses.targets import normalize_requested_word
from lexcli.senses.unwrapping import unwrap_text
from lexcli.senses.words import FUNCTION_WORDS
from lexcli.types import PARTS_OF_SPEECH, Passage
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import FORM_CACHE_SIZE, find_lemmas, generate_inflections
from lexcli.wordnet.normalization import normalize_characters

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_HYPHEN_AT_LINE_END = re.compile(r"[-\u2010\u00ad][^\S\n]*+\n")
_WORD_SEPARATOR = re.compile(r"[-_]")
_FORM_SEPARATOR = re.compile(r"[-_\s\u2010\u2011]")
_PLACEHOLDER = re.compile(r"(?:some)?(?:one|body)(?:'s|self)?")  # any pronoun matches it
_ASCII_FOLDING = bytes(
    ord(chr(byte).lower()) if chr(byte) in ascii_letters else byte if byte > 127 else ord(" ")
    for byte in range(256)
)
_CONTRACTED_FORMS = {"is": "ain't", "shall": "shan't"}
_CLITICS = {"be": ("'s", "'re", "'m"), "have": ("'ve",), "not": ("n't",)}


@lru_cache(FORM_CACHE_SIZE)
def _fold_character(character: str) -> str:
    folded = normalize_characters(character.lower()).casefold()
    return folded if character.isalnum() or not folded else f" {folded} "


def _fold_text(text: str) -> bytes:
    if not text.isascii():
        text = _NON_ASCII.sub(lambda match: _fold_character(match[0]), text)
    return text.encode().translate(_ASCII_FOLDING)


def _fold_letters(text: str) -> bytes:
    return _fold_text(text).replace(b" ", b"")


@cache
def _index_irregular_forms() -> Mapping[str, list[str]]:
    forms_by_lemma = defaultdict(list)
    for (_, form), lemmas in load_wordnet().irregular_lemmas.items():
        for lemma in lemmas:
            forms_by_lemma[lemma].append(form)
    return dict(forms_by_lemma)


def _generate_spellings(lemma: str) -> Iterator[str]:
    """Yield every spelling that the tokenizer and the lemmatizer may map to `lemma`."""
    forms = [lemma, *_index_irregular_forms().get(lemma, ()), *_CLITICS.get(lemma, ())]
    forms += [lemma + lemma[-1:] + suffix for suffix in ("ed", "ing")]
    forms += [form for pos in PARTS_OF_SPEECH for form in generate_inflections(lemma, pos)]
    for form in forms:
        yield form
        yield _CONTRACTED_FORMS.get(form, f"{form}n't").removesuffix("'t")
        if form.endswith("ing"):
            yield form.removesuffix("g")  # walkin'


def _select_key_word(phrase: str) -> str:
    """Return the longest word that each occurrence of `phrase` has, or "" if there is none."""
    words = _WORD_SEPARATOR.split(phrase)
    fixed_words = [w for w in words if w not in FUNCTION_WORDS and not _PLACEHOLDER.fullmatch(w)]
    return max(fixed_words, key=len, default="")


def _remove_implied_substrings(words_by_substring: dict[bytes, set[str]]) -> dict[bytes, set[str]]:
    """Omit each substring that contains another one of the same words, as "given" has "give"."""
    return {
        substring: words
        for substring, words in words_by_substring.items()
        if not any(
            other != substring and other in substring and words <= other_words
            for other, other_words in words_by_substring.items()
        )
    }


def _get_searched_text(passage: Passage) -> str:
    if passage.annotations is None:
        return passage.text
    # An annotation may have a lemma and several words.
    forms = [passage.text[a.start : a.end] for a in passage.annotations]
    forms += [a.lemma for a in passage.annotations if a.lemma]
    return _FORM_SEPARATOR.sub("", "|".join(forms))


class WordFilter:
    """Finds the search words that may occur in a passage.

    Args:
        lemmas_by_word: Each word or phrase, with any lemmas that it has outside WordNet.
    """

    def __init__(self, lemmas_by_word: Mapping[str, Collection[str]]) -> None:
        self._words = tuple(lemmas_by_word)
        # A word matches one folded token. A phrase or a clitic may be spelt with any spaces and
        # hyphens, so it matches a substring of the text's letters.
        self._words_by_token: dict[bytes, set[str]] = defaultdict(set)
        self._words_by_substring: dict[bytes, set[str]] = defaultdict(set)
        for word, lemmas in lemmas_by_word.items():
            form = normalize_requested_word(word)
            for lemma in {*find_lemmas(form), *lemmas}:
                self._add_lemma(word, lemma, is_phrase=not (form + lemma).isalnum())
        self._words_by_substring = _remove_implied_substrings(self._words_by_substring)
        self._tokens = frozenset(self._words_by_token)
        # An inventory's "ebook" also matches "e-book".
        self._closes_hyphens = any(lemmas_by_word.values())
        self._match_text = lru_cache(1)(self._compute_matches)  # a reader tests the same text first

    def _add_lemma(self, word: str, lemma: str, *, is_phrase: bool) -> None:
        spellings = set(_generate_spellings(lemma))
        if is_phrase:
            key_words = set(
                map(_select_key_word, [lemma, *_index_irregular_forms().get(lemma, ())])
            )
            spellings = {spelling for key in key_words for spelling in _generate_spellings(key)}
        for spelling in spellings:
            is_token = not is_phrase and _WORD_SEPARATOR.sub("", spelling).isalpha()
            words_by_key = self._words_by_token if is_token else self._words_by_substring
            words_by_key[_fold_letters(spelling)].add(word)

    def find_words(self, *passages: Passage) -> tuple[str, ...]:
        """Return the search words that `passages` may have as targets, in their given order."""
        matched_words = self._match_text("|".join(map(_get_searched_text, passages)))
        return tuple(w for w in self._words if w in matched_words) if matched_words else ()

    def may_have_target(self, text: str) -> bool:
        """Return whether a search word may occur in plain `text`."""
        return bool(self._match_text(text))

    def _compute_matches(self, text: str) -> set[str]:
        if "\n" in text and _HYPHEN_AT_LINE_END.search(text):
            text = f"{text} {unwrap_text(text).build_text()}"  # a reader may not join the lines
        if "\x1b" in text:
            text = _TERMINAL_CODE.sub(" ", text)
        if self._closes_hyphens and "-" in text:
            text = f"{text} {text.replace('-', '')}"
        folded_text = _fold_text(text)
        matched_words: set[str] = set()
        for token in self._tokens.intersection(folded_text.split()):
            matched_words |= self._words_by_token[token]
        if self._words_by_substring:
            letters = folded_text.replace(b" ", b"")
            for substring, words in self._words_by_substring.items():
                if substring in letters:
                    matched_words |= words
        return matched_words
