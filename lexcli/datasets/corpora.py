"""Readers of the named sense-tagged corpora, and their registry `CORPUS_READERS`."""

import gzip
import html
import re
from collections.abc import Callable, Iterator, Mapping
from xml.etree import ElementTree

from lexcli.datasets.catalog import get_verified_path, read_archive
from lexcli.datasets.examples import read_wordnet_examples
from lexcli.datasets.generated import read_generated
from lexcli.datasets.glosstag import read_glosstag
from lexcli.datasets.relabelled import relabel_semcor
from lexcli.datasets.synthetic import read_synthetic_prose, read_synthetic_senses
from lexcli.io.passages import AnnotatedToken, join_tokens
from lexcli.types import FUNCTION_WORD, PROPER_NAME, Passage
from lexcli.wordnet.database import convert_pos_tag, create_sense_tag
from lexcli.wordnet.normalization import normalize_form

# SemCor is parsed with regular expressions because one of its files is not well-formed XML.
_SEMCOR_SENTENCE = re.compile(r'<s snum="?(\d+)"?>(.*?)</s>', re.DOTALL)
_SEMCOR_TOKEN = re.compile(r"<(wf|punc)([^>]*)>([^<]*)</")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_ADJECTIVE_MARKER = re.compile(r"\((a|p|ip)\)")  # WordNet 3.0 sense keys omit it


def _parse_semcor_token(element_name: str, attribute_text: str, content: str) -> AnnotatedToken:
    form = html.unescape(content).replace("_", " ").strip()
    if element_name == "punc":
        return form, None
    attributes = dict(_ATTRIBUTE.findall(attribute_text))
    pos_tag = attributes.get("pos", "")
    is_proper_noun = pos_tag.startswith("NNP")
    if "pn" in attributes and attributes.get("lemma", "person") in ("person", "group", "location"):
        return form, {"pos": PROPER_NAME}
    if "lexsn" in attributes and "lemma" in attributes:
        lex_senses = _ADJECTIVE_MARKER.sub("", attributes["lexsn"]).split(";")
        return form, create_sense_tag([f"{attributes['lemma']}%{tail}" for tail in lex_senses])
    if attributes.get("cmd") == "tag":  # a content word in the section that tags only verbs
        return form, {"pos": None if is_proper_noun else convert_pos_tag(pos_tag)}
    return form, {"pos": PROPER_NAME if is_proper_noun else FUNCTION_WORD}


def read_semcor() -> Iterator[Passage]:
    """Yield SemCor 3.0. Every word is annotated, so it also supervises POS tags and multiwords."""
    for member_name, content in read_archive("semcor").items():
        document_id = member_name.rpartition("/")[2].removesuffix(".xml")
        for sentence_number, body in _SEMCOR_SENTENCE.findall(content.decode()):
            tokens = (_parse_semcor_token(*groups) for groups in _SEMCOR_TOKEN.findall(body))
            passage = join_tokens([t for t in tokens if t[0]], f"{document_id}.s{sentence_number}")
            yield passage._replace(document=f"semcor:{document_id}")


def read_wngt() -> Iterator[Passage]:
    """Yield the sense-tagged definitions of verbs and adverbs in the Princeton gloss corpus."""
    for suffix in ("verb.xml.gz", "adv.xml.gz"):
        with gzip.open(get_verified_path("wngt", suffix)) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == "def":
                    yield join_tokens(_parse_wngt_definition(element), element.get("id"))
                elif element.tag == "synset":
                    element.clear()


def _parse_wngt_definition(definition: ElementTree.Element) -> list[AnnotatedToken]:
    tokens: list[AnnotatedToken] = []
    collocation_id = None
    for element in definition.iter():
        form = "".join(element.itertext()).strip()
        if element.tag not in ("wf", "cf") or form in ("", ";"):
            continue
        if collocation_id and element.get("coll") == collocation_id:
            tokens[-1] = (f"{tokens[-1][0]} {form}", tokens[-1][1])
        else:
            all_keys = (child.get("sk", "ignored") for child in element.iter("id"))
            keys = [key for key in all_keys if "ignored" not in key]
            tokens.append((form, create_sense_tag(keys) if keys else None))
            collocation_id = element.get("coll")
    return tokens


def read_masc() -> Iterator[Passage]:
    """Yield Google's annotation of MASC, with every key that a tag's NOAD sense maps to."""
    members = read_archive("masc")
    mapping_lines = members.pop("manual_map.txt").decode().splitlines()
    keys_by_noad_sense = dict(line.split("\t") for line in mapping_lines)
    for member_name, content in members.items():
        document_id = member_name.rpartition("/")[2].removesuffix(".xml").replace(".", "-")
        sentences: list[list[AnnotatedToken]] = [[]]
        for word in ElementTree.fromstring(content):
            if sentences[-1] and word.get("break_level") in ("SENTENCE_BREAK", "PARAGRAPH_BREAK"):
                sentences.append([])
            mapped_keys = keys_by_noad_sense.get(word.get("sense", ""), "").split(",")
            key_prefix = normalize_form(word.get("lemma", "")) + "%"
            keys = [key for key in mapped_keys if key.startswith(key_prefix)]
            sentences[-1].append((word.get("text", "_"), create_sense_tag(keys) if keys else None))
        for sentence_number, tokens in enumerate(sentences):
            passage = join_tokens(tokens, f"{document_id}.s{sentence_number}")
            yield passage._replace(document=f"masc:{document_id}")


CORPUS_READERS: Mapping[str, Callable[[], Iterator[Passage]]] = {
    "semcor": read_semcor,
    "semcor-relabelled": lambda: relabel_semcor(read_semcor()),
    "examples": read_wordnet_examples,
    "glosstag": read_glosstag,
    "generated": read_generated,
    "wngt": read_wngt,
    "masc": read_masc,
    "written": read_synthetic_senses,
    "written-prose": read_synthetic_prose,
}
