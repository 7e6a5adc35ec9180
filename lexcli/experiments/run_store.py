"""Stored results of finished runs, from which an experiment resumes.

A run is `runs/HASH.json`, with its `format`, `recipe` and `result`. HASH is the start of the run's
identity. Runs that were stored beside models of formats 1 and 2 have a hash that covers only the
settings and the data files.
"""

import json
import logging
from pathlib import Path
from typing import Any

import msgspec

from lexcli.datasets.catalog import find_catalog_file
from lexcli.errors import ModelError
from lexcli.io.key_files import list_test_set_files
from lexcli.storage.digests import digest_json, digest_path
from lexcli.storage.filesystem import write_file_atomically
from lexcli.training.config import InputKind, Recipe
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.result import RunResult
from lexcli.training.revisions import is_encoder

RUN_FORMAT_VERSION = 1
_HASH_LENGTH = 16
_LEGACY_FILE_KEYS = ("train", "dev", "test", "vectors", "specialise", "corpus")
_LEGACY_READ_KEYS = ("columns", "delimiter", "encoding")
_FORMAT_1_KEYS = (
    *_LEGACY_FILE_KEYS,
    *"arch disjoint vocabulary leak width samples experts dims hidden without encoder".split(),
    *"epochs batch rate halve_every patience seed".split(),
)


class StoredRun(msgspec.Struct, frozen=True, kw_only=True):
    """The contents of a run's file. `recipe` has the settings by stored key."""

    format_version: int = msgspec.field(name="format")
    recipe: dict[str, Any]
    result: RunResult


def _get_run_path(directory: Path, identity: str) -> Path:
    return directory / "runs" / f"{identity[:_HASH_LENGTH]}.json"


def read_run(path: Path) -> StoredRun | None:
    """Return the run in `path`, or None if the file is missing or damaged.

    Raises:
        ModelError: The run was stored in a newer format.
    """
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > RUN_FORMAT_VERSION:
            raise ModelError(f"{path} was written by a newer lexcli: upgrade lexcli to use it")
        return msgspec.convert(fields, StoredRun)
    except FileNotFoundError, ValueError, KeyError, TypeError, RecursionError:
        return None


def _compute_legacy_hash(recipe: PairRecipe) -> str:
    """Return the hash of formats 1 and 2. It never matches for input files over 16 MiB."""
    values = recipe.serialize()
    settings = {
        key: value
        for key, value in values.items()
        if key in _FORMAT_1_KEYS or (value and key not in ("notes", *_LEGACY_READ_KEYS))
    }
    fingerprints = [
        " ".join(
            digest_path(Path(f)) if Path(f).is_file() else "" for f in list_test_set_files(source)
        )
        for key in _LEGACY_FILE_KEYS
        for source in values[key]
    ]
    read_options = [values[key] for key in _LEGACY_READ_KEYS]
    return digest_json([settings | {"device": "auto"}, read_options, fingerprints])


def _legacy_hash_covers(kind: InputKind, name: str) -> bool:
    """Return whether an input is a file, a checksummed catalog file or a pinned hub name."""
    if kind is InputKind.MODEL:
        return False
    if Path(name).exists():
        return Path(name).is_file()
    file = find_catalog_file(name)
    return is_encoder(kind, name) or bool(file and file.sha256)


def _load_legacy_result(directory: Path, recipe: Recipe) -> RunResult | None:
    """Return a run of formats 1 and 2 if its hash proves that it equals a run of `recipe`."""
    if not isinstance(recipe, PairRecipe):  # the method of every sense architecture is newer
        return None
    path = _get_run_path(directory, _compute_legacy_hash(recipe))
    if not (run := read_run(path)):
        return None
    method_version = 2 if "notes" in run.recipe else 1
    if method_version < recipe.architecture.method_version:
        reason = f"is of an earlier version of {recipe.arch}"
    elif recipe.blend or not all(_legacy_hash_covers(*item) for item in recipe.list_inputs()):
        reason = "does not record the contents of all its inputs"
    else:
        return run.result
    logging.getLogger("lexcli").info("%s %s, so that run is trained again", path, reason)
    return None


def load_result(directory: Path, identity: str, recipe: Recipe) -> RunResult | None:
    """Return the stored result of `recipe`, whose identity is `identity`, if there is one.

    Raises:
        ModelError: The run was stored in a newer format.
    """
    run = read_run(_get_run_path(directory, identity))
    return run.result if run else _load_legacy_result(directory, recipe)


def save_result(directory: Path, identity: str, recipe: Recipe, result: RunResult) -> None:
    """Store the `result` of `recipe`, whose identity is `identity`."""
    run = StoredRun(format_version=RUN_FORMAT_VERSION, recipe=recipe.serialize(), result=result)
    with write_file_atomically(_get_run_path(directory, identity)) as temporary_path:
        temporary_path.write_text(json.dumps(msgspec.to_builtins(run), indent=1), encoding="utf-8")
