"""Opening, verifying and replacing model directories."""

import json
import shutil
import sys

import pytest

from lexcli.errors import UsageError
from lexcli.storage.model_directory import MODEL_FORMAT_VERSION, SHIPPED_MODELS_PATH, write_manifest
from lexcli.training.destination import check_destination, open_destination


@pytest.fixture
def model_path(tmp_path):
    return shutil.copytree(SHIPPED_MODELS_PATH / "pairs" / "default", tmp_path / "model")


@pytest.mark.parametrize("name", ["manifest.json", "network.onnx", "words.npz"])
@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])]
)
def test_damaged_model_file_prints_one_error_line(run_cli, model_path, name, damage):
    damage(model_path / name)
    result = run_cli("classify", "a", "b", "--model", model_path)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "damaged" in result.err and name in result.err


def test_newer_format_and_wrong_family_are_reported(run_cli, model_path):
    assert "is a model of pairs" in run_cli("wsd", "a", "--model", model_path).err
    manifest = json.loads((model_path / "manifest.json").read_text())
    (model_path / "manifest.json").write_text(
        json.dumps(manifest | {"format": MODEL_FORMAT_VERSION + 1})
    )
    assert "upgrade lexcli" in run_cli("classify", "a", "b", "--model", model_path).err


@pytest.mark.parametrize("fields", [{"arch": None}, {"files": []}, {"format": "2"}])
def test_invalid_manifest_field_prints_one_error_line(run_cli, model_path, fields):
    manifest = json.loads((model_path / "manifest.json").read_text())
    (model_path / "manifest.json").write_text(json.dumps(manifest | fields))
    result = run_cli("classify", "a", "b", "--model", model_path)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "damaged (manifest.json" in result.err


def test_saving_is_atomic_and_preserves_user_files(model_path):
    (model_path / "notes.txt").write_text("user text")
    original_paths = sorted(model_path.parent.rglob("*"))
    with pytest.raises(KeyboardInterrupt), open_destination(model_path, force=False):
        raise KeyboardInterrupt
    assert sorted(model_path.parent.rglob("*")) == original_paths
    with open_destination(model_path, force=False) as staging_directory:
        write_manifest(staging_directory, {}, [])
    assert (model_path / "notes.txt").read_text() == "user text" and not (
        model_path / "words.npz"
    ).exists()


def test_non_model_directory_is_never_replaced(write_file, tmp_path):
    write_file("user text")
    with pytest.raises(UsageError, match="not a model directory"):
        check_destination(tmp_path, "pairs", force=True)


def test_models_lists_both_families_with_scores(run_cli):
    records = run_cli("models", "-f", "jsonl").records
    expected_names = {
        (family, name) for family in ("pairs", "senses") for name in ("default", "accurate")
    }
    assert {(record["family"], record["name"]) for record in records} == expected_names
    assert all(0.5 < record["f1"] < 1 for record in records)


def test_adapter_without_train_extra_prints_install_command(run_cli, monkeypatch, tmp_path):
    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path))
    for module_name in ("lexcli.nn.merge", "lexcli.nn.adapter_file"):
        monkeypatch.delitem(sys.modules, module_name, raising=False)
    monkeypatch.setitem(sys.modules, "safetensors.numpy", None)
    result = run_cli("classify", "a", "b", "--model", "accurate")
    assert result.status == 1 and '".[train]"' in result.err


def test_adapter_without_base_model_names_the_download(run_cli, monkeypatch, tmp_path):
    def raise_connection_error(*_, **__):
        raise OSError("We couldn't connect")

    monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path))
    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", raise_connection_error)
    result = run_cli("wsd", "a bank", "--model", "accurate")
    assert result.status == 1 and "all-mpnet-base-v2@" in result.err and "network" in result.err
