"""Which words can follow the start of a WordNet phrase: a trie whose nodes are built on demand.

It has false positives, which `find_entries` removes. A word is indexed by its *key*: its leading
letters and digits.
"""

import re
from bisect import bisect_left
from functools import cache, lru_cache

from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import (
    FORM_CACHE_SIZE,
    OPEN_SPELLINGS,
    collect_lemma_spellings,
    generalize_slots,
)
from lexcli.wordnet.normalization import normalize_hyphens

_KEY = re.compile(r"[a-z0-9]*")
_NO_KEYS = frozenset[str]()


def _extract_key(text: str, start: int = 0) -> str:
    match = _KEY.match(text, start)
    return match[0] if match else ""


@cache
def _list_variant_phrases() -> list[str]:
    """Return the phrases that are irregular forms or other spellings of a lemma, sorted."""
    irregular_phrases = [form for form in load_wordnet().irregular_forms if "_" in form]
    return sorted([*irregular_phrases, *OPEN_SPELLINGS])


@lru_cache(FORM_CACHE_SIZE // 4)
def collect_next_keys(form: str) -> frozenset[str]:
    """Return the key of each word that follows the normalized words `form` in a phrase."""
    keys = []
    for generalized_form in (form, *generalize_slots(form)):
        for spelling in collect_lemma_spellings(normalize_hyphens(generalized_form)):
            prefix = f"{spelling}_"
            for phrases in (load_wordnet().phrases, _list_variant_phrases()):
                index = bisect_left(phrases, prefix)
                while index < len(phrases) and phrases[index].startswith(prefix):
                    keys.append(_extract_key(phrases[index], len(prefix)))
                    index += 1
    return frozenset(keys) or _NO_KEYS


@lru_cache(FORM_CACHE_SIZE // 4)
def list_word_keys(form: str) -> tuple[str, ...]:
    """Return the keys that a normalized word may have in a phrase, which may inflect it."""
    placeholders = [spelling[1:] for spelling in generalize_slots(f"_{form}")]
    return tuple(map(_extract_key, (*collect_lemma_spellings(form), *placeholders)))
