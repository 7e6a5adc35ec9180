"""Training and grids replace nothing that the user wrote."""

import shutil
from pathlib import Path

import pytest

from lexcli.errors import UsageError
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH
from lexcli.training.destination import check_destination, open_destination

FORMAT_1_PATH = Path(__file__).parents[1] / "format1"
DOCUMENTS = ["README.md", "NOTICE", "recipe.toml"]
OPTIONS = ["--train", FORMAT_1_PATH / "pairs.tsv", "--dev", FORMAT_1_PATH / "pairs.tsv"]
OPTIONS += ["--vectors", FORMAT_1_PATH / "words.vec", "--epochs", 1, "--experts", 2]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def append_line(path):
    with path.open("a") as file:
        file.write("# user edit\n")


@pytest.fixture(scope="module")
def trained_directory(run_cli, tmp_path_factory):
    directory = tmp_path_factory.mktemp("trained") / "model"
    assert run_cli("train", "pairs", *OPTIONS, "-o", directory).status == 0
    return directory


@pytest.fixture
def model_directory(trained_directory, tmp_path):
    return shutil.copytree(trained_directory, tmp_path / "model")


@pytest.mark.parametrize("name", [*DOCUMENTS, "tokenizer.json"])
def test_edited_or_added_file_is_not_replaced(run_cli, model_directory, name):
    append_line(model_directory / name)
    original_files = read_files(model_directory)
    result = run_cli("train", "pairs", *OPTIONS, "-o", model_directory)
    assert result.status == 2 and name in result.err and "--force" in result.err
    assert read_files(model_directory) == original_files


def test_unedited_model_is_replaced(run_cli, model_directory):
    assert run_cli("train", "pairs", *OPTIONS, "--seed", 1, "-o", model_directory).status == 0
    assert "seed = 1" in (model_directory / "recipe.toml").read_text()
    assert not list(model_directory.glob("*~")) and list(model_directory.parent.iterdir()) == [
        model_directory
    ]


@pytest.mark.parametrize(
    "name", ["pairs/default", "pairs/accurate", "senses/default", "senses/accurate"]
)
def test_edits_are_detected_without_recorded_checksums(tmp_path, name):
    family = name.partition("/")[0]
    for document in (*DOCUMENTS, "manifest.json"):
        shutil.copy(SHIPPED_MODELS_PATH / name / document, tmp_path)
    check_destination(tmp_path, family, force=False)
    for document in DOCUMENTS:
        append_line(tmp_path / document)
        with pytest.raises(UsageError, match=document):
            check_destination(tmp_path, family, force=False)


def test_replacing_another_family_requires_force(run_cli, tmp_path):
    model_directory = shutil.copytree(FORMAT_1_PATH / "senses", tmp_path / "model")
    for name in ("README.md", "notes.txt"):
        append_line(model_directory / name)
    result = run_cli("train", "pairs", *OPTIONS, "-o", model_directory)
    assert result.status == 2 and "model of senses" in result.err
    assert run_cli("train", "pairs", *OPTIONS, "-o", model_directory, "--force").status == 0
    files = read_files(model_directory)
    assert b"user edit" in files["notes.txt"] and b"user edit" not in files["README.md"]
    assert "senses.npz" not in files


def test_damaged_manifest_error_names_the_directory(run_cli, model_directory):
    (model_directory / "manifest.json").write_text("{")
    result = run_cli("train", "pairs", *OPTIONS, "-o", model_directory)
    assert result.status == 2 and f"remove the directory {model_directory}" in result.err


def test_config_in_output_directory_is_not_replaced(run_cli, write_file, tmp_path):
    config = write_file("# user edit\nseed = 1\n", "recipe.toml")
    assert run_cli("train", "pairs", *OPTIONS, "--config", config, "-o", tmp_path).status == 2


def test_edit_during_training_is_backed_up(model_directory):
    with open_destination(model_directory, force=False) as directory:
        append_line(model_directory / "README.md")
        (directory / "README.md").write_text("new")
    assert (model_directory / "README.md").read_text() == "new"
    assert "user edit" in (model_directory / "README.md.~1~").read_text()


def test_grid_replaces_only_generated_plots(run_cli, tmp_path):
    command = ["grid", "pairs", *OPTIONS, "--set", "dims=1,2", "--jobs", 1, "-o", tmp_path]
    plot = tmp_path / "dims.png"
    append_line(plot)
    result = run_cli(*command)
    assert result.status == 2 and "dims.png" in result.err and not (tmp_path / "runs").exists()
    assert run_cli(*command, "--force").status == 0
    (tmp_path / ".plots.json").unlink()  # as an earlier lexcli left it
    assert run_cli(*command).status == 0
    append_line(plot)
    assert run_cli(*command).status == 2
