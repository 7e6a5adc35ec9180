"""Readers of lexical substitution data: words in context, with the substitutes that fit there.

The format follows from the file name, without `.gz`:

    .gold, .preprocessed    SemEval-2007 task 10; both files lie in one directory
    .json                   SWORDS
    .xml                    CoInCo
    any other               TSV: a part of speech (may be empty), a context with the word in square
                            brackets, and comma-separated substitutes (none if no word fits)
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from lexcli.datasets.catalog import get_verified_path, load_catalog, resolve_data_path
from lexcli.datasets.synthetic import ANTONYMS_DEV_PATH
from lexcli.errors import InputError, UsageError
from lexcli.io.line_reader import open_input
from lexcli.wordnet.database import convert_pos_tag, parse_pos

ANTONYMS_DEV = "antonyms-dev"
_BRACKETED_WORD = re.compile(r"([^\[\]]*)\[\s*([^\[\]\s][^\[\]]*)\]([^\[\]]*)")
_SEMEVAL_GOLD_LINE = re.compile(r"\S+ (\d+) ::(.*)")
_SEMEVAL_PROPER_NAME = "pn"  # the response for a word that is part of a name
_SEMEVAL_MIN_RESPONSE_COUNT = 2  # the task's scorer skips items with fewer responses


@dataclass(frozen=True, kw_only=True)
class SubstitutionItem:
    """A word in context.

    Attributes:
        context: The text that contains the word.
        start: The offset of the word in `context`.
        end: The offset after the word.
        pos: The word's part of speech, if known.
        substitutes: For each substitute, the number of annotators who gave or accepted it.
    """

    context: str
    start: int
    end: int
    pos: str | None
    substitutes: Mapping[str, int]

    @property
    def word(self) -> str:
        """The word as written in `context`."""
        return self.context[self.start : self.end]


def parse_bracketed_item(pos: str, text: str, substitutes: Mapping[str, int]) -> SubstitutionItem:
    """Return the item whose word is in square brackets in `text`.

    Raises:
        ValueError: `text` does not have exactly one word in square brackets.
        UsageError: `pos` is not a part of speech.
    """
    match = _BRACKETED_WORD.fullmatch(text)
    if not match:
        raise ValueError("the context must have exactly one word in square brackets")
    return SubstitutionItem(
        context="".join(match.groups()),
        start=len(match[1]),
        end=len(match[1]) + len(match[2].rstrip()),
        pos=parse_pos(pos.strip()),
        substitutes=substitutes,
    )


def _read_lines(path: Path) -> list[tuple[int, str]]:
    with open_input(path) as reader:
        return [(number, line) for number, line in reader if line.strip()]


def _read_text(path: Path) -> str:
    return "\n".join(line for _, line in _read_lines(path))


def _read_table(path: Path) -> Iterator[SubstitutionItem]:
    for line_number, line in _read_lines(path):
        cells = line.split("\t")
        try:
            if len(cells) not in (2, 3):
                raise ValueError("expected a part of speech, a context and substitutes, with tabs")
            words = filter(None, map(str.strip, "".join(cells[2:]).split(",")))
            yield parse_bracketed_item(cells[0], cells[1], Counter(words))
        except (ValueError, UsageError) as error:
            raise InputError(f"{path}:{line_number}: {error}") from error


def _read_semeval(path: Path) -> Iterator[SubstitutionItem]:
    gold = {}
    for _, line in _read_lines(path.with_suffix(".gold")):
        if not (match := _SEMEVAL_GOLD_LINE.fullmatch(line.strip())):
            raise ValueError(f"{line!r:.60} is not a gold line")
        responses = (part.strip().rsplit(" ", 1) for part in match[2].split(";") if part.strip())
        gold[match[1]] = {w: int(count) for w, count in responses if w != _SEMEVAL_PROPER_NAME}
    for _, line in _read_lines(path.with_suffix(".preprocessed")):
        lexical_item, item_id, token_index, context = line.split("\t")
        tokens = context.split(" ")
        start = sum(len(token) + 1 for token in tokens[: int(token_index)])
        if sum(gold.get(item_id, {}).values()) >= _SEMEVAL_MIN_RESPONSE_COUNT:
            yield SubstitutionItem(
                context=context,
                start=start,
                end=start + len(tokens[int(token_index)]),
                pos=convert_pos_tag(lexical_item.rpartition(".")[2]),
                substitutes=gold[item_id],
            )


def _read_swords(path: Path) -> Iterator[SubstitutionItem]:
    data = json.loads(_read_text(path))
    accepted: dict[str, dict[str, int]] = defaultdict(dict)
    for substitute_id, substitute in data["substitutes"].items():
        labels = data["substitute_labels"][substitute_id]
        if count := sum(label.startswith("TRUE") for label in labels):
            accepted[substitute["target_id"]][substitute["substitute"]] = count
    for target_id, target in data["targets"].items():
        yield SubstitutionItem(
            context=re.sub(r"\s", " ", data["contexts"][target["context_id"]]["context"]),
            start=target["offset"],
            end=target["offset"] + len(target["target"]),
            pos=convert_pos_tag(target["pos"]),
            substitutes=accepted[target_id],
        )


def _read_coinco(path: Path) -> Iterator[SubstitutionItem]:
    for sentence in ElementTree.fromstring(_read_text(path)).iter("sent"):
        context = " ".join(sentence.findtext("targetsentence", "").split())
        end = 0
        for token in sentence.iter("token"):
            start = context.find(token.attrib["wordform"], end)
            if start < 0 or context[end:start].strip().isalpha():
                continue  # the tokenizer respelled this token
            end = start + len(token.attrib["wordform"])
            counts = {s.attrib["lemma"]: int(s.attrib["freq"]) for s in token.iter("subst")}
            pos = convert_pos_tag(token.attrib["posTT"][:1])
            if counts and pos and token.get("problematic") == "no":
                yield SubstitutionItem(
                    context=context, start=start, end=end, pos=pos, substitutes=counts
                )


_READERS = {
    ".gold": _read_semeval,
    ".preprocessed": _read_semeval,
    ".json": _read_swords,
    ".xml": _read_coinco,
}


def _resolve_path(source: str) -> Path:
    if Path(source).is_file():
        return Path(source)
    if source == ANTONYMS_DEV:
        return ANTONYMS_DEV_PATH
    if source in load_catalog() and load_catalog()[source].kind == "substitutes":
        return get_verified_path(source)
    return resolve_data_path(source)


def read_substitution_items(source: str) -> list[SubstitutionItem]:
    """Read a lexical substitution data set.

    Args:
        source: A file, the name of a catalogued set, or `antonyms-dev`.

    Raises:
        LexcliError: The data is missing, empty or not in the format that its file name implies.
    """
    path = _resolve_path(source)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        items = list(_READERS.get(suffix, _read_table)(path))
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError) as error:
        raise InputError(f"{path} is not a valid {suffix} substitution file: {error!r}") from error
    if not items:
        raise InputError(f"{path} contains no word in context")
    return items
