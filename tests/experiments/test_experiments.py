"""Repeated runs, grid search, ablation and lexical splits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.datasets.lexical_split import split_lexically
from lexcli.experiments.ablation import compute_permutation_p_value
from lexcli.io.pairs import read_labelled_pairs
from lexcli.types import LABELS, LabelledPair


def test_repeated_runs_report_reproducible_mean_and_deviation(run_cli, synthetic_pair_options):
    command = [
        "train",
        "pairs",
        *synthetic_pair_options,
        *"--experts 2 --epochs 1 -f jsonl".split(),
    ]
    comparison_command = [*command, "--arch", "moe,concat", "--runs", 2]
    moe, concat = run_cli(*comparison_command, "--jobs", 2).records
    assert [moe, concat] == run_cli(*comparison_command, "--jobs", 1).records
    scores = [run_cli(*command, "--seed", seed).records[0]["f1"] for seed in (0, 1)]
    assert moe["f1"] == pytest.approx(sum(scores) / 2, abs=1e-4)
    assert moe["f1_sd"] == pytest.approx(abs(scores[0] - scores[1]) / 2**0.5, abs=1e-4)


def test_each_option_prints_a_column_per_dataset(run_cli, synthetic_pairs_directory):
    options = [
        "--train",
        synthetic_pairs_directory / "train.tsv",
        "--dev",
        synthetic_pairs_directory / "dev.tsv",
        "--test",
        synthetic_pairs_directory / "{}.tsv",
    ]
    options += [
        "--vectors",
        synthetic_pairs_directory / "words.vec",
        "--each",
        "dev,test",
        "--experts",
        2,
        "--epochs",
        1,
    ]
    header, _, row = run_cli(
        "train", "pairs", *options, "--jobs", 1, "-f", "table"
    ).out.splitlines()
    assert "dev: P R F1" in header and "test: P R F1" in header and len(row.split()) == 7


def test_each_test_set_gets_its_own_record(
    run_cli, synthetic_pairs_directory, synthetic_pair_options
):
    command = [
        "train",
        "pairs",
        *synthetic_pair_options,
        *"--experts 2 --epochs 1 -f jsonl".split(),
    ]
    test_record, dev_record = run_cli(
        *command, "--test", synthetic_pairs_directory / "dev.tsv"
    ).records
    assert test_record == run_cli(*command).records[0] | {
        "subset": str(synthetic_pairs_directory / "test.tsv")
    }
    assert (dev_record["subset"], dev_record["n"]) == (
        str(synthetic_pairs_directory / "dev.tsv"),
        100,
    )


def test_grid_selects_on_dev_plots_and_resumes(
    run_cli, synthetic_pair_options, write_file, tmp_path
):
    config = write_file("epochs = 2\n[set]\nexperts = [1, 4]\ndims = [1, 2]\n")
    command = ["grid", "pairs", *synthetic_pair_options, "--config", config]
    command += ["--jobs", 1, "-f", "jsonl", "-o", tmp_path / "grid"]
    records = run_cli(*command).records
    assert [(r["experts"], r["dims"]) for r in records] == [(1, 1), (1, 2), (4, 1), (4, 2)]
    assert [r["dev_f1"] for r in records if r["best"]] == [max(r["dev_f1"] for r in records)]
    plot_names = {path.name for path in tmp_path.glob("grid/*.png")}
    assert plot_names == {"experts.png", "dims.png", "heat-map.png"}
    next(tmp_path.glob("grid/runs/*.json")).unlink()
    resumed = run_cli(*command)
    assert resumed.records == records and "3 of 4 runs are already done" in resumed.err


def test_stored_run_is_not_reused_for_other_data(
    run_cli, synthetic_pairs_directory, synthetic_pair_options, write_file, tmp_path
):
    lines = (synthetic_pairs_directory / "dev.tsv").read_text().splitlines(keepends=True)
    command = ["grid", "pairs", *synthetic_pair_options, "--set", "experts=1", "--epochs", 1]
    for line_count in (10, 20):
        test_path = write_file("".join(lines[:line_count]))
        assert (
            "already done"
            not in run_cli(*command, "--test", test_path, "-o", tmp_path / "grid").err
        )
    assert len(list(tmp_path.glob("grid/runs/*"))) == 2


def test_ablation_excludes_each_feature(run_cli, synthetic_pair_options):
    options = ["--experts", 2, "--epochs", 1, "--runs", 2, "--jobs", 1, "-f", "jsonl"]
    baseline, *ablations = run_cli("ablate", "pairs", *synthetic_pair_options, *options).records
    assert [r["system"].split()[1] for r in ablations] == ["prefix", "cosine", "difference", "sum"]
    for record in ablations:
        assert record["change"] == pytest.approx(record["f1"] - baseline["f1"], abs=2e-4)
        assert record["within_noise"]


def test_permutation_p_value_is_exact_for_small_samples():
    assert compute_permutation_p_value([0.8, 0.9, 0.7], [0.8, 0.9, 0.7]) == 1
    assert compute_permutation_p_value([1, 2, 3, 4], [5, 6, 7, 8]) == pytest.approx(2 / 70)


WORDS = st.sampled_from("a b c d e f g h i j A B".split())


@given(st.lists(st.builds(LabelledPair, WORDS, WORDS, st.sampled_from(LABELS)), max_size=20))
def test_lexical_split_has_disjoint_words_and_loses_no_pair(pairs):
    splits, dropped = split_lexically(pairs, [70, 5, 25], seed=0)
    vocabularies = [{word.lower() for pair in split for word in pair[:2]} for split in splits]
    assert sum(map(len, vocabularies)) == len(set().union(*vocabularies))
    retained_pairs = [pair for split in splits for pair in split]
    assert sorted([*retained_pairs, *(pair for pair, _ in dropped)]) == sorted(pairs)


def test_lexsplit_retains_most_adjective_pairs_and_the_label_ratio(
    data_directory, run_cli, tmp_path
):
    paths = sorted(data_directory.glob("nguyen/adjective-*"))
    assert run_cli("lexsplit", *paths, "-o", tmp_path).status == 0
    labels = {frozenset(p[:2]): p.label for path in paths for p in read_labelled_pairs(path)}
    splits = [read_labelled_pairs(tmp_path / f"{name}.tsv") for name in ("train", "dev", "test")]
    retained_count = sum(map(len, splits))
    assert retained_count >= 0.88 * len(labels)
    fractions = [len(split) / retained_count for split in splits]
    assert fractions == pytest.approx([0.7, 0.05, 0.25], abs=0.01)
    expected_fraction = list(labels.values()).count("antonym") / len(labels)
    for split in splits:
        antonym_fraction = [pair.label for pair in split].count("antonym") / len(split)
        assert antonym_fraction == pytest.approx(expected_fraction, abs=0.025)
