"""Listing the senses of a word, which needs no model."""

from collections.abc import Iterable, Sequence

from lexcli.records import SenseEntryRecord, get_field_names
from lexcli.senses.fields import describe_sense, select_fields
from lexcli.senses.inventory import Inventory, InventorySense, Sense, get_sense_pos
from lexcli.senses.targets import normalize_requested_word
from lexcli.types import PARTS_OF_SPEECH
from lexcli.validation import check_string, parse_fields
from lexcli.wordnet.database import load_wordnet, parse_pos
from lexcli.wordnet.morphology import find_entries_with_pos


def list_entry_records(
    inventory: Inventory, word: str, pos: str | None = None, fields: Iterable[str] | None = None
) -> list[SenseEntryRecord]:
    """Return the result of `SenseModel.list_senses` for a model with this `inventory`."""
    check_string("word", word, blank=False)
    pos = parse_pos(pos)
    field_names = parse_fields(fields, SenseEntryRecord) or get_field_names(SenseEntryRecord)
    form = normalize_requested_word(word)
    entries = find_entries_with_pos(form, pos)
    senses: list[Sense] = [s for entry in entries for s in load_wordnet().get_senses(entry)]
    senses += inventory.find_senses(form, pos)
    senses.sort(key=lambda sense: PARTS_OF_SPEECH.index(get_sense_pos(sense)))
    return [_create_entry_record(sense, field_names) for sense in senses]


def _create_entry_record(sense: Sense, fields: Sequence[str]) -> SenseEntryRecord:
    description = dict(describe_sense(sense, tuple(fields)))
    if isinstance(sense, InventorySense):
        description["examples"] = list(sense.examples)
    else:
        wordnet = load_wordnet()
        description["examples"] = wordnet.get_examples(wordnet.get_synset(sense))
        description["count"] = wordnet.sense_counts.item(sense)
    record: SenseEntryRecord = select_fields(description, fields)
    return record
