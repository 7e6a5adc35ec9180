"""Sense tables that use the vectors of the shipped default model, so that the wheel has one copy.

Such a table has `vectors_of`, the SHA-256 of the default model's table, in place of `vectors`.
Training never writes one.
"""

from pathlib import Path

import numpy as np

from lexcli.errors import ModelError
from lexcli.storage.arrays import Array, ArrayFile, save_arrays
from lexcli.storage.model_directory import open_model

_REFERENCE_KEY = "vectors_of"


def load_vectors(path: Path) -> Array:
    """Return the int8 vectors of the sense table at `path`.

    Raises:
        ModelError: The table uses the vectors of a default model other than the installed one.
    """
    arrays = ArrayFile(path)
    if _REFERENCE_KEY not in arrays:
        return arrays["vectors"]
    default_model = open_model("senses", "default")
    if str(arrays[_REFERENCE_KEY]) != default_model.manifest.files[path.name]:
        raise ModelError(
            f"the model in {path.parent} uses the sense vectors of another lexcli version's "
            "default model: install the version that it was copied from, or use --model accurate"
        )
    return ArrayFile(default_model.get_verified_path(path.name))["vectors"]


def share_vectors(path: Path) -> None:
    """Replace the vectors of the sense table at `path` with a reference to the default model's.

    Raises:
        ModelError: The two tables have different vectors.
    """
    default_model = open_model("senses", "default")
    default_vectors = load_vectors(default_model.get_verified_path(path.name))
    if not np.array_equal(load_vectors(path), default_vectors):
        raise ModelError(f"the sense vectors differ from those in {default_model.path}")
    with np.load(path) as file:
        arrays = {name: file[name] for name in file.files if name != "vectors"}
    save_arrays(path, arrays | {_REFERENCE_KEY: default_model.manifest.files[path.name]})
