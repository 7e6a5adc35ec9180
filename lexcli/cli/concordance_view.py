"""Keyword-in-context lines on a terminal, aligned on the keyword and grouped by sense."""

import sqlite3
from collections import Counter
from contextlib import closing
from typing import TextIO

from rich.cells import cell_len, chop_cells

from lexcli.cli.screen import Screen, pad_text
from lexcli.io.tagged_text import is_doubtful
from lexcli.io.writers import Record, RecordBatch, escape_control_characters, iterate_batch_records

_NO_SENSE = ""  # the group of the hits that are names, function words or not in WordNet
_GROUP_QUERY = "SELECT location, before, word, after, p FROM hits WHERE sense_id = ? ORDER BY rowid"
_MAX_LOCATION_FRACTION = 0.3  # of the line
_PROBABILITY_WIDTH = len("0.00?")
_GAP_WIDTH = 6  # the total of the spaces between the columns


def _keep_start(text: str, width: int) -> str:
    """Return the longest prefix of `text` that fits in `width` cells."""
    return text if cell_len(text) <= width else chop_cells(text, width)[0]


def _keep_end(text: str, width: int) -> str:
    return _keep_start(text[::-1], width)[::-1]


class ConcordanceView:
    """Stores hits in a temporary database, so that grouping them takes constant memory."""

    def __init__(self, file: TextIO) -> None:
        self._screen = Screen(file)
        self._database = sqlite3.connect("")  # on disk, and deleted when it is closed
        self._counts = Counter[str]()
        self._first_hits: dict[str, Record] = {}
        self._location_width = 0
        self._word_width = 0
        self._database.execute("CREATE TABLE hits (sense_id, location, before, word, after, p)")
        self._database.execute("CREATE INDEX hits_by_sense ON hits (sense_id)")

    def write(self, batch: RecordBatch) -> None:
        """Store a batch of hits."""
        for hit in iterate_batch_records(batch):
            sense_id = escape_control_characters(hit["sense_id"] or _NO_SENSE)
            self._counts[sense_id] += 1
            self._first_hits.setdefault(sense_id, hit)
            texts = (f"{hit['file']}:{hit['line'] or ''}", hit["left"], hit["word"], hit["right"])
            location, left, word, right = map(escape_control_characters, texts)
            self._location_width = max(self._location_width, cell_len(location))
            self._word_width = max(self._word_width, cell_len(word))
            p = "" if hit["p"] is None else f"{hit['p']:.2f}{'?' if is_doubtful(hit) else ''}"
            self._database.execute(
                "INSERT INTO hits VALUES (?, ?, ?, ?, ?, ?)",
                (sense_id, location, left, word, right, p),
            )

    def flush(self) -> None:
        """Do nothing, since any group may still grow."""

    def close(self) -> None:
        """Print the groups, the largest first and the hits without a sense last."""
        sense_ids = sorted(self._counts, key=lambda s: (s == _NO_SENSE, -self._counts[s]))
        with closing(self._database):
            for index, sense_id in enumerate(sense_ids):
                heading = self._render_heading(sense_id)
                self._screen.write_lines(["", *heading] if index else heading)
                rows = self._database.execute(_GROUP_QUERY, (sense_id,))
                self._screen.write_lines(map(self._render_hit, rows))

    def _render_heading(self, sense_id: str) -> list[str]:
        count = self._counts[sense_id]
        hit_count = f"{count:,} {'hit' if count == 1 else 'hits'}"
        description = "names, function words, or words that have no such entry"
        if sense_id != _NO_SENSE:
            hit = self._first_hits[sense_id]
            description = escape_control_characters(f"({hit['pos']}) {hit['gloss'] or ''}")
        prefix = [(sense_id or "no sense", "bold"), (f"  {hit_count}  ", "none")]
        return self._screen.wrap_after_prefix(prefix, description)

    def _render_hit(self, row: tuple[str, str, str, str, str]) -> str:
        location, left, word, right, p = row
        screen = self._screen
        location_width = min(self._location_width, int(_MAX_LOCATION_FRACTION * screen.width))
        if cell_len(location) > location_width:
            location = f"…{_keep_end(location, max(2, location_width - 1))}"
        text_width = screen.width - location_width - _PROBABILITY_WIDTH - _GAP_WIDTH
        left_width = max(2, (text_width - self._word_width) // 2)
        right_width = max(2, text_width - left_width - cell_len(word))
        left = _keep_end(left, left_width)
        parts = [
            screen.apply_style(pad_text(location, location_width), "dim"),
            f"  {' ' * (left_width - cell_len(left))}{left} ",
            screen.apply_style(word, "bold cyan"),
            f" {pad_text(_keep_start(right, right_width), right_width)}  {p}",
        ]
        return "".join(parts).rstrip(" ")
