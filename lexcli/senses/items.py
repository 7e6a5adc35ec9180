"""Parsing the input items of `SenseModel.predict` into passages."""

from collections.abc import Iterable, Mapping
from numbers import Real

from lexcli.errors import InputError
from lexcli.io.passages import parse_passage
from lexcli.io.text_columns import find_named_fields
from lexcli.offsets import OffsetMap
from lexcli.senses.inventory import Inventory
from lexcli.senses.targets import is_form_of
from lexcli.types import Annotation, Passage
from lexcli.validation import is_missing
from lexcli.wordnet.database import parse_pos


def parse_item(
    item: object, number: int, word: str | None, pos: str | None, inventory: Inventory
) -> Passage:
    """Return the passage of a string, token list, mapping or passage.

    Args:
        item: The item.
        number: Its 1-based index, which is its default id.
        word: The target word, unless the item has its own word or span.
        pos: The part of speech, unless the item has its own.
        inventory: The senses outside WordNet, whose lemmas may be the item's word.

    Raises:
        InputError: The item has no field for a text, or a field is invalid.
    """
    if isinstance(item, Passage):
        return item._replace(word=item.word or word, pos=parse_pos(item.pos) or pos)
    is_token_list = isinstance(item, list) or getattr(item, "ndim", None) == 1
    mapping = item if isinstance(item, Mapping) else {"tokens" if is_token_list else "text": item}
    fields = {str(name): value for name, value in mapping.items() if not is_missing(value)}
    try:
        if "tokens" in fields and "text" not in fields:
            return _parse_tokens(fields, number, word, pos)
        names = list(map(str, mapping))
        has_text = "text" in find_named_fields(list(fields), "text")
        if not has_text and ("tokens" in names or "text" in find_named_fields(names, "text")):
            passage = parse_passage({**fields, "text": ""}, number)
            return Passage("", passage.id, error_message="the text is missing")
        passage = parse_passage(fields, number)
        passage = passage._replace(pos=parse_pos(passage.pos) or pos)
        if "start" in fields or "end" in fields:
            span = _parse_span(fields, passage, inventory)
            return passage._replace(word=None, annotations=(span,))
    except ValueError as error:
        raise InputError(f"item {number}: {error}") from error
    return passage._replace(word=passage.word or word)


def _parse_span(fields: Mapping[str, object], passage: Passage, inventory: Inventory) -> Annotation:
    start = _parse_offset("start", fields.get("start"), len(passage.text))
    end = _parse_offset("end", fields.get("end"), len(passage.text))
    span_text = passage.text[start:end]
    if not span_text.strip():
        raise ValueError(f"text[{start}:{end}] is empty: start and end must enclose the target")
    if passage.word and not is_form_of(span_text, passage.word, inventory):
        raise ValueError(f"text[{start}:{end}] is {span_text!r:.40}, not {passage.word!r:.40}")
    return Annotation(start, end, pos=passage.pos, id=passage.id)


def _parse_token_strings(name: str, value: object) -> list[str]:
    """Return a list with an element for each token, in which None becomes an empty string."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        strings = ["" if item is None else item for item in value]
        if all(isinstance(string, str) for string in strings):
            return strings
    raise ValueError(f"{name} must be a list of strings, not {value!r:.40}")


def _parse_tokens(
    fields: Mapping[str, object], number: int, word: str | None, pos: str | None
) -> Passage:
    """Return the passage of a token list, whose offset map converts offsets to token indices."""
    tokens = _parse_token_strings("tokens", fields["tokens"])
    lemmas = _parse_token_strings("lemmas", fields.get("lemmas", [""] * len(tokens)))
    tags = _parse_token_strings("tags", fields.get("tags", [""] * len(tokens)))
    if not len(tokens) == len(lemmas) == len(tags):
        raise ValueError(f"lemmas and tags must each have {len(tokens)} items, one for each token")
    passage = parse_passage({**fields, "text": ""}, number)
    offset_map = OffsetMap()
    annotations: dict[int, Annotation] = {}
    for index, token in enumerate(map(str.strip, tokens)):
        if token:
            offset_map.append(" " if annotations else "", index, index)
            start = offset_map.length
            offset_map.append(token, index, index + 1, line=passage.id)  # a line is a record's id
            annotations[index] = Annotation(
                start, offset_map.length, lemmas[index] or None, tags[index] or None, passage.id
            )
    passage = passage._replace(
        text=offset_map.build_text(), pos=parse_pos(passage.pos) or pos, offset_map=offset_map
    )
    if "start" not in fields and "end" not in fields:
        return passage._replace(
            word=passage.word or word,
            annotations=tuple(annotations.values()),
            annotates_all_tokens=True,
            joins_tokens=True,
        )
    start = _parse_offset("start", fields.get("start"), len(tokens))
    end = _parse_offset("end", fields.get("end"), len(tokens))
    selected = [annotations[index] for index in range(start, end) if index in annotations]
    if not selected:
        raise ValueError(f"tokens[{start}:{end}] is empty: start and end must enclose the target")
    span = selected[0]
    if len(selected) > 1:
        span = Annotation(span.start, selected[-1].end, id=passage.id)
    return passage._replace(word=None, annotations=(span._replace(pos=passage.pos or span.pos),))


def _parse_offset(name: str, value: object, text_length: int) -> int:
    if not isinstance(value, Real) or value < 0 or not value <= text_length or value % 1:
        raise ValueError(f"{name} must be an integer from 0 to {text_length}, not {value!r:.40}")
    return int(float(value))
