"""The sense-tagged definitions of the Princeton gloss corpus, as OpenWordnet-PT continues it.

Each JSON line is a synset, with its `terms` and the `tokens` of its gloss. The definition ends at
the first token of kind `ex`. A `glob` token holds the senses of the `cf` tokens with its letter.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lexcli.datasets.catalog import read_archive
from lexcli.io.passages import AnnotatedToken, join_tokens
from lexcli.types import Passage
from lexcli.wordnet.database import create_sense_tag


def _parse_definition(gloss_tokens: Sequence[Mapping[str, Any]]) -> list[AnnotatedToken]:
    tokens: list[AnnotatedToken] = []
    keys_by_collocation: dict[str, list[str]] = {}
    previous_collocation = None
    for token in gloss_tokens:
        kind, *collocations = token["kind"]
        if kind == "ex":
            break
        keys = [key for key in token.get("senses") or () if "ignored" not in key]
        if kind == "glob":
            keys_by_collocation[collocations[0]] = keys
        elif form := token.get("form"):
            collocation = collocations[0] if kind == "cf" and collocations else None
            if collocation and collocation == previous_collocation:
                tokens[-1] = (f"{tokens[-1][0]} {form}", tokens[-1][1])
            else:
                keys = keys_by_collocation.pop(collocation, []) if collocation else keys
                tokens.append((form, create_sense_tag(keys) if keys else None))
            previous_collocation = collocation
    return tokens[:-1] if tokens and tokens[-1][0] == ";" else tokens


def read_glosstag() -> Iterator[Passage]:
    """Yield each synset as "lemma : definition", with the words of the definition annotated."""
    for content in read_archive("glosstag").values():
        for line in content.splitlines():
            try:
                synset = json.loads(line)
            except json.JSONDecodeError:  # the pinned release has one invalid line
                continue
            tokens = [(synset["terms"][0], None), (":", None), *_parse_definition(synset["tokens"])]
            yield join_tokens(tokens, f"{synset['ofs']}-{synset['type']}")
