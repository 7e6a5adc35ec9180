"""The `concordance` command."""

from typing import Annotated, TextIO

from lexcli.cli.commands import Argument, Option
from lexcli.cli.output_formats import Writer
from lexcli.cli.search import Search, SearchOptions, is_file_output, stream_hits
from lexcli.records import SenseRecord

_FIELDS = ("file", "line", "left", "word", "right", "sense_id", "gloss", "p")
_OPTIONAL_FIELDS = tuple(name for name in SenseRecord.__annotations__ if name not in _FIELDS)


def list_occurrences(
    *,
    words: Annotated[list[str], Argument(metavar="WORD...")],
    width: Annotated[
        int, Option(min_value=0, metavar="N", help="The characters of context on each side.")
    ] = 60,
    search_options: SearchOptions,
) -> None:
    """List the occurrences of words in a corpus, with context and sense.

    A WORD may be a phrase, and matches its inflected forms. Inputs are read as by `wsd`. On a
    terminal, the lines are grouped by sense.

    \b
    Examples:
      lexcli concordance bank -i corpus
      lexcli concordance light "give up" -i corpus -o hits.csv
    """
    search = Search(words, search_options, _FIELDS, _OPTIONAL_FIELDS)
    show_progress = search.uses_view or is_file_output(search_options.output)
    with search.open(_create_view) as (model, writer):
        status = stream_hits(
            model, search, writer, show_progress=show_progress, context_width=width
        )
    raise SystemExit(status)


def _create_view(file: TextIO) -> Writer:
    from lexcli.cli.concordance_view import ConcordanceView

    return ConcordanceView(file)
