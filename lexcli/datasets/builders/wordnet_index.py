"""Compiling WordNet's database files into the index that `wordnet/database.py` specifies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lexcli.storage.arrays import Array, pack_strings, save_arrays
from lexcli.types import PARTS_OF_SPEECH
from lexcli.wordnet.database import RELATIONS, parse_key_pos
from lexcli.wordnet.normalization import normalize_hyphens

_POS_INDEX_BY_LETTER = {"n": 0, "v": 1, "a": 2, "s": 2, "r": 3}
_RELATION_INDEX_BY_SYMBOL = {symbol: index for index, symbol in enumerate(RELATIONS.values())}
_QUOTATION = re.compile(r'"([^"]*)"')
# The first example is a quotation that follows punctuation outside parentheses.
_BEFORE_EXAMPLES = re.compile(
    r"""((?:\([^()]*\)|.)*?)(?:[;:,]\s*(?:(?:as in )?e\.g\.,?\s*)?".*)?"""
)
_FINAL_NOTE = re.compile(r'";?\s*(\(`[^"]*\))$')  # such as (`thusly' is nonstandard)

type _Address = tuple[int, int]  # of a synset: part-of-speech index, byte offset in its data file
type _Edge = tuple[int, int]  # relation index, target id


class _Sense(NamedTuple):
    """A line of `index.sense`. The field order is the sort order of senses."""

    lemma: str
    pos_index: int
    rank: int
    key: str
    address: _Address
    tag_count: int


@dataclass(frozen=True, kw_only=True)
class _Synset:
    """A line of a `data.*` file."""

    address: _Address
    letter: str
    lexfile: int
    words: list[str]
    lex_ids: list[int]
    # Relation index, target synset, and the 1-based source and target words; 0 for a whole synset.
    pointers: list[tuple[int, _Address, int, int]]
    gloss: str


def build_index(files: Mapping[str, bytes], output_path: Path) -> None:
    """Write the index of WordNet's database `files`, which are given by file name."""

    def read_lines(name: str) -> list[str]:
        return [line for line in files[name].decode().splitlines() if not line.startswith(" ")]

    synsets = [_parse_synset(line) for pos in PARTS_OF_SPEECH for line in read_lines(f"data.{pos}")]
    senses = sorted(map(_parse_sense, read_lines("index.sense")))
    exceptions = [f"{pos} {line}" for pos in PARTS_OF_SPEECH for line in read_lines(f"{pos}.exc")]
    lemmas = sorted({sense.lemma for sense in senses})
    lemma_ids = {lemma: index for index, lemma in enumerate(lemmas)}
    synset_ids = {synset.address: index for index, synset in enumerate(synsets)}
    sense_ids = {(sense.lemma, sense.address): index for index, sense in enumerate(senses)}
    keys = {sense.key for sense in senses}

    def get_sense_id(address: _Address, word_index: int) -> int:
        return sense_ids[synsets[synset_ids[address]].words[word_index].lower(), address]

    names = []
    aliases = []
    synset_edges: list[list[_Edge]] = [[] for _ in synsets]
    sense_edges: list[list[_Edge]] = [[] for _ in senses]
    for synset_id, synset in enumerate(synsets):
        head_id = get_sense_id(synset.address, 0)
        rank = senses[head_id].rank
        if synset.letter == "s":  # NLTK numbers a satellite among its lemma's satellites alone
            preceding_senses = senses[head_id - rank + 1 : head_id + 1]
            rank = sum(synsets[synset_ids[s.address]].letter == "s" for s in preceding_senses)
        names.append(f"{senses[head_id].lemma}.{synset.letter}.{rank:02d}")
        for relation, target, source_word, target_word in synset.pointers:
            if source_word:
                edge = (relation, get_sense_id(target, target_word - 1))
                sense_edges[get_sense_id(synset.address, source_word - 1)].append(edge)
            else:
                synset_edges[synset_id].append((relation, synset_ids[target]))
        # A noun listed twice in a synset, as in "Earth, earth", has a key that index.sense omits.
        for word_index, word in enumerate(synset.words):
            key = f"{word.lower()}%1:{synset.lexfile:02d}:{synset.lex_ids[word_index]:02d}::"
            if synset.letter == "n" and key not in keys:
                aliases.append(f"{key} {get_sense_id(synset.address, word_index)}")

    phrases = sorted(
        (normalize_hyphens(lemma), lemma_id)
        for lemma_id, lemma in enumerate(lemmas)
        if "_" in normalize_hyphens(lemma)
    )
    entry_sizes = np.zeros((len(lemmas), len(PARTS_OF_SPEECH)), np.uint8)
    for sense in senses:
        entry_sizes[lemma_ids[sense.lemma], sense.pos_index] += 1
    arrays = {
        "lemmas": pack_strings(lemmas),
        "phrases": pack_strings(phrase for phrase, _ in phrases),
        "phrase_lemmas": np.array([lemma_id for _, lemma_id in phrases], np.int32),
        "aliases": pack_strings(aliases),
        "irregular": pack_strings(exceptions),
        "entry_sizes": entry_sizes.ravel(),
        "sense_synsets": np.array([synset_ids[sense.address] for sense in senses], np.int32),
        "sense_counts": np.array([sense.tag_count for sense in senses], np.uint16),
        "lexfiles": np.array([synset.lexfile for synset in synsets], np.uint8),
        "key_tails": pack_strings(sense.key.partition("%")[2] for sense in senses),
        "names": pack_strings(names),
        "words": pack_strings(" ".join(synset.words) for synset in synsets),
        "definitions": pack_strings(extract_definition(synset.gloss) for synset in synsets),
        "examples": pack_strings("\t".join(_QUOTATION.findall(s.gloss)) for s in synsets),
        **_pack_edges("synset", synset_edges),
        **_pack_edges("sense", sense_edges),
    }
    save_arrays(output_path, arrays)


