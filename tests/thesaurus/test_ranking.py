"""The ranked lists of the shipped thesaurus, its optional fields, and its evaluation."""

import json
import shutil

import numpy as np
import pytest

import lexcli
from lexcli.datasets.substitutes import parse_bracketed_item, read_substitution_items
from lexcli.datasets.synthetic import read_sense_lists
from lexcli.evaluation.substitutes import score_substitutes
from lexcli.runtime.session import OnnxSession
from lexcli.thesaurus import ranking
from lexcli.thesaurus.index import SYNONYM, ListSource
from lexcli.thesaurus.inflection import inflect_lemma
from lexcli.thesaurus.model import SearchOptions
from lexcli.thesaurus.occurrences import create_query_senses, estimate_sense_counts
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries


@pytest.fixture(scope="module")
def thesaurus():
    return lexcli.Thesaurus()


@pytest.mark.parametrize(
    "label, word, context, expected",
    [
        ("antonym", "love", "I love chocolate.", {"hate"}),
        ("antonym", "war", "The war lasted six years.", {"peace"}),
        ("antonym", "upper", "She slept in the upper bunk", {"lower", "bottom"}),
        ("antonym", "first", "Drink the tea first", {"last"}),
        ("antonym", "mother", None, {"father"}),
        ("antonym", "spoon", None, {None}),
        ("antonym", "anybody", None, {"nobody", "no one"}),
        ("synonym", "although", None, {"though", "even though"}),
        ("synonym", "smartphones", None, {"cellphone", "mobile phone", "phone"}),
        ("synonym", "angry", None, {"mad", "furious", "irate"}),
        ("synonym", "very", None, {"extremely", "really"}),
        ("synonym", "friend", None, {"pal", "buddy", "companion"}),
        ("synonym", "horse", "She rode a horse", {"steed", "mount"}),
        ("synonym", "house", "They live in an old house.", {"home"}),
        ("synonym", "turn off", "He turned the radio off", {"switch off", "shut off"}),
        ("synonym", "beautifull", None, {"lovely", "gorgeous", "pretty", "attractive"}),
    ],
)
def test_first_candidate_is_everyday_word(thesaurus, label, word, context, expected):
    assert thesaurus.find(label, word, context)[0]["candidate"] in expected


@pytest.mark.parametrize(
    "word, context, candidate, expected",
    [
        ("buy", "She bought a car.", "purchase", "She purchased a car."),
        ("buy", "She has just bought a car.", "acquire", "She has just acquired a car."),
        ("start", "The film had started.", "begin", "The film had begun."),
        ("start", "The film started.", "begin", "The film began."),
        ("huge", "It is a huge ship.", "enormous", "It is an enormous ship."),
        ("enormous", "An enormous ship sank.", "huge", "A huge ship sank."),
        ("big", "A BIG HOUSE", "enormous", "AN ENORMOUS HOUSE"),
        ("kid", "Kids play here.", "child", "Children play here."),
        ("hard", "This test is harder.", "difficult", "This test is more difficult."),
        ("turn off", "He turned the radio off.", "switch off", "He switched the radio off."),
        ("turn off", "He turned the radio off.", "deactivate", "He deactivated the radio."),
        ("put on", "She put her coat on.", "wear", "She wore her coat."),
        ("postpone", "They postponed it again.", "put off", "They put it off again."),
        ("start", "Has the council started?", "begin", "Has the council begun?"),
        ("start", "A war started by kings", "begin", "A war begun by kings"),
        ("start", "She started by singing.", "begin", "She began by singing."),
        ("start", "Is that why he started?", "begin", "Is that why he began?"),
        ("put", "Did she put it there?", "place", "Did she place it there?"),
        ("put", "The manager put it there.", "place", "The manager placed it there."),
        ("put", "Managers put it there.", "place", "Managers place it there."),
        ("kid", "The kids' room is small.", "child", "The children's room is small."),
        ("child", "The children's room is small.", "kid", "The kids' room is small."),
        (
            "tweet",
            "She tweeted the link to her followers.",
            "post",
            "She posted the link to her followers.",
        ),
    ],
)
def test_sentence_fits_candidate_into_context(thesaurus, word, context, candidate, expected):
    fields = ["candidate", "sentence"]
    records = thesaurus.find("synonym", word, context, top=99, min_p=0, fields=fields)
    assert {"candidate": candidate, "sentence": expected} in records


@pytest.mark.parametrize(
    "lemma, pos, form_name, expected",
    [
        ("easy", "adj", "comparative", "easier"),
        ("good", "adj", "superlative", "best"),
        ("rapid", "adj", "comparative", "more rapid"),
        ("prefer", "verb", "gerund", "preferring"),
        ("tie", "verb", "gerund", "tying"),
        ("go on", "verb", "third_person", "goes on"),
        ("point of view", "noun", "plural", "points of view"),
    ],
)
def test_inflect_lemma_uses_rules_and_table(thesaurus, lemma, pos, form_name, expected):
    assert inflect_lemma(lemma, pos, form_name, thesaurus._ranker.index.inflections) == expected


def test_replacement_without_context_follows_word():
    records = lexcli.synonyms("Bought", top=1, fields=["replacement", "sentence"])
    assert records == [{"replacement": "Purchased", "sentence": None}]


