"""The `count` command."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal, TextIO

from lexcli.cli.commands import Argument, Option
from lexcli.cli.output_formats import Writer
from lexcli.cli.search import Search, SearchOptions, is_file_output, stream_hits
from lexcli.corpus.counts import SenseCounter
from lexcli.errors import MissingExtraError, UsageError
from lexcli.io.output import refuse_to_overwrite
from lexcli.io.writers import Record, RecordBatch, iterate_batch_records

_SENSE_FIELDS = ("lemma", "pos", "sense_id", "gloss")
_FIELDS = (*_SENSE_FIELDS, "count", "share")
_OPTIONAL_FIELDS = ("sense_key", "synset", "supersense", "offset", "ili")
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


class _CountSink:
    """Counts hits, and writes the counts at the end of each file or of the corpus."""

    def __init__(
        self, write: Callable[[Sequence[Record]], None], fields: Sequence[str], *, by_file: bool
    ) -> None:
        self._write = write
        self._fields = (*fields, "file") if by_file else fields
        self._by_file = by_file
        self._counter = SenseCounter()
        self._path: str | None = None

    def write(self, batch: RecordBatch) -> None:
        for hit in iterate_batch_records(batch):
            if self._by_file and hit["file"] != self._path:
                self.write_counts()
                self._path = hit["file"]
            self._counter.add_hit(hit)

    def flush(self) -> None:
        """Do nothing, since the counts are incomplete."""

    def write_counts(self) -> None:
        if records := self._counter.build_records(self._fields):
            self._write(records)
        self._counter = SenseCounter()


def _check_plot_path(plot: Path, output: Path | None, inputs: Sequence[Path]) -> None:
    if plot.suffix.lower() not in _PLOT_SUFFIXES or plot.is_dir():
        raise UsageError(f"--plot {plot}: give a file name ending in {', '.join(_PLOT_SUFFIXES)}")
    if output and output.resolve() == plot.resolve():
        raise UsageError(f"--plot {plot} is also the value of -o: give two file names")
    if not plot.parent.is_dir():
        raise UsageError(f"--plot {plot}: the directory {plot.parent} does not exist")
    refuse_to_overwrite(plot, inputs)


def count_senses(
    *,
    words: Annotated[list[str] | None, Argument(metavar="[WORD]...")] = None,
    by: Annotated[
        Literal["file"] | None, Option(metavar="file", help="Count each file separately.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also draw a bar chart, as .png, .svg or .pdf."),
    ] = None,
    search_options: SearchOptions,
) -> None:
    """Count the senses of words in a corpus.

    With no WORD, count those of every content word. Inputs are read as by `wsd`.

    \b
    Examples:
      lexcli count bank -i corpus
      lexcli count bank -i corpus --by file --plot bank.png
    """
    by_file = by == "file"
    default_fields = (*_FIELDS, "file") if by_file else _FIELDS
    search = Search(words or (), search_options, default_fields, _OPTIONAL_FIELDS)
    if plot:
        _check_plot_path(plot, search_options.output, search.input_files)
        try:
            from lexcli.corpus.plots import SensePlot
        except ModuleNotFoundError as error:
            raise MissingExtraError("matplotlib", "plot") from error
        sense_plot = SensePlot(by_file=by_file)
    with search.open(_create_view) as (model, writer):

        def write_counts(records: Sequence[Record]) -> None:
            writer.write(records)
            if plot:
                sense_plot.add_records(records)

        sink = _CountSink(write_counts, (*_SENSE_FIELDS, *search.sense_fields), by_file=by_file)
        show_progress = not by_file or is_file_output(search_options.output)
        status = stream_hits(model, search, sink, show_progress=show_progress)
        sink.write_counts()
    if plot:
        sense_plot.save(plot)
    raise SystemExit(status)


def _create_view(file: TextIO) -> Writer:
    from lexcli.cli.count_view import CountView

    return CountView(file)
