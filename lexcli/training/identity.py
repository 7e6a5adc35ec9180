"""The identity of a run: its settings, the contents of all its inputs, and its method version."""

import os
from collections.abc import Collection
from pathlib import Path

from lexcli.datasets.catalog import find_catalog_file, find_local_file, load_catalog
from lexcli.datasets.corpora import CORPUS_READERS
from lexcli.io.key_files import list_test_set_files
from lexcli.nn.hub import identify_encoder
from lexcli.nn.lora import read_encoder_config
from lexcli.storage.digests import digest_json, digest_path
from lexcli.storage.model_directory import (
    ADAPTER_FILE,
    DATA_PATH,
    SHIPPED_MODELS_PATH,
    ModelDirectory,
    open_model,
)
from lexcli.training.config import InputKind, Recipe
from lexcli.training.revisions import is_encoder

_PACKAGED_INDEXES = {
    "pairs": (DATA_PATH / "wordnet",),
    "senses": (DATA_PATH / "wordnet", SHIPPED_MODELS_PATH / "shared"),
}
_PACKAGED_DATA = {
    "written": "senses.tsv",
    "written-pairs": "pairs.tsv",
    "written-thesaurus": "thesaurus.tsv",
    "written-relations": "relations.tsv",
    "written-cohyponyms": "hyponyms.tsv",
    "written-dev": "relations-dev.tsv",
    "written-prose": "prose.txt",
}
_STREAM_IDENTITY = os.urandom(16).hex()  # a pipe cannot be read twice, so no later process matches


def identify_data(source: str) -> str:
    """Return a digest of what reading `source` reads, gold keys included.

    A catalogued dataset that is not a local file is identified by the checksums that every use
    verifies.
    """
    name = source.partition(":")[0]
    is_named = name in _PACKAGED_DATA or name in CORPUS_READERS or name in load_catalog()
    catalog_file = find_catalog_file(source)
    path = None
    if Path(source).exists():
        path = Path(source)
    elif catalog_file:
        path = find_local_file(catalog_file)
    if path and (path.is_file() or (path.is_dir() and not is_named)):
        return digest_json([digest_path(Path(file)) for file in list_test_set_files(str(path))])
    if path and not is_named:
        return _STREAM_IDENTITY
    if name in _PACKAGED_DATA:
        return digest_path(DATA_PATH / "synthetic" / _PACKAGED_DATA[name])
    if catalog_file:
        return digest_json([catalog_file.sha256])
    entry = load_catalog().get(name)
    return digest_json([file.sha256 for file in entry.files] if entry else [])


def identify_model(model: ModelDirectory) -> str:
    """Return a digest of a model's verified files and, for an adapter, of its base encoder."""
    digests = {name: digest_path(model.get_verified_path(name)) for name in model.manifest.files}
    if ADAPTER_FILE in digests:
        base = read_encoder_config(model.path / ADAPTER_FILE).base
        digests["base"] = identify_encoder(base) if Path(base).is_dir() else base
    return digest_json([model.manifest.arch, digests])


def identify_inputs(recipe: Recipe) -> dict[str, str]:
    """Return a digest of each model and file that `recipe` reads, named or implied."""
    digests = {}
    for kind, name in recipe.list_inputs():
        if kind is InputKind.MODEL:
            digest = identify_model(open_model(recipe.FAMILY, name))
        else:
            digest = identify_encoder(name) if is_encoder(kind, name) else identify_data(name)
        digests[f"{kind.name.lower()}:{name}"] = digest
    if recipe.serialize().get("blend"):
        digests["blend:default"] = identify_model(open_model(recipe.FAMILY, "default"))
    for directory in _PACKAGED_INDEXES[recipe.FAMILY]:
        for path in directory.glob("*.npz"):
            digests[f"package:{path.name}"] = digest_path(path)
    return digests


def identify_run(recipe: Recipe, *, excluded_keys: Collection[str] = ()) -> str:
    """Return a digest that is equal only for runs that give the same result.

    Settings that are unset are left out, so adding a setting invalidates no stored run.

    Args:
        recipe: The run.
        excluded_keys: Stored keys to leave out, for a cache that does not depend on them.
    """
    settings = {
        key: value
        for key, value in recipe.serialize(applicable_only=True).items()
        if key not in ("notes", *excluded_keys) and value not in (None, ()) and value is not False
    }
    version = None if "arch" in excluded_keys else recipe.ARCHITECTURES[recipe.arch].method_version
    return digest_json([recipe.FAMILY, version, settings, identify_inputs(recipe)])
