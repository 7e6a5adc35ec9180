"""Reading array files, mapped or copied, and detecting their damage."""

from contextlib import suppress

import numpy as np
import pytest

from lexcli.errors import ModelError
from lexcli.storage import arrays, model_directory
from lexcli.storage.arrays import ArrayFile, save_arrays
from lexcli.storage.model_directory import ModelDirectory, VerifiedPath, write_manifest

ARRAYS = {
    "bytes": np.arange(7, dtype=np.uint8),
    "floats": np.arange(6.0).reshape(2, 3),
    "transposed": np.arange(6, dtype=np.int32).reshape(2, 3).T,
    "empty": np.zeros((0, 3), np.int8),
    "scalar": np.array("text"),
}


@pytest.fixture(params=["mapped", "copied"])
def array_path(request, tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_MIN_MAPPED_SIZE", 0)
    if request.param == "mapped":
        monkeypatch.setattr(model_directory, "DATA_PATH", tmp_path)
    save_arrays(tmp_path / "arrays.npz", ARRAYS)
    return tmp_path / "arrays.npz"


@pytest.mark.parametrize("name", ARRAYS)
def test_arrays_are_aligned_private_and_equal_to_the_saved_ones(array_path, name):
    array_file = ArrayFile(array_path)
    array = array_file[name]
    assert array.flags.aligned
    array[...] = 1
    np.testing.assert_array_equal(array_file[name], ARRAYS[name], strict=True)


def test_no_changed_byte_gives_a_wrong_array(array_path):
    save_arrays(array_path, {"floats": ARRAYS["floats"]})
    content = array_path.read_bytes()
    for offset, byte in enumerate(content):
        array_path.write_bytes(content[:offset] + bytes([byte ^ 0x41]) + content[offset + 1 :])
        with suppress(ModelError):
            assert ArrayFile(array_path)["floats"].tolist() == ARRAYS["floats"].tolist()


def test_object_arrays_are_refused(array_path):
    save_arrays(array_path, {"objects": np.array([{}])})
    with pytest.raises(ModelError, match="damaged"):
        ArrayFile(array_path)["objects"]


def test_quick_checksum_replaces_sha256_and_detects_damage(tmp_path, monkeypatch):
    (tmp_path / "weights").write_bytes(b"original")
    write_manifest(tmp_path, {"family": "pairs", "arch": "moe", "scores": []}, ["weights"])
    model = ModelDirectory(tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(model_directory, "compute_sha256")
        path = model.get_verified_path("weights")
    assert isinstance(path, VerifiedPath)
    assert not isinstance(path.with_name("other"), VerifiedPath)
    path.write_bytes(b"originaL")
    with pytest.raises(ModelError, match="weights does not match its checksum"):
        model.get_verified_path("weights")
