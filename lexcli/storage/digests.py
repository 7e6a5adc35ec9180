"""Content digests of files and directories, for cache keys and run identities."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path

from lexcli.storage.filesystem import compute_sha256


def digest_json(value: object) -> str:
    """Return the SHA-256 of the JSON encoding of `value`, with object keys sorted."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@lru_cache(1024)
def _digest_file(path: Path, version: tuple[int, ...]) -> str:
    """Return the SHA-256 of `path`. `version` only invalidates the memoized result."""
    return compute_sha256(path)


def digest_path(path: Path) -> str:
    """Return a digest of a file's contents, or of the names and contents in a directory.

    A process reads an unmodified file once, whatever its size.

    Args:
        path: A regular file or a directory. Hidden entries of a directory, such as `.git`,
            are skipped.

    Raises:
        OSError: `path` cannot be read.
    """
    if path.is_dir():
        entries = [entry for entry in path.iterdir() if entry.is_dir() or entry.is_file()]
        return digest_json(
            {entry.name: digest_path(entry) for entry in entries if entry.name[0] != "."}
        )
    status = path.stat()
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _digest_file(path.resolve(), version)