@pytest.mark.parametrize("output_format", ["csv", "jsonl", "table"])
def test_fields_option_selects_and_orders_columns(run_cli, output_format):
    arguments = ["--fields", "replacement,word", "--top", 1, "-f", output_format]
    output = run_cli("antonyms", *arguments, stdin="harder\tThe second test was harder.\n").out
    assert output.index("easier") < output.index("harder") and "gloss" not in output


@pytest.mark.parametrize("value", ["", "word,", "colour", "p,p"])
def test_invalid_fields_are_refused(run_cli, value):
    result = run_cli("synonyms", "big", "--fields", value)
    assert result.status == 2 and "--fields" in result.err


def test_stream_equals_single_queries(run_cli):
    rows = [("bank", "a bank loan"), ("big", None), ("run", "no such word"), ("cut", "Cut it.")]
    stdin = "".join(json.dumps({"word": word, "context": text}) + "\n" for word, text in rows)
    expected = [record for row in rows for record in lexcli.synonyms(*row)]
    assert run_cli("synonyms", "-f", "jsonl", stdin=stdin).records == expected


def test_no_lexicon_has_only_model_source():
    assert {record["source"] for record in lexcli.synonyms("big", lexicon=False)} == {"model"}


def test_list_key_is_sense_or_word_outside_wordnet():
    keys = [key for key, _, _ in read_sense_lists()]
    assert len(set(keys)) == len(keys) >= 10_000
    for key in keys:
        assert load_wordnet().find_sense(key) is not None if "%" in key else not find_entries(key)


def test_scores_follow_semeval_definitions():
    gold = {"smart": 3, "well-lit": 1}
    items = [
        parse_bracketed_item("adj", "a [bright] boy", counts) for counts in (gold, gold, gold, {})
    ]
    score = score_substitutes(items, [["well lit", "smart", "well-lit"], ["x", "smart"], [], []])[0]
    assert [*score.values()] == ["all", 3, 0.3333, 0.0833, 0.5833, 1, 1, 1.0]


def test_semeval_reader_skips_names_and_single_responses(write_file):
    write_file("big.a\t1\t1\ta big dog\nbig.a\t2\t0\tbig ben\n", "set.preprocessed")
    path = write_file("big.a 1 :: very large 2;huge 1;\nbig.a 2 :: pn 3;great 1;\n", "set.gold")
    (item,) = read_substitution_items(str(path))
    assert (item.word, item.pos, item.substitutes) == ("big", "adj", {"very large": 2, "huge": 1})


def test_eval_scores_table(run_cli, write_file):
    path = write_file("adj\tThe tea is [hot].\tcold\n\tBring a [spoon].\t\n", "gold.tsv")
    score = run_cli("eval", "substitutes", path, "--antonyms", "-f", "jsonl").records[0]
    assert (score["n"], score["p_at_1"], score["n_none"], score["empty"]) == (1, 1, 1, 1)


@pytest.mark.parametrize("name", ["bad.tsv", "bad.json", "bad.xml", "bad.gold"])
def test_eval_reports_invalid_file(run_cli, write_file, name):
    result = run_cli("eval", "substitutes", write_file("adj\tno brackets\tx\n", name))
    assert result.status == 1 and name in result.err and result.err.count("\n") == 1


def test_exported_ranker_equals_trained_ranker(thesaurus, tmp_path):
    import torch

    from lexcli.training.thesaurus.dataset import TrainingExample
    from lexcli.training.thesaurus.ranker import CalibratedRanker, train_ranker
    from lexcli.training.thesaurus.run import export_ranker

    counts = estimate_sense_counts(thesaurus._ranker.index, "big", None)
    query = create_query_senses("big", None, counts)
    features = thesaurus._ranker.extractor.extract(query, SYNONYM).features
    labels = np.eye(len(features) - 2)[0]
    example = TrainingExample(
        features=features, labels=labels, preferences=labels, source=ListSource.FITTING
    )
    network = CalibratedRanker(train_ranker([example], seed=0))
    torch.nn.init.normal_(network.weights)
    export_ranker(network, tmp_path / "ranker.onnx")
    expected = network(torch.as_tensor(features)[None]).detach().numpy()
    actual = OnnxSession(tmp_path / "ranker.onnx")(features=features[None])
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(
    "label, min_p, has_context, expected",
    [
        ("synonym", None, False, [0.5, 0.75, 0.75]),
        ("synonym", None, True, [0.3, 0.65, 0.65]),
        ("antonym", None, True, [0.75, 0.75, 0.75]),
        ("synonym", 0.9, True, [0.9, 0.9, 0.9]),
    ],
)
def test_default_thresholds_are_lower_for_synonyms_only(label, min_p, has_context, expected):
    options = SearchOptions(label=label, top=10, min_p=min_p)
    assert [options.get_min_p(rank, has_context=has_context) for rank in range(3)] == expected


def test_word_with_lists_does_not_load_pair_model():
    thesaurus = lexcli.Thesaurus()
    thesaurus.find("synonym", "happy")
    assert "_pair_model" not in vars(thesaurus._ranker.extractor)


def test_modified_index_is_refused(tmp_path, monkeypatch):
    directory = shutil.copytree(ranking.THESAURUS_PATH, tmp_path / "thesaurus")
    (directory / "index.npz").write_bytes(b"modified")
    monkeypatch.setattr(ranking, "THESAURUS_PATH", directory)
    with pytest.raises(lexcli.LexcliError, match="checksum"):
        lexcli.Thesaurus()
