"""A sense model that uses the vectors of the shipped default model."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from lexcli.errors import ModelError
from lexcli.runtime.bundles import create_model_bundle
from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.storage.arrays import save_arrays
from lexcli.storage.model_directory import ModelDirectory, open_model, write_manifest

TOOL_PATH = Path(__file__).parents[2] / "tools" / "install_accurate_senses.py"
COMMAND = ("wsd", "She sat on the bank of the river", "--top", "3", "--model")
install_model = runpy.run_path(str(TOOL_PATH))["install_model"]


def edit_table(directory, name, transform):
    with np.load(directory / SENSE_TABLE_FILE) as file:
        arrays = dict(file)
    save_arrays(directory / SENSE_TABLE_FILE, arrays | {name: transform(arrays[name])})
    model = ModelDirectory(directory)
    write_manifest(directory, model.manifest_json, model.manifest.files)


@pytest.fixture
def trained_path(tmp_path):
    """A model with the default model's vectors and its own calibration."""
    directory = shutil.copytree(open_model("senses", "default").path, tmp_path / "trained")
    edit_table(directory, "scales", lambda scales: scales / 2)
    return directory


@pytest.fixture
def installed_path(trained_path, tmp_path):
    install_model(trained_path, tmp_path / "installed")
    return tmp_path / "installed"


def test_installed_model_and_its_bundle_answer_as_trained(
    run_cli, trained_path, installed_path, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path / "cache"))
    assert (installed_path / SENSE_TABLE_FILE).stat().st_size < 1_000_000
    expected = run_cli(*COMMAND, trained_path).rows
    assert expected != run_cli(*COMMAND, "default").rows
    assert run_cli(*COMMAND, installed_path).rows == expected
    bundle_path = create_model_bundle(ModelDirectory(installed_path)).unpack()
    assert run_cli(*COMMAND, bundle_path).rows == expected


def test_copy_from_another_version_is_refused_with_the_cause(run_cli, installed_path):
    edit_table(installed_path, "vectors_of", lambda _: "0" * 64)
    result = run_cli(*COMMAND, installed_path)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "another lexcli version's default model" in result.err


def test_model_with_other_vectors_is_not_installed(trained_path, installed_path):
    manifest = ModelDirectory(installed_path).manifest
    edit_table(trained_path, "vectors", np.negative)
    with pytest.raises(ModelError, match="vectors differ"):
        install_model(trained_path, installed_path)
    assert ModelDirectory(installed_path).manifest == manifest


def test_shipped_sense_models_have_the_same_vectors():
    default, accurate = (
        SenseTable(open_model("senses", name).get_verified_path(SENSE_TABLE_FILE))
        for name in ("default", "accurate")
    )
    assert np.array_equal(default.vectors, accurate.vectors)


def test_training_from_a_shared_table_writes_its_own_vectors(
    run_cli, installed_path, raganato_corpus_path, tmp_path, monkeypatch
):
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path / "cache"))
    data_options = ("--train", raganato_corpus_path, "--dev", raganato_corpus_path)
    result = run_cli(
        "train", "senses", "--from", installed_path, *data_options, "-o", tmp_path / "adapted"
    )
    assert result.status == 0, result.err
    with np.load(tmp_path / "adapted" / SENSE_TABLE_FILE) as file:
        assert "vectors" in file and "vectors_of" not in file
