"""The `eval` commands and their metrics."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from lexcli.evaluation.metrics import score_pairs, score_senses
from lexcli.evaluation.plain_text import detokenize_documents
from lexcli.io.passages import join_tokens
from lexcli.types import LABELS, Annotation, LabelledPair, Passage


def get_overall_scores(result):
    return {record["system"]: record for record in result.records if record["subset"] == "all"}


def list_annotated_texts(passage):
    return [passage.text[annotation.start : annotation.end] for annotation in passage.annotations]


def test_published_predictions_get_their_published_scores(data_directory, run_cli):
    files = [
        data_directory / f"predictions/{name}.ALL.key.txt" for name in ("bem", "glossbert", "esc")
    ]
    options = [argument for file in files for argument in ("--predictions", file)]
    result = run_cli(
        "eval", "senses", data_directory / "raganato/ALL/ALL.data.xml", *options, "-f", "jsonl"
    )
    assert [round(100 * record["f1"], 1) for record in get_overall_scores(result).values()] == [
        79.0,
        76.9,
        80.7,
        65.2,
    ]


def test_shipped_sense_model_reaches_minimum_f1(data_directory, run_cli):
    command = ["eval", "senses", "ALL", "-f", "jsonl"]
    assert get_overall_scores(run_cli(*command))["default"]["f1"] >= 0.8
    assert get_overall_scores(run_cli(*command, "--raw"))["default"]["f1"] >= 0.747


@pytest.mark.parametrize("name, min_f1", [("cogalex", 0.67), ("gre", 0.86)])
def test_shipped_pair_model_reaches_minimum_f1(data_directory, run_cli, name, min_f1):
    assert (
        get_overall_scores(run_cli("eval", "pairs", name, "-f", "jsonl"))["default"]["f1"] >= min_f1
    )


def test_sense_scores_give_partial_credit_and_count_missing_predictions():
    gold = {"a": ["x", "y"], "b": ["x"], "c": ["x"]}
    record = score_senses("", "", list(gold), gold, {"a": ["y"], "b": ["x", "z"]})
    scores = [record[field] for field in ("precision", "recall", "f1", "unanswered")]
    assert scores == [0.75, 0.5, 0.6, 1]


@given(
    st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from([*LABELS, "unknown"])), min_size=1)
)
def test_pair_scores_agree_with_scikit_learn(rows):
    gold, predictions = map(list, zip(*rows, strict=True))
    for record in score_pairs("", [LabelledPair("a", "b", label) for label in gold], predictions):
        pooled_labels = ["antonym", "synonym"] if "neither" in gold else ["antonym"]
        labels = pooled_labels if record["subset"] == "all" else [record["subset"]]
        expected = precision_recall_fscore_support(
            gold, predictions, labels=labels, average="micro", zero_division=0
        )
        assert [record["precision"], record["recall"], record["f1"]] == pytest.approx(
            expected[:3], abs=1e-4
        )


def test_classify_output_can_be_scored(run_cli, write_file, tmp_path):
    gold = write_file("hot\tcold\t1\nbig\tlarge\t0\nblorft\tgood\t1\n")
    run_cli("classify", "-i", gold, "-o", tmp_path / "predictions.tsv")
    file_scores = get_overall_scores(
        run_cli("eval", "pairs", gold, "--predictions", tmp_path / "predictions.tsv", "-f", "jsonl")
    )
    assert list(file_scores) == ["predictions.tsv", "always antonym"]
    model_scores = get_overall_scores(run_cli("eval", "pairs", gold, "-f", "jsonl"))["default"]
    assert (model_scores["precision"], model_scores["recall"], model_scores["unanswered"]) == (
        1,
        0.5,
        1,
    )
    assert file_scores["predictions.tsv"] == model_scores | {"system": "predictions.tsv"}


def test_detokenization_restores_punctuation_and_contractions():
    sentences = ["`` He did n't give_up , '' I said .", "Go -LRB- now -RRB- !"]
    passages = [
        join_tokens(
            [(token, {} if "g" in token.lower() else None) for token in sentence.split()],
            f"d.{index}",
        )
        for index, sentence in enumerate(sentences)
    ]
    (document,) = detokenize_documents(passages)
    assert document.text == '"He didn\'t give up," I said. Go (now)!'
    assert list_annotated_texts(document) == ["give up", "Go"]


def test_detokenization_preserves_annotation_inside_a_token():
    passage = Passage(
        "We left  the (river) bank.", "a", annotations=(Annotation(14, 19), Annotation(21, 25))
    )
    (document,) = detokenize_documents([passage])
    assert list_annotated_texts(document) == ["river", "bank"]


def test_missing_gold_key_file_is_named_in_the_error(run_cli, raganato_corpus_path, write_file):
    result = run_cli(
        "eval", "senses", write_file(raganato_corpus_path.read_text(), "custom.data.xml")
    )
    assert result.status == 1 and "custom.gold.key.txt" in result.err
