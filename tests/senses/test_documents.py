"""A document's sentences inform each other, and nothing else affects an answer."""

import os
import textwrap
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lexcli
from lexcli.cli import wsd
from lexcli.errors import InputError
from lexcli.io import passages
from lexcli.io.line_reader import open_input
from lexcli.io.passages import group_documents
from lexcli.io.texts import read_passages
from lexcli.senses.model import predict_with_vectors
from lexcli.senses.packing import pack_balanced
from lexcli.senses.table import SenseTable
from lexcli.types import Passage

RIVER = "We fished from the river bank ."
MONEY = "I got a loan from my bank ."
AMBIGUOUS = "Then he left the bank ."
LONG_TEXT = " ".join([RIVER, AMBIGUOUS, "Plants need light .", MONEY, AMBIGUOUS] * 9).replace(
    " .", "."
)


@pytest.fixture(autouse=True, scope="module", params=[0, 128], ids=["sentences", "runs"])
def context_token_count(request):
    """Make every model read single sentences, or runs of them."""
    initialize = SenseTable.__init__

    def initialize_with_context(self, path):
        initialize(self, path)
        self.context_token_count = request.param

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SenseTable, "__init__", initialize_with_context)
        yield request.param


@pytest.fixture(scope="module")
def sense_model(context_token_count):
    return lexcli.SenseModel.load()


def format_xml(*documents):
    def format_token(word):
        if word == "bank":
            return '<instance id="t" lemma="bank" pos="NOUN">bank</instance>'
        return f"<wf>{word}</wf>"

    def format_sentence(sentence):
        return f"<sentence>{''.join(map(format_token, sentence.split()))}</sentence>\n"

    texts = (f"<text>\n{''.join(map(format_sentence, d))}</text>\n" for d in documents)
    return f"<corpus>\n{''.join(texts)}</corpus>\n"


def format_conllu(*documents):
    def format_sentence(sentence):
        rows = (
            f"{number}\t{word}\t{word}\t{'NOUN' if word == 'bank' else 'X'}" + "\t_" * 6
            for number, word in enumerate(sentence.split(), 1)
        )
        return "\n".join([*rows, "", ""])

    return "".join("# newdoc\n" + "".join(map(format_sentence, d)) for d in documents)


def format_text(*documents):
    return "".join(" ".join(document) + "\n" for document in documents)


def predict_bank(run_cli, path, *options):
    arguments = ["--word", "bank", "--top", "99", "--fields", "synset,p", "-f", "jsonl"]
    records = run_cli("wsd", "-i", path, *arguments, *options).records
    return [record["p"] for record in records if record["synset"] == "bank.n.01"]


@pytest.mark.parametrize("format_documents", [format_xml, format_conllu, format_text])
def test_only_a_documents_own_sentences_are_context(
    run_cli, write_file, format_documents, context_token_count
):
    def predict(*documents):
        return predict_bank(run_cli, write_file(format_documents(*documents)))

    (isolated_probability,) = predict([AMBIGUOUS])
    assert predict([RIVER, AMBIGUOUS])[1] > isolated_probability > predict([MONEY, AMBIGUOUS])[1]
    assert (predict([AMBIGUOUS, RIVER])[0] > isolated_probability) == bool(context_token_count)
    assert predict([RIVER], [AMBIGUOUS], [MONEY])[1] == isolated_probability


def test_conllu_sentences_without_newdoc_stand_alone(run_cli, write_file):
    content = format_conllu([RIVER, AMBIGUOUS]).removeprefix("# newdoc\n")
    expected = predict_bank(run_cli, write_file(format_conllu([AMBIGUOUS])))
    assert predict_bank(run_cli, write_file(content))[1:] == expected


@pytest.mark.parametrize("format_documents", [format_xml, format_conllu])
def test_batches_and_searches_do_not_change_answers(
    run_cli, write_file, monkeypatch, format_documents
):
    monkeypatch.setattr(passages, "_MAX_DOCUMENT_LENGTH", 700)
    path = write_file(format_documents([RIVER, AMBIGUOUS, MONEY] * 12, [MONEY, AMBIGUOUS]))
    options = ["-i", path, "--fields", "sense_id,p"]
    expected = run_cli("wsd", *options).rows
    assert len(expected) > 12
    hits = run_cli("concordance", "bank", *options).rows
    assert hits == [row for row in expected if row[0]]
    monkeypatch.setattr(wsd, "_CHARACTERS_PER_BATCH", 1)
    assert run_cli("wsd", *options, "--jobs", "1").rows == expected


def test_requested_word_gets_the_answer_of_tagging_everything(sense_model):
    records = [r for r in sense_model.predict(LONG_TEXT, top=3) if r["word"] == "bank"]
    assert len(records) == 108
    assert list(sense_model.predict(LONG_TEXT, word="bank", top=3)) == records


def test_wrapping_and_threads_do_not_change_answers(sense_model):
    expected = list(sense_model.predict(LONG_TEXT, jobs=1))
    assert list(sense_model.predict(textwrap.fill(LONG_TEXT, 37), jobs=3)) == expected


def test_sentence_field_is_one_sentence(sense_model):
    records = sense_model.predict(LONG_TEXT, word="bank", fields=["sentence"])
    expected = {sentence.replace(" .", ".") for sentence in (RIVER, MONEY, AMBIGUOUS)}
    assert {record["sentence"] for record in records} == expected


def test_unambiguous_target_has_a_vector(sense_model):
    items = [{"text": "The giraffe ate.", "word": "giraffe", "pos": pos} for pos in ("noun", None)]
    (first,), (second,) = predict_with_vectors(sense_model, items, 1)
    assert np.array_equal(first["vector"], second["vector"])


@given(st.lists(st.integers(0, 30), max_size=30))
def test_runs_keep_the_order_and_the_capacity(sizes):
    runs = list(pack_balanced(sizes, int, 20))
    assert list(chain.from_iterable(runs)) == sizes
    assert all(run and (sum(run) <= 20 or len(run) == 1) for run in runs)


def test_short_remainder_is_evened_out():
    assert list(pack_balanced([4] * 11, int, 20)) == [[4] * 5, [4] * 3, [4] * 3]


def test_long_document_is_split_into_groups_that_stay_apart():
    groups = list(group_documents([Passage("a" * 10_000, document="d")] * 12))
    assert list(map(len, groups)) == [5, 5, 2]
    assert not any(right[0].continues_document(left[-1]) for left, right in pairwise(groups))


def test_document_before_an_error_is_answered():
    def read_passages_and_fail():
        yield Passage("a", document="d")
        raise InputError("malformed")

    groups = group_documents(read_passages_and_fail())
    assert len(next(groups)) == 1
    with pytest.raises(InputError, match="malformed"):
        next(groups)


@pytest.mark.parametrize(
    "content",
    [
        format_xml([RIVER, AMBIGUOUS]),
        format_xml([RIVER, AMBIGUOUS]).partition("</text>")[0],
        format_conllu([RIVER, AMBIGUOUS]) + "\n",
    ],
    ids=["closed xml", "open xml", "conllu"],
)
def test_stalled_pipe_ends_the_document(content):
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, content.encode())
    with open_input(f"/dev/fd/{read_descriptor}") as reader:
        assert len(next(group_documents(read_passages(reader)))) == 2
    os.close(write_descriptor)
    os.close(read_descriptor)
