"""Which senses need a vector, and the text that describes a synset."""

from functools import cache

import numpy as np

from lexcli.storage.arrays import Array
from lexcli.types import SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries_with_pos


@cache
def list_ambiguous_senses() -> Array:
    """Return the sorted ids of the senses that are one of several candidates of some word form.

    Most belong to a polysemous lemma. The rest share a form, as "saw" does with "see".
    """
    wordnet = load_wordnet()
    is_ambiguous = np.diff(wordnet.entry_starts) > 1
    entries = np.unique(wordnet.sense_entries).tolist()
    lemmas = [(wordnet.get_pos(entry), wordnet.get_lemma(entry)) for entry in entries]
    for pos, form in [*lemmas, *wordnet.irregular_lemmas]:
        form_entries = find_entries_with_pos(form, pos)
        if len(form_entries) > 1:
            is_ambiguous[list(form_entries)] = True
    return np.flatnonzero(is_ambiguous[wordnet.sense_entries]).astype(np.int32)


def list_ambiguous_synsets() -> list[SynsetId]:
    """Return the sorted synsets of `list_ambiguous_senses`."""
    return sorted(set(load_wordnet().sense_synsets[list_ambiguous_senses()].tolist()))


def find_parent_synset(synset: SynsetId) -> SynsetId | None:
    """Return a synset's first hypernym or, for a satellite adjective, its head."""
    wordnet = load_wordnet()
    is_satellite = ".s." in wordnet.get_synset_name(synset)
    relations = ("similar_to",) if is_satellite else ("hypernym", "instance_hypernym")
    return next(iter(wordnet.get_related_synsets(synset, *relations)), None)


def format_extended_gloss(synset: SynsetId) -> str:
    """Return "synonyms: definition (parent)"."""
    wordnet = load_wordnet()
    gloss = f"{', '.join(wordnet.get_synset_words(synset))}: {wordnet.get_definition(synset)}"
    if (parent := find_parent_synset(synset)) is not None:
        gloss += f" ({wordnet.get_synset_words(parent)[0]})"
    return gloss.replace("_", " ")
