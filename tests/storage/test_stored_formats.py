"""Model directories that earlier releases wrote still load and predict the same."""

import json
import shutil
from pathlib import Path

import pytest
import transformers
from safetensors.torch import load_file

from lexcli.nn.context_encoder import ContextEncoder
from lexcli.nn.cross_encoder import CrossEncoder
from lexcli.nn.lora import get_trainable_state, read_encoder_config
from lexcli.runtime.bundles import create_model_bundle
from lexcli.storage.model_directory import ADAPTER_FILE, ModelDirectory, open_model

PROBABILITY_TOLERANCE = 0.01  # int8 kernels differ between processors


@pytest.fixture
def enter_stored_format(tmp_path, monkeypatch):
    """Return a function that changes to a copy of a format's fixtures, with an empty cache."""
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path / "cache"))

    def enter_directory(format_version):
        fixture_directory = Path(__file__).parents[1] / f"format{format_version}"
        monkeypatch.chdir(shutil.copytree(fixture_directory, tmp_path / "stored"))

    return enter_directory


def test_format_1_models_predict(run_cli, raganato_corpus_path, enter_stored_format):
    enter_stored_format(1)
    (row,) = run_cli("classify", "hot", "cool", "--model", "pairs", "--no-lexicon").rows
    assert row[2] == "antonym"
    assert run_cli("eval", "senses", raganato_corpus_path, "--model", "senses").rows[0][5] == "1.0"


def read_recorded_output(family):
    return list(map(json.loads, Path(f"{family}.jsonl").read_text().splitlines()))


def normalize_noun_probabilities(records):
    """Return the noun records, with `p` divided by its sum over those of the same target."""
    nouns = [record for record in records if record["pos"] == "noun"]
    return [
        record | {"p": record["p"] / sum(r["p"] for r in nouns if r["id"] == record["id"])}
        for record in nouns
    ]


def test_format_2_pair_adapter_reproduces_recorded_output(run_cli, enter_stored_format):
    enter_stored_format(2)
    result = run_cli(*"classify -i pairs.tsv --no-lexicon --model pairs -f jsonl".split())
    assert result.status == 0
    for record, expected in zip(result.records, read_recorded_output("pairs"), strict=True):
        assert record == pytest.approx(expected, abs=PROBABILITY_TOLERANCE)


def test_format_2_sense_adapter_reproduces_recorded_noun_senses(run_cli, enter_stored_format):
    """The recorded probabilities of the parts of speech are not the adapter's alone."""
    enter_stored_format(2)
    result = run_cli(*"wsd -i train.jsonl --pos noun --top 2 --model senses -f jsonl".split())
    assert result.status == 0
    records = normalize_noun_probabilities(result.records)
    expected_records = normalize_noun_probabilities(read_recorded_output("senses"))
    for record, expected in zip(records, expected_records, strict=True):
        assert record == pytest.approx(expected, abs=PROBABILITY_TOLERANCE)


@pytest.mark.parametrize(
    "family, network_class", [("pairs", CrossEncoder), ("senses", ContextEncoder)]
)
def test_shipped_adapter_keys_match_trainable_parameters(family, network_class):
    adapter_path = open_model(family, "accurate").get_verified_path(ADAPTER_FILE)
    config = read_encoder_config(adapter_path)
    assert "all-mpnet-base-v2" in config.base
    # Parameter names depend on the base model's class and depth, but not on its width.
    base_config = transformers.MPNetConfig(
        num_hidden_layers=12, hidden_size=12, intermediate_size=8, vocab_size=8
    )
    network = network_class(transformers.MPNetModel(base_config), config)
    state_keys = {key for key in load_file(adapter_path) if ":" not in key}
    assert state_keys == get_trainable_state(network).keys()


def test_model_bundle_preserves_unknown_manifest_fields(enter_stored_format):
    enter_stored_format(1)
    manifest_path = Path("pairs/manifest.json")
    manifest = json.loads(manifest_path.read_text()) | {"provenance": {"owner": "Zoë"}}
    manifest_path.write_text(json.dumps(manifest))
    unpacked_path = create_model_bundle(ModelDirectory(Path("pairs"))).unpack()
    assert json.loads((unpacked_path / "manifest.json").read_text()) == manifest
    assert ModelDirectory(unpacked_path).manifest.format_version == 1
