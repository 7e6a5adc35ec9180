"""Atomic writes, checksums, and the cache directory."""

import errno
import glob
import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

_MAX_PREFIX_LENGTH = 50  # characters of up to 4 bytes, within a file name's limit of 255 bytes
_TOKEN_BYTE_COUNT = 4
_HASH_CHUNK_SIZE = 1 << 18  # bytes, which fit a core's cache
_WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


def _create_staging_path(path: Path) -> Path:
    """Return an unused hidden name beside `path`, from which a rename is atomic."""
    token = os.urandom(_TOKEN_BYTE_COUNT).hex()
    return path.with_name(f".{path.name[:_MAX_PREFIX_LENGTH]}.{token}.part")


@contextmanager
def name_write_errors(path: Path | str) -> Iterator[None]:
    """Set `path` as the `filename` of write errors in the block, which otherwise have none."""
    try:
        yield
    except OSError as error:
        is_short_write = " requested and " in str(error)  # NumPy's error has no errno
        if (error.errno in _WRITE_ERRNOS or is_short_write) and not error.filename:
            raise OSError(error.errno, error.strerror or str(error), str(path)) from error
        raise


def _remove_staging_files(staging_path: Path) -> None:
    shutil.rmtree(staging_path, ignore_errors=True)
    for path in (staging_path, staging_path.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()


def _remove_abandoned_staging_files(path: Path) -> None:
    """Remove the staging files of killed writers of `path`. A running writer holds its lock."""
    from filelock import FileLock

    prefix = glob.escape(path.name[:_MAX_PREFIX_LENGTH])
    for staging_path in path.parent.glob(f".{prefix}.{'[0-9a-f]' * 2 * _TOKEN_BYTE_COUNT}.part"):
        with suppress(OSError):  # includes filelock.Timeout
            with FileLock(staging_path.with_suffix(".lock"), blocking=False):
                pass
            _remove_staging_files(staging_path)


@contextmanager
def open_staging_directory(path: Path) -> Iterator[Path]:
    """Yield a private directory beside `path`, in which to build its replacement.

    The directory is removed with its contents when the block ends or, if the process is killed,
    by the next writer of `path`.

    Raises:
        OSError: A write failed. The error names `path`, not a temporary file.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_staging_files(path)
    staging_directory = _create_staging_path(path)
    try:
        with name_write_errors(path), FileLock(staging_directory.with_suffix(".lock")):
            staging_directory.mkdir()
            yield staging_directory
    except OSError as error:
        if str(error.filename).startswith(str(staging_directory.with_suffix(""))):
            error.filename = str(path)
        raise
    finally:
        _remove_staging_files(staging_directory)


@contextmanager
def write_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file():  # a device or a named pipe cannot be replaced
        with name_write_errors(path):
            yield path
        return
    target_path = path.resolve()
    with open_staging_directory(target_path) as staging_directory:
        temporary_path = staging_directory / path.name
        temporary_path.touch()
        if target_path.exists():
            shutil.copymode(target_path, temporary_path)
        yield temporary_path
        temporary_path.replace(target_path)


def _move_without_replacing(path: Path, directory: Path) -> None:
    """Move `path` into `directory`, with a numbered suffix if its name exists there."""
    destination = directory / path.name
    backup_number = 0
    while destination.exists():
        backup_number += 1
        destination = directory / f"{path.name}.~{backup_number}~"
    path.rename(destination)
    if backup_number:
        logging.getLogger("lexcli").warning("your %s is kept as %s", path.name, destination)


@contextmanager
def write_directory_atomically(
    path: Path, list_obsolete: Callable[[Path], Collection[str]]
) -> Iterator[Path]:
    """Yield an empty directory that becomes `path` if the block succeeds.

    Args:
        path: The destination, which may exist.
        list_obsolete: Given the finished directory, returns the names in `path` to delete. All
            other entries of `path` are preserved.
    """
    path = path.resolve()
    # Outside the staging directory, whose contents are deleted after a kill.
    old_directory = path.with_name(
        f"{path.name[:_MAX_PREFIX_LENGTH]}.old-{os.urandom(_TOKEN_BYTE_COUNT).hex()}"
    )
    with open_staging_directory(path) as staging_directory:
        new_directory = staging_directory / "model"
        new_directory.mkdir()
        yield new_directory
        obsolete_names = list_obsolete(new_directory)
        try:
            if path.exists():
                path.rename(old_directory)
            new_directory.rename(path)
        except BaseException:
            if old_directory.exists():
                old_directory.rename(path)
            raise
    if old_directory.exists():
        for entry in old_directory.iterdir():
            if entry.name not in obsolete_names:
                _move_without_replacing(entry, path)
        shutil.rmtree(old_directory)


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_xxh3(path: Path) -> str:
    """Return the hexadecimal 128-bit XXH3 of a file's contents, which detects damage quickly."""
    hasher = xxhash.xxh3_128()
    with path.open("rb") as file:
        while chunk := file.read(_HASH_CHUNK_SIZE):
            hasher.update(chunk)
    return hasher.hexdigest()


def get_cache_directory() -> Path:
    """Return the directory for downloads and derived files: `LEXCLI_CACHE` or the platform's."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("LEXCLI_CACHE") or user_cache_path("lexcli"))


def get_cache_path(kind: str, identity: str, suffix: str = "") -> Path:
    """Return the path in the cache subdirectory `kind` whose name is a hash of `identity`."""
    digest = hashlib.sha256(identity.encode()).hexdigest()
    return get_cache_directory() / kind / f"{digest[:24]}{suffix}"
