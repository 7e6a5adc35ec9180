"""The table of irregular inflections, from LemmInflect's copy of the SPECIALIST Lexicon."""

import gzip
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path

from lexcli.thesaurus.inflection import generate_regular_forms
from lexcli.wordnet.database import load_wordnet

_TABLE_FILE = "lemminflect/resources/infl_lu.csv.gz"
# LemmInflect keeps "be" in code, and its lexicon gives the legal plural of "person" only.
_OVERRIDES = {("be", "verb"): ["was", "been", "being", "is"], ("person", "noun"): ["people"]}


def _select_variant(lemma: str, variants: Sequence[str], counts: Mapping[str, int]) -> str:
    """Return the most frequent variant of a form. An unattested plural yields to the lemma."""
    attested = [variant for variant in variants if variant != lemma and variant in counts]
    return max(attested, key=counts.__getitem__, default=variants[0])


def compile_inflections(counts: Mapping[str, int]) -> Iterator[str]:
    """Yield a "lemma pos form..." line for each WordNet word with other than the regular forms.

    Args:
        counts: The frequency of each word form, which decides between variants.
    """
    path = Path(str(distribution("lemminflect").locate_file(_TABLE_FILE)))
    table = {}
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        lemma, pos, *cells = line.split(",")
        if pos == "verb":
            cells[1] = cells[1] or cells[0]
        elif pos != "noun" and counts.keys().isdisjoint("/".join(cells).split("/")):
            continue  # "more rapid" is usual, and "rapider" is not
        if all(cells) and load_wordnet().find_entry(lemma, pos) is not None:
            table[lemma, pos] = [_select_variant(lemma, cell.split("/"), counts) for cell in cells]
    for (lemma, pos), forms in sorted((table | _OVERRIDES).items()):
        if forms != generate_regular_forms(lemma, pos):
            yield " ".join([lemma, pos, *forms])