def extract_definition(gloss: str) -> str:
    """Return a gloss without its examples and their attributions, keeping a final usage note."""
    match = _BEFORE_EXAMPLES.fullmatch(gloss)
    definition = match[1] if match else gloss
    if definition.count('"') % 2:  # a stray quote, or an example that lacks its opening quote
        definition = definition.rsplit(";", 1)[0].replace('"', "")
    note = _FINAL_NOTE.search(gloss)
    return definition.strip(";:, ") + (f"; {note[1]}" if note else "")


def _parse_sense(line: str) -> _Sense:
    key, offset, rank, tag_count = line.split()
    pos_index = PARTS_OF_SPEECH.index(parse_key_pos(key))
    address = (pos_index, int(offset))
    return _Sense(key.partition("%")[0], pos_index, int(rank), key, address, int(tag_count))


def _parse_synset(line: str) -> _Synset:
    """Parse a line of a data file, as specified by the wndb(5) manual page."""
    head, _, gloss = line.partition("|")
    offset, lexfile, letter, word_count, *fields = head.split()
    words_end = 2 * int(word_count, 16)
    pointers = []
    for index in range(words_end + 1, words_end + 1 + 4 * int(fields[words_end]), 4):
        symbol, target_offset, target_letter, word_numbers = fields[index : index + 4]
        target = (_POS_INDEX_BY_LETTER[target_letter], int(target_offset))
        source_word, target_word = bytes.fromhex(word_numbers)
        pointers.append((_RELATION_INDEX_BY_SYMBOL[symbol], target, source_word, target_word))
    return _Synset(
        address=(_POS_INDEX_BY_LETTER[letter], int(offset)),
        letter=letter,
        lexfile=int(lexfile),
        words=[re.sub(r"\((a|p|ip)\)$", "", word) for word in fields[:words_end:2]],
        lex_ids=[int(lex_id, 16) for lex_id in fields[1:words_end:2]],
        pointers=pointers,
        gloss=gloss.strip(),
    )


def _pack_edges(node_type: str, adjacency_lists: Sequence[Sequence[_Edge]]) -> dict[str, Array]:
    relations, targets = zip(*chain.from_iterable(adjacency_lists), strict=True)
    return {
        f"{node_type}_link_sizes": np.array([*map(len, adjacency_lists)], np.uint16),
        f"{node_type}_link_kinds": np.array(relations, np.uint8),
        f"{node_type}_link_targets": np.array(targets, np.int32),
    }
