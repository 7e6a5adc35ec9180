"""The record fields that describe a sense of WordNet or of an inventory."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from lexcli.records import DECIMAL_PLACES
from lexcli.senses.inventory import InventorySense, Sense
from lexcli.types import SynsetId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.identifiers import get_ili, get_offset, get_supersense

VECTOR_FIELD = "vector"  # internal: the mean of the encoder's vectors for the target's tokens
_DESCRIPTION_CACHE_SIZE = 1 << 14
_SYNSET_FIELDS: dict[str, Callable[[SynsetId], str]] = {
    "supersense": get_supersense,
    "offset": get_offset,
    "ili": get_ili,
}


def select_fields(record: Any, fields: Sequence[str]) -> Any:  # noqa: ANN401
    """Return a record with exactly `fields`, in their order. A missing field is None."""
    return {field: record.get(field) for field in fields}


@lru_cache(_DESCRIPTION_CACHE_SIZE)
def describe_sense(sense: Sense, fields: tuple[str, ...]) -> Mapping[str, object]:
    """Return the default fields that a sense determines, and the optional ones in `fields`."""
    if isinstance(sense, InventorySense):
        source = "lexcli's modern senses" if sense.is_shipped else "the inventory"
        description: dict[str, object] = {
            "lemma": sense.lemma,
            "pos": str(sense.pos),
            "gloss": sense.gloss or f'as in "{sense.examples[0]}"',
            "reason": f"not in WordNet: {sense.id} of {source}",
        }
        return description | {"sense_id": sense.id} if "sense_id" in fields else description
    wordnet = load_wordnet()
    synset = wordnet.get_synset(sense)
    description = {
        "lemma": wordnet.get_sense_lemma(sense),
        "pos": str(wordnet.get_sense_pos(sense)),
        "sense_key": wordnet.get_sense_key(sense),
        "synset": wordnet.get_synset_name(synset),
        "gloss": wordnet.get_definition(synset),
    }
    for field in fields:
        if field == "sense_id":
            description[field] = description["sense_key"]
        elif field in _SYNSET_FIELDS:
            description[field] = _SYNSET_FIELDS[field](synset)
    return description


def _find_supersense(sense: Sense) -> str | None:
    if isinstance(sense, InventorySense):
        return None
    return get_supersense(load_wordnet().get_synset(sense))


def sum_supersense_probability(
    sense: Sense, senses: Sequence[Sense], probabilities: Sequence[float]
) -> float | None:
    """Return the total probability of the `senses` that have the supersense of `sense`, if any."""
    supersense = _find_supersense(sense)
    if supersense is None:
        return None
    pairs = zip(senses, probabilities, strict=True)
    return round(
        sum(p for other, p in pairs if _find_supersense(other) == supersense), DECIMAL_PLACES
    )
