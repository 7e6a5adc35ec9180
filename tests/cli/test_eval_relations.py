import pytest
from sklearn.metrics import precision_recall_fscore_support

GOLD = ["ANT", "ANT", "SYN", "HYP", "HYP", "HYP", "RANDOM", "RANDOM"]
PREDICTIONS = "antonym unknown hypernym hyponym hypernym synonym cohyponym antonym".split()


def test_weighted_scores_match_scikit_learn(run_cli, write_file):
    gold_path, prediction_path = (
        write_file(
            "".join(f"{a}x\t{a}y\t{r}\n" for a, r in zip("abcdefgh", labels, strict=True)), n
        )
        for labels, n in ((GOLD, "gold.tsv"), (PREDICTIONS, "predictions.tsv"))
    )
    result = run_cli(
        "eval", "pairs", gold_path, "--relations", "--predictions", prediction_path, "-f", "jsonl"
    )
    expected = precision_recall_fscore_support(
        GOLD,
        [relation[:3].upper() for relation in PREDICTIONS],
        labels=["ANT", "SYN", "HYP"],
        average="weighted",
    )
    record = result.records[0]
    assert (record["subset"], record["n"], record["unanswered"]) == ("weighted", 8, 1)
    scores = [record["precision"], record["recall"], record["f1"]]
    assert scores == pytest.approx(expected[:3], abs=1e-4)


@pytest.mark.usefixtures("data_directory")
@pytest.mark.parametrize(("option", "min_f1"), [("--lexicon", 0.57), ("--no-lexicon", 0.52)])
def test_cogalex_is_scored_with_its_hypernyms(run_cli, option, min_f1):
    record = run_cli("eval", "pairs", "cogalex", "--relations", option, "-f", "jsonl").records[0]
    assert record["n"] == 1736
    assert record["f1"] > min_f1
