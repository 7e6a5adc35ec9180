"""Sentences that a language model generated for most WordNet senses (Nagish Inc.).

`WORD.json` lists the word's synsets, each with its `pos`, `source_definition` and `examples`.
"""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePosixPath

from lexcli.datasets.catalog import read_archive
from lexcli.datasets.examples import find_occurrences
from lexcli.types import Passage, SenseId
from lexcli.wordnet.database import convert_pos_tag, load_wordnet
from lexcli.wordnet.normalization import normalize_form


def _find_sense(lemma: str, pos_tag: str, definition: str) -> SenseId | None:
    """Return the sense of `lemma` that has `definition`, or else the most similar definition."""
    wordnet = load_wordnet()
    pos = convert_pos_tag(pos_tag)
    entry = wordnet.find_entry(lemma, pos) if pos else None
    if entry is None:
        return None
    senses = {wordnet.get_definition(wordnet.get_synset(s)): s for s in wordnet.get_senses(entry)}
    matches = [definition] if definition in senses else get_close_matches(definition, senses, n=1)
    return senses[matches[0]] if matches else None


def read_generated() -> Iterator[Passage]:
    """Yield each sentence that contains its target word, with the first occurrence annotated."""
    for member_name, content in read_archive("generated").items():
        lemma = normalize_form(PurePosixPath(member_name).stem)
        for synset in json.loads(content):
            sense = _find_sense(lemma, synset["pos"], synset["source_definition"])
            if sense is None:
                continue
            for index, text in enumerate(synset["examples"]):
                if annotation := next(find_occurrences(text, [sense]), None):
                    yield Passage(text, f"{sense}-{index}", annotations=(annotation,))
