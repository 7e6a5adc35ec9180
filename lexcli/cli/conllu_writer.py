"""Tagged text as CoNLL-U, with each sense in the MISC column of its target's first token.

CoNLL-U input keeps its comments, rows and columns. Any other text is split into sentences and
tokens as the sense model splits it.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from lexcli.io.writers import Record, escape_control_characters, escape_surrogates, format_cell
from lexcli.senses.unwrapping import unwrap_text
from lexcli.senses.word_splitting import CLOSING_PUNCTUATION, SENTENCE_TERMINATORS, WORD_PATTERN
from lexcli.types import ConlluBlock, Passage

_UPOS_BY_POS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
_SENSE_ATTRIBUTES = ("Sense=", "Synset=", "SenseP=", "SenseSpan=")
_RESERVED_CHARACTER = re.compile(r"[\s|=]")  # in the value of a MISC attribute
_PRETOKENIZED_WORD = re.compile(r"\S+")


class _Token(NamedTuple):
    form: str
    start: int
    end: int
    has_space_after: bool


class _Target(NamedTuple):
    record: Record
    last_index: int  # of its last token


def _split_sentences(passage: Passage) -> Iterator[list[_Token]]:
    """Yield the tokens of each sentence, with offsets into `passage.text`."""
    is_pretokenized = passage.annotations is not None
    offset_map = unwrap_text(passage.text)
    text = offset_map.build_text()
    tokens: list[_Token] = []
    follows_terminator = False
    previous_end = 0
    for match in (_PRETOKENIZED_WORD if is_pretokenized else WORD_PATTERN).finditer(text):
        if match.lastgroup == "terminal_code":
            continue
        gap = text[previous_end : match.start()]
        is_terminator = match[0] in SENTENCE_TERMINATORS
        is_boundary = (follows_terminator and not is_terminator) or gap.count("\n") > 1
        if tokens and gap and is_boundary and not is_pretokenized:
            yield tokens
            tokens = []
        follows_terminator = is_terminator or (
            follows_terminator and match[0] in CLOSING_PUNCTUATION
        )
        previous_end = match.end()
        location = offset_map.locate_span(*match.span())
        has_space_after = not text[previous_end : previous_end + 1].strip()
        form = escape_control_characters(match[0])
        tokens.append(_Token(form, location.start, location.end, has_space_after))
    if tokens:
        yield tokens


def _align_targets(
    spans: Sequence[tuple[int, int]], records: Sequence[Record]
) -> dict[int, _Target]:
    """Return the target that starts at each token index, given the tokens' `spans`."""
    starts = [start for start, _ in spans]
    ends = [end for _, end in spans]
    targets: dict[int, _Target] = {}
    for record in records:
        last_index = bisect_left(starts, record["end"]) - 1
        targets.setdefault(bisect_right(ends, record["start"]), _Target(record, last_index))
    return targets


def _format_misc(
    attributes: Sequence[str], index: int, target: _Target | None, token_ids: Sequence[str]
) -> str:
    """Return the MISC cell of the token at `index`, with any earlier sense replaced."""
    attributes = [a for a in attributes if a != "_" and not a.startswith(_SENSE_ATTRIBUTES)]
    if target:
        record = target.record
        sense = record.get("sense_id") or record["sense_key"]
        span = f"{token_ids[index]}-{token_ids[target.last_index]}"
        values = (sense, record["synset"], record["p"], span if target.last_index > index else None)
        attributes += [
            prefix + _RESERVED_CHARACTER.sub("_", escape_control_characters(format_cell(value)))
            for prefix, value in zip(_SENSE_ATTRIBUTES, values, strict=True)
            if value is not None
        ]
    return "|".join(filter(None, attributes)) or "_"


def _format_input_block(
    passage: Passage, block: ConlluBlock, records: Sequence[Record]
) -> list[str]:
    spans = [(annotation.start, annotation.end) for annotation in passage.annotations or ()]
    targets = _align_targets(spans, records)
    lines = list(block.comments)
    columns = list(block.columns)
    if "MISC" not in columns:
        columns.append("MISC")
        lines = [f"{line} MISC" if "global.columns" in line[:20] else line for line in lines]
    misc_index = columns.index("MISC")
    word_index = 0
    for text, is_word in block.rows:
        cells = text.split("\t")
        cells += ["_"] * (len(columns) - len(cells))
        if is_word:
            attributes = cells[misc_index].strip().split("|")
            target = targets.get(word_index)
            cells[misc_index] = _format_misc(attributes, word_index, target, block.word_ids)
            word_index += 1
        lines.append("\t".join(cells))
    return lines


def _format_sentence(tokens: Sequence[_Token], records: Sequence[Record]) -> list[str]:
    targets = _align_targets([(token.start, token.end) for token in tokens], records)
    token_ids = [str(number) for number in range(1, len(tokens) + 1)]
    text = "".join(token.form + " " * token.has_space_after for token in tokens)
    lines = [f"# text = {text.rstrip()}"]
    for index, token in enumerate(tokens):
        target = targets.get(index)
        lemma = "_"
        upos = "_"
        if target and target.last_index == index:
            lemma = escape_control_characters(target.record["lemma"])
            upos = _UPOS_BY_POS[target.record["pos"]]
        attributes = [] if token.has_space_after else ["SpaceAfter=No"]
        misc = _format_misc(attributes, index, target, token_ids)
        lines.append("\t".join([token_ids[index], token.form, lemma, upos, *"_____", misc]))
    return lines


class ConlluWriter:
    """Writes passages as CoNLL-U sentences."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._sentence_count = 0

    def write_passage(self, passage: Passage, records: Sequence[Record], path: str | None) -> None:
        """Write the sentences of a passage. A bad row has none."""
        records = [record for record in records if record["p"] is not None]
        if passage.conllu_block:
            self._write_sentence(_format_input_block(passage, passage.conllu_block, records))
            return
        starts = [record["start"] for record in records]
        for tokens in _split_sentences(passage):
            self._sentence_count += 1
            comments = {"sent_id": self._sentence_count, "input_id": passage.id, "file": path}
            lines = [
                f"# {name} = {escape_control_characters(format_cell(value))}"
                for name, value in comments.items()
                if value is not None
            ]
            first_index = bisect_left(starts, tokens[0].start)
            sentence_records = records[first_index : bisect_left(starts, tokens[-1].end)]
            self._write_sentence(lines + _format_sentence(tokens, sentence_records))

    def close(self) -> None:
        """Do nothing: CoNLL-U has no footer."""

    def _write_sentence(self, lines: Sequence[str]) -> None:
        self._file.write(escape_surrogates("\n".join(lines)) + "\n\n")
