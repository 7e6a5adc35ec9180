"""A tagged text on a terminal: the running text with numbered targets, and their senses below."""

from collections.abc import Sequence
from typing import TextIO

from rich.cells import cell_len
from rich.text import Text

from lexcli.cli.screen import Screen, pad_text
from lexcli.io.line_breaks import ends_sentence
from lexcli.io.tagged_text import escape_text, is_doubtful, split_tagged_text
from lexcli.io.writers import Record, escape_control_characters
from lexcli.types import Passage

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MAX_BLOCK_TARGET_COUNT = 40  # from half of this, a block ends with its sentence
_MAX_LEMMA_WIDTH = 20


def _get_target_style(record: Record) -> str:
    if record["p"] is None:
        return "underline"
    return "bold yellow" if is_doubtful(record) else "bold cyan"


def _format_lemma(record: Record) -> str:
    lemma = (record["lemma"] or record["word"]).replace("_", " ")
    return escape_control_characters(" ".join(lemma.split()))


class TextView:
    """Prints each passage in blocks that are short enough to be seen with their senses."""

    def __init__(self, file: TextIO) -> None:
        self._screen = Screen(file)
        self._input_name: str | None = None
        self._separator: list[str] = []  # an empty line, after the first block

    def write_passage(
        self, passage: Passage, records: Sequence[Record], input_name: str | None = None
    ) -> None:
        """Print a passage, after a heading if `input_name` differs from the previous one.

        Args:
            passage: The text.
            records: Its records, with offsets into `passage.text`.
            input_name: The file that has the passage, if there are several.
        """
        if input_name != self._input_name:
            self._input_name = input_name
            self._write_block(Text(escape_control_characters(input_name or ""), "bold"), [])
        text = Text()
        targets: list[Sequence[Record]] = []
        for segment, target_records in split_tagged_text(passage.text.rstrip(), records):
            segment = escape_text(segment)
            if target_records:
                targets.append(target_records)
                style = _get_target_style(target_records[0])
                text.append(segment.replace("\n", " "), style)
                text.append(str(len(targets)).translate(_SUPERSCRIPTS), style)
                continue
            for word in segment.replace("\n", " \0").replace(" ", " \0").split("\0"):
                text.append(word)
                limit = _MAX_BLOCK_TARGET_COUNT // (2 if ends_sentence(word) else 1)
                if len(targets) >= limit and word.endswith(" "):
                    self._write_block(text, targets)
                    text = Text()
                    targets = []
        for record in records:
            if record["start"] is None:
                text.append(f" ({escape_control_characters(record['reason'])})", "dim")
        self._write_block(text, targets)

    def close(self) -> None:
        """Do nothing, since each block is complete."""

    def _write_block(self, text: Text, targets: Sequence[Sequence[Record]]) -> None:
        if not text.plain.strip():
            return
        lines = self._separator + self._screen.wrap_styled_text(text)
        self._separator = [""]
        if targets:
            lines.append("")
        lemma_widths = [cell_len(_format_lemma(r)) for records in targets for r in records]
        lemma_width = min(max(lemma_widths, default=0), _MAX_LEMMA_WIDTH)
        for number, records in enumerate(targets, 1):
            for rank, record in enumerate(records):
                lines += self._render_sense("" if rank else str(number), record, lemma_width)
        self._screen.write_lines(lines)

    def _render_sense(self, number: str, record: Record, lemma_width: int) -> list[str]:
        probability = ""
        description = f"({record['reason']})"
        if record["sense_id"]:
            probability = f"{record['p']:.2f}{'?' if number and is_doubtful(record) else ''}"
            description = f"{record['gloss'] or ''} [{record['sense_id']}]"
        prefix = [
            (f"{number:>3} ", "dim"),
            (pad_text(_format_lemma(record), lemma_width), "bold" if number else "none"),
            (f" {record['pos'] or '':4} {probability:5} ", "none"),
        ]
        return self._screen.wrap_after_prefix(prefix, escape_control_characters(description))
