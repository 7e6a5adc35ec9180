"""Output names, file descriptors and atomic replacement."""

import errno
import gzip
import os

import pytest

from lexcli.storage.filesystem import (
    _create_staging_path,
    open_staging_directory,
    write_file_atomically,
)


@pytest.mark.parametrize(
    "name", ["o.xml", "o.XLSX", "o.xml.gz", "o.tsv.zst", "o.csv.bz2", "o.tar.gz"]
)
@pytest.mark.parametrize("command", ["classify", "wsd", "antonyms", "eval pairs absent.tsv"])
def test_unsupported_name_is_refused_before_loading(run_cli, tmp_path, command, name):
    result = run_cli(*command.split(), "--model", "absent", "-o", tmp_path / name)
    assert (result.status, list(tmp_path.iterdir())) == (2, [])
    assert "does not write" in result.err


def test_explicit_format_overrides_the_name(run_cli, tmp_path):
    run_cli("classify", "hot", "cold", "-f", "jsonl", "-o", tmp_path / "o.json")
    assert (tmp_path / "o.json").read_text().startswith('{"word1": "hot"')


def test_suffixes_ignore_case_and_gzip_stores_the_final_name(run_cli, tmp_path):
    run_cli("classify", "hot", "cold", "-o", tmp_path / "o.CSV.GZ")
    content = (tmp_path / "o.CSV.GZ").read_bytes()
    assert gzip.decompress(content).startswith(b"word1,word2,")
    assert content[10:].startswith(b"o.CSV\0")


@pytest.mark.parametrize("directory", ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"])
def test_descriptor_path_shares_the_file_offset(run_cli, tmp_path, directory):
    if not os.path.isdir(directory):
        pytest.skip(f"needs {directory}")
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        (tmp_path / "link").symlink_to(f"{directory}/{log.fileno()}")
        run_cli("classify", "hot", "cold", "-o", tmp_path / "link")
        log.write(b"after\n")
    lines = (tmp_path / "log").read_text().splitlines()
    assert [line.split("\t")[0] for line in lines] == ["before", "hot", "after"]


def test_directory_or_a_closed_descriptor_is_refused(run_cli, tmp_path):
    for output in (tmp_path, "/dev/fd/987"):
        assert run_cli("classify", "hot", "cold", "-o", output).status == 2


def test_lexsplit_replaces_files_only_with_force(run_cli, write_file, tmp_path):
    pairs_path = write_file("".join(f"a{index}\tb{index}\t{index % 2}\n" for index in range(60)))
    test_path = write_file("mine", "test.tsv")
    result = run_cli("lexsplit", pairs_path, "-o", tmp_path)
    assert (result.status, test_path.read_text()) == (2, "mine")
    assert "--force" in result.err and not (tmp_path / "train.tsv").exists()
    assert run_cli("lexsplit", pairs_path, "-o", tmp_path, "--force").status == 0
    assert test_path.read_text().startswith("a")


@pytest.mark.parametrize("command, name", [("index", "x-forms.npz"), ("phrases", "x.npz")])
def test_data_builders_keep_existing_files(run_cli, write_file, tmp_path, command, name):
    path = write_file("mine", name)
    assert (run_cli("data", command, tmp_path / "x.npz").status, path.read_text()) == (2, "mine")


def test_concurrent_writers_use_separate_temporary_files(tmp_path):
    path = tmp_path / "out"
    with write_file_atomically(path) as first_path:
        first_path.write_text("first")
        with write_file_atomically(path) as second_path:
            second_path.write_text("second")
        assert path.read_text() == "second"
    assert (path.read_text(), list(tmp_path.iterdir())) == ("first", [path])


def test_only_abandoned_staging_files_of_the_same_path_are_removed(tmp_path):
    path = tmp_path / "model"
    (_create_staging_path(path) / "nested").mkdir(parents=True)
    _create_staging_path(path).touch()
    unrelated_paths = {tmp_path / ".model.notes.part", _create_staging_path(tmp_path / "model2")}
    for unrelated_path in unrelated_paths:
        unrelated_path.touch()
    with open_staging_directory(path):
        pass
    assert set(tmp_path.iterdir()) == unrelated_paths


def test_write_error_names_the_innermost_destination(tmp_path):
    with (
        pytest.raises(OSError) as error_info,
        write_file_atomically(tmp_path / "out"),
        write_file_atomically(tmp_path / "cache"),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (error_info.value.filename, list(tmp_path.iterdir())) == (str(tmp_path / "cache"), [])
