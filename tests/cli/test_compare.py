"""The `compare` command and its significance tests."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from lexcli.evaluation.significance import compute_mcnemar_p_value, compute_paired_difference


@given(st.integers(0, 400), st.integers(1, 400))
def test_mcnemar_p_value_matches_scipy(fixed, broken):
    assert compute_mcnemar_p_value(fixed, broken) == pytest.approx(
        binomtest(fixed, fixed + broken).pvalue
    )


def test_seed_variance_raises_the_p_value():
    baseline = [[0] * 50 + [1] * 50] * 2
    low_variance = [[0] * 40 + [1] * 60] * 2
    high_variance = [[0] * 50 + [1] * 50, [0] * 30 + [1] * 70]
    assert compute_paired_difference(baseline, low_variance).p < 0.01
    assert compute_paired_difference(baseline, high_variance).p > 0.2
    assert compute_paired_difference(baseline, baseline) == (0, 0, 0, 1)


def test_identical_systems_have_p_value_one(run_cli, raganato_corpus_path):
    records = run_cli(
        "compare", "default", "default", "-i", raganato_corpus_path, "-f", "jsonl"
    ).records
    assert {(record["fixed"], record["broken"], record["p"]) for record in records} == {(0, 0, 1)}


def test_key_files_are_compared_and_broken_items_show_their_text(
    run_cli, raganato_corpus_path, write_file
):
    key_file_a = write_file("d0.s0.t0 bank%1:17:01::\nd0.s1.t0 bank%1:17:01::\n", "a.key")
    key_file_b = write_file("d0.s1.t0 bank%1:14:00::\nd0.s3.t0 bank%1:14:00::\n", "b.key")
    overall = run_cli(
        "compare", key_file_a, key_file_b, "-i", raganato_corpus_path, "-f", "jsonl"
    ).records[0]
    assert [overall[field] for field in ("n", "fixed", "broken", "a", "b")] == [
        8,
        2,
        1,
        0.125,
        0.25,
    ]
    (broken,) = run_cli(
        "compare",
        key_file_a,
        key_file_b,
        "-i",
        raganato_corpus_path,
        "--show",
        "broken",
        "-f",
        "jsonl",
    ).records
    assert (broken["text"], broken["b"]) == ("he sat on the bank of the river .", None)


def test_pair_predictions_are_compared_by_label(run_cli, write_file):
    gold_file = write_file("hot\tcold\t1\nbig\tlarge\t0\n", "gold.tsv")
    prediction_file = write_file("cold\thot\tsynonym\nbig\tlarge\tsynonym\n", "predictions.tsv")
    records = run_cli("compare", prediction_file, "default", "-i", gold_file, "-f", "jsonl").records
    fixed_counts = [(record["subset"], record["fixed"]) for record in records]
    assert fixed_counts == [("all", 1), ("antonym", 1), ("synonym", 0)]


def test_published_predictions_are_compared_by_dataset_and_pos(data_directory, run_cli):
    files = [data_directory / f"predictions/{name}.ALL.key.txt" for name in ("bem", "esc")]
    records = {
        record["subset"]: record for record in run_cli("compare", *files, "-f", "jsonl").records
    }
    overall = records["all"]
    assert (round(overall["a"], 3), round(overall["b"], 3)) == (0.79, 0.807) and overall[
        "p"
    ] < 0.001
    broken_counts = [records[f"semeval2007 {pos}"]["broken"] for pos in ("noun", "verb")]
    assert sum(broken_counts) == records["semeval2007"]["broken"]
