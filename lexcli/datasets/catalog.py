"""The catalog of public data sets: locating, verifying and downloading their files.

`data/catalog.toml` has one table per data set. `DatasetEntry` and `DatasetFile` define its keys.
"""

import hashlib
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from lexcli.errors import DataError
from lexcli.storage.filesystem import compute_sha256, get_cache_directory, write_file_atomically
from lexcli.storage.model_directory import DATA_PATH

CATALOG_PATH = DATA_PATH / "catalog.toml"
_NOTICE_PREFIX = "LICENSES/"


class DatasetFile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A downloadable file. Without `sha256` or `size`, only the commit in `url` pins it.

    Attributes:
        path: The location relative to the data directory.
        url: The download address; None if no one publishes the file itself.
        alias: A short name that commands accept instead of `path`.
        sha256: The expected result of `compute_checksum`.
        size: The byte count of a zip that has no published checksum. Reading it checks its CRC.
        member_pattern: A regular expression for the archive members to read. The checksum covers
            only their contents, because archives are often repacked.
    """

    path: str
    url: str | None = None
    alias: str | None = None
    sha256: str | None = None
    size: int | None = None
    member_pattern: str = msgspec.field(default="", name="members")


class DatasetEntry(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A data set, with its attribution and files."""

    kind: Literal[
        "pairs", "senses", "vectors", "lexicon", "answers", "substitutes", "word lists", "text"
    ]
    usage: Literal["train", "evaluate"] = msgspec.field(name="use")
    description: str = msgspec.field(name="about")
    credit: str
    licence: str
    files: tuple[DatasetFile, ...]

    def to_record(self) -> dict[str, str]:
        """Return the output fields of `lexcli data list`, which are the stored keys."""
        return {key: value for key, value in msgspec.to_builtins(self).items() if key != "files"}


@cache
def load_catalog() -> dict[str, DatasetEntry]:
    """Return every data set by name."""
    return msgspec.toml.decode(CATALOG_PATH.read_bytes(), type=dict[str, DatasetEntry])


def get_dataset_entry(name: str) -> DatasetEntry:
    """Return the data set `name`, or raise DataError if the catalog lacks it."""
    if name not in load_catalog():
        raise DataError(f"there is no data set {name!r}: choose from {', '.join(load_catalog())}")
    return load_catalog()[name]


def find_catalog_file(source: str) -> DatasetFile | None:
    """Return the file whose path or alias is `source`."""
    files = (file for entry in load_catalog().values() for file in entry.files)
    return next((file for file in files if source in (file.path, file.alias)), None)


def _read_members(path: Path, file: DatasetFile) -> dict[str, bytes]:
    contents = {}
    if file.path.endswith(".zip"):
        with zipfile.ZipFile(path) as zip_archive:
            for name in zip_archive.namelist():
                if match := re.search(file.member_pattern, name):
                    contents[match[0]] = zip_archive.read(name)
    else:
        with tarfile.open(path) as tar_archive:
            for member in tar_archive:
                match = re.search(file.member_pattern, member.name)
                if match and member.isfile() and (stream := tar_archive.extractfile(member)):
                    contents[match[0]] = stream.read()
    return dict(sorted(contents.items()))


def compute_checksum(path: Path, file: DatasetFile) -> str:
    """Return the SHA-256 of `path`, or of its members if `file` has a member pattern."""
    if not file.member_pattern:
        return compute_sha256(path)
    digest = hashlib.sha256()
    try:
        for name, content in _read_members(path, file).items():
            digest.update(f"{name} {hashlib.sha256(content).hexdigest()}\n".encode())
    except zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError:
        return "unreadable"
    return digest.hexdigest()


def _is_intact(path: Path, file: DatasetFile) -> bool:
    if file.size:
        return path.stat().st_size == file.size
    return not file.sha256 or compute_checksum(path, file) == file.sha256


def find_local_file(file: DatasetFile) -> Path | None:
    """Return the path of `file` in the `LEXCLI_DATA` directory, or else in the cache."""
    directories = [os.environ.get("LEXCLI_DATA"), get_cache_directory() / "data"]
    paths = (Path(directory, file.path) for directory in directories if directory)
    return next(filter(Path.exists, paths), None)


def is_available(name: str) -> bool:
    """Return whether every file of the data set `name` exists locally."""
    return all(map(find_local_file, get_dataset_entry(name).files))


def _verify_file(file: DatasetFile) -> Path:
    path = find_local_file(file)
    if path and _is_intact(path, file):
        return path
    name = next(name for name, entry in load_catalog().items() if file in entry.files)
    if not file.url:
        raise DataError(
            f"the data set {name} has no download, and LEXCLI_DATA has no intact {file.path}: "
            "put that file there, or give your own text files"
        )
    if path:
        raise DataError(
            f"{path} does not match its checksum: delete it and run `lexcli data fetch {name}`"
        )
    raise DataError(
        f"the data set {name} is missing: run `lexcli data fetch {name}`, "
        "or set LEXCLI_DATA to a directory that contains it"
    )


def get_verified_path(name: str, suffix: str = "") -> Path:
    """Return the local path of the first file of the data set `name` that ends in `suffix`.

    Raises:
        DataError: The file is missing or does not match its checksum.
    """
    files = get_dataset_entry(name).files
    return _verify_file(next(file for file in files if file.path.endswith(suffix)))


def read_archive(name: str) -> dict[str, bytes]:
    """Return the members of a single-archive data set, sorted by the matching part of the name."""
    return _read_members(get_verified_path(name), get_dataset_entry(name).files[0])


def read_licence_notices(name: str) -> list[str]:
    """Return the notices that a model trained on the data set `name` must carry, if any.

    They are the archive members under `LICENSES/` that the catalog's `members` pattern selects.
    """
    entry = load_catalog().get(name)
    if not entry or _NOTICE_PREFIX not in entry.files[0].member_pattern:
        return []
    return [
        f"{member_name} of {name}:\n\n{content.decode().rstrip()}\n"
        for member_name, content in read_archive(name).items()
        if member_name.startswith(_NOTICE_PREFIX)
    ]


def resolve_data_path(source: str | Path) -> Path:
    """Return `source` if it exists, or else the verified catalog file with that path or alias."""
    if not Path(source).exists() and (file := find_catalog_file(str(source))):
        return _verify_file(file)
    return Path(source)


def fetch_dataset(name: str) -> Iterator[Path]:
    """Yield each verified path of a data set, downloading missing or corrupt cache files."""
    for file in get_dataset_entry(name).files:
        path = find_local_file(file)
        cache_path = get_cache_directory() / "data" / file.path
        if file.url and (not path or (path == cache_path and not _is_intact(path, file))):
            _download_and_verify(file, file.url, cache_path)
        yield _verify_file(file)


def _download_and_verify(file: DatasetFile, url: str, path: Path) -> None:
    from http.client import HTTPException

    from lexcli.datasets.download import download_file

    with write_file_atomically(path) as temporary_path:
        try:
            download_file(url, temporary_path, path.name)
        except HTTPException as error:
            raise DataError(
                f"cannot download {url} ({error}): check the network, or put the file at "
                f"{file.path} in the LEXCLI_DATA directory"
            ) from error
        if not _is_intact(temporary_path, file):
            raise DataError(f"the download of {url} does not match its checksum: try again")
