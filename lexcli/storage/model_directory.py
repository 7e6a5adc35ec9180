"""Model directories: `manifest.json` and the files that it lists.

Format 1 always has `network.onnx`. Format 2 may have `adapter.safetensors` instead: the trained
weights, with the name of their base model in the file's metadata. In format 3, an adapter's
matrices are int8, a transformer's large tensors are in `network.onnx.data`, and a sense table may
name the shipped default model's vectors as its own.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from lexcli.errors import ModelError
from lexcli.storage.filesystem import compute_sha256, compute_xxh3

MODEL_FORMAT_VERSION = 3
FAMILIES = ("pairs", "senses")
MANIFEST_FILE = "manifest.json"
ADAPTER_FILE = "adapter.safetensors"
NETWORK_FILE = "network.onnx"
NETWORK_DATA_FILE = "network.onnx.data"
TOKENIZER_FILE = "tokenizer.json"
_PACKAGE_PATH = Path(__file__).parents[1]
DATA_PATH = _PACKAGE_PATH / "data"
SHIPPED_MODELS_PATH = _PACKAGE_PATH / "models"
if not SHIPPED_MODELS_PATH.is_dir():  # in a source checkout
    SHIPPED_MODELS_PATH = _PACKAGE_PATH.parent / "models"


def is_shipped(path: Path) -> bool:
    """Return whether `path` is one of the package's own files.

    Only these are memory-mapped: a user may overwrite any other file while it is in use.
    """
    return not {DATA_PATH, SHIPPED_MODELS_PATH}.isdisjoint(path.parents)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The parsed manifest. Unknown keys are ignored.

    Attributes:
        format_version: The version of the directory layout, stored as `format`.
        family: `pairs` or `senses`.
        arch: The name of the trained architecture.
        lexcli_version: The version that trained the model, stored as `lexcli`.
        seed: The random seed of the training run.
        data: The names of the training datasets.
        recipe: The training settings, by stored key.
        scores: Score records, each with its dataset (`data`) and its `role` (dev or test).
        documents: The SHA-256 of the model card, notice and recipe file, to detect edits.
        files: The SHA-256 of each file that inference reads.
        quick_checksums: The XXH3 hash of the content with each SHA-256. It is ten times as fast,
            and a file that matches it needs no other check.
        blend_partner: The checksum of the default pair model that a `--blend` model was trained
            with.
    """

    format_version: int = msgspec.field(name="format")
    family: str
    arch: str
    lexcli_version: str | None = msgspec.field(name="lexcli", default=None)
    seed: int | None = None
    data: list[str] = msgspec.field(default_factory=list)
    recipe: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: list[dict[str, Any]]
    documents: dict[str, str] | None = None
    files: dict[str, str]
    quick_checksums: dict[str, str] | None = None
    blend_partner: str | None = None


class VerifiedPath(Path):
    """The path of a file that matched its checksum, so that its reader needs no further check."""

    def with_segments(self, *segments: str | os.PathLike[str]) -> Path:  # type: ignore[override]
        """Return a plain `Path`: a path derived from this one is not verified."""
        return Path(*segments)


class ModelDirectory:
    """A model's manifest, and its files, which are verified on access.

    Attributes:
        path: The directory.
        manifest: The validated manifest.
        manifest_json: The manifest as stored, including keys that this version does not know.

    Raises:
        ModelError: The manifest is missing, invalid or of a newer format.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            # Unlike msgspec's decoder, `json` accepts NaN and the surrogates of non-UTF-8 paths.
            self.manifest_json: dict[str, Any] = json.loads((path / MANIFEST_FILE).read_bytes())
            if self.manifest_json["format"] > MODEL_FORMAT_VERSION:
                raise ModelError(f"{path} was saved by a newer lexcli: upgrade lexcli to use it")
            self.manifest = msgspec.convert(self.manifest_json, Manifest)
        except msgspec.ValidationError as error:
            raise self._create_damage_error(f"{MANIFEST_FILE}: {error}") from error
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise self._create_damage_error(f"{MANIFEST_FILE} is missing or unreadable") from error

    def _create_damage_error(self, cause: str) -> ModelError:
        remedy = "reinstall lexcli" if is_shipped(self.path) else "copy or train it again"
        return ModelError(f"the model in {self.path} is damaged ({cause}): {remedy}")

    def get_verified_path(self, name: str) -> Path:
        """Return the path of the file `name`.

        Raises:
            ModelError: The file is missing, or does not match the manifest's checksum.
        """
        path = self.path / name
        if not path.is_file():
            raise self._create_damage_error(f"{name} is missing")
        checksum = self.manifest.files.get(name, "")
        quick_checksum = (self.manifest.quick_checksums or {}).get(checksum)
        if compute_xxh3(path) != quick_checksum and compute_sha256(path) != checksum:
            raise self._create_damage_error(f"{name} does not match its checksum")
        return VerifiedPath(path)

    def get_network_path(self) -> Path:
        """Return the path of the ONNX network, after verifying it and its external tensors."""
        if NETWORK_DATA_FILE in self.manifest.files:
            self.get_verified_path(NETWORK_DATA_FILE)
        return self.get_verified_path(NETWORK_FILE)


def list_installed_models(family: str) -> list[Path]:
    """Return the directories of the shipped models of `family`, sorted by name."""
    return sorted(path.parent for path in (SHIPPED_MODELS_PATH / family).glob(f"*/{MANIFEST_FILE}"))


def open_model(family: str, name: str | Path) -> ModelDirectory:
    """Open the shipped model called `name`, or else the model in the directory `name`.

    Raises:
        ModelError: The model does not exist, is damaged, or is not of `family`.
    """
    shipped_paths: dict[str | Path, Path] = {
        path.name: path for path in list_installed_models(family)
    }
    path = shipped_paths.get(name, Path(name))
    if not path.is_dir():
        raise ModelError(
            f"there is no model {str(name)!r}: "
            f"give a model directory or one of: {', '.join(map(str, shipped_paths))}"
        )
    directory = ModelDirectory(path)
    if directory.manifest.family != family:
        raise ModelError(f"{name} is a model of {directory.manifest.family}: give one of {family}")
    return directory


def write_manifest(
    directory: Path, fields: Mapping[str, object], file_names: Iterable[str]
) -> None:
    """Write a manifest of the current format with `fields`, by stored key, and file checksums."""
    checksums = {name: compute_sha256(directory / name) for name in file_names}
    quick_checksums = {sha256: compute_xxh3(directory / name) for name, sha256 in checksums.items()}
    manifest = {"format": None, **fields}  # the format is the first key
    manifest.update(format=MODEL_FORMAT_VERSION, files=checksums, quick_checksums=quick_checksums)
    (directory / MANIFEST_FILE).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
