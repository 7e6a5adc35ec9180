"""Files that are sent to a cluster's workers and unpacked into their cache directories."""

import hashlib
import json
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lexcli.runtime.session import resolve_onnx_path
from lexcli.storage.filesystem import get_cache_directory, write_file_atomically
from lexcli.storage.model_directory import ADAPTER_FILE, MANIFEST_FILE, ModelDirectory

_UNPACK_LOCK = threading.Lock()


class FileBundle(NamedTuple):
    """File contents by relative path, and a digest of them all."""

    digest: str
    files: dict[str, bytes]

    def unpack(self) -> Path:
        """Write the missing or damaged files to the cache, and return their directory."""
        directory = get_cache_directory() / "parcels" / self.digest
        with _UNPACK_LOCK:
            for name, content in self.files.items():
                path = directory / name
                if not path.is_file() or path.read_bytes() != content:
                    with write_file_atomically(path) as temporary_path:
                        temporary_path.write_bytes(content)
        return directory


def _compute_checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def create_bundle(files: Mapping[str, bytes]) -> FileBundle:
    """Return a bundle of `files`, which maps relative paths to contents."""
    digest = hashlib.sha256(repr(_compute_checksums(files)).encode()).hexdigest()
    return FileBundle(digest[:24], dict(files))


def create_model_bundle(directory: ModelDirectory) -> FileBundle:
    """Bundle a model. An adapter is merged first, so that workers need no torch or hub access."""
    network_directory = ModelDirectory(resolve_onnx_path(directory).parent)
    sources = {
        name: source for source in (directory, network_directory) for name in source.manifest.files
    }
    files = {
        name: source.get_verified_path(name).read_bytes()
        for name, source in sources.items()
        if name != ADAPTER_FILE
    }
    manifest_json = directory.manifest_json | {"files": _compute_checksums(files)}
    return create_bundle(files | {MANIFEST_FILE: json.dumps(manifest_json).encode()})
