"""The search that `concordance` and `count` share."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from lexcli.cli import options
from lexcli.cli.fields import parse_fields
from lexcli.cli.inputs import create_path_argument_error, is_existing_path, list_input_files
from lexcli.cli.output_formats import Writer
from lexcli.cli.passages import InputFormat, check_passages
from lexcli.cli.results import check_output, open_writer
from lexcli.cli.search_progress import SearchProgress
from lexcli.io.line_reader import LineReader
from lexcli.io.output import open_output, stat_regular_file
from lexcli.io.text_tables import TextColumns
from lexcli.io.texts import read_passages
from lexcli.io.writers import RecordBatch
from lexcli.runtime.input_batches import RowParser
from lexcli.runtime.streaming import FILE_FIELD, RecordSink, stream_predictions
from lexcli.validation import check_string

if TYPE_CHECKING:
    from lexcli.senses.model import SenseModel

_REQUIRED_FIELDS = ("word", "start", "end", "lemma", "pos", "sense_id", "gloss", "p")
_CHARACTERS_PER_BATCH = 130_000  # of passages to tag, as in `wsd`
_SKIPPED_CHARACTER_WEIGHT = 1 / 16  # so that a batch covers at most about 2 MB of input


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The options that `concordance` and `count` share."""

    pos: options.Pos = None
    input_paths: options.Inputs = None
    output: options.Output = None
    output_format: options.Format = None
    fields: options.Fields = None
    header: options.Header = None
    model: options.Model = "default"
    inventory: options.Inventory = None
    wordnet_only: options.WordnetOnly = False
    input_format: InputFormat = None
    text_column: options.TextColumn = None
    encoding: options.Encoding = None
    jobs: options.Jobs = None
    cluster: options.Cluster = None


class Search:
    """A validated search, and its output.

    Args:
        words: The words and phrases to find; if there are none, every content word.
        search_options: The values of the shared options.
        default_fields: The fields that the command writes without --fields.
        optional_fields: Its other fields, which are fields of `wsd`.

    Attributes:
        paths: The files of the corpus.
        input_files: `paths` and the inventories, which no output may replace.
        sense_fields: Those of `optional_fields` that --fields selects.
        uses_view: Whether the output is a view on a terminal, as opposed to records.

    Raises:
        LexcliError: A word is blank or is a path that lacks its -i, or an option is invalid.
    """

    def __init__(
        self,
        words: Sequence[str],
        search_options: SearchOptions,
        default_fields: Sequence[str],
        optional_fields: Sequence[str],
    ) -> None:
        for word in words:
            check_string("WORD", word, blank=False)
            if is_existing_path(word):
                raise create_path_argument_error("WORD", word)
        self.words = words
        self.options = search_options
        choices = (*default_fields, *optional_fields)
        self._fields = parse_fields(search_options.fields, choices) or default_fields
        self.sense_fields = [name for name in self._fields if name in optional_fields]
        self.paths = list_input_files(search_options.input_paths)
        self.input_files = [*self.paths, *(search_options.inventory or ())]
        destination = (search_options.output, search_options.output_format)
        check_output(*destination, self.input_files)
        self.uses_view = uses_terminal_view(*destination, search_options.fields)

    @contextmanager
    def open(self, create_view: Callable[[TextIO], Writer]) -> Iterator[tuple[SenseModel, Writer]]:
        """Load the model, and yield it with the terminal view or else a writer of records."""
        from lexcli.senses.model import SenseModel

        given = self.options
        model = SenseModel.load(
            given.model, inventory=given.inventory or (), wordnet_only=given.wordnet_only
        )
        if self.uses_view:
            with open_output(None) as file:
                view = create_view(file)
                yield model, view
                view.close()
        else:
            with open_writer(
                given.output,
                given.output_format,
                self._fields,
                header=given.header,
                selected_fields=self._fields,
            ) as writer:
                yield model, writer


class _HitSink:
    def __init__(self, sink: RecordSink, progress: SearchProgress) -> None:
        self.has_hits = False
        self._sink = sink
        self._progress = progress

    def write(self, batch: RecordBatch) -> None:
        if batch:
            self.has_hits = True
            self._sink.write(batch)
        self._progress.update_display()

    def flush(self) -> None:
        self._sink.flush()


def uses_terminal_view(output: Path | None, output_format: str | None, fields: str | None) -> bool:
    """Return whether the output is a terminal, and neither -f nor --fields asks for records."""
    return str(output or "-") == "-" and not output_format and not fields and sys.stdout.isatty()


def is_file_output(output: Path | None) -> bool:
    """Return whether records go to a file, and so cannot collide with a progress bar."""
    return str(output or "-") != "-" or stat_regular_file(None, sys.stdout) is not None


def stream_hits(
    model: SenseModel,
    search: Search,
    sink: RecordSink,
    *,
    show_progress: bool,
    context_width: int | None = None,
) -> int:
    """Write the hits of `search` to `sink` in input order, and return the exit status.

    `context_width` is the maximum length of `left` and `right`; None omits them and `line`.
    """
    from lexcli.corpus.prefilter import WordFilter
    from lexcli.corpus.search import SearchRow, filter_passages, find_hits
    from lexcli.runtime.executor import open_executor

    model.predict([], pos=search.options.pos)  # validates --pos before any input is read
    lemmas_by_word = {
        word: {sense["lemma"] for sense in model.list_senses(word) if not sense["sense_key"]}
        for word in search.words
    }
    word_filter = WordFilter(lemmas_by_word) if search.words else None
    progress = SearchProgress(search.paths)
    columns = TextColumns(text=search.options.text_column)

    def read_rows(reader: LineReader) -> Iterator[SearchRow]:
        progress.start_file(reader.name)
        if word_filter and reader.is_seekable:  # looking ahead in a pipe would delay its hits
            reader.may_have_target = word_filter.may_have_target
        passages = read_passages(reader, search.options.input_format, columns)
        for row in filter_passages(check_passages(reader, passages), word_filter):
            progress.add_characters(row.character_count)
            yield row

    def measure_row(row: SearchRow) -> int:
        tagged_length = sum(len(passage.text) for passage in row.passages) * len(row.words)
        return tagged_length + int(_SKIPPED_CHARACTER_WEIGHT * row.character_count) + 1

    parser = RowParser[SearchRow](
        read_rows=read_rows,
        encoding=search.options.encoding,
        measure_row=measure_row,
        batch_size=_CHARACTERS_PER_BATCH,
    )
    find_batch_hits = partial(
        find_hits,
        pos=search.options.pos,
        fields=list(dict.fromkeys([*_REQUIRED_FIELDS, *search.sense_fields])),
        context_width=context_width,
        jobs=1 if search.options.cluster else search.options.jobs,
    )
    hit_sink = _HitSink(sink, progress)
    with (
        open_executor(model, find_batch_hits, 1, search.options.cluster) as executor,
        progress.open_display(is_visible=show_progress),
    ):
        status = stream_predictions(
            search.paths, parser, executor, hit_sink, (), selected_fields=[FILE_FIELD]
        )
    if not hit_sink.has_hits:
        targets = " or ".join(map(repr, search.words)) or "a content word"
        logging.getLogger("lexcli").info("the input has no occurrence of %s", targets)
    return status
