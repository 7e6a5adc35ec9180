"""The documents that the XML and CoNLL-U readers assign to their sentences."""

from itertools import groupby

from lexcli.io.line_reader import open_input
from lexcli.io.texts import read_passages

SENTENCE = '<sentence id="s"><instance id="t" lemma="bank" pos="NOUN">bank</instance></sentence>'
TOKEN_ROW = "1\tbank\tbank\tNOUN\t_\t_\t0\troot\t_\t_\n\n"


def count_document_sentences(path):
    """Return whether each run of sentences is a document, and its length."""
    with open_input(path) as reader:
        documents = [passage.document for passage in read_passages(reader)]
    return [(document is not None, len(list(run))) for document, run in groupby(documents)]


def test_each_xml_text_is_a_document_even_if_ids_repeat(write_file):
    text = f'<text id="d0">{SENTENCE * 2}</text>'
    path = write_file(f"<corpus>{text}{text}{SENTENCE}</corpus>", "input.xml")
    assert count_document_sentences(path) == [(True, 2), (True, 2), (False, 1)]


def test_a_conllu_document_starts_at_newdoc(write_file):
    content = f"{TOKEN_ROW}# newdoc id = a\n{TOKEN_ROW * 3}# newdoc\n{TOKEN_ROW * 2}"
    path = write_file(content, "input.conllu")
    assert count_document_sentences(path) == [(False, 1), (True, 3), (True, 2)]
