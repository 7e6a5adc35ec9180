"""Detokenizing annotated sentences into the plain text that a user would supply."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from lexcli.senses.word_splitting import TREEBANK_ESCAPES
from lexcli.types import Annotation, Passage

_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]]+|n't|'(s|re|ve|ll|d|m)?", re.IGNORECASE)
_NO_SPACE_AFTER = ("(", "[", "$", '"')


def detokenize_documents(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield each document as one passage, with its index as id and its annotations realigned.

    A sentence without a `document` belongs to the one named by its id up to the last dot.
    """
    for document_index, (_, sentences) in enumerate(groupby(passages, _get_document_id)):
        parts: list[str] = []
        annotations: list[Annotation] = []
        length = 0
        attaches_to_next = True
        for sentence in sentences:
            is_in_quotation = False
            offsets: list[int] = []  # in the document, of each character of the sentence
            for token in re.finditer(r"\S+", sentence.text):
                spelling = TREEBANK_ESCAPES.get(token[0], token[0]).replace("_", " ")
                # The datasets use one character for opening and closing quotes, so they alternate.
                is_quote = spelling == '"'
                is_closing = is_quote and (is_in_quotation or token.end() == len(sentence.text))
                is_in_quotation ^= is_quote
                is_attached = attaches_to_next or is_closing or _NO_SPACE_BEFORE.fullmatch(spelling)
                attaches_to_next = spelling in _NO_SPACE_AFTER and not is_closing
                parts.append(spelling if is_attached else f" {spelling}")
                length += len(parts[-1])
                start = length - len(spelling)
                offsets += [start] * (token.start() - len(offsets))
                offsets += [min(start + index, length - 1) for index in range(len(token[0]))]
            offsets += [length - 1] * (len(sentence.text) - len(offsets))
            annotations += [
                a._replace(start=offsets[a.start], end=offsets[a.end - 1] + 1)
                for a in sentence.annotations or ()
            ]
        yield Passage("".join(parts), document_index, annotations=tuple(annotations))


def _get_document_id(sentence: Passage) -> str:
    return sentence.document or str(sentence.id).rpartition(".")[0] or str(sentence.id)
