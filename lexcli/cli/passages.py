"""Reading the passages that `wsd`, `concordance` and `count` tag."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from lexcli.cli.commands import Option
from lexcli.errors import UsageError
from lexcli.io.line_reader import LineReader
from lexcli.io.passages import create_error_passage
from lexcli.io.texts import INPUT_FORMATS
from lexcli.types import Passage

# Declared apart from the other options, because it imports every text reader.
InputFormat = Annotated[
    Literal[*INPUT_FORMATS] | None,  # type: ignore[valid-type]
    Option(
        metavar="|".join(INPUT_FORMATS),
        help="`text` joins hard-wrapped lines, and `lines` never does. [default: detected]",
    ),
]


def check_passages(reader: LineReader, passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield `passages`, warn if they are not English, and report each invalid `pos` to `reader`."""
    from lexcli.senses.language import check_language
    from lexcli.wordnet.database import parse_pos

    for passage in check_language(passages, reader.name):
        try:
            parse_pos(passage.pos)
        except UsageError as error:
            error_passage = create_error_passage(reader, passage.line, str(error), passage.id)
            passage = error_passage._replace(input_columns=passage.input_columns)
        yield passage
