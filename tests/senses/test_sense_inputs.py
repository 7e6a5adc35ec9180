import pandas as pd
import pytest

import lexcli
from lexcli.senses.language import check_language
from lexcli.types import Passage

TEXT = "We sat on the bank of the river, far from the bank that holds my money."
XML_ROOT_TEMPLATE = """<corpus><text><sentence id="s{0}">
<wf>café</wf><instance id="t{0}" lemma="bank" pos="NOUN">bank</instance></sentence></text></corpus>
"""


def test_dataframe_rows_are_tagged(sense_model):
    frame = pd.DataFrame({"text": ["dogs bark", "cats"], "word": ["dogs", float("nan")]})
    assert [record["lemma"] for record in sense_model.predict(frame)] == ["dog", "cat"]


def test_mapping_with_offsets_has_one_target(sense_model):
    (record,) = sense_model.predict({"text": TEXT, "start": 14, "end": 18.0, "id": "x"})
    assert (record["id"], record["start"], record["synset"]) == ("x", 14, "bank.n.01")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"texts": None}, "texts"),
        ({"texts": [3]}, "item 1"),
        ({"texts": [{1: 2}]}, "item 1"),
        ({"texts": {"text": TEXT, "start": 14}}, "end must be"),
        ({"texts": {"text": TEXT, "start": -1, "end": 2}}, "start must be"),
        ({"texts": {"text": TEXT, "start": 5, "end": 2}}, "is empty"),
        ({"texts": {"text": TEXT, "start": 3, "end": 6, "word": "bank"}}, "not 'bank'"),
        ({"texts": TEXT, "word": float("nan")}, "word"),
        ({"texts": TEXT, "pos": 3}, "pos"),
        ({"texts": TEXT, "top": "2"}, "top"),
        ({"texts": TEXT, "jobs": 0}, "jobs"),
        ({"texts": TEXT, "words": "bank"}, "words"),
    ],
)
def test_invalid_argument_raises_lexcli_error(sense_model, arguments, message):
    with pytest.raises(lexcli.LexcliError, match=message):
        list(sense_model.predict(**arguments))


def test_conllu_plus_columns_are_read_from_the_header(run_cli):
    text = "# global.columns = FORM UPOS MISC\nThey\tPRON\t_\nbank\tVERB\t_\n"
    (record,) = run_cli("wsd", "-f", "jsonl", stdin=text).records
    assert (record["id"], record["word"], record["pos"]) == ("1.2", "bank", "verb")


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0"?>\n'])
def test_xml_may_have_several_roots(run_cli, declaration):
    text = "".join(declaration + XML_ROOT_TEMPLATE.format(number) for number in range(1500))
    result = run_cli("wsd", "--word", "dog", stdin=f"{text}<corpus></text>")
    assert f":{text.count('\n') + 1}: the XML is malformed" in result.err
    result = run_cli(
        "wsd",
        stdin=declaration + XML_ROOT_TEMPLATE.format(1) + declaration + XML_ROOT_TEMPLATE.format(2),
    )
    assert [row[0] for row in result.rows] == ["t1", "t2"]


@pytest.mark.parametrize(
    "content, message", [("She sat.", "no tokens"), ("<wf>She</wf>", "no <instance>")]
)
def test_xml_without_targets_is_refused(run_cli, content, message):
    result = run_cli("wsd", stdin=f"<corpus><sentence>{content}</sentence></corpus>")
    assert result.status == 1
    assert message in result.err


@pytest.mark.parametrize(
    "text, is_foreign",
    [
        ("Die Kinder sind mit dem Zug gefahren, das war ein Fehler.", True),
        ("Le chien dort sur la chaise et il ne veut pas sortir.", True),
        ("El perro de mi vecino no come con los gatos que hay en la casa.", True),
        ("Мы не знали, что он уже был там.", True),
        (TEXT, False),
        ("Run npm and git over ssh, then pipe the log to awk or sed.", False),
        ("npm\nssh\nawk\nsed\ngrep\nxml", False),
        ("Jan van der Berg\nMaria de la Cruz\nOtto von Habsburg\nLeonardo da Vinci", False),
    ],
)
def test_non_english_text_logs_a_warning(monkeypatch, text, is_foreign):
    warnings = []
    monkeypatch.setattr("logging.Logger.warning", lambda *arguments: warnings.append(arguments))
    passages = [Passage(line) for line in text.splitlines()]
    assert list(check_language(passages, "a.txt")) == passages
    assert len(warnings) == is_foreign


def test_terminal_colour_codes_are_skipped():
    records = lexcli.wsd("The \x1b[1;31m\x1b[Kbank\x1b[0m failed.")
    assert [record["word"] for record in records] == ["bank", "failed"]
