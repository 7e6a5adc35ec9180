"""The distribution of senses as a bar chart on a terminal."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import TextIO

from lexcli.cli.screen import Screen
from lexcli.io.writers import Record, RecordBatch, escape_control_characters, iterate_batch_records

_PARTIAL_BLOCKS = " ▏▎▍▌▋▊▉"  # by eighths of a cell
_MAX_BAR_WIDTH = 24
_BAR_FRACTION = 0.2  # of the line


def _draw_bar(share: float, width: int) -> str:
    """Return a bar of `width` cells. The smallest share is still visible."""
    cell_count, eighths = divmod(max(1, round(8 * width * share)), 8)
    return ("█" * cell_count + _PARTIAL_BLOCKS[eighths]).ljust(width)[:width]


class CountView:
    """Prints a chart for each lemma, with a bar for each sense's share."""

    def __init__(self, file: TextIO) -> None:
        self._screen = Screen(file)
        self._separator: list[str] = []  # an empty line, after the first chart

    def write(self, batch: RecordBatch) -> None:
        """Print the records of one file, or those of the whole corpus."""
        for _, records in groupby(iterate_batch_records(batch), itemgetter("lemma")):
            self._screen.write_lines([*self._separator, *self._render_chart(list(records))])
            self._separator = [""]

    def flush(self) -> None:
        """Do nothing, since no records are buffered."""

    def close(self) -> None:
        """Do nothing, since each chart is complete."""

    def _render_chart(self, records: list[Record]) -> Iterator[str]:
        screen = self._screen
        total = f"{sum(record['count'] for record in records):,}"
        lemma = escape_control_characters(records[0]["lemma"].replace("_", " "))
        location = f" in {records[0]['file']}" if "file" in records[0] else ""
        yield screen.apply_style(lemma, "bold") + escape_control_characters(f": {total}{location}")
        bar_width = min(_MAX_BAR_WIDTH, int(_BAR_FRACTION * screen.width))
        for record in records:
            prefix = [
                (f"  {record['count']:>{len(total)},} {record['share']:>4.0%} ", "none"),
                (_draw_bar(record["share"], bar_width), "cyan"),
                (f" {record['pos']:4} ", "dim"),
            ]
            description = f"{record['gloss'] or ''} [{record['sense_id']}]"
            yield from screen.wrap_after_prefix(prefix, escape_control_characters(description))
