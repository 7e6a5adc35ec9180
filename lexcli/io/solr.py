r"""Word pairs from a synonyms file in the format of Solr, Elasticsearch and OpenSearch.

    # a comment
    sofa, couch, settee         a group: every two terms are a pair
    i-pod, i pod => ipod        a rule: each left term is paired with each right term

A backslash escapes the next character, as in `1\,000`. Repeated and empty terms are ignored.
"""

import re
from collections.abc import Iterator
from itertools import combinations, product

from lexcli.io.json_rows import is_json
from lexcli.io.limits import MAX_SYNONYM_TERM_COUNT
from lexcli.io.line_reader import LineReader, is_blank
from lexcli.io.pair_columns import find_named_columns, is_label_or_number
from lexcli.io.pairs import PairRow

_TOKEN = re.compile(r"\\.|=>|[^\\,=]+|.")
_SAMPLE_LINE_COUNT = 1000
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")


def _is_comment(text: str) -> bool:
    return text.lstrip().startswith("#")


def _split_sides(text: str) -> list[list[str]]:
    """Return the distinct, unescaped terms on each side of `=>`."""
    sides: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.findall(text):
        if token == "=>":
            sides.append([[]])
        elif token == ",":
            sides[-1].append([])
        else:
            sides[-1][-1].append(token[-1] if token[0] == "\\" else token)
    return [
        list(dict.fromkeys(filter(None, ("".join(tokens).strip() for tokens in side))))
        for side in sides
    ]


def is_solr(reader: LineReader) -> bool:
    """Return whether the first lines are a synonyms file, and have no sensible reading as a table.

    The evidence is a `=>` that cannot be part of a column of notes; or a group of three words and
    a comment below the first row; or groups of varying size, below a comment or in a file named
    `*synonym*.txt`.
    """
    if reader.suffix in _TABLE_SUFFIXES or is_json(reader):
        return False
    lines = [text for _, text in reader.peek_lines(_SAMPLE_LINE_COUNT)]
    rows = [text.strip() for text in lines if not _is_comment(text)]
    if not rows or '"' in rows[0] or "\t" in rows[0] or ";" in rows[0]:
        return False
    if find_named_columns(rows[0].split(",")) or ("," not in rows[0] and "=>" not in rows[0]):
        return False
    widths = {row.count(",") + 1 for row in rows}
    arrow_columns = [row.partition("=>")[0].count(",") for row in rows if "=>" in row]
    if arrow_columns and (
        min(arrow_columns) < 2 or len(widths) > 1 or len(arrow_columns) == len(rows)
    ):
        return True
    later_cells = (cell.strip() for row in rows for cell in row.split(",")[2:])
    if max(widths) <= 2 or any(map(is_label_or_number, later_cells)):
        return False
    first_row_index = next(i for i, text in enumerate(lines) if not _is_comment(text))
    has_solr_name = re.search(r"synonym[^/\\]*\.txt(\.gz)?$", reader.name.lower())
    if len(widths - {1}) > 1 and (has_solr_name or first_row_index):
        return True
    return any(_is_comment(text) and "," not in text for text in lines[first_row_index:])


def _find_error(sides: list[list[str]]) -> str | None:
    term_count = sum(map(len, sides))
    if len(sides) > 2:
        return "the rule has more than one =>: escape the others with a backslash"
    if len(sides) == 2 and not all(sides):
        return "the rule needs a term on each side of =>"
    if term_count < 2:
        return "the group has one term: separate its terms with commas"
    if term_count > MAX_SYNONYM_TERM_COUNT:
        return (
            f"the line has {term_count:,} terms, and the limit is {MAX_SYNONYM_TERM_COUNT}: "
            "split it into several lines"
        )
    return None


def read_solr_pairs(reader: LineReader) -> Iterator[PairRow]:
    """Yield the pairs of each group and rule, with their line number as the column `line`.

    A term that a rule maps to itself is omitted, unless the rule has no other pair. A bad line is
    reported to `reader`, and yields one row.
    """
    for line_number, text in reader:
        if is_blank(text) or _is_comment(text):
            continue
        sides = _split_sides(text)
        extra_columns = {"line": line_number}
        if error_message := reader.find_decoding_error(text) or _find_error(sides):
            reason = reader.report_error(line_number, error_message)
            yield PairRow(line_number, next(iter(sides[0]), None), None, extra_columns, reason)
            continue
        pairs = list(combinations(sides[0], 2) if len(sides) == 1 else product(*sides))
        for word1, word2, *_ in [pair for pair in pairs if pair[0] != pair[1]] or pairs:
            yield PairRow(line_number, word1, word2, extra_columns, None)
