"""The files in `models/shared`, which every sense model uses, and their manifest."""

import json
from contextlib import suppress
from pathlib import Path

from lexcli.errors import ModelError
from lexcli.storage.filesystem import compute_sha256, write_file_atomically
from lexcli.storage.model_directory import MANIFEST_FILE, SHIPPED_MODELS_PATH, ModelDirectory

SHARED_DIRECTORY = SHIPPED_MODELS_PATH / "shared"


def get_shared_path(name: str) -> Path:
    """Return the path of the shared file `name`.

    Raises:
        ModelError: The file is missing, or does not match its checksum in the manifest.
    """
    return ModelDirectory(SHARED_DIRECTORY).get_verified_path(name)


def update_shared_manifest(path: Path) -> None:
    """Record the checksum of the rebuilt file `path`, if a shared manifest beside it lists it."""
    with suppress(ModelError):  # there is no manifest
        manifest = ModelDirectory(path.parent).manifest_json
        if manifest["family"] == "shared" and path.name in manifest["files"]:
            manifest["files"][path.name] = compute_sha256(path)
            with write_file_atomically(path.with_name(MANIFEST_FILE)) as temporary_path:
                temporary_path.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
