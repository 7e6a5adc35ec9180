"""The `senses` command."""

import logging
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

from lexcli.cli import options
from lexcli.cli.commands import Argument
from lexcli.cli.fields import parse_fields
from lexcli.cli.results import check_output, open_writer
from lexcli.cli.search import uses_terminal_view
from lexcli.io.output import open_output
from lexcli.io.writers import Record, escape_control_characters
from lexcli.records import SenseEntryRecord, get_field_names

if TYPE_CHECKING:
    from lexcli.cli.screen import Screen
    from lexcli.senses.inventory import Inventory

_FIELDS = get_field_names(SenseEntryRecord)
_ALL_FIELDS = tuple(SenseEntryRecord.__annotations__)
_MAX_SUGGESTION_COUNT = 3


def list_senses(
    *,
    word: Annotated[str, Argument(metavar="WORD")],
    pos: options.Pos = None,
    output: options.Output = None,
    output_format: options.Format = None,
    fields: options.Fields = None,
    header: options.Header = None,
    inventory: options.Inventory = None,
    wordnet_only: options.WordnetOnly = False,
) -> None:
    """List the senses of a word or phrase.

    An inflected form lists the senses of each of its lemmas.

    \b
    Examples:
      lexcli senses bank --pos noun
      lexcli senses "gave up" -f jsonl
    """
    selected_fields = parse_fields(fields, _ALL_FIELDS) or _FIELDS
    check_output(output, output_format, inventory or ())
    from lexcli.senses.dictionary import list_entry_records
    from lexcli.senses.inventory import Inventory, add_modern_senses, read_inventories

    user_senses = read_inventories(inventory or ())
    sense_inventory = Inventory(user_senses if wordnet_only else add_modern_senses(user_senses))
    is_view = uses_terminal_view(output, output_format, fields)
    record_fields = (*_FIELDS, "sense_id") if is_view else selected_fields
    records = list_entry_records(sense_inventory, word, pos, record_fields)
    if not records:
        logging.getLogger("lexcli").info("%s", _describe_unknown_word(sense_inventory, word, pos))
    if is_view:
        from lexcli.cli.screen import Screen

        with open_output(None) as file:
            screen = Screen(file)
            screen.write_lines(_render_entries(screen, records))
    else:
        with open_writer(output, output_format, selected_fields, header=header) as writer:
            writer.write(records)


def _describe_unknown_word(inventory: Inventory, word: str, pos: str | None) -> str:
    from lexcli.senses.dictionary import list_entry_records
    from lexcli.wordnet.morphology import suggest_spellings
    from lexcli.wordnet.normalization import normalize_form

    if other_tags := dict.fromkeys(sense["pos"] for sense in list_entry_records(inventory, word)):
        return f"{word!r:.80} has no sense with --pos {pos}, only as {' and '.join(other_tags)}"
    suggestions = list(islice(suggest_spellings(normalize_form(word)), _MAX_SUGGESTION_COUNT))
    hint = f": did you mean {' or '.join(suggestions)}?" if suggestions else ""
    return f"{word!r:.80} is not in WordNet or an inventory{hint}"


def _render_entries(screen: Screen, records: Sequence[Record]) -> Iterator[str]:
    """Yield the lines of a dictionary entry for each lemma and part of speech."""
    for index, ((lemma, pos), senses) in enumerate(groupby(records, itemgetter("lemma", "pos"))):
        if index:
            yield ""
        heading = screen.apply_style(escape_control_characters(lemma.replace("_", " ")), "bold")
        yield f"{heading} ({pos})"
        for number, sense in enumerate(senses, 1):
            count = sense["count"] and f"count {sense['count']}"
            details = [sense["sense_id"], sense["synset"], sense["supersense"], count]
            texts = [sense["gloss"], *(f'"{example}"' for example in sense["examples"])]
            text = escape_control_characters("; ".join(texts))
            yield from screen.wrap_after_prefix([(f"{number:>3}. ", "bold cyan")], text)
            detail_text = escape_control_characters("  ".join(filter(None, details)))
            for line in screen.wrap_after_prefix([("     ", "none")], detail_text):
                yield screen.apply_style(line, "dim")
