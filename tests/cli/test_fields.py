"""--fields is validated before a command starts its work."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "train pairs --train missing --dev missing --vectors missing -o output",
        "train senses --train missing -o output",
        "grid pairs --train missing --dev missing --vectors missing -o output",
        "grid senses --train missing -o output",
        "ablate pairs --train missing --dev missing --vectors missing -o output",
        "ablate senses --train missing -o output",
        "eval pairs missing",
        "eval senses missing",
        "eval substitutes missing",
        "compare default default -i missing",
        "compare default default -i missing --show both",
    ],
)
def test_unknown_field_is_refused_before_any_input_is_read(run_cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = run_cli(*command.split(), "--fields", "f2")
    assert result.status == 2 and "there is no field 'f2'" in result.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["train pairs", "grid pairs --set experts=2", "ablate pairs"])
def test_listed_choices_are_the_written_fields(run_cli, synthetic_pair_options, tmp_path, command):
    arguments = [*command.split(), *synthetic_pair_options, "-o", tmp_path / "output"]
    arguments += ["--experts", 2, "--epochs", 1, "--runs", 1, "--jobs", 1]
    choices = run_cli(*arguments, "--fields", "f2").err.partition("choose from ")[2]
    assert list(run_cli(*arguments, "-f", "jsonl").records[0]) == choices.strip().split(", ")


def test_listed_choices_of_compare_are_the_written_fields(run_cli, write_file):
    arguments = ["compare", "default", "default", "-i", write_file("hot\tcold\t1\n", "gold.tsv")]
    choices = run_cli(*arguments, "--fields", "f2").err.partition("choose from ")[2]
    assert list(run_cli(*arguments, "-f", "jsonl").records[0]) == choices.strip().split(", ")
